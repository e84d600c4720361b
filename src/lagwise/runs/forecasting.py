"""Forecasting from the end of a table with a fitted model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.data.panel import Panel
from lagwise.data.splits import rows_before
from lagwise.data.writing import time_text
from lagwise.evaluation.backtest import forecast_all
from lagwise.evaluation.calibration import Bands, conformal_radii
from lagwise.evaluation.rows import bound_columns, forecast_rows
from lagwise.models.objectives import Distribution
from lagwise.models.passes import predictions
from lagwise.models.rollout import sample_paths
from lagwise.runs.fitted import Fitted

RECENT_CELLS = 2**20  # forecasts from recent origins, whose errors bring the intervals up to date


@dataclass(frozen=True)
class Outlook:
    frame: pd.DataFrame
    table: Table
    rows: np.ndarray  # the table row of each row's origin
    chance_up: np.ndarray | None  # for each row of a price forecast: that it ends above the last
    notes: list[str]

    def as_text(self) -> pd.DataFrame:
        """With times in ISO 8601, for a file or the terminal."""
        ahead = self.rows + self.frame["step"].to_numpy()
        return self.frame.assign(
            origin=time_text(self.table, self.rows), time=time_text(self.table, ahead)
        )


def unseen_from(fitted: Fitted, table: Table) -> np.ndarray:
    """Each series' first row that neither training nor validation used."""
    place = fitted.encoding.place(table)
    seen = np.where(place >= 0, fitted.seen[place], fitted.seen.max()) + 1
    return rows_before(table, seen.view(table.instants.dtype))


def missing_future(table: Table, horizon: int) -> str | None:
    """A sentence on the known-future covariates that stop short of the horizon, if any do."""
    rows = (table.ends[:, None] + np.arange(horizon)).ravel()
    empty = table.covariates[table.layout.future].iloc[rows].isna()
    if not empty.any(axis=None):
        return None
    times = time_text(table, rows[empty.any(axis=1)])
    return (
        f"{', '.join(empty.columns[empty.any()])} must be known for the steps ahead, and "
        f"{times[0]}{f' to {times[-1]}' * (len(times) > 1)} is missing. "
        "Add those rows with an empty target."
    )


def panel_for(fitted: Fitted, table: Table, horizon: int) -> Panel:
    if problem := missing_future(table, horizon):
        raise LagwiseError(problem)
    encoding = fitted.encoding.extended(table, (table.starts[:-1], table.ends))
    return Panel(table, encoding, fitted.reach(horizon))


def recent_bands(fitted: Fitted, panel: Panel, horizon: int) -> tuple[Bands, Tensor]:
    """Bands over the rows new to the model, and where each series' last origin is among them."""
    table, last = panel.table, panel.last_origins()
    unseen = unseen_from(fitted, table)
    recent = np.clip(RECENT_CELLS // (len(last) * panel.channels * horizon), 20, 5000)
    origins = panel.origins((np.maximum(unseen, table.ends - recent), table.ends), 1)
    origins = torch.cat([origins, last]).sort().values
    forecast = forecast_all(fitted.forecaster, panel, origins, horizon)
    calibration = fitted.calibration.extended(fitted.encoding.place(table), horizon)
    return Bands(calibration, panel, origins, forecast, unseen), torch.searchsorted(origins, last)


def outlook(bands: Bands, index: Tensor, levels: list[float]) -> Outlook:
    panel, origins = bands.panel, bands.origins[index]
    radii = torch.from_numpy(conformal_radii(bands.afterwards.scores, levels))
    bounds = panel.restore(bands.bounds(index, radii[None]), origins)
    columns = {"forecast": panel.restore(bands.forecast.centre[index], origins)}
    columns |= bound_columns(bounds, levels)
    chance = None
    if panel.table.layout.prices:
        chance = (
            bands.chance_above(index, panel.tape.values[origins, None])
            .transpose(1, 2)
            .flatten()
            .numpy()
        )
    rows = panel.rows(origins).repeat(panel.channels * bands.horizon)
    notes = empty_bounds("forecast", bands.afterwards.scores, levels)
    return Outlook(forecast_rows(panel, origins, columns), panel.table, rows, chance, notes)


def empty_bounds(where: str, scores: np.ndarray, levels: list[float]) -> list[str]:
    """A line for the levels that these scores are too few to promise."""
    lacking = [
        v for v, r in zip(levels, conformal_radii(scores, levels), strict=True) if np.isnan(r).any()
    ]
    if not lacking:
        return []
    needs = " and ".join(
        f"{level:g}% needs {np.ceil(level / (100 - level) - 1e-9):.0f}" for level in lacking
    )
    found = int((~np.isnan(scores)).sum(1).min())
    source = "held-out" if where == "forecast" else "validation"
    return [
        f"Some {where} bounds are empty: {needs} {source} errors at each step to "
        f"calibrate, and there are {found}."
    ]


def forecast_table(fitted: Fitted, table: Table, horizon: int, levels: list[float]) -> Outlook:
    found = outlook(*recent_bands(fitted, panel_for(fitted, table, horizon), horizon), levels)
    if fitted.layout.past and horizon > fitted.block and fitted.networks:
        names = ", ".join(fitted.layout.past)
        held = f"Beyond step {fitted.block}, {names} is held at its last value."
        return replace(found, notes=[*found.notes, held])
    return found


@torch.no_grad()
def sample_table(fitted: Fitted, table: Table, horizon: int, paths: int, seed: int) -> pd.DataFrame:
    """One row for each step of each series and target, and one column for each path."""
    if not all(isinstance(member.objective, Distribution) for member in fitted.steppers):
        raise LagwiseError("Paths need a network with objective=gaussian, student_t or quantile.")
    panel = panel_for(fitted, table, horizon)
    tape, origins = panel.tape, panel.last_origins()
    drawn = torch.empty(len(origins), paths, horizon, panel.channels, dtype=torch.float64)
    shares = torch.arange(paths).tensor_split(min(paths, len(fitted.networks)))
    for number, (network, share) in enumerate(zip(fitted.networks, shares, strict=False)):
        for index, first, state in predictions(
            network.eval().cpu(), tape, origins, states=True, paths=paths
        ):
            window = tape.window(origins[index], network.reach, horizon + network.block)
            own = seed * len(shares) + number
            drawn[index[:, None], share] = sample_paths(
                network, window, first, state, horizon, len(share), own
            )
    values = panel.restore(drawn.transpose(0, 1), origins)
    keys = forecast_rows(panel, origins, {"path": values[0]}).drop(columns=["origin", "path"])
    return pd.DataFrame(
        values.permute(1, 3, 2, 0).reshape(-1, paths).numpy(), pd.MultiIndex.from_frame(keys)
    )
