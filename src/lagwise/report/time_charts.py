"""The charts of a series over time. Each is None where the run lacks what it shows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.report.chart import BLUE, GREY, INK, OTHERS, Chart, Mark, mark, short
from lagwise.report.saved import Saved, Track

MOST_POINTS, MOST_DOTS, CLOSE_UP = 3000, 1200, 150
STEPS = (1, 4, 16, 64)
ASTRAY = 5  # ranges of the data, beyond which a free run is no longer drawn


def _name(track: Track) -> str:
    return " · ".join(short(name) for name in track.values())


def _over_time(title: str, caption: str, marks: list[Mark], track: Track) -> Chart:
    chart = Chart(title, caption, marks, y_label=_name(track))
    return chart if chart.x_scale == "time" else replace(chart, x_label="time")


def _actual(rows: pd.DataFrame) -> Mark:
    return mark("line", "actual", INK, rows["time"], rows["actual"])


def _fan(rows: pd.DataFrame, label: str, colour: str = BLUE, joined: bool = False) -> list[Mark]:
    """The bands, widest first, and the forecast on top."""
    levels = sorted((n[6:] for n in rows if n.startswith("lower_")), key=float, reverse=True)
    bands = [
        mark(
            "band",
            f"{level}% band",
            colour,
            *(rows[name] for name in ("time", f"lower_{level}", f"upper_{level}")),
            opacity=0.12 + 0.12 * place / max(1, len(levels) - 1),
            joined=joined,
        )
        for place, level in enumerate(levels)
        if rows[f"lower_{level}"].iloc[int(joined) :].notna().any()
    ]
    return [*bands, mark("line", label, colour, rows["time"], rows["forecast"], joined=joined)]


def _ahead(seen: pd.DataFrame, rows: pd.DataFrame) -> list[Mark]:
    """A fan that opens from the last value seen, which gives even a single step a shape."""
    rows = rows[["time", *rows.loc[:, "forecast":]]]
    last = seen.tail(1)
    tip = pd.DataFrame({name: last["time" if name == "time" else "actual"] for name in rows})
    return _fan(pd.concat([tip, rows]), "forecast", joined=len(tip) > 0)


def _freshest(rows: pd.DataFrame) -> pd.DataFrame:
    """Each origin's steps up to the next origin, so that every time has one forecast."""
    origins = rows.loc[rows["step"] == 1, "origin"].to_numpy()
    if len(origins) < 2:
        return rows
    horizon = len(rows) // len(origins)
    times = rows["time"].to_numpy().reshape(-1, horizon)
    apart = np.median((times[:-1] <= origins[1:, None]).sum(1))
    return rows[rows["step"] <= max(1, apart)]


def forecast(run: Saved) -> Chart | None:
    if (rows := run.forecast(run.lead)).empty:
        return None
    seen = run.history(run.lead).tail(max(40, 4 * len(rows)))
    steps = "step" if len(rows) == 1 else f"{len(rows)} steps"
    caption = f"The last rows of the data, and the next {steps}."
    return _over_time("Forecast", caption, [_actual(seen), *_ahead(seen, rows)], run.lead)


def backtest(run: Saved) -> Chart | None:
    if run.lead_backtest.empty:
        return None
    rows = _freshest(run.lead_backtest).tail(MOST_POINTS)
    most = rows["step"].max()
    caption = (
        f"The last {len(rows):,} test rows that were scored, each as it was forecast "
        f"{'one step' if most == 1 else f'1 to {most} steps'} before."
    )
    marks = [_actual(rows), *_fan(rows, "forecast")]
    return _over_time("Actual against predicted", caption, marks, run.lead)


def k_step(run: Saved) -> Chart | None:
    rows = run.lead_backtest
    if rows.empty or (horizon := int(rows["step"].max())) == 1:
        return None
    steps = [k for k in STEPS if k <= horizon] if horizon >= STEPS[1] else [1, horizon]
    rows = rows.tail(MOST_POINTS // 3 * horizon)
    seen = rows.drop_duplicates("time").sort_values("time").tail(MOST_POINTS)
    rows = rows[rows["step"].isin(steps) & (rows["time"] >= seen["time"].iloc[0])]
    marks = [replace(_actual(seen), opacity=0.45)]
    for k, colour in zip(steps, (BLUE, *OTHERS), strict=False):
        own = rows[rows["step"] == k]
        marks.append(mark("line", f"{k}-step", colour, own["time"], own["forecast"]))
    caption = "The same times, forecast from further and further back."
    return _over_time("k-step forecasts", caption, marks, run.lead)


def free_run(run: Saved) -> Chart | None:
    if (rows := run.free_run).empty:
        return None
    rows = rows[rows["target"] == run.lead["target"]]
    actual = rows["actual"]
    reach = ASTRAY * ((actual.max() - actual.min()) or np.inf)
    astray = (rows["forecast"] - actual.mean()).abs() > reach
    astray.iloc[0] = False
    caption = "From the first test origin, the model is fed nothing but its own output."
    caption += " The line ends where it runs far from the data." * bool(astray.any())
    line = mark("line", "free run", BLUE, rows["time"], rows["forecast"].mask(astray))
    return _over_time("Free-running forecast", caption, [_actual(rows), line], run.lead)


def changes(run: Saved) -> Chart | None:
    if not run.prices or run.lead_backtest.empty:
        return None
    recent = run.lead_backtest
    rows = recent[recent["step"] == 1].tail(MOST_DOTS)
    known = pd.concat([run.history(run.lead), rows[["time", "actual"]]]).drop_duplicates("time")
    last = known.set_index("time")["actual"].reindex(rows["origin"]).to_numpy()
    moved, called = rows["actual"] - last, rows["forecast"] - last
    ends = [moved.min(), moved.max()]
    return Chart(
        "Predicted against actual changes",
        "Copying the last price looks perfect over time, but here it is a flat line. "
        "A forecast with skill leans towards the diagonal.",
        [
            mark("guide", "perfect", GREY, ends, ends),
            mark("dots", "one step", BLUE, moved, called.where(moved.notna()), opacity=0.45),
        ],
        "actual change",
        f"predicted change in {_name(run.lead)}",
    )


def close_up(run: Saved, track: Track) -> Chart:
    """One track of a panel: the end of its backtest, and then its forecast."""
    tested, ahead = run.backtest(track, enough=1), run.forecast(track)
    seen, marks = run.history(track).tail(CLOSE_UP), []
    if len(tested):
        rows = _freshest(tested).tail(CLOSE_UP)
        marks.append(mark("line", "backtest", OTHERS[0], rows["time"], rows["forecast"]))
    marks += _ahead(seen, ahead) if len(ahead) else []
    return Chart(_name(track), "", [_actual(seen), *marks])
