"""The one backtest: every origin scored once, beside the baselines, in batches of bounded size."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lagwise.core.errors import LagwiseError
from lagwise.core.window import Forecast
from lagwise.data.panel import Panel
from lagwise.data.tape import thin
from lagwise.evaluation.calibration import Bands
from lagwise.evaluation.metrics import (
    CRPS_LEVELS,
    Means,
    coverage_terms,
    direction_terms,
    point_terms,
    quantile_losses,
)
from lagwise.evaluation.rows import bound_columns, forecast_rows, name_columns
from lagwise.evaluation.significance import skill, verdict
from lagwise.evaluation.yardsticks import Yardstick
from lagwise.models.forecasters import Forecaster

CELLS = 2**17  # forecasts scored at once
CRPS_CELLS = 2**21  # beyond this many forecasts, the CRPS is taken from a share of the origins
MODEL = "model"
RIVALS = ("naive", "seasonal_naive", "mean")  # in the order in which a tie is settled


def _batches(origins: Tensor, cells: int) -> Iterator[Tensor]:
    return iter(torch.arange(len(origins)).split(max(1, CELLS // cells)) if len(origins) else ())


def _point(panel: Panel, origins: Tensor, actual: Tensor, forecast: Tensor) -> dict[str, Tensor]:
    scales = panel.encoding.scales
    units = panel.lookup(scales.deviation, origins), panel.lookup(scales.mase, origins)
    return point_terms(actual, forecast, *units)


def forecast_all(model: Forecaster, panel: Panel, origins: Tensor, horizon: int) -> Forecast:
    forecast = model(panel.tape, origins, horizon)
    if not forecast.centre.sum().isfinite():
        raise LagwiseError(
            "The model diverged: some forecasts are not finite. Lower optimizer.lr, or forecast "
            "directly with model.block=auto."
        )
    return forecast


def point_scores(
    panel: Panel, origins: Tensor, centre: Tensor
) -> tuple[dict[str, float], np.ndarray]:
    """The overall errors of scaled forecasts, as for validation, and each origin's summed loss."""
    horizon, means, losses = centre.shape[1], None, np.empty(len(origins))
    for index in _batches(origins, horizon * panel.channels):
        at = origins[index]
        actual = panel.actual(at, np.arange(1, horizon + 1))
        terms = _point(panel, at, actual, panel.restore(centre[index], at))
        if means is None:
            means = Means(list(terms), horizon, len(panel.tape.starts), panel.channels)
        means.update(terms, panel.tape.track(at))
        losses[index.numpy()] = terms["scaled_mse"].nansum((1, 2))
    return {
        name: float(mean) for name, mean in (means.compute() if means is not None else {}).items()
    }, losses


