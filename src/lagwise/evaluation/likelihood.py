"""Scoring tokens: each exactly once, from all that came before it."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lagwise.data.text import Corpus, token_tape
from lagwise.models.markov import Level, Markov, count, smooth
from lagwise.models.passes import predictions
from lagwise.models.stepper import Stepper

WARM_UP = 2048  # tokens before a part that a carried state reads first
MARKOV_TOKENS = 2_000_000  # an n-gram model counts the last so many training tokens
LONGEST_ORDER = 8


class Surprise(NamedTuple):
    nats: Tensor  # one for each token
    right: Tensor  # whether it was the likeliest

    def metrics(self) -> dict[str, float]:
        if not len(self.nats):
            return {}
        nll = float(self.nats.double().mean())
        return {
            "nll": nll,
            "perplexity": math.exp(min(nll, 700)),
            "accuracy": float(self.right.double().mean()),
        }


@torch.no_grad()
def surprise(model: Stepper, codes: np.ndarray, begin: int, end: int) -> Surprise:
    """Of tokens `begin` to `end`; `begin` is at least 1."""
    start, reach = max(0, begin - max(WARM_UP, model.reach)), model.reach + 1
    device = model.eval().device
    tape = token_tape(codes[start:end], reach).to(device)
    origins = torch.arange(begin, end, device=device) - start + reach - 1
    scored = Surprise(torch.empty(len(origins)), torch.empty(len(origins), dtype=torch.bool))
    for index, prediction, _ in predictions(model, tape, origins):
        labels = tape.labels(origins[index], 1)[0][:, None]
        likeliest = model.objective.summary(prediction).centre
        scored.nats[index.cpu()] = model.objective.loss(prediction, labels).flatten().cpu()
        scored.right[index.cpu()] = ((likeliest == labels) & (labels > 0)).flatten().cpu()
    return scored


def fit_markov(corpus: Corpus, order: int | None) -> tuple[Markov, dict[int, float]]:
    """With no `order`, lengthen the context while the validation loss falls; give that curve."""
    (train, val, _), size = corpus.cuts, len(corpus.vocabulary.tokens)

    def counted(end: int, longest: int) -> list[Level]:
        codes = corpus.codes[max(0, end - MARKOV_TOKENS) : end]
        return [smooth(level, size) for level in count(codes, size, min(longest, len(codes) - 1))]

    if order is not None:
        return Markov(counted(train, order), size), {}
    cut, stop = (train, val) if val > train else (train - train // 5, train)
    counts, curve = counted(cut, LONGEST_ORDER), {}
    for length in range(1, len(counts)):
        model = Markov(counts[: length + 1], size)
        curve[length] = surprise(model, corpus.codes, cut, min(stop, cut + 20_000)).metrics()["nll"]
        if curve[length] > min(curve.values()) + 0.005:
            break
    best = min(curve, key=curve.__getitem__)
    return Markov(counts[: best + 1] if cut == train else counted(train, best), size), curve
