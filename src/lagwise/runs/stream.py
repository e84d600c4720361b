"""Forecasting one observation at a time, each at the same cost however long the history."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.evaluation.calibration import Bands
from lagwise.models.forecasters import Rolled, combine
from lagwise.models.passes import Stop, predictions
from lagwise.runs.fitted import Fitted
from lagwise.runs.forecasting import missing_future, outlook, panel_for, recent_bands


class Stream:
    """A model that has read one series to its end. The table's rows ahead take the new values."""

    @torch.no_grad()
    def __init__(self, fitted: Fitted, table: Table, horizon: int, levels: list[float]) -> None:
        if len(table.ends) > 1:
            raise LagwiseError(f"A stream follows one series, and this data has {len(table.ends)}.")
        self._horizon, self._levels = horizon, levels
        self._panel = panel = panel_for(fitted, table, horizon)
        self._origins, self._end = panel.last_origins(), table.ends
        self._members = [member.eval().cpu() for member in fitted.steppers]
        self._stops = [
            next(predictions(m, panel.tape, self._origins, states=True)) for m in self._members
        ]
        self._calibration = recent_bands(fitted, panel, horizon)[0].afterwards
        self.forecast = self._look()
        """The steps after the last observation, like `forecast.csv`."""

    @torch.no_grad()
    def update(self, value: ArrayLike, past: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Take the next row's value (one for each target; NaN if missing) and its past-only
        covariates, and return the new forecast.
        """
        panel, tape, table = self._panel, self._panel.tape, self._panel.table
        if self._end[0] + 1 + self._horizon > len(table.times):
            raise LagwiseError(
                "This stream has used up its rows. Start one with a larger `capacity`."
            )
        if problem := missing_future(replace(table, ends=self._end + 1), self._horizon):
            raise LagwiseError(problem)
        values = np.asarray(value, float).reshape(1, -1)
        if values.shape[1] != len(table.layout.target) or set(past or ()) != set(table.layout.past):
            covariates = f", and past={{…}} with {', '.join(table.layout.past)}" * bool(
                table.layout.past
            )
            raise LagwiseError(f"Give a value for {', '.join(table.layout.target)}{covariates}.")
        if panel.encoding.log and panel.encoding.returns and (values <= 0).any():
            raise LagwiseError("This run models log returns, and needs values above zero.")

        scaled = torch.from_numpy(panel.per_track(panel.encoding.scale(values, np.ones(1, int))))
        before, self._origins, self._end = self._origins, self._origins + 1, self._end + 1
        tape.observed[self._origins] = ~scaled.isnan()
        tape.values[self._origins] = torch.where(scaled.isnan(), tape.values[before], scaled)
        if tape.past is not None and past:
            coded = [
                panel.encoding.codings[n].encode(pd.Series([past[n]], name=n))
                for n in table.layout.past
            ]
            row, new = int(self._origins[0]), torch.from_numpy(np.hstack(coded))[0]
            tape.past[row] = torch.where(new.isnan(), tape.past[row - 1], new)
        self._stops = [
            Stop(
                stop.places,
                *member(tape.window(self._origins, member.reach, member.block), stop.state),
            )
            for member, stop in zip(self._members, self._stops, strict=True)
        ]
        # The new value scores the last forecast's first step, and that sets the pace of the bands.
        scored = Bands(self._calibration, panel, before, self._last, self._end).afterwards
        self._calibration = replace(self._calibration, pace=scored.pace)
        self.forecast = self._look()
        return self.forecast

    def _look(self) -> pd.DataFrame:
        pairs = zip(self._members, self._stops, strict=True)
        self._last = combine(
            [Rolled(m).finish(self._panel.tape, self._origins, s, self._horizon) for m, s in pairs]
        )
        bands = Bands(self._calibration, self._panel, self._origins, self._last, self._end)
        return outlook(bands, torch.arange(len(self._origins)), self._levels).frame