def overlap_of(origins: Tensor, horizon: int) -> int:
    """How many origins in a row forecast the same row."""
    return -(-horizon // int(origins.diff().min())) if len(origins) > 1 else 1


@dataclass(frozen=True)
class Contest:
    """A model's calibrated forecasts from some origins, and what they are compared with."""

    bands: Bands
    baselines: dict[str, Forecaster]
    yardsticks: dict[str, Yardstick]
    clock: np.ndarray  # of each origin


class Backtest:
    """Add one contest, or one for each fold, and then ask for the metrics."""

    def __init__(self, levels: Sequence[float], write: Callable[[pd.DataFrame], None]) -> None:
        self.levels, self.write = list(levels), write
        self.means: dict[str, Means] = {}
        self.losses: dict[str, list[Tensor]] = defaultdict(list)  # one for each origin
        self.clock: list[np.ndarray] = []
        self.overlap = 1

    def add(self, contest: Contest) -> None:
        bands, count = contest.bands, len(self.levels)
        self.panel, self.horizon = panel, horizon = bands.panel, bands.horizon
        self.clock.append(contest.clock)
        self.overlap = max(self.overlap, overlap_of(bands.origins, horizon))
        radii, in_force = bands.radii([*self.levels, *CRPS_LEVELS])
        cells = horizon * panel.channels
        for index in _batches(bands.origins, cells):
            origins = bands.origins[index]
            bounds = bands.bounds(index, radii[in_force[index], :count])
            centre = bands.forecast.centre[index]
            self._score(contest, origins, *(panel.restore(x, origins) for x in (centre, bounds)))

        sampled = thin(torch.arange(len(bands.origins)), max(1, CRPS_CELLS // cells))
        for index in (sampled[batch] for batch in _batches(sampled, cells)):
            origins = bands.origins[index]
            actual = panel.actual(origins, np.arange(1, horizon + 1))
            bounds = panel.restore(bands.bounds(index, radii[in_force[index], count:]), origins)
            crps = 2 * quantile_losses(actual, actual, bounds, CRPS_LEVELS)[:-1].mean(0)
            self._record(
                "grid", origins, {"crps": crps} | coverage_terms(actual, bounds, CRPS_LEVELS)
            )

    def _record(self, name: str, origins: Tensor, terms: dict[str, Tensor]) -> None:
        tape = self.panel.tape
        if name not in self.means:
            self.means[name] = Means(
                list(terms), self.horizon, len(tape.starts), self.panel.channels
            )
        self.means[name].update(terms, tape.track(origins))
        if "scaled_mse" in terms:
            self.losses[name].append(terms["scaled_mse"].nansum((1, 2)))

    def _score(self, contest: Contest, origins: Tensor, forecast: Tensor, bounds: Tensor) -> None:
        panel, levels = self.panel, self.levels
        actual = panel.actual(origins, np.arange(1, self.horizon + 1))
        columns = {"actual": actual, "forecast": forecast} | bound_columns(bounds, levels)
        self.write(forecast_rows(panel, origins, columns))

        ours = quantile_losses(actual, forecast, bounds, levels)
        terms = _point(panel, origins, actual, forecast) | {"pinball": ours.mean(0)}
        terms |= coverage_terms(actual, bounds, levels)
        if panel.table.layout.prices:
            last = panel.restore(panel.tape.values[origins, None], origins)
            terms |= direction_terms(actual, forecast, last)
        self._record(MODEL, origins, terms)

        for name, baseline in contest.baselines.items():
            theirs = panel.restore(baseline(panel.tape, origins, self.horizon).centre, origins)
            self._record(name, origins, _point(panel, origins, actual, theirs))
        for name, yardstick in contest.yardsticks.items():
            centre, band = (panel.restore(part, origins) for part in yardstick(origins))
            losses = quantile_losses(actual, centre, band, levels)
            terms = {"mse": (actual - centre).square(), "pinball": losses.mean(0)}
            self._record(name, origins, terms | coverage_terms(actual, band, levels))
            if name == "constant_width":  # compared on the bounds that both sides have
                unit = panel.lookup(panel.encoding.scales.deviation, origins)
                shared = (ours[:-1] + losses[:-1]).isnan().all(0)
                for key, own, other in (("pinball", ours, losses), (name, losses, ours)):
                    both = (own + 0 * other).nansum(0).masked_fill(shared, 0) / unit
                    self.losses[key].append(both.sum((1, 2)))

    def over_time(self) -> pd.DataFrame:
        """Each forecast's summed loss at each time of origin: what a test of significance needs."""
        losses = pd.DataFrame(
            {name: torch.cat(parts).numpy() for name, parts in self.losses.items()}
        )
        return losses.groupby(np.concatenate(self.clock)).sum()

    def metrics(self, against: str, base: str) -> dict[str, Any]:
        overlap = self.overlap
        overall = {
            name: {key: float(mean) for key, mean in means.compute().items()}
            for name, means in self.means.items()
        }
        grid, test = overall.pop("grid"), overall.pop(MODEL)
        losses = {str(name): column.to_numpy() for name, column in self.over_time().items()}
        rivals = {name: losses[name] for name in RIVALS}
        plain = {"constant_width": losses["constant_width"]}
        banded = plain["constant_width"].any()
        steps = {name: means.steps() for name, means in self.means.items()}
        coverage = {
            level: (grid | test)[f"coverage_{level:g}"] for level in (*CRPS_LEVELS, *self.levels)
        }
        return {
            "test": test | {"crps": grid["crps"], "origins": sum(map(len, self.clock))},
            "by_step": {key: mean.tolist() for key, mean in steps[MODEL].items()},
            "baselines": overall,
            "baselines_by_step": {name: {"mse": steps[name]["mse"].tolist()} for name in overall},
            "calibration": {f"{level:g}": coverage[level] for level in sorted(coverage)},
            "network_gain": skill(losses[MODEL], losses[base]) if base in losses else None,
            "verdict": verdict(losses[MODEL], rivals, against, overlap),
            "distribution_verdict": (
                verdict(losses["pinball"], plain, "constant_width", overlap) if banded else None
            ),
        }

    def by_series(self, against: str) -> pd.DataFrame:
        """A row for each series and target, worst first."""
        means = {name: mean.flatten().numpy() for name, mean in self.means[MODEL].tracks().items()}
        theirs = self.means[against].tracks()["mse"].flatten().numpy()
        names = name_columns(self.panel, np.arange(len(self.panel.tape.starts)), 1)
        frame = pd.DataFrame(names | means)
        frame["skill"] = 1 - frame["mse"] / np.where(theirs > 0, theirs, np.nan)
        return frame.sort_values("skill", kind="stable", ignore_index=True)
