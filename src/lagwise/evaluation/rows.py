"""Forecasts as the rows of `backtest.parquet` and `forecast.csv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from lagwise.data.panel import Panel
from lagwise.data.writing import time_column


def bound_columns(bounds: Tensor, levels: Sequence[float]) -> dict[str, Tensor]:
    return {
        f"{side}_{level:g}": bounds[row, place]
        for place, level in enumerate(levels)
        for row, side in enumerate(("lower", "upper"))
    }


def name_columns(panel: Panel, track: np.ndarray, each: int) -> dict[str, Any]:
    """`series` and `target` for `each` rows of every channel of every track given."""
    shape = len(track), panel.channels, each
    target = (track // panel.series)[:, None, None] + np.arange(panel.channels)[:, None]
    codes = {"series": (track % panel.series)[:, None, None], "target": target}
    names = {"series": panel.table.ids, "target": panel.table.layout.target}
    return {
        column: pd.array(known, dtype="str").take(np.broadcast_to(codes[column], shape).ravel())
        for column, known in names.items()
        if known is not None
    }


def forecast_rows(panel: Panel, origins: Tensor, columns: dict[str, Tensor]) -> pd.DataFrame:
    """One row for each origin, target and step, from columns [origins, steps, channels]."""
    _, horizon, channels = next(iter(columns.values())).shape
    origin = panel.rows(origins).repeat(channels * horizon)
    step = np.tile(np.arange(1, horizon + 1), len(origins) * channels)
    return pd.DataFrame(
        name_columns(panel, panel.tape.track(origins).numpy(), horizon)
        | {
            "origin": time_column(panel.table, origin),
            "time": time_column(panel.table, origin + step),
            "step": step,
        }
        | {name: column.transpose(1, 2).flatten().numpy() for name, column in columns.items()},
        copy=False,
    )
