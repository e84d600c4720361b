"""Cutting a table in time into training, validation and test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table

Span = tuple[np.ndarray, np.ndarray]
"""For each series, its first table row in a part and the row after its last."""

DEFAULT_SHARES = (0.7, 0.1, 0.2)
FORMS = (
    "three fractions such as [0.7,0.1,0.2], three row counts, or the first dates of validation "
    "and test such as [2020-01-01,2021-01-01]"
)


@dataclass(frozen=True)
class Split:
    train: Span
    val: Span
    test: Span

    @classmethod
    def at(cls, start: np.ndarray, val: np.ndarray, test: np.ndarray, end: np.ndarray) -> "Split":
        return cls((start, val), (val, test), (test, end))


def rows_before(table: Table, instant: np.ndarray | np.generic) -> np.ndarray:
    """For each series, its first row at or after `instant` (one for all, or one for each)."""
    lengths = np.diff(table.starts)
    limit = np.repeat(instant, lengths) if np.ndim(instant) else instant
    earlier = np.add.reduceat(table.instants < limit, table.starts[:-1], dtype=np.int64)
    return np.minimum(table.starts[:-1] + earlier, table.ends)


def shares_clock(table: Table) -> bool:
    """False where each series merely counts its own rows, so that equal times mean nothing."""
    counts = table.times.dtype.kind == "i"
    return not (counts and np.ptp(table.times[table.starts[:-1]]) == 0)


def part_sizes(
    rows: np.ndarray, spec: Sequence[Any] | None, horizon: int = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows in each part, from fractions or counts. By default each part holds a horizon."""
    numbers = DEFAULT_SHARES if spec is None else spec
    if len(numbers) != 3 or not all(isinstance(n, int | float) and n >= 0 for n in numbers):
        raise LagwiseError(f"data.split must be {FORMS}; got {spec}.")
    if sum(numbers) > 1.001 and all(n == int(n) for n in numbers):
        if sum(numbers) > rows.max():
            raise LagwiseError(
                f"data.split asks for {int(sum(numbers))} rows, and the data has {rows.max()}."
            )
        train, val, test = (np.full_like(rows, n) for n in numbers)
        return np.minimum(train, rows - val - test), val, test
    if abs(sum(numbers) - 1) > 0.001:
        raise LagwiseError(f"The fractions of data.split must add up to 1; got {spec}.")
    train, _, test = (np.floor(rows * share + 1e-9).astype(np.int64) for share in numbers)
    val = rows - train - test if numbers[1] else np.zeros_like(rows)
    if spec is None:
        val, test = np.maximum(val, horizon), np.maximum(test, horizon)
    return rows - val - test, val, test


def split_table(table: Table, spec: Sequence[Any] | None, horizon: int) -> Split:
    """Series that share a clock get one cut in time, so that none teaches another its future."""
    if spec is not None and len(spec) == 2:
        split = _at_dates(table, spec)
    elif len(table.ends) > 1 and shares_clock(table):
        split = _at_shared_times(table, spec, horizon)
    else:
        split = _by_series(table, spec, horizon)
    wanted = {"training": True, "validation": True, "test": True}
    if spec is not None and len(spec) == 3:
        wanted |= {"validation": spec[1] > 0, "test": spec[2] > 0}
    for (name, want), (begin, end) in zip(wanted.items(), vars(split).values(), strict=True):
        found = int((end - begin).max())
        needed = horizon + (name == "training")
        if want and found < needed and (found or name == "training" or len(spec or ()) != 2):
            raise LagwiseError(_too_few(table, spec, horizon, name, needed, found))
    return split


def _too_few(
    table: Table, spec: Sequence[Any] | None, horizon: int, part: str, needed: int, found: int
) -> str:
    if spec is None:
        needed, found = 3 * horizon + 1, int((table.ends - table.starts[:-1]).max())
        need = f"training, validation and test need {needed} rows"
    else:
        need = f"the {part} part needs {needed} rows"
    return (
        f"Too few rows: with data.horizon={horizon} {need}, and there are {found}. Bring more "
        "rows, shorten data.horizon, or change data.split ([1,0,0] trains on all, untested)."
    )


def _by_series(table: Table, spec: Sequence[Any] | None, horizon: int) -> Split:
    start = table.starts[:-1]
    rows = table.ends - start
    train, val, test = part_sizes(rows, spec, horizon)
    short = train <= (horizon if spec is None else 0)  # such a series is only trained on
    train, val, test = np.where(short, rows, train), val * ~short, test * ~short
    return Split.at(start, start + train, start + train + val, start + train + val + test)


def _at_shared_times(table: Table, spec: Sequence[Any] | None, horizon: int) -> Split:
    ahead = np.arange(len(table.times)) >= np.repeat(table.ends, np.diff(table.starts))
    counts = pd.Series(table.instants[~ahead]).value_counts(sort=False).sort_index()
    times = counts.index.to_numpy()
    cuts = np.cumsum(part_sizes(np.array([len(times)]), spec, horizon))
    if np.ptp(counts.to_numpy()) and (spec is None or sum(spec) <= 1.001):
        # Fractions are of rows, not of times: one long series must not push the rest into test.
        rows = counts.to_numpy().cumsum()
        cuts = np.searchsorted(rows, np.cumsum(part_sizes(rows[-1:], spec)), side="right")
        if spec is None:
            cuts[1] = min(cuts[1], cuts[2] - horizon)
            cuts[0] = min(cuts[0], cuts[1] - horizon)
    ends = [rows_before(table, times[max(c, 0)]) if c < len(times) else table.ends for c in cuts]
    return Split.at(table.starts[:-1], *ends)


def _at_dates(table: Table, spec: Sequence[Any]) -> Split:
    try:
        if table.times.dtype.kind == "i":
            val, test = (np.int64(str(first)) for first in spec)
        else:
            val, test = (pd.Timestamp(str(t)).tz_localize(None).to_datetime64() for t in spec)
    except ValueError as error:
        raise LagwiseError(f"data.split must be {FORMS}; got {spec}.") from error
    if val > test:
        raise LagwiseError(f"In data.split={spec}, validation must not begin after test.")
    local = replace(table, offsets=None)
    return Split.at(
        table.starts[:-1], rows_before(local, val), rows_before(local, test), table.ends
    )


def walk_forward(table: Table, split: Split, folds: int, sliding: bool) -> list[Split]:
    """Cut the test part into `folds` stretches, each with the rows before it to learn from."""
    (start, val), (test, end) = split.train, split.test
    if folds == 1:
        return [split]
    if (end - test).max() < folds:
        raise LagwiseError(f"folds={folds} needs a test part of at least {folds} rows.")
    longest = int(np.argmax(end - test))

    def moved(cut: np.ndarray, fold: int) -> np.ndarray:
        shift = (end - test) * fold // folds
        if fold and shares_clock(table):
            return rows_before(table, table.instants[cut[longest] + shift[longest]])
        return cut + shift

    tests = [*(moved(test, fold) for fold in range(folds)), end]
    return [
        Split.at(
            moved(start, fold) if sliding else start, moved(val, fold), *tests[fold : fold + 2]
        )
        for fold in range(folds)
    ]
