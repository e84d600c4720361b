"""The rows of a sheet, parsed, in order, and with each time of a series only once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.data.limits import MAX_SERIES, check_limit
from lagwise.data.reading.columns import Roles
from lagwise.data.reading.numbers import NumberReader
from lagwise.data.reading.sheet import Sheet, blanked, is_text, unquoted
from lagwise.data.reading.times import parse_time
from lagwise.data.writing import iso


@dataclass(frozen=True)
class Records:
    series: np.ndarray  # [rows] places in the sorted ids
    times: np.ndarray
    offsets: np.ndarray | None
    values: np.ndarray  # [rows, targets]
    covariates: pd.DataFrame
    source: np.ndarray  # [rows] places in the sheet

    @cached_property
    def instants(self) -> np.ndarray:
        return self.times if self.offsets is None else self.times - self.offsets

    @cached_property
    def observed(self) -> np.ndarray:
        return ~np.isnan(self.values).all(axis=1)

    @cached_property
    def follows(self) -> np.ndarray:
        """[rows - 1]: whether the next row is of the same series."""
        return self.series[1:] == self.series[:-1]

    @cached_property
    def firsts(self) -> np.ndarray:
        """[series]: the row at which each begins."""
        return np.append(0, np.flatnonzero(~self.follows) + 1)

    def take(self, rows: np.ndarray) -> "Records":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        offsets = None if self.offsets is None else self.offsets[rows]
        covariates = self.covariates.iloc[rows].reset_index(drop=True)
        taken = (self.series[rows], self.times[rows], offsets, self.values[rows], covariates)
        return Records(*taken, self.source[rows])

    def time_text(self, row: int) -> str:
        return str(iso(self.times[[row]], like=self.times[:1000])[0])


def parse_records(sheet: Sheet, roles: Roles) -> tuple[Records, list[str] | None, Roles]:
    """The records, their series' ids, and the roles with the spellings that were found."""
    layout, column = roles.layout, roles.column
    time = [column[name] for name in layout.time]
    _drop_unplaced(sheet, roles)
    series, ids = np.zeros(len(sheet.frame), np.int32), None
    if layout.series:
        labels = _labels(sheet.frame[column[layout.series]], blank=None)
        series, ids = labels.codes, list(labels.categories)
        check_limit(len(ids), MAX_SERIES, "series", "Check data.series, or read a part of them.")

    if time:
        stamps = parse_time(sheet, time, layout)
        times, offsets = stamps.times, stamps.offsets
        sheet.notes.extend([stamps.note] if stamps.note else [])
        if stamps.order and not layout.date_format:
            first = {"d": "day", "m": "month", "y": "year"}[stamps.order[1]]
            sheet.notes.append(f"Dates are written with the {first} first.")
        layout = replace(layout, date_format=layout.date_format or stamps.order)
    else:
        times, offsets = pd.Series(series).groupby(series).cumcount().to_numpy() + 1, None

    numbers = NumberReader(sheet, layout.decimal)
    targets = [numbers(column[name]) for name in layout.target]
    values = targets.pop()[:, None] if len(targets) == 1 else np.stack(targets, axis=1)

    def covariate(name: str) -> pd.Categorical | np.ndarray:
        if name not in layout.categorical:
            return numbers(column[name])
        # An empty cell beside holidays or promotions says that there was none. It is no gap.
        return _labels(sheet.frame[column[name]], None if name in layout.static else "(none)")

    covariates = {name: covariate(name) for name in layout.past + layout.future + layout.static}
    frame = pd.DataFrame(covariates, index=pd.RangeIndex(len(times)), copy=False)
    records = Records(series, times, offsets, values, frame, np.arange(len(times), dtype=np.int32))
    roles = replace(roles, layout=replace(layout, decimal=numbers.decimal))
    del series, times, offsets, targets, values, covariates, frame
    records = _ordered(records)
    return _merged(records, sheet, roles), ids, roles


def _drop_unplaced(sheet: Sheet, roles: Roles) -> None:
    """A row with no time or no id may be dropped only if it has no value either."""
    layout = roles.layout
    for key in [*layout.time, *([layout.series] if layout.series else [])]:
        cells = sheet.frame[roles.column[key]]
        empty = blanked(cells).isna() if key in layout.time else cells.isna() | cells.isin([""])
        if not empty.any():
            continue
        for target in layout.target:
            if (lost := empty & blanked(sheet.frame[roles.column[target]]).notna()).any():
                raise LagwiseError(
                    f"There is a value but no {key} in {sheet.where(int(lost.argmax()))}. Fill "
                    "that cell or delete the row, or check data.time and data.series."
                )
        sheet.frame = sheet.frame[~empty.to_numpy()]
    if sheet.frame.empty:
        raise LagwiseError(f"There are no values in {sheet.name}. Check data.path and data.target.")


