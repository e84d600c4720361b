"""Scores of point forecasts and of intervals, summed by step and by series as batches arrive."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchmetrics import Metric

from lagwise.models.objectives import pinball

CRPS_LEVELS = (10, 30, 50, 70, 90)
"""Their bounds are the quantiles 0.05, 0.15 … 0.95, whose mean pinball loss is half the CRPS."""


class Means(Metric):
    """The means of named terms, each [origins, steps, channels] and NaN where it is undefined."""

    full_state_update = False
    by_step: Tensor  # [terms, sum and count, steps]
    by_track: Tensor  # [terms, sum and count, tracks, channels]

    def __init__(self, names: Sequence[str], horizon: int, tracks: int, channels: int) -> None:
        super().__init__(sync_on_compute=False)  # one process runs the whole backtest
        self.names = list(names)
        for state, shape in {"by_step": (horizon,), "by_track": (tracks, channels)}.items():
            self.add_state(state, torch.zeros(len(names), 2, *shape, dtype=torch.float64), "sum")

    def update(self, terms: dict[str, Tensor], track: Tensor) -> None:
        for row, name in enumerate(self.names):
            term = terms[name]
            parts = term, torch.ones(()).expand_as(term)
            if term.sum().isnan():
                parts = term.nan_to_num(0, torch.inf), ~term.isnan()
            for column, part in enumerate(parts):
                self.by_step[row, column] += part.sum((0, 2))
                self.by_track[row, column].index_add_(0, track, part.sum(1).double())

    def _means(self, sums: Tensor) -> dict[str, Tensor]:
        means = dict(zip(self.names, sums[:, 0] / sums[:, 1], strict=True))
        return means | ({"rmse": means["mse"].sqrt()} if "mse" in means else {})

    def compute(self) -> dict[str, Tensor]:
        return self._means(self.by_step.sum(-1))

    def steps(self) -> dict[str, Tensor]:
        return self._means(self.by_step)

    def tracks(self) -> dict[str, Tensor]:
        return self._means(self.by_track)


def point_terms(
    actual: Tensor, forecast: Tensor, deviation: Tensor, mase: Tensor
) -> dict[str, Tensor]:
    """`scaled_` errors are in standard deviations of each series' training rows."""
    error = (actual - forecast).abs_()
    scaled = error / deviation
    return {
        "mse": error.square(),
        "mae": error,
        "smape": error / (actual.abs() + forecast.abs()).clamp_min_(1e-300) * 200,
        "mase": error / mase,
        "scaled_mse": scaled.square(),
        "scaled_mae": scaled,
    }


def direction_terms(actual: Tensor, forecast: Tensor, last: Tensor) -> dict[str, Tensor]:
    """Among prices that moved. A forecast of no change names no direction, and earns a half."""
    moved = (actual - last).sign()
    moved[(moved == 0) | actual.isnan() | last.isnan()] = torch.nan
    change = forecast - last
    called = change.sign() * (change.abs() > 1e-9 * last.abs())
    return {"direction": (1 + moved * called) / 2, "always_up": (1 + moved) / 2}


def quantile_losses(
    actual: Tensor, forecast: Tensor, bounds: Tensor, levels: Sequence[float]
) -> Tensor:
    """Pinball losses [2 × levels + 1, ...]: of lower bounds, upper bounds, then the median."""
    tails = (1 - torch.tensor(levels, dtype=torch.float64) / 100) / 2
    chances = torch.cat([tails, 1 - tails, torch.tensor([0.5])])
    return pinball(actual - torch.cat([*bounds, forecast[None]]), chances[:, None, None, None])


def coverage_terms(actual: Tensor, bounds: Tensor, levels: Sequence[float]) -> dict[str, Tensor]:
    terms = {}
    for level, lower, upper in zip(levels, *bounds, strict=True):
        width = upper - lower + 0 * actual
        terms[f"coverage_{level:g}"] = ((lower <= actual) & (actual <= upper)) + 0 * width
        terms[f"width_{level:g}"] = width
    return terms
