"""From a finished run or sweep to its figures, its TensorBoard events and its `report.html`."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from lagwise.core.errors import LagwiseError
from lagwise.core.files import atomic
from lagwise.report import score_charts, time_charts
from lagwise.report.chart import Chart
from lagwise.report.events import write_events
from lagwise.report.figures import draw_chart, save_figures
from lagwise.report.pages import run_page, sweep_page
from lagwise.report.saved import Saved

OF_NUMBERS = (
    time_charts.forecast,
    time_charts.backtest,
    time_charts.changes,
    time_charts.k_step,
    time_charts.free_run,
    score_charts.error_by_step,
    score_charts.calibration,
)
OF_TEXT = (score_charts.surprise,)
OF_ANY_RUN = (score_charts.learning, score_charts.lookback)


def charts_of(run: Saved) -> dict[str, Chart]:
    """Each chart that has something to show, under the name of its function."""
    makers = (OF_TEXT if run.is_text else OF_NUMBERS) + OF_ANY_RUN
    return {make.__name__: chart for make in makers if (chart := make(run)) and chart.marks}


def _write_page(path: Path, page: str) -> None:
    with atomic(path) as draft:
        draft.write_text(page, "utf-8", errors="replace")


def publish_run(
    folder: Path, metrics: dict[str, Any], record: dict[str, Any], hparams: dict[str, Any]
) -> None:
    """`hparams` are the run's settings, flat: `{"model.width": 64, …}`."""
    run = Saved(folder, metrics, record)
    charts = charts_of(run)
    write_events(run, save_figures(charts, folder), hparams)
    from_frame = hparams.get("data.name") == "frame" and "command" not in record
    _write_page(folder / "report.html", run_page(run, charts, from_frame))


def publish_sweep(root: Path, board: pd.DataFrame) -> None:
    groups = [rows for _, rows in board.groupby("group", dropna=False)]
    charts = [score_charts.leaderboard(rows) for rows in groups]
    names = ["leaderboard", *(f"leaderboard_{n}" for n in range(2, len(groups) + 1))]
    save_figures({name: chart for name, chart in zip(names, charts, strict=True) if chart}, root)
    # A folder that is itself a run keeps its own report.
    name = "leaderboard.html" if (root / "run.json").exists() else "report.html"
    _write_page(root / name, sweep_page(root, groups, charts))


def draw(folder: Path, metrics: dict[str, Any], name: str | None = None) -> Figure:
    """One of a run's figures. By default its first, which is the forecast where there is one."""
    record = json.loads((folder / "run.json").read_text("utf-8"))
    charts = charts_of(Saved(folder, metrics, record))
    if not charts:
        raise LagwiseError("This run has no figures.")
    if name is not None and name not in charts:
        raise LagwiseError(f"This run has no figure {name}. It has: {', '.join(charts)}.")
    return draw_chart(charts[name or next(iter(charts))])
