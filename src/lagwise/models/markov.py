"""An n-gram model with interpolated, modified Kneser-Ney smoothing, as sorted arrays."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lagwise.core.window import Prediction, State, Window
from lagwise.models.objectives import Categorical
from lagwise.models.stepper import Stepper


class Counts(NamedTuple):
    """What followed the contexts of one length."""

    contexts: np.ndarray  # sorted keys: the shorter context's number × vocabulary + the older token
    grams: np.ndarray  # sorted keys: the context's number × vocabulary + the next token
    seen: np.ndarray  # how often each gram occurred
    extended: np.ndarray  # after how many different tokens it occurred


class Level(NamedTuple):
    """Smoothed counts: context i keeps `shares[rows[i]:rows[i + 1]]`, and hands down `rest[i]`.

    Both have two columns. The first serves a longer context that backs off to this one. The second
    serves where there is no longer one, as after a short prompt.
    """

    contexts: Tensor
    rows: Tensor
    tokens: Tensor
    shares: Tensor
    rest: Tensor


def count(codes: np.ndarray, vocabulary: int, order: int) -> list[Counts]:
    """The counts for contexts of 0 to `order` tokens."""
    codes = codes.astype(np.int64)
    contexts, context = np.zeros(1, np.int64), np.zeros(len(codes), np.int64)
    levels: list[Counts] = []
    shorter = context
    for length in range(order + 1):
        if length:
            contexts, context = np.unique(
                context[1:] * vocabulary + codes[:-length], return_inverse=True
            )
        keys = context * vocabulary + codes[length:]
        grams, gram, seen = np.unique(keys, return_inverse=True, return_counts=True)
        if length:
            parent = np.empty(len(grams), np.int64)
            parent[gram] = shorter[1:]
            extended = np.bincount(parent, minlength=len(levels[-1].grams))
            levels[-1] = levels[-1]._replace(extended=extended.clip(1))
        levels.append(Counts(contexts, grams, seen, seen))
        shorter = gram
    return levels


def _discounts(counts: np.ndarray) -> np.ndarray:
    n = np.bincount(counts.clip(max=5), minlength=6)[1:5] + 1  # how many grams occurred 1…4 times
    times = np.arange(1, 4)
    discounts = times - (times + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return discounts.clip(0.1 * times, 0.95 * times)[counts.clip(max=3) - 1]


def smooth(level: Counts, vocabulary: int) -> Level:
    counts = np.stack([level.extended, level.seen], 1)
    taken = np.stack([_discounts(column) for column in counts.T], 1)
    context = level.grams // vocabulary
    rows = np.searchsorted(context, np.arange(len(level.contexts) + 1))
    total = np.add.reduceat(counts, rows[:-1])
    parts = (
        level.contexts,
        rows,
        level.grams % vocabulary,
        ((counts - taken) / total[context]).astype(np.float32),
        (np.add.reduceat(taken, rows[:-1]) / total).astype(np.float32),
    )
    return Level(*map(torch.from_numpy, parts))


class Markov(Stepper):
    """P(next token | the last `order` tokens)."""

    block = 1

    def __init__(self, levels: list[Level], vocabulary: int) -> None:
        super().__init__()
        self.levels, self.vocabulary = levels, vocabulary
        self.objective, self.reach = Categorical(vocabulary), max(1, len(levels) - 1)
        lowest, top = levels[0], int(len(levels) == 1)
        self.unigram = (lowest.rest[:, top] / vocabulary).repeat(vocabulary)
        self.unigram[lowest.tokens] += lowest.shares[:, top]

    def forward(
        self, window: Window, state: State | None = None, fresh: int = 1, origins: int = 1
    ) -> tuple[Prediction, State | None]:
        lags = window.values[:, :, 0].long()
        batch = torch.arange(len(lags))
        matches, context = [], torch.zeros_like(batch)
        for length, level in enumerate(self.levels[1 : lags.shape[1] + 1], 1):
            keys = context * self.vocabulary + lags[batch, -length]
            context = torch.searchsorted(level.contexts, keys).clamp(max=len(level.contexts) - 1)
            found = level.contexts[context] == keys
            batch, context = batch[found], context[found]
            matches.append((level, batch, context))

        chances, weight = torch.zeros(len(lags), self.vocabulary), torch.ones(len(lags))
        for backed, (level, batch, context) in enumerate(reversed(matches)):
            column = int(backed == 0)
            first, sizes = level.rows[context], level.rows[context + 1] - level.rows[context]
            owner = batch.repeat_interleave(sizes)
            entry = (first - sizes.cumsum(0) + sizes).repeat_interleave(sizes)
            entry += torch.arange(len(owner))
            places = owner * self.vocabulary + level.tokens[entry]
            chances.view(-1).index_add_(0, places, weight[owner] * level.shares[entry, column])
            weight[batch] *= level.rest[context, column]
        raw = chances.addr_(weight, self.unigram).log_()[:, None, None, None]
        return Prediction(raw, raw[..., 0], raw[..., 0]), None
