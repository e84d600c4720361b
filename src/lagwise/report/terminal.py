"""What a command prints. Users' text is never read as markup."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lagwise.report.sentences import findings
from lagwise.report.tables import figure, forecast_frame, leaderboard_frame, score_frame


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 200  # a pipe has no edge to cut figures at
    return console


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


def show_forecast(frame: pd.DataFrame, chance_up: Iterable[float | None] | None) -> None:
    shown = forecast_frame(frame, chance_up)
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
