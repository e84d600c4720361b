"""`report.html`: what each page says. How it looks is in `templates/`."""

import json
import math
import shlex
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np
import pandas as pd

from lagwise.report import tables
from lagwise.report.chart import Chart, short
from lagwise.report.saved import NAMES, Saved
from lagwise.report.sentences import findings, sweep_findings
from lagwise.report.time_charts import close_up

TEMPLATES = Path(__file__).with_name("templates")
FORECAST_ROWS, CLOSE_UPS, MOST_SERIES = 48, 8, 20_000
SURPRISED = 8  # nats, at which a token's shade is darkest


def _numbers(values: np.ndarray) -> list[float | None]:
    """For JSON: times in milliseconds, and the rest as finely as a zoomed chart can show."""
    if values.dtype.kind != "f":
        return (
            (values.astype("M8[ms]") if values.dtype.kind == "M" else values).astype("i8").tolist()
        )
    known = values[~np.isnan(values)]
    if len(known) and (spread := np.ptp(known) or abs(known[0])):
        values = values.round(min(5 - math.floor(math.log10(spread)), 300))
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _chart_data(chart: Chart) -> dict[str, Any]:
    """What `charts.js` reads. The marks of a chart mostly share one x, which is sent once."""
    places = {mark.x.tobytes(): mark.x for mark in chart.marks}
    styles = ("kind", "label", "colour", "opacity", "joined", "dotted", "radius")
    return {
        "scale": chart.x_scale,
        "xLabel": chart.x_label,
        "yLabel": chart.y_label,
        "rows": list(chart.rows),
        "xs": [_numbers(x) for x in places.values()],
        "marks": [
            {key: getattr(mark, key) for key in styles}
            | {"x": list(places).index(mark.x.tobytes()), "y": _numbers(mark.y)}
            | ({} if mark.top is None else {"top": _numbers(mark.top)})
            for mark in chart.marks
        ],
    }


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": tables.figure, "chart_data": _chart_data}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.globals["asset"] = lambda name: (TEMPLATES / name).read_text("utf-8")
    return environment


def _facts(run: Saved) -> dict[str, Any]:
    model = run.metrics["model"]
    facts = {"model": model["name"]}
    if model["base"] is not None:
        gain = "nothing" if model["best_step"] == 0 else tables.gain_text(model["network_gain"])
        facts["base"] = model["base"]
        facts["network added"] = None if model["base"] == "none" else gain or "unknown"
        facts["parameters"] = f"{model['parameters']:,}"
    facts["lookback τ"] = model.get("lookback")
    facts |= {key: model.get(key) for key in ("horizon", "order", "vocabulary")}
    facts["fitted in"] = f"{run.metrics['seconds']['fit']:.1f} s"
    return {key: value for key, value in facts.items() if value is not None}


def _panel(run: Saved) -> dict[str, Any] | None:
    """Every track's scores as data, which the page shows a few at a time, and the worst drawn."""
    if len(run.series) < 2:
        return None
    rows = run.series.head(MOST_SERIES)
    names = [name for name in NAMES if name in rows]
    varying = [name for name in names if run.series[name].nunique() > 1]
    shown = pd.concat([rows[varying], tables.series_scores(rows)], axis=1)
    return {
        "count": len(run.series),
        "names": len(varying),
        "columns": list(shown),
        "rows": shown.to_numpy().tolist(),
        "worst": [close_up(run, track) for track in rows[names].head(CLOSE_UPS).to_dict("records")],
    }


def _forecast(run: Saved) -> dict[str, Any] | None:
    if run.forecasts is None:
        return None
    first = run.forecasts.slice(0, FORECAST_ROWS).to_pandas()
    shown = tables.forecast_frame(first, run.record["chance_up"], FORECAST_ROWS)
    if "series" in first and "series" not in shown:  # its first rows may all be of one series
        shown.insert(0, "series", first["series"])
    return {"table": shown.dropna(axis=1, how="all"), "rows": len(run.forecasts)}


def _subject(run: Saved) -> str:
    if run.is_text:
        return "Text"
    return f"{len(run.series):,} series" if len(run.series) > 1 else short(run.lead["target"])


def run_page(run: Saved, charts: dict[str, Chart], from_frame: bool) -> str:
    metrics, record = run.metrics, run.record
    verdict = metrics["verdict"] or {}
    words = ["lagwise", record.get("command", "train"), *record["overrides"]]
    if from_frame:
        words = [word for word in words if not word.startswith("data.path=")] + ["data.path=FILE"]
    return _render(
        "run.html",
        title=f"{_subject(run)} · {metrics['model']['name']}",
        tone="no_difference" if verdict.get("unbeaten") else verdict.get("result"),
        findings=findings(metrics, run.prices),
        facts=_facts(run),
        charts=charts,
        forecast=_forecast(run),
        scores=tables.score_frame(metrics) if metrics["test"] else None,
        panel=_panel(run),
        record=record,
        surprised=SURPRISED,
        command=shlex.join(words),
        from_frame=from_frame,
    )


def sweep_page(root: Path, groups: list[pd.DataFrame], charts: list[Chart | None]) -> str:
    words = ["compare", f"dir={root}"]
    if (path := root / "sweep.json").exists():
        sweep = json.loads(path.read_text("utf-8"))
        words = ["train", *dict.fromkeys(["-m", *sweep["flags"]]), *sweep["overrides"]]
    board = pd.concat(groups).reindex(columns=["runs", "failed", "overrides", "cause"])
    rankings = [
        {
            "findings": sweep_findings(rows, list(table["model"])),
            "table": table,
            "chart": chart,
            "example": rows["overrides"].dropna().iloc[0],
            "links": [
                f"./{quote(best)}/report.html" if isinstance(best, str) else None
                for best in rows.reindex(columns=["best_run"])["best_run"]
            ],
        }
        for rows, chart in zip(groups, charts, strict=True)
        for table in [tables.leaderboard_frame(rows)]
    ]
    runs = int(board["runs"].sum())
    return _render(
        "sweep.html",
        title=f"Leaderboard of {runs:,} run{'s' * (runs != 1)}",
        rankings=rankings,
        failures=board[board["failed"] > 0].to_dict("records"),
        command=shlex.join(["lagwise", *words]),
    )


def _render(template: str, **content: Any) -> str:
    return _templates().get_template(template).render(content)
