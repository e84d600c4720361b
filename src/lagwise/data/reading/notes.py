"""What the reader decided, in plain sentences."""

import numpy as np

from lagwise.core.table import Table
from lagwise.data.calendars import exchanges
from lagwise.data.reading import names
from lagwise.data.reading.axis import Axis
from lagwise.data.reading.columns import Roles
from lagwise.data.reading.frequency import IRREGULAR
from lagwise.data.writing import iso

FALL, RISE = 0.7, 1.8  # a three-for-two split, and a one-for-two, with a day's move to spare


def listed(items: list[str], most: int = 6) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def describe(
    table: Table, axis: Axis, roles: Roles, columns: list[str], remarks: list[str]
) -> list[str]:
    """The notes on a table, around the `remarks` made while reading a sheet with `columns`."""
    notes = [_columns(table, roles), _spacing(table, axis), *_calendar(table, axis), *remarks]
    cells = int((table.ends - table.starts[:-1]).sum()) * table.values.shape[1]
    if missing := cells - int(np.isfinite(table.values).sum()):
        notes.append(f"Missing values: {missing:,} of {cells:,}. They are not filled or scored.")
    if table.layout.prices:
        notes += _adjustment(roles, columns) + _jumps(table)
    return notes


def _columns(table: Table, roles: Roles) -> str:
    layout = table.layout
    groups = {
        "Target": layout.target,
        "Time": layout.time,
        "Series": [layout.series] if layout.series else [],
        "Past covariates": layout.past,
        "Known in advance": layout.future,
        "Static": layout.static,
    }
    shown = {
        role: listed([roles.column.get(n, n) for n in group]) for role, group in groups.items()
    }
    shown["Time"] = shown["Time"] or "row numbers"
    if table.ids:
        shown["Series"] = f"{len(table.ids):,}, by {shown['Series']}"
    return " ".join(f"{role}: {text}." for role, text in shown.items() if text)


def _spacing(table: Table, axis: Axis) -> str:
    ends = np.array([table.times[table.starts[:-1]].min(), table.times[table.ends - 1].max()])
    first, last = iso(ends, like=np.append(ends, table.times[:1000]))
    count = int((table.ends - table.starts[:-1]).sum())
    rows = f"{count:,} row{'s' * (count > 1)} from {first} to {last}"
    season = f"season {table.layout.season}" if table.layout.season != 1 else "no season"
    if axis.frequency == IRREGULAR:
        return (
            f"{rows}, {season}. The times are irregular, so each row counts as one step, and "
            "future times are the median gap apart."
        )
    spacing = axis.frequency.words + (f" ({axis.sessions.words})" if axis.sessions else "")
    if axis.frequency.unit == "step" and axis.frequency.count == 1:
        return f"{rows}, {season}."
    return f"{rows}, {spacing}, {season}."


def _calendar(table: Table, axis: Axis) -> list[str]:
    layout = table.layout
    if code := layout.calendar:
        also = [name for name, other in exchanges().items() if other == code != name]
        skipped = "are not gaps, and future times skip them" if layout.skips_holidays else ""
        use = skipped or ("do not shape this time axis" if code in exchanges() else "are a feature")
        return [f"Calendar: {code}{f' ({also[0]})' if len(also) == 1 else ''}. Its holidays {use}."]
    if layout.prices and axis.sessions:
        return ["The dates point to no exchange, so no holiday is skipped. Set data.calendar."]
    return []


def _adjustment(roles: Roles, columns: list[str]) -> list[str]:
    used = [roles.column[name] for name in roles.layout.target]
    plain, adjusted = (names.named(columns, group) for group in (names.CLOSE, names.ADJUSTED))
    if plain and adjusted and used == plain[:1]:
        return [
            f"Used {plain[0]}, not {adjusted[0]}. For prices adjusted for splits and dividends, "
            f'set data.target="{adjusted[0]}".'
        ]
    if plain and adjusted and used == adjusted[:1]:
        return [f"Used {adjusted[0]}, not {plain[0]}."]
    return []


def _jumps(table: Table) -> list[str]:
    found, count = [], 0
    for name, prices in zip(table.layout.target, table.values.T, strict=True):
        if (prices < 0).any():  # near zero, a ratio says nothing
            continue
        rows = np.flatnonzero(prices > 0)
        ratios = prices[rows[1:]] / prices[rows[:-1]]
        at = np.flatnonzero((ratios < FALL) | (ratios > RISE))
        series = np.searchsorted(table.starts, rows[at + 1], side="right") - 1
        inside = rows[at] >= table.starts[series]
        count += int(inside.sum())
        for i, which in zip(at[inside][:3], series[inside], strict=False):
            time = iso(table.times[rows[[i + 1]]], like=table.times[:1000])[0]
            label = f"{table.ids[which]} {name}" if table.ids else name
            found.append(f"{label} from {prices[rows[i]]:g} to {prices[rows[i + 1]]:g} on {time}")
    if not found:
        return []
    more = f", and {count - 3:,} more" if count > 3 else ""
    return [
        f"The price jumps as it would at an unadjusted split: {'; '.join(found[:3])}{more}. "
        "If that is one, use adjusted prices."
    ]
