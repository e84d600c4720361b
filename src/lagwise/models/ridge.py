"""The closed-form linear forecast, and the choice of τ that comes almost free with it."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from lagwise.data.tape import Part, Tape, thin
from lagwise.models.baselines import Linear
from lagwise.models.filters import Filters
from lagwise.models.moments import moments

PENALTIES = (1e-5, 1e-3, 1e-2, 0.1, 0.4, 1.5, 10.0)  # for each window, with lags of unit variance
# What a forecast shrinks to as the penalty grows. Only "series" can revert to a fixed level.
# With "filters" the regression is on a few averages of the lags, and shrinks to the slowest.
ANCHORS = ("last", "window", "filters", "series")
# More windows than these add little to a linear fit: so many runs, each of so many in a row, and
# fewer where one window from each would hold more values than CELLS.
RUNS, RUN, CELLS = 4096, 64, 2**22
PROBED_STEPS = 12


@dataclass(frozen=True)
class Trial:
    lookback: int
    anchor: str
    penalty: float
    error: float


@dataclass(frozen=True)
class Sample:
    """Windows and labels, a row for each channel. A lag matrix ends in a column of ones."""

    lags: Tensor
    labels: Tensor
    usable: Tensor

    @classmethod
    def draw(cls, tape: Tape, part: Part, lookback: int, steps: Tensor, most: int) -> "Sample":
        origins = thin(part.origins, max(1, most // tape.values.shape[1]))
        rows = origins[:, None] + 1 + steps
        lags = tape.window(origins + 1, lookback + 1).values
        lags[:, -1] = 1
        parts = lags, tape.values[rows], part.usable[rows]
        return cls(*(part.transpose(1, 2).flatten(0, 1) for part in parts))


def _step_groups(usable: Tensor, share: float) -> tuple[Tensor, ...]:
    """Steps that are solved together use only the windows with all their labels. These are the
    fewest groups that keep a `share` of the labels.
    """
    steps, labels = torch.arange(usable.shape[1]), usable.count_nonzero()
    for count in (1, 4, 16):
        groups = steps.tensor_split(min(count, len(steps)))
        parts = usable.tensor_split(len(groups), 1)
        if sum(part.all(1).sum() * part.shape[1] for part in parts) >= share * labels:
            return groups
    return steps.split(1)


class Regression:
    """The normal equations for one τ, which every anchor and penalty then share."""

    def __init__(self, tape: Tape, train: Part, lookback: int, steps: Tensor) -> None:
        ahead, origins = int(steps[-1]) + 1, train.origins
        runs = max(1, min(CELLS // (lookback + ahead), RUNS) // tape.values.shape[1])
        if len(origins) > runs * RUN:
            kept = thin(torch.arange(len(origins) // RUN), runs)
            origins = origins.unfold(0, RUN, RUN)[kept].flatten()
        usable = train.usable.unfold(0, ahead, 1)[origins[:, None] + 1, :, steps].mT
        self.lookback, self.systems = lookback, []
        scarce = usable[..., 0].numel() < 4 * lookback < 256
        for columns in _step_groups(usable.flatten(0, 1), 0.95 if scarce else 0.7):
            chosen, group = usable[..., columns].all(2), steps[columns]
            found = moments(tape.values, origins, chosen, lookback, int(group[-1]) + 1)
            ones = torch.cat([found[-1, :lookback], chosen.any()[None]])
            gram = torch.cat([found[:, :lookback], ones[:, None]], 1)
            self.systems.append((gram, found[:, lookback + group], group))

    def solve(self, anchor: str, penalties: tuple[float, ...], season: int) -> Tensor:
        """Weights on the raw lags and a one: [penalties, lookback + 1, steps]."""
        if anchor != "filters":
            return self._on_lags(anchor, penalties)
        filters = Filters.of(self.lookback, season)
        solved = [
            filters.regress(gram[:-1, :-1], cross[:-1], steps, torch.tensor(penalties))
            for gram, cross, steps in self.systems
        ]
        return F.pad(torch.cat(solved, -1), (0, 0, 0, 1))

    def _on_lags(self, anchor: str, penalties: tuple[float, ...]) -> Tensor:
        a = torch.zeros(self.lookback + 1, 1, dtype=torch.float64)
        if anchor != "series":
            count = 1 if anchor == "last" else self.lookback
            a[-1 - count : -1] = 1 / count
        lag = torch.ones_like(a)
        lag[-1] = 0
        solved = []
        for gram, cross, _ in self.systems:
            # The same equations after taking the anchor, lags @ a, from lags and labels.
            pull = gram @ a
            cross = cross - pull
            cross = cross - lag * (a.T @ cross)
            gram = gram - pull * lag.T - lag * pull.T + (a.T @ pull) * lag * lag.T
            variance = float(gram.diagonal()[:-1].mean().clamp_min(1e-9))
            ridge = torch.diag(torch.where(lag[:, 0] > 0, variance, 1.0))
            factors = torch.linalg.cholesky_ex(torch.stack([gram + p * ridge for p in penalties])).L
            weight = torch.cholesky_solve(cross, factors)
            solved.append(weight + a * (1 - lag.T @ weight))
        return torch.cat(solved, -1)


def search(
    tape: Tape,
    train: dict[int, Part],
    val: Part,
    horizon: int,
    season: int,
    power: float,
    anchors: tuple[str, ...],
) -> list[Trial]:
    """Every τ, anchor and penalty with its error on `val`."""
    steps = torch.linspace(0, horizon - 1, min(horizon, PROBED_STEPS)).round().long()
    held = Sample.draw(tape, val, max(train), steps, 4096)

    def trials(lookback: int) -> Iterator[Trial]:
        regression = Regression(tape, train[lookback], lookback, steps)
        for anchor in anchors:
            forecasts = held.lags[:, -lookback - 1 :] @ regression.solve(anchor, PENALTIES, season)
            errors = (forecasts - held.labels).abs() ** power * held.usable
            means = errors.sum((1, 2)) / held.usable.sum().clamp_min(1)
            for penalty, error in zip(PENALTIES, means.nan_to_num(torch.inf).tolist(), strict=True):
                yield Trial(lookback, anchor, penalty, error)

    return [trial for lookback in train for trial in trials(lookback)]


def fit(
    tape: Tape, train: dict[int, Part], trials: list[Trial], horizon: int, season: int
) -> Linear:
    """The average of the trials' regressions, which is steadier than the one winner."""
    reach = max(trial.lookback for trial in trials)
    total = torch.zeros(reach + 1, horizon, dtype=torch.float64)
    for lookback in sorted({trial.lookback for trial in trials}):
        regression = Regression(tape, train[lookback], lookback, torch.arange(horizon))
        for trial in trials:
            if trial.lookback == lookback:
                (weights,) = regression.solve(trial.anchor, (trial.penalty,), season)
                total[-lookback - 1 :] += weights
    total /= len(trials)
    linear = Linear(reach, horizon)
    linear.load_state_dict({"weight": total[:-1], "carry": total[:-1].sum(0), "bias": total[-1]})
    return linear
