"""A run on text, from the corpus to the metrics: count, train, score."""

from hashlib import sha256
from time import perf_counter
from typing import Any

import numpy as np
import torch

from lagwise.core.errors import LagwiseError
from lagwise.data.text import HELD_OUT, Corpus, token_part, token_tape
from lagwise.evaluation.likelihood import MARKOV_TOKENS, Surprise, fit_markov, surprise
from lagwise.evaluation.significance import stretches, verdict
from lagwise.models.network import Blueprint, Network
from lagwise.runs import folder as files
from lagwise.runs.fitted import FittedText, save
from lagwise.runs.job import Job, head_of
from lagwise.runs.language import generate
from lagwise.runs.numbers import UNTESTED, Results

SHOWN_TOKENS = 600  # whose surprise the report shows


def _train(job: Job, corpus: Corpus) -> tuple[Network, dict[str, Any]]:
    settings, (train, val, _) = job.settings, corpus.cuts
    model, lookback, size = (
        settings["model"],
        settings["data"]["lookback"],
        len(corpus.vocabulary.tokens),
    )
    if lookback == "auto":
        raise LagwiseError("data.lookback=auto is for numbers. For text, give a number of tokens.")
    seed = job.seed()
    network = Network(
        Blueprint(
            head=head_of(model),
            objective=settings["objective"],
            lookback=lookback,
            stateful=model["stateful"] is not False,
            init=model["init"],
            vocabulary=size,
            embedding=model["embedding"],
        )
    )
    # Start from each token's frequency, which would otherwise take the first hundred steps.
    counts = np.bincount(corpus.codes[: min(train, MARKOV_TOKENS)], minlength=size) + 0.5
    counts[0] += (counts == 1.5).sum()  # Good-Turing: new tokens are as common as those met once
    network.readout.main.bias.data = torch.from_numpy(np.log(counts / counts.sum())).float()
    tape = token_tape(corpus.codes[:val], lookback + 3 * model["bptt"])
    data = tape, token_part(tape, 0, train), token_part(tape, train, val)
    return network, job.train(model["name"], network, data, seed)


def _scored(fitted: FittedText, codes: np.ndarray, begin: int, end: int) -> dict[str, Surprise]:
    markov = surprise(fitted.markov, codes, begin, end)
    return {
        "model": surprise(fitted.stepper, codes, begin, end) if fitted.networks else markov,
        "markov": markov,
    }


def _tested(
    fitted: FittedText, codes: np.ndarray, begin: int, end: int
) -> tuple[dict[str, Any], list[Any]]:
    """The test metrics, and the first tokens with the surprise of each."""
    if end <= begin:
        return UNTESTED, []
    test = _scored(fitted, codes, begin, end)
    ours, theirs = (test[name].nats.double().numpy() for name in ("model", "markov"))
    shown, written = [], ""
    for code, nats in zip(codes[begin:end][:SHOWN_TOKENS], ours, strict=False):
        written = fitted.vocabulary.spell(code, written)
        shown.append([written, round(nats, 3)])
    metrics = {
        "test": test["model"].metrics() | {"tokens": end - begin},
        "baselines": {
            "markov": test["markov"].metrics() | {"order": len(fitted.markov.levels) - 1}
        },
        "verdict": verdict(ours, {"markov": theirs}, "markov", 1),
    }
    return metrics, shown


def _samples(fitted: FittedText, codes: np.ndarray) -> list[dict[str, Any]]:
    prompt = ""
    for code in codes[codes > 0][:8]:
        prompt += fitted.vocabulary.spell(code, prompt)
    return [
        {
            "temperature": t,
            "prompt": prompt,
            "text": "".join(generate(fitted, prompt, 200, t, None, None, 0)),
        }
        for t in (0.0, 0.7, 1.0)
    ]


def run_text(job: Job, corpus: Corpus) -> Results | None:
    """None in a process that only helps to train."""
    model, codes, (train, val, test) = job.settings["model"], corpus.codes, corpus.cuts
    started, order = perf_counter(), model.get("order", "auto")
    markov, curve = fit_markov(corpus, None if order == "auto" else order)
    networks, record = [], {"best_step": 0, "processes": 1}
    if "baseline" not in model:
        started = perf_counter()
        network, record = _train(job, corpus)
        networks.append(network)
    if not files.writes():
        return None
    fitted, trained = FittedText(corpus.vocabulary, markov, networks), perf_counter()
    held = _scored(fitted, codes, train, min(val, train + HELD_OUT))
    tested, shown = _tested(fitted, codes, val, test)
    facts = {
        "name": model["name"],
        "parameters": sum(p.numel() for p in fitted.stepper.parameters()),
        "base": "none" if networks else None,
        "best_step": record["best_step"],
        "network_gain": None,
        "processes": record["processes"],
        "vocabulary": len(corpus.vocabulary.tokens),
    } | ({} if networks else {"order": len(markov.levels) - 1})
    seconds = {"fit": trained - started, "backtest": perf_counter() - trained}
    metrics = {"val": held["model"].metrics()} | tested | {"model": facts}
    metrics |= {"val_baselines": {"markov": held["markov"].metrics()}, "seconds": seconds}
    save(fitted, job.folder)
    losses = {name: each.nats.double().numpy() for name, each in held.items()}
    edges = zip(("train", "val", "test"), (0, train, val), corpus.cuts, strict=True)
    details = {
        "kind": "text",
        "parts": {
            n: {"first": a + 1, "last": b, "rows": b - a} if b > a else None for n, a, b in edges
        },
        "lookback_curve": curve,
        "val_losses": stretches(losses, np.arange(len(losses["model"])), 1),
        "samples": _samples(fitted, codes[:1000]),
        "surprise": shown,
        "opening": _digest(codes[:val]),
    }
    counted = f"The n-gram model counted the last {MARKOV_TOKENS:,} training tokens."
    return Results(metrics, details, [counted] * (train > MARKOV_TOKENS))


def _digest(codes: np.ndarray) -> str:
    return sha256(codes[:1000].astype(np.int32).tobytes()).hexdigest()


def evaluate_text(fitted: FittedText, text: str, saved: Results) -> Results:
    """Score all of another text. Of one that opens like the run's own, score what is new to it."""
    codes, parts = fitted.vocabulary.encode(text), saved.record["parts"]
    seen = (parts["val"] or parts["train"])["last"]
    begin = seen if _digest(codes[:seen]) == saved.record["opening"] else 1
    if begin >= len(codes):
        raise LagwiseError(
            "There is no token to score that the run has not seen. Give another data.path=."
        )
    tested, shown = _tested(fitted, codes, begin, len(codes))
    test = {"first": begin + 1, "last": len(codes), "rows": len(codes) - begin}
    return Results(
        saved.metrics | tested, saved.record | {"surprise": shown, "parts": parts | {"test": test}}
    )
