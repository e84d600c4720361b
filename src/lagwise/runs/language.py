"""What a fitted language model does: continue a prompt, and score one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lagwise.core.errors import LagwiseError
from lagwise.core.window import Prediction, State, Window
from lagwise.data.text import Vocabulary, cut
from lagwise.models.objectives import choose_token
from lagwise.models.passes import CHUNK
from lagwise.models.rollout import roll
from lagwise.models.stepper import Stepper
from lagwise.runs.fitted import FittedText


@dataclass(frozen=True)
class Score:
    """The likeliest next tokens or, with a continuation, each of its tokens in turn."""

    tokens: pd.DataFrame  # token, probability, log_probability
    log_probability: float | None = None  # of the whole continuation, by the chain rule


def unknown_tokens(vocabulary: Vocabulary, text: str) -> list[str]:
    tokens = list(dict.fromkeys(cut(text, vocabulary.by_word)))
    return [token for token, code in zip(tokens, vocabulary.codes(tokens), strict=True) if not code]


def _window(codes: Tensor) -> Window:
    return Window(codes[None, :, None], torch.ones(1, len(codes), 1, dtype=torch.bool))


def _read(fitted: FittedText, prompt: str) -> tuple[Stepper, Window, Prediction, State | None]:
    """The model after the prompt. One without a state sees only as much as its window holds."""
    model, state = fitted.stepper.cpu(), None
    codes = torch.from_numpy(fitted.vocabulary.encode(prompt)).long()
    if not len(codes):
        raise LagwiseError("The prompt is empty. Give at least one token to go on from: prompt=…")
    for chunk in codes.split(CHUNK) if model.stateful else [codes[-model.reach :]]:
        prediction, state = model(_window(chunk), state, len(chunk))
    return model, _window(codes[-model.reach :]), prediction, state


@torch.no_grad()
def generate(
    fitted: FittedText,
    prompt: str,
    length: int,
    temperature: float,
    top_k: int | None,
    top_p: float | None,
    seed: int | None,
) -> Iterator[str]:
    """The continuation, a token at a time."""
    generator = torch.Generator()
    generator.manual_seed(generator.seed() if seed is None else seed)
    limits = top_k or len(fitted.vocabulary.tokens), top_p or 1.0

    def choose(prediction: Prediction) -> Tensor:
        return choose_token(
            prediction.raw, torch.rand(1, generator=generator), temperature, *limits
        )

    written = prompt
    for token in islice(roll(*_read(fitted, prompt), choose), length):
        written = fitted.vocabulary.spell(int(token), written)
        yield written


@torch.no_grad()
def score(fitted: FittedText, prompt: str, continuation: str | None) -> Score:
    vocabulary, start = fitted.vocabulary, _read(fitted, prompt)

    def table(tokens: list[str], logs: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"token": tokens, "probability": np.exp(logs), "log_probability": logs})

    if continuation is None:
        logs = start[2].raw.flatten().double().log_softmax(0).numpy()
        return Score(
            table(vocabulary.tokens, logs).sort_values(
                "probability", ascending=False, ignore_index=True
            )
        )

    codes = vocabulary.encode(continuation)
    found: list[float] = []

    def follow(prediction: Prediction) -> Tensor:
        code = int(codes[len(found)])
        found.append(float(prediction.raw.flatten().double().log_softmax(0)[code]))
        return torch.full((1, 1, 1, 1), code)

    for _ in islice(roll(*start, follow), len(codes)):
        pass
    return Score(table(cut(continuation, vocabulary.by_word), np.array(found)), float(sum(found)))


def transitions(fitted: FittedText) -> pd.DataFrame:
    """P(column | row): the chance of each token after each single token."""
    tokens, model = fitted.vocabulary.tokens, fitted.stepper.cpu()
    codes = torch.arange(len(tokens))[:, None, None]
    with torch.no_grad():
        logits = model(Window(codes, torch.ones_like(codes, dtype=torch.bool)))[0].raw
    return pd.DataFrame(logits.flatten(1).softmax(1).numpy(), tokens, tokens)
