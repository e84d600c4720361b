"""Times and tables on their way out, for programs and for spreadsheets."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.core.files import atomic
from lagwise.core.table import Table

FORMULA = re.compile(r"(?![+-][\d.]+$)\s*[=+\-@]")


def time_column(table: Table, rows: np.ndarray) -> np.ndarray:
    """The times of these rows: datetime64 on the file's own clock, or int64."""
    return table.times[rows]


def time_text(table: Table, rows: np.ndarray) -> np.ndarray:
    """The times of these rows in ISO 8601, as finely as the table needs."""
    if table.offsets is None:
        return iso(table.times[rows], like=table.times)
    which, minutes = pd.factorize(table.offsets[rows].astype("m8[m]").astype(np.int64))
    zones = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes]
    clock = iso(table.times[rows], like=table.times, units=("s", "ms", "us"))
    return np.strings.add(clock, np.array(zones, dtype=str)[which])


def iso(
    times: np.ndarray, like: np.ndarray, units: tuple[str, ...] = ("D", "s", "ms", "us")
) -> np.ndarray:
    """`times` as text, in the first of `units` that loses nothing of any time in `like`."""
    if times.dtype.kind != "M":
        return times.astype(str)
    unit = next((unit for unit in units if (like.astype(f"M8[{unit}]") == like).all()), units[-1])
    return times.astype(f"M8[{unit}]").astype(str)


def clean_frame(table: Table) -> pd.DataFrame:
    """The data as it was understood: `time`, `series` and the targets, each series oldest first."""
    series = np.repeat(np.arange(len(table.ends)), np.diff(table.starts))
    rows = np.flatnonzero(np.arange(len(series)) < table.ends[series])
    keys = pd.DataFrame({"time": time_text(table, rows)})
    if table.ids is not None:
        keys["series"] = pd.Categorical.from_codes(series[rows], table.ids)
    return pd.concat([keys, pd.DataFrame(table.values[rows], columns=table.layout.target)], axis=1)


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a CSV file in which a spreadsheet finds no formula and shows every script."""
    safe = frame.rename(columns=_as_text)
    words = list(safe.columns)
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            spellings = {cell: _as_text(cell) for cell in column.dropna().unique()}
            safe.isetitem(place, column.astype(object).map(spellings))
            words.extend(spellings)
    # Excel needs a byte-order mark to see UTF-8. Other readers are spared it where they can be.
    encoding = "utf-8" if all(str(word).isascii() for word in words) else "utf-8-sig"
    try:
        with atomic(path) as temporary:
            safe.to_csv(temporary, index=False, encoding=encoding, lineterminator="\n")
    except OSError as error:
        raise LagwiseError(f"Cannot write {path}: {error.strerror}. Choose another out=.") from None


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
