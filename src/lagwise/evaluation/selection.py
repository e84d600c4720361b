"""The choices made before any network trains: τ, the ridge, and the best simple forecast."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from lagwise.core.table import Table
from lagwise.data.panel import Panel
from lagwise.data.splits import Span, Split
from lagwise.data.tape import Part, thin
from lagwise.models import ridge
from lagwise.models.baselines import Mean, Repeat, Simple
from lagwise.models.forecasters import Rolled
from lagwise.models.smoothing import Blend, Smoothing, smoothing_reach
from lagwise.models.stepper import Baseline

LONGEST = 720
SHORTEST = 8  # a network gets at least this: a ridge cannot see what a nonlinear model needs
ENOUGH = 40  # horizons in a validation part that can be trusted alone
AVERAGED = 5  # the ridge is the mean of so many of its best trials


@dataclass(frozen=True)
class Goal:
    horizon: int
    block: int
    lookback: int | None  # None to choose one
    power: float  # 2 to choose by squared errors, and 1 by absolute ones
    anchors: tuple[str, ...]  # those that the ridge may try


@dataclass(frozen=True)
class Choices:
    lookback: int
    trials: list[ridge.Trial]  # those that the linear forecast averages
    curve: dict[int, float]  # the least validation error at each τ
    simple: dict[str, Simple]
    base: str  # the best of those
    error: float  # and its error


def _usual_rows(span: Span) -> float:
    rows = span[1] - span[0]
    return float(np.median(rows[rows > 0]))


def season_of(table: Table, train: Span) -> int:
    """A season that the training rows do not span is of no use."""
    season = table.layout.season or 1
    return season if season < (train[1] - train[0]).max() else 1


def lookbacks(train: Span, season: int, fixed: int | None) -> list[int]:
    """The τ worth trying: powers of two up to a season, then whole seasons."""
    most = fixed or int(np.clip(_usual_rows(train) // 2, 1, LONGEST))
    lengths = [2**power for power in range(10)] + [3 * 2**power for power in range(3, 8)]
    if season > 1:
        lengths = [n for n in lengths if n < season] + [season + 1]
        lengths += [season * n for n in (1, 2, 3, 4, 7, 14, 21, 30)]
    return sorted({n for n in lengths if n < most} | {most})


def held_out(panel: Panel, split: Split, horizon: int) -> list[tuple[Span, Part]]:
    """Pairs of rows to fit on and rows to choose on.

    A short validation part shows one mood of the series, and would choose what suits that alone.
    Then the last quarter of the training rows is held out in a second fit.
    """
    val, (begin, end) = panel.part(split.val, horizon), split.train
    pairs = [(split.train, val)] if len(val.origins) else []
    if len(val.origins) < ENOUGH * horizon * panel.groups:
        cut = end - (end - begin) // 4
        pairs.append(((begin, cut), panel.part((cut, end), 1)))
    return pairs


def _weights(pairs: list[tuple[Span, Part]]) -> list[int]:
    return [int(held.usable.sum()) + 1 for _, held in pairs]


def _wandering(panel: Panel, train: Span) -> float:
    """The share of the variance that lies between eight stretches of each series."""
    origins = thin(panel.origins(train, 1), 2**17)
    track, values = panel.tape.track(origins), panel.tape.values[origins]
    place = torch.arange(len(track)) - torch.searchsorted(track, track)
    stretch = 8 * track + 8 * place // track.bincount()[track]
    sums = values.new_zeros(8 * len(panel.tape.starts), panel.channels).index_add(
        0, stretch, values
    )
    between = sums.square() / stretch.bincount(minlength=len(sums)).clamp_min(1)[:, None]
    return float(between.sum() / values.square().sum().clamp_min(1e-12))


def _trials(
    panel: Panel, pairs: list[tuple[Span, Part]], lengths: list[int], season: int, goal: Goal
) -> list[ridge.Trial]:
    """Every ridge, best first."""
    searches, risk = [], _wandering(panel, pairs[0][0]) * goal.power / 8
    for fitting, held in pairs:
        parts = {n: panel.training(fitting, n) for n in lengths}
        searches.append(
            ridge.search(panel.tape, parts, held, goal.horizon, season, goal.power, goal.anchors)
        )
    errors = np.average([[trial.error for trial in each] for each in searches], 0, _weights(pairs))
    # Returning to the training mean is a bet that the level stays, and ruinous where it moves on.
    errors *= [1 + (t.anchor == "series") * risk for t in searches[0]]
    trials = (replace(t, error=float(e)) for t, e in zip(searches[0], errors, strict=True))
    return sorted(trials, key=lambda trial: trial.error)


def simple_forecasts(
    panel: Panel, train: Span, trials: list[ridge.Trial], horizon: int
) -> dict[str, Simple]:
    parts = {trial.lookback: panel.training(train, trial.lookback) for trial in trials}
    season = season_of(panel.table, train)
    linear = ridge.fit(panel.tape, parts, trials, horizon, season)
    smoothing = Smoothing(smoothing_reach(season), horizon, season)
    return {
        "naive": Repeat(1, horizon),
        "seasonal_naive": Repeat(season, horizon),
        "mean": Mean(1, horizon, panel.encoding.mean),
        "linear": linear,
        "smoothing": smoothing,
        "blend": Blend.of(linear, smoothing),
    }


def choose(panel: Panel, split: Split, goal: Goal) -> Choices:
    season, horizon, fixed = season_of(panel.table, split.train), goal.horizon, goal.lookback
    lengths, pairs = lookbacks(split.train, season, fixed), held_out(panel, split, horizon)
    trials = _trials(panel, pairs, lengths, season, goal)
    # A network weighs each lag, so what a few averages gain from a longer window is no guide.
    dense = [t for t in trials if t.anchor != "filters"]
    curve = {n: min(t.error for t in dense if t.lookback == n) for n in lengths}
    roomy = [n for n in lengths if n >= min(max(SHORTEST, season), max(lengths))]
    luck = 1 / sum(_weights(pairs))
    good = min(curve[n] for n in roomy) * (1.005 + 5 * luck)
    lookback = fixed or min(n for n in roomy if curve[n] <= good)
    trials = [t for t in trials if fixed in (None, t.lookback)]
    close = trials[0].error * (1.02 + 20 * luck)
    trials = [t for t in trials if t.error <= close][:AVERAGED]

    simple, errors = simple_forecasts(panel, split.train, trials, horizon), []
    if _weights(pairs)[0] > max(100, 4 * horizon):  # among so few, validation can decide alone
        pairs = pairs[:1]
    # A drift and a trend are what prices lack.
    names = [n for n in simple if not (panel.encoding.returns and n in ("smoothing", "blend"))]
    for fitting, held in pairs:
        own = (
            simple if fitting is split.train else simple_forecasts(panel, fitting, trials, horizon)
        )
        errors.append(
            [_error(panel, held, Baseline(own[n], goal.block), goal.power) for n in names]
        )
    pooled = dict(zip(names, np.average(errors, 0, _weights(pairs)), strict=True))
    # With few rows to learn from or to choose on, the winner is mostly lucky,
    # and smoothing is the safer bet.
    doubt = 1 + 3 / _usual_rows(split.train) + (16 * luck) ** 2
    favour = {"linear": 1, "smoothing": doubt, "blend": 1}
    ranked = {n: round(error / favour.get(n, 1 + 2 * luck), 12) for n, error in pooled.items()}
    base = min(ranked, key=ranked.__getitem__)
    return Choices(lookback, trials, curve, simple, base, ranked[base])


def _error(panel: Panel, held: Part, baseline: Baseline, power: float) -> float:
    """The geometric mean of the series' errors, which no wild series can sway. They are taken in
    the file's units, so that logarithms and plain values can be compared.
    """
    horizon = baseline.simple.steps
    origins = thin(held.origins, max(64, min(8192, 2**19 // horizon) // panel.channels))
    labels, usable = panel.tape.labels(origins, horizon, held.usable)
    centre = Rolled(baseline)(panel.tape, origins, horizon).centre
    errors = (panel.restore(centre, origins) - panel.restore(labels, origins)).abs()
    errors = (errors / panel.lookup(panel.encoding.scales.deviation, origins)).pow(power)
    track = panel.tape.track(origins)
    total, count = (
        track.bincount(x.sum((1, 2))) for x in (errors.where(usable, 0), usable.double())
    )
    logs = (total / count).nan_to_num(1e300).add(1e-12).log()
    return float(((logs * count).sum() / count.sum().clamp_min(1) / power).exp())