def _labels(column: pd.Series, blank: str | None) -> pd.Categorical:
    """A column as sorted text labels, the same from a file as from a DataFrame."""
    rows, distinct = pd.factorize(column)
    text = [unquoted(c.strip()) if is_text(column) else str(c).removesuffix(".0") for c in distinct]
    labels = [label or blank for label in text + [""] * bool((rows < 0).any())]
    known = sorted({label for label in labels if label})
    codes = pd.Index(known, dtype="str").get_indexer(labels).astype(np.int32)
    return pd.Categorical.from_codes(codes[rows], pd.Index(known, dtype="str"))


def _ordered(records: Records) -> Records:
    def in_time(records: Records) -> bool:
        instants = records.instants
        return not (records.follows & (instants[1:] < instants[:-1])).any()

    if (records.series[1:] < records.series[:-1]).any():
        records = records.take(np.argsort(records.series, kind="stable"))
    if not in_time(records):
        records = records.take(np.lexsort((records.instants, records.series)))
    return records


def _merged(records: Records, sheet: Sheet, roles: Roles) -> Records:
    """Merge the rows of a series that share a time, provided that they agree."""
    instants = records.instants
    repeats = np.append(False, records.follows & (instants[1:] == instants[:-1]))
    if not repeats.any():
        return records
    rows = np.flatnonzero(repeats | np.append(repeats[1:], False))
    twins = records.take(rows)
    group = np.cumsum(~repeats[rows]) - 1
    firsts = rows[~repeats[rows]]
    cells = pd.concat([pd.DataFrame(twins.values), twins.covariates], axis=1).groupby(group)
    differ = (cells.nunique() > 1).any(axis=1).to_numpy()
    turned = _clock_went_back(records, firsts) & (cells.size() == 2).to_numpy()
    if (differ & ~turned).any():
        raise _conflict(twins.take(group == np.argmax(differ & ~turned)), records, sheet, roles)

    values, covariates = records.values.copy(), records.covariates.copy()
    agreed, targets = cells.first(), list(range(values.shape[1]))
    values[firsts] = np.where(differ[:, None], cells[targets].mean(), agreed[targets])
    for place, name in enumerate(covariates):
        covariates.iloc[firsts, place] = agreed[name].array
    if averaged := int(differ.sum()):
        sheet.notes.append(
            f"Averaged the two values of each time that a clock change repeats ({averaged:,}, "
            f"first {records.time_text(firsts[differ][0])})."
        )
    if merged := int(repeats.sum()) - averaged:
        sheet.notes.append(f"Merged {merged:,} repeated row{'s' * (merged > 1)}.")
    return replace(records, values=values, covariates=covariates).take(~repeats)


def _clock_went_back(records: Records, rows: np.ndarray) -> np.ndarray:
    """Whether each row lies in the small hours of a Sunday on which summer time ends somewhere."""
    if records.times.dtype.kind != "M" or records.offsets is not None:
        return np.zeros(len(rows), bool)
    times = pd.DatetimeIndex(records.times[rows])
    late, early = times.day > 23, times.day < 8
    week = (times.month.isin([9, 10]) & late) | (times.month.isin([4, 11]) & early)
    return week & (times.day_of_week == 6) & times.hour.isin([1, 2, 3])


def _conflict(clash: Records, records: Records, sheet: Sheet, roles: Roles) -> LagwiseError:
    """Name two rows that disagree, and a column that would tell all such rows apart."""
    distinct = pd.concat([pd.DataFrame(clash.values), clash.covariates], axis=1).drop_duplicates()
    one, other = (int(clash.source[row]) for row in distinct.index[:2])
    fix = (
        "Delete one of them, or name the column that tells them apart in data.series. If that "
        "takes several columns, join them into one."
    )
    used = {roles.column[name] for name in roles.layout.target + roles.layout.time}
    for name in [name for name in sheet.frame if name not in used][:50]:
        ids = pd.factorize(sheet.frame[name])[0][records.source]
        keys = pd.DataFrame({"id": ids, "time": records.instants})
        if 2 * (ids.max() + 1) <= len(ids) and not keys.duplicated().any():
            fix = f"If {name} names separate series, set data.series={name}."
            if not is_text(sheet.frame[name]) or sheet.sample(name).str.contains(r"\.\d").any():
                continue  # amounts tell rows apart by chance: look on for labels
            break
    return LagwiseError(
        f"The time {clash.time_text(0)} occurs twice with different values, in "
        f"{sheet.where(one)} and {sheet.where(other)}. {fix}"
    )
