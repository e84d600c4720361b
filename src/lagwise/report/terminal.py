"""What a command prints. Users' text is never read as markup."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lagwise.report.sentences import findings, percent

FORECAST_ROWS = 10
HEADINGS = {"rmse": "RMSE", "mae": "MAE", "mase": "MASE", "pinball": "pinball", "nll": "NLL"}
HEADINGS |= {"perplexity": "perplexity", "accuracy": "accuracy"}


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 200  # a pipe has no edge to cut figures at
    return console


def figure(value: Any, digits: int = 4) -> str:
    """A number to so many significant digits, without an exponent where a person would not."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, float):
        return str(value)
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def show_frame(frame: pd.DataFrame, digits: int = 4) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(frame.columns):
        table.add_column(Text(str(name)), justify="right" if place else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(figure(cell, digits)) for cell in row))
    console = _console()
    console.line()
    console.print(table)
    console.line()


def show_notes(notes: Iterable[str], style: str = "") -> None:
    for note in notes:
        _console().print(note, style=style)


def score_frame(metrics: dict[str, Any]) -> pd.DataFrame:
    """The model beside its baselines on the test part, in the few columns that matter most."""
    name = metrics["model"]["name"]
    rows = {name: metrics["test"]} | {k: v for k, v in metrics["baselines"].items() if k != name}
    frame = pd.DataFrame(list(rows.values()), dtype=float)
    shown = frame[[key for key in HEADINGS if key in frame]].rename(columns=HEADINGS)
    for key in (key for key in frame if key.startswith("coverage_")):
        shown[f"in {key[9:]}% band"] = frame[key].map("{:.1%}".format, na_action="ignore")
    shown.insert(0, "test", list(rows))
    return shown.dropna(axis=1, how="all").dropna(thresh=2)


def show_forecast(frame: pd.DataFrame, chance_up: Iterable[float | None] | None) -> None:
    names = [name for name in ("series", "target") if name in frame and frame[name].nunique() > 1]
    shown = frame.head(FORECAST_ROWS)[[*names, "time", *frame.loc[:, "forecast":]]]
    if chance_up is not None:
        chances = pd.Series(list(chance_up)[: len(shown)], dtype=float)
        shown["chance of a rise"] = chances.map("{:.0%}".format, na_action="ignore")
    show_frame(shown, digits=6)
    if len(frame) > len(shown):
        show_notes([f"These are the first {len(shown)} of the forecast's {len(frame):,} rows."])


def show_run(
    metrics: dict[str, Any], record: dict[str, Any], forecast: pd.DataFrame | None, folder: Path
) -> None:
    if metrics["test"]:
        show_frame(score_frame(metrics))
    verdict, *rest = findings(metrics, record.get("prices", False))
    show_notes([verdict], "bold")
    show_notes(rest)
    if forecast is not None:
        show_forecast(forecast, record["chance_up"])
    for sample in record.get("samples", [])[1:2]:
        show_notes(["", sample["prompt"] + sample["text"], ""], "italic")
    show_notes([*record["notes"], f"Saved to {folder}"])


def leaderboard_frame(rows: pd.DataFrame) -> pd.DataFrame:
    """One group of a leaderboard in few columns: mean ± standard deviation over seeds."""
    words = rows["overrides"].dropna().str.split()
    common = set.intersection(*map(set, words)) if len(words) else set()

    def spread(column: str) -> list[str]:
        pairs = (
            rows.reindex(columns=[column, f"{column}_std"]).astype(float).itertuples(index=False)
        )
        return [" ± ".join(filter(None, [figure(mean), figure(std, 2)])) for mean, std in pairs]

    def name(row: Any) -> str:
        own = [
            w for w in words.get(row.Index, []) if w not in common and not w.startswith("model=")
        ]
        return " ".join(
            [figure(row.model), *own, *["(baseline)"] * (row.kind == "baseline")]
        ).strip()

    def gain(share: float) -> str:
        return "" if math.isnan(share) else "nothing" if share < 0.0005 else percent(share)

    key, heading = (
        ("nll", "NLL")
        if rows.reindex(columns=["val_nll", "test_nll"]).notna().any(axis=None)
        else ("scaled_mse", "scaled MSE")
    )
    more = rows.reindex(columns=["base", "network_gain"])
    return pd.DataFrame(
        {
            "rank": rows["rank"].astype("string").fillna("")
            + rows["tied_with_best"].map({True: " *"}).fillna(""),
            "model": [name(row) for row in rows.itertuples()],
            "runs": [
                f"{n or ''}" + f" ({lost} failed)" * bool(lost)
                for n, lost in zip(rows["runs"], rows["failed"], strict=True)
            ],
            f"val {heading}": spread(f"val_{key}"),
            "test": spread(f"test_{key}"),
            "base": more["base"],
            "network added": more["network_gain"].astype(float).map(gain),
        }
    )


def show_leaderboard(board: pd.DataFrame, folder: Path) -> None:
    for group, rows in board.groupby("group", dropna=False):
        if board["group"].nunique() > 1 and not pd.isna(group):
            example = rows["overrides"].dropna().iloc[0]
            show_notes([f"Group {group}, with data, a split or a horizon of its own: {example}"])
        show_frame(leaderboard_frame(rows))
    show_notes(
        [
            "Ranked on validation; * marks those that cannot be told from the best.",
            f"Saved to {folder}",
        ]
    )
