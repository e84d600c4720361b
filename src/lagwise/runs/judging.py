"""Backtesting a fitted model, and writing the tables that the report draws from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor

from lagwise.core.build import Settings
from lagwise.core.files import atomic
from lagwise.data.panel import Panel
from lagwise.data.splits import Span, Split
from lagwise.evaluation.backtest import Backtest, Contest, forecast_all
from lagwise.evaluation.calibration import Bands
from lagwise.evaluation.rows import forecast_rows, name_columns
from lagwise.evaluation.yardsticks import GARCH_MOST_SERIES, ConstantWidth, Garch, Yardstick
from lagwise.models.forecasters import Ensemble, Rolled
from lagwise.models.stepper import Baseline
from lagwise.runs.fitted import Fitted
from lagwise.runs.learning import at_origin_time

FREE_RUN_STEPS = 400
HISTORY_ROWS, HISTORY_CELLS = 5000, 1_000_000  # of one series, and of all


def scored_origins(panel: Panel, test: Span, data: Settings) -> Tensor:
    origins = at_origin_time(panel, panel.origins(test, data["horizon"]), data["origin_time"])
    if data["stride"] == 1:
        return origins
    clock = panel.clock(origins, test[0])
    return origins[np.unique(clock, return_inverse=True)[1] % data["stride"] == 0]


def contest(
    fitted: Fitted,
    panel: Panel,
    split: Split,
    origins: Tensor,
    settings: Settings,
    since: np.ndarray,
) -> Contest:
    horizon, levels = settings["data"]["horizon"], settings["levels"]
    forecast = forecast_all(fitted.forecaster, panel, origins, horizon)
    calibration = fitted.calibration.extended(fitted.encoding.place(panel.table), horizon)
    yardsticks: dict[str, Yardstick] = {
        "constant_width": ConstantWidth(panel, fitted.naive_errors, levels)
    }
    if panel.encoding.returns and panel.encoding.scales.centre.size <= GARCH_MOST_SERIES:
        yardsticks["garch"] = Garch(panel, split.train, horizon, levels)
    return Contest(
        bands=Bands(calibration, panel, origins, forecast, since),
        baselines={
            name: Rolled(Baseline(simple, fitted.block)) for name, simple in fitted.simple.items()
        },
        yardsticks=yardsticks,
        clock=panel.clock(origins, since),
    )


@contextmanager
def backtest_into(folder: Path, levels: list[float]) -> Iterator[Backtest]:
    """A backtest whose rows stream to `backtest.parquet`, which appears only once it is whole."""
    with ExitStack() as stack:
        writers: list[pq.ParquetWriter] = []

        def write(frame: pd.DataFrame) -> None:
            rows = pa.Table.from_pandas(frame, preserve_index=False)
            if not writers:
                draft = stack.enter_context(atomic(folder / "backtest.parquet"))
                keys = [name for name in rows.column_names if frame[name].dtype.kind != "f"]
                writer = pq.ParquetWriter(
                    draft, rows.schema, use_dictionary=keys, write_statistics=keys
                )
                writers.append(stack.enter_context(writer))
            writers[0].write_table(rows)

        yield Backtest(levels, write)


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    with atomic(path) as draft:
        frame.to_parquet(draft, index=False)


def write_history(panel: Panel, folder: Path) -> None:
    """The last rows of each series, for the figures."""
    table = panel.table
    most = int(np.clip(HISTORY_CELLS // panel.encoding.scales.centre.size, 20, HISTORY_ROWS))
    origins = panel.origins((np.maximum(table.starts[:-1], table.ends - most) + 1, table.ends), 0)
    names = name_columns(panel, panel.tape.track(origins).numpy(), 1)
    times = table.times[panel.rows(origins)].repeat(panel.channels)
    values = panel.actual(origins, np.zeros(1, int)).flatten().numpy()
    _write_parquet(
        pd.DataFrame(names | {"time": times, "actual": values}), folder / "history.parquet"
    )


def write_free_run(fitted: Fitted, panel: Panel, origins: Tensor, folder: Path) -> None:
    """From the first test origin, the model fed nothing but its own output."""
    first = origins[:1]
    series = int(panel.tape.track(first)) % panel.series
    steps = min(FREE_RUN_STEPS, int(panel.table.ends[series] - 1 - panel.rows(first)[0]))
    centre = Ensemble(fitted.steppers, point=True)(panel.tape, first, steps).centre
    forecast = panel.restore(centre, first)
    columns = {
        "actual": panel.actual(first, np.arange(1, steps + 1)),
        "forecast": forecast.where(forecast.isfinite(), torch.nan),
    }
    _write_parquet(forecast_rows(panel, first, columns), folder / "free_run.parquet")
