"""The choices made before any network trains: τ, the ridge, and the best simple forecast."""

from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from lagwise.data.panel import Panel
from lagwise.data.splits import Span, Split
from lagwise.data.tape import Part, thin
from lagwise.evaluation.backtest import RIVALS, point_scores
from lagwise.models import ridge
from lagwise.models.baselines import Mean, Repeat, Simple
from lagwise.models.forecasters import Rolled
from lagwise.models.stepper import Baseline

LONGEST = 720
SHORTEST = 8  # a network gets at least this: a ridge cannot see what a nonlinear model needs
ENOUGH = 20  # horizons in a validation part that can be trusted alone
AVERAGED = 5  # the ridge is the mean of so many of its best trials


@dataclass(frozen=True)
class Choices:
    lookback: int
    trials: list[ridge.Trial]  # those that the linear forecast averages
    curve: dict[int, float]  # the least validation error at each τ
    ranking: list[str]  # the simple forecasts, best first

    @property
    def against(self) -> str:
        return next(name for name in self.ranking if name in RIVALS)


def lookbacks(train: Span, season: int, fixed: int | None) -> list[int]:
    """The τ worth trying: powers of two up to a season, then whole seasons."""
    rows = train[1] - train[0]
    most = fixed or int(np.clip(np.median(rows[rows > 0]) // 2, 1, LONGEST))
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
    if len(val.origins) < ENOUGH * horizon:
        cut = end - (end - begin) // 4
        pairs.append(((begin, cut), panel.part((cut, end), 1)))
    return pairs


def _trials(
    panel: Panel, split: Split, lengths: list[int], horizon: int, power: int
) -> list[ridge.Trial]:
    """Every ridge, best first."""
    searches, weights = [], []
    for fitting, held in held_out(panel, split, horizon):
        parts = {n: panel.training(fitting, n) for n in lengths}
        revert = not panel.encoding.returns
        searches.append(ridge.search(panel.tape, parts, held, horizon, power, revert))
        weights.append(int(held.usable.sum()) + 1)
    errors = np.average([[trial.error for trial in each] for each in searches], 0, weights)
    trials = (replace(t, error=float(e)) for t, e in zip(searches[0], errors, strict=True))
    return sorted(trials, key=lambda trial: trial.error)


def simple_forecasts(
    panel: Panel, train: Span, choices: Choices, horizon: int
) -> dict[str, Simple]:
    trials = choices.trials
    parts = {trial.lookback: panel.training(train, trial.lookback) for trial in trials}
    return {
        "naive": Repeat(1, horizon),
        "seasonal_naive": Repeat(panel.table.layout.season or 1, horizon),
        "mean": Mean(1, horizon, panel.encoding.mean),
        "linear": ridge.fit(panel.tape, parts, trials, horizon),
    }


def choose(
    panel: Panel, split: Split, horizon: int, block: int, fixed: int | None, power: int
) -> tuple[Choices, dict[str, Simple]]:
    """`power` is 2 to choose by squared errors, and 1 by absolute ones."""
    season = panel.table.layout.season or 1
    lengths = lookbacks(split.train, season, fixed)
    trials = _trials(panel, split, lengths, horizon, power)
    curve = {n: min(t.error for t in trials if t.lookback == n) for n in lengths}
    roomy = [n for n in lengths if n >= min(max(SHORTEST, season), max(lengths))]
    lookback = fixed or min(roomy, key=curve.__getitem__)
    near = [t for t in trials if t.lookback <= lookback and t.error <= 1.1 * trials[0].error]
    trials = near[:AVERAGED] or [next(t for t in trials if t.lookback <= lookback)]
    choices = Choices(lookback, trials, curve, [])
    simple = simple_forecasts(panel, split.train, choices, horizon)

    origins = panel.origins(split.val, horizon)
    if not len(origins):
        origins = panel.training(split.train, lookback, horizon).origins
    origins = thin(origins, max(64, 2**19 // horizon))
    errors = {name: _error(panel, origins, Baseline(s, block), power) for name, s in simple.items()}
    return replace(choices, ranking=sorted(errors, key=errors.__getitem__)), simple


def _error(panel: Panel, origins: Tensor, baseline: Baseline, power: int) -> float:
    centre = Rolled(baseline)(panel.tape, origins, baseline.simple.steps).centre
    error = point_scores(panel, origins, centre)[0].get(
        "scaled_mse" if power == 2 else "scaled_mae"
    )
    return np.inf if error is None or np.isnan(error) else round(error, 12)
