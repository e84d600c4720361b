"""Finding the time of each row: in one column, in several, or in none."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.reading import names
from lagwise.data.reading.dates import CLOCK, Stamps, clock_time, parse_column
from lagwise.data.reading.names import named
from lagwise.data.reading.numbers import NumberReader, extract, is_numeric
from lagwise.data.reading.sheet import Sheet, is_text, kind

_RANGES = {"year": (1, 9999), "quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31)}
_RANGES |= {"hour": (0, 24), "minute": (0, 59), "second": (0, 59)}
_STAMP_DIGITS = r"(1[89]|20)\d\d[01]\d[0-3]\d|1\d{9}(\d{3}){0,3}"  # 20240304, or since 1970


def find_time(sheet: Sheet, free: list[str]) -> list[str]:
    """The columns that hold the time. None of them means that the rows are only numbered."""
    clocks = [name for name in free if _is_clock(sheet, name)]
    dated = [name for name in free if name not in clocks and _is_dated(sheet, name)]
    numeric = [name for name in named(free, names.TIME) if is_numeric(sheet, name)]
    stamped = [
        name
        for name in free
        if (name in numeric or name == "column_1" or re.search("(?i)date|time|日期|时间", name))
        and _share(sheet, name, _STAMP_DIGITS + r"|(19|20)\d{10,15}") > 0.8
    ]
    found = named(dated + stamped, names.TIME) or dated or stamped
    if found:
        # Beside a date, a time of day completes it, and a whole timestamp replaces it.
        clock = named(free, names.CLOCK)
        if len(found) > 1 and not named(found, names.TIME) and _differ(sheet, found):
            raise LagwiseError(
                f"Several columns of {sheet.name} hold dates: {', '.join(found)}. Choose one with "
                f"data.time={found[0]}."
            )
        day = found[0]
        finer = [name for name in clock if name != day] + clocks + named(free, names.PARTS["hour"])
        if not finer or _share(sheet, day, r".*([1-9]\d?:\d\d|:[1-5]\d|:0[1-9]).*|\d{10,}"):
            return [day]
        if finer[0] in dated + stamped:
            return [finer[0]]
        repeats = sheet.frame[day].iloc[:100_000].duplicated().any()
        return [day, finer[0]] if finer[0] in clocks or repeats else [day]

    parts = {part: found[0] for part in names.PARTS if (found := named(free, names.PARTS[part]))}
    if "year" in parts:
        spare = ("quarter", "week") if "month" in parts else ()
        return [name for part, name in parts.items() if part not in spare]
    if len(free) == 1 and numeric:
        return []
    # A column called Date is the time even if it is unreadable, so that the user hears of it.
    called = named(free, names.DATE + names.CLOCK + names.COUNTER)
    called = [name for name in called if name not in numeric or _counts(sheet, name)]
    return (
        called or [name for name in numeric if _counts(sheet, name) and sheet.frame[name].is_unique]
    )[:1]


def parse_time(sheet: Sheet, columns: list[str], layout: Layout) -> Stamps:
    """The time of each row, from one column, from a date and a clock, or from parts."""
    if len(columns) == 1:
        return parse_column(sheet, columns[0], layout)
    roles = {names.meaning(alias): part for part, known in names.PARTS.items() for alias in known}
    parts = [roles.get(names.meaning(name)) for name in columns]
    if len(columns) == 2 and _is_clock(sheet, columns[0]):
        columns, parts = columns[::-1], parts[::-1]
    if "year" not in parts and _share(sheet, columns[0], r"\d{4}") < 0.5:
        stamps = parse_column(sheet, columns[0], layout)
        if stamps.times.dtype.kind != "M":
            raise LagwiseError(f"{columns[0]} holds no dates. Name one column in data.time.")
        since = [_since_midnight(sheet, *pair) for pair in zip(columns[1:], parts[1:], strict=True)]
        return replace(stamps, times=stamps.times + np.sum(since, axis=0))

    roles_in_order = parts if all(parts) else ["year", "month", "day", "hour", "minute", "second"]
    columns_by_part = dict(zip(map(str, roles_in_order), columns, strict=False))
    value = {part: _part(sheet, name, part) for part, name in columns_by_part.items()}
    month = value.get("month", 3 * value.get("quarter", np.int64(1)) - 2)
    months = ((value["year"] - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (value.get("day", np.int64(1)) - 1).astype("m8[D]")
    if (wrong := days.astype("M8[M]") != months).any():
        raise LagwiseError(f"The date in {sheet.where(int(wrong.argmax()))} does not exist.")
    if "week" in value and "month" not in value:  # ISO weeks: the first holds January 4
        days = np.busday_offset(days + np.timedelta64(3, "D"), value["week"] - 1, "backward", "Mon")
    seconds = value.get("hour", 0) * 3600 + value.get("minute", 0) * 60 + value.get("second", 0)
    return Stamps((days + np.asarray(seconds).astype("m8[s]")).astype("M8[us]"))


def _share(sheet: Sheet, name: str, pattern: str) -> float:
    cells = sheet.sample(name).astype("str")
    return float(cells.str.fullmatch(pattern).mean()) if len(cells) else 0.0


def _is_clock(sheet: Sheet, name: str) -> bool:
    return is_text(sheet.frame[name]) and _share(sheet, name, CLOCK) > 0.5


def _is_dated(sheet: Sheet, name: str) -> bool:
    if not is_text(sheet.frame[name]):
        return sheet.frame[name].dtype.kind == "M"
    cells = sheet.sample(name)
    return 2 * sum(kind(cell) == "date" for cell in cells) > len(cells) and (
        names.meaning(name) in names.TIME or _share(sheet, name, r".*\d{4}.*|\w+\W\w+\W.*") > 0.5
    )


def _differ(sheet: Sheet, columns: list[str]) -> bool:
    return any(not sheet.frame[name].equals(sheet.frame[columns[0]]) for name in columns)


def _counts(sheet: Sheet, name: str) -> bool:
    """Whether a column of numbers can be a time. `t` may also be a temperature."""
    numbers = pd.to_numeric(sheet.sample(name), errors="coerce")
    return bool((numbers % 1 == 0).all() or numbers.is_monotonic_increasing)


def _part(sheet: Sheet, name: str, part: str) -> np.ndarray:
    rows, distinct = pd.factorize(sheet.frame[name])
    text = pd.Series(distinct).astype("str").str.lower()
    digits = pd.to_numeric(extract(text, r"^\D?(?P<n>\d+)(?:\.0|\D*)$")["n"])
    spelled = text.str[:3].map({month: i + 1 for i, month in enumerate(names.MONTHS)})
    values = digits.fillna(spelled).to_numpy(float)[rows]
    low, high = _RANGES[part]
    _refuse_any(sheet, name, ~((values >= low) & (values <= high)), f"a {part}")
    return values.astype(np.int64)


def _since_midnight(sheet: Sheet, name: str, part: str | None) -> np.ndarray:
    """A clock such as 09:30, 930 or 93000, or a count of hours, minutes or seconds."""
    if is_numeric(sheet, name):
        numbers = NumberReader(sheet, None)(name)
        if part in ("hour", "minute", "second") or numbers.max() <= 24:
            unit = {"minute": 60, "second": 1}.get(part or "", 3600)
            return np.round(numbers * unit).astype("m8[s]").astype("m8[us]")
        digits = (numbers * (100 if numbers.max() <= 2400 else 1)).astype(np.int64)
        text = pd.Series(digits).astype("str").str.zfill(6)
        text = text.str[:2] + ":" + text.str[2:4] + ":" + text.str[4:]
    else:
        text = sheet.frame[name].astype("str")
    parts = extract(text, rf"^{CLOCK}(?:\s*-.*)?$")
    since = clock_time(parts.fillna(""))
    _refuse_any(sheet, name, parts["hour"].isna().to_numpy() | np.isnat(since), "a time of day")
    return since


def _refuse_any(sheet: Sheet, name: str, wrong: np.ndarray, what: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise LagwiseError(
            f"'{sheet.frame[name].iloc[row]}' in column {name}, {sheet.where(row)}, is not {what}. "
            "Correct it, or name other columns in data.time."
        )
