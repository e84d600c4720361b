"""The one way in: a source and a layout give a table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout, Table
from lagwise.data.calendars import calendar_code
from lagwise.data.limits import MAX_HORIZON, MAX_ROWS, check_limit
from lagwise.data.reading.axis import OFF, Axis
from lagwise.data.reading.columns import assign_roles
from lagwise.data.reading.frequency import DAY, Frequency
from lagwise.data.reading.notes import describe, listed
from lagwise.data.reading.records import Records, parse_records
from lagwise.data.reading.sheet import FILE, Sheet
from lagwise.data.reading.sources import load, stem
from lagwise.data.reading.spacing import find_axis


def read(source: str | Path | pd.DataFrame, layout: Layout, ahead: int = 0) -> Table:
    """Read a file, a glob or a DataFrame, with `ahead` future rows after each series.

    The table's own layout holds every choice made, and reads a newer file in the same way.
    """
    check_limit(ahead, MAX_HORIZON, "steps ahead", "Lower data.horizon.")
    if layout.season is not None and layout.season < 1:
        raise LagwiseError(f"data.season={layout.season} must be at least 1, which means none.")
    if layout.calendar and layout.calendar != "none":
        layout = replace(layout, calendar=calendar_code(layout.calendar))
    sheet = load(source, layout.encoding)
    if layout.series == FILE and FILE not in sheet.frame and isinstance(source, str | Path):
        sheet.frame[FILE] = stem(source)  # one file of those that a glob matched

    records, ids, roles = parse_records(sheet, assign_roles(sheet, layout))
    columns = list(sheet.frame)
    sheet.forget_cells()
    if layout.prices:
        records = _without_zero_prices(records, sheet)
    records, ids = _observed_series(records, ids, roles.layout, sheet)
    if layout.calendar not in (None, "none") and records.times.dtype.kind != "M":
        raise LagwiseError(f"data.calendar needs dates, and {sheet.name} has none. Set data.time.")
    axis = find_axis(records, roles.layout, ahead, sheet)
    table = _tabulate(records, ids, axis, _settled(roles.layout, axis), ahead, sheet)
    return replace(table, notes=describe(table, axis, roles, columns, sheet.notes))


def _without_zero_prices(records: Records, sheet: Sheet) -> Records:
    """Vendors write 0 on a suspended day. Only where prices go below zero can one be real."""
    zeros = (records.values == 0) & ~(records.values < 0).any(axis=0)
    if count := int(zeros.sum()):
        records = replace(records, values=np.where(zeros, np.nan, records.values))
        sheet.notes.append(f"Prices of 0, as on a suspended day, count as missing: {count:,}.")
    return records


def _observed_series(
    records: Records, ids: list[str] | None, layout: Layout, sheet: Sheet
) -> tuple[Records, list[str] | None]:
    """Leave out the series that have no value at all."""
    empty = np.isnan(records.values).all(axis=0)
    if empty.all() or (empty.any() and not layout.settled):
        raise LagwiseError(
            f"The column {layout.target[empty.argmax()]} of {sheet.name} holds no values. "
            "Name another in data.target."
        )
    if ids is None:
        return records, ids
    has_values = np.bincount(records.series[records.observed], minlength=len(ids)) > 0
    if has_values.all():
        return records, ids
    names = np.array(ids, dtype=object)
    sheet.notes.append(f"Left out series with no values: {listed(list(names[~has_values]))}.")
    records = records.take(has_values[records.series])
    series = (np.cumsum(has_values) - 1)[records.series]
    return replace(records, series=series), list(names[has_values])


def _settled(layout: Layout, axis: Axis) -> Layout:
    sessions, frequency = axis.sessions, axis.frequency
    season = sessions.season if sessions else frequency.season
    if frequency.unit == "step" and layout.frequency:
        season = Frequency.parse(layout.frequency).season
    if layout.prices and not 0 < frequency.length < DAY:
        season = 1
    calendar = sessions.calendar if sessions else layout.calendar
    return replace(
        layout,
        frequency=str(frequency),
        season=layout.season or season,
        calendar=None if calendar == "none" else calendar,
        sessions=sessions.spelled() if sessions else [],
        skips_holidays=bool(sessions and sessions.skips_holidays),
        settled=True,
    )


def _tabulate(
    records: Records, ids: list[str] | None, axis: Axis, layout: Layout, ahead: int, sheet: Sheet
) -> Table:
    """Give each series one row for every step from its first value to `ahead` past its last."""
    hidden = ~records.observed
    first = np.minimum.reduceat(_masked(axis.steps, hidden, -(OFF + 1)), records.firsts)
    last = np.maximum.reduceat(_masked(axis.steps, hidden, OFF), records.firsts)
    lengths = last - first + 1 + ahead
    fix = "Look for a mistyped time, lower data.horizon, or set data.frequency=irregular."
    check_limit(int(lengths.sum()), MAX_ROWS, "steps on the time axis", fix)
    starts = np.append(0, np.cumsum(lengths))
    ends = starts[1:] - ahead

    record = np.full(starts[-1] + 1, -1, np.int32)  # behind each row of the table, and a spare
    rows = (starts[:-1] - first)[records.series]
    rows += axis.steps
    empty = np.flatnonzero(hidden)  # only these can lie outside their series
    steps, series = axis.steps[empty], records.series[empty]
    rows[empty[(steps < first[series]) | (steps > last[series] + ahead)]] = -1
    record[rows] = np.arange(len(rows), dtype=np.int32)
    record = record[:-1]
    del rows
    added = np.flatnonzero(record < 0)
    series = np.searchsorted(starts, added, side="right") - 1

    times, values = axis.times[record], records.values[record]
    times[added] = axis.time_of(series, added - starts[series] + first[series])
    values[added] = np.nan
    times, offsets = times.view(records.times.dtype), None
    if records.offsets is not None and (axis.in_utc or 0 < axis.frequency.length < DAY):
        offsets = records.offsets[np.maximum.accumulate(record)]  # the latest that the file states
        times = times + offsets if axis.in_utc else times

    covariates = pd.DataFrame(index=pd.RangeIndex(len(record)))
    future_rows = (ends[:, None] + np.arange(ahead)).ravel()
    for name, column in records.covariates.items():
        behind = record
        if name in layout.static:
            behind = np.repeat(_static_rows(records, str(name), ids, sheet), lengths)
        elif name in layout.past:
            behind = record.copy()
            behind[future_rows] = -1
        covariates[name] = column.array.take(behind, allow_fill=True)
    return Table(layout, ids, starts, ends, times, values, covariates, offsets)


def _masked(steps: np.ndarray, hidden: np.ndarray, instead: int) -> np.ndarray:
    return np.where(hidden, instead, steps) if hidden.any() else steps


def _static_rows(records: Records, name: str, ids: list[str] | None, sheet: Sheet) -> np.ndarray:
    """For each series, a record that states a static covariate, or -1."""
    codes = pd.factorize(records.covariates[name])[0]
    stated = np.flatnonzero(codes >= 0)
    rows = np.full(records.series[-1] + 1, -1)
    rows[records.series[stated[::-1]]] = stated[::-1]
    if (changed := stated[codes[stated] != codes[rows[records.series[stated]]]]).size:
        within = f" within the series {ids[records.series[changed[0]]]}" if ids else ""
        raise LagwiseError(
            f"{name} is in data.static but changes{within}, in "
            f"{sheet.where(int(records.source[changed[0]]))}. Move it to data.past or data.future."
        )
    return rows
