"""From the cells of one column to times. Each choice is made for the whole column."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.reading import names
from lagwise.data.reading.numbers import extract
from lagwise.data.reading.sheet import HEAD, Sheet, is_text

CLOCK = (
    r"(?P<before>上午|下午)?\s*(?P<hour>\d{1,2})[:时](?P<minute>\d\d)分?"
    r"(?::?(?P<second>\d\d(?:\.\d+)?)秒?)?\s*(?P<after>[AaPp][Mm])?"
)
_ZONE = r"\s*(?P<zone>Z|UTC|GMT)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?"
_STAMP = rf"^(?P<day>.*?)(?:[T\s,_-]+{CLOCK}{_ZONE}(?:[A-Z]{{2,4}}T)?)?$"

# Days are first rewritten with dashes and three-letter months, so that few formats remain.
_CERTAIN = ["%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%d-%b-%y", "%b-%d-%y"]
_CERTAIN += ["%b-%Y", "%Y-%b", "%b-%y", "%Y-%m", "%m-%Y", "%G-w-%V-%u"]
_RIVALS = ["%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d"]
_REWRITES = {
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(星期|周)[一二三四五六日天]": "",
    r"(\d)(st|nd|rd|th)\b": r"\1",
    "mär|mrz": "mar",
    "mai": "may",
    "okt": "oct",
    "dez": "dec",
    f"({'|'.join(names.MONTHS)})[a-z]*": r"-\1-",
    r"第?([1-4])季度": r"q\1",
    r"[^0-9a-z]+": "-",
    r"^-|-$": "",
    r"^q([1-4])-?(\d{4})$": r"\2q\1",
    **{rf"^(\d{{4}})-?q{quarter}$": rf"\1-{3 * quarter - 2}" for quarter in (1, 2, 3, 4)},
    r"^(\d{4})-?m(\d\d?)$": r"\1-\2",
    r"^(\d{4})-?w(\d\d?)$": r"\1-w-\2-1",
    r"^(\d{4})$": r"\1-1",
}
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_COMPACT[17] = "%Y%m%d%H%M%S%f"

Refuse = Callable[[int, str], LagwiseError]


@dataclass(frozen=True)
class Stamps:
    times: np.ndarray  # datetime64[us] on the file's own clock, or int64
    offsets: np.ndarray | None = None  # from UTC
    order: str | None = None  # the format, where day and month are both numbers
    note: str | None = None


def parse_column(sheet: Sheet, name: str, layout: Layout) -> Stamps:
    """The times in a column that has no empty cell."""
    column = sheet.frame[name]
    if column.dtype.kind == "M":
        return _from_datetimes(column)
    # A panel repeats its times, and each need be read only once.
    repeats = len(column) < 100_000 or column.iloc[:20_000].duplicated().any()
    rows, distinct = pd.factorize(column) if repeats else (slice(None), column)
    cells = pd.Series(distinct).reset_index(drop=True)

    def refuse(cell: int, problem: str) -> LagwiseError:
        where = sheet.where(int(np.argmax(rows == cell)) if repeats else cell)
        return LagwiseError(f"'{cells[cell]}' in column {name}, {where}, {problem}")

    stamps = _by_format(cells, layout, refuse)
    if stamps is None and is_text(cells) and not _are_numbers(cells):
        stamps = _from_text(cells, layout, refuse)
    elif stamps is None:
        stamps = _from_numbers(pd.to_numeric(cells).to_numpy(), name, layout, refuse)
    offsets = None if stamps.offsets is None else stamps.offsets[rows]
    return Stamps(stamps.times[rows], offsets, stamps.order, stamps.note)


def clock_time(parts: pd.DataFrame) -> np.ndarray:
    """The time since midnight, from the groups of `CLOCK`. NaT where no clock shows that."""
    hour, minute, second = (_amount(parts[part]) for part in ("hour", "minute", "second"))
    half = (parts["before"] + parts["after"]).str.lower()
    hour = np.where(half != "", hour % 12 + 12 * half.isin(["pm", "下午"]), hour)
    since = np.round(((hour * 60 + minute) * 60 + second) * 1e6).astype("m8[us]")
    return np.where(
        (hour <= 24) & (minute < 60) & (second < 61), since, np.timedelta64("NaT", "us")
    )


def _amount(cells: pd.Series) -> np.ndarray:
    return pc.cast(pa.array(cells.mask(cells == "", "0")), pa.float64()).to_numpy(False)


def _are_numbers(cells: pd.Series) -> bool:
    return all(part.str.fullmatch(r"-?\d+(\.\d+)?").all() for part in (cells[:HEAD], cells))


def _from_datetimes(column: pd.Series) -> Stamps:
    if column.dt.tz is None:
        return Stamps(column.to_numpy("M8[us]"))
    local = column.dt.tz_localize(None).to_numpy("M8[us]")
    return Stamps(local, local - column.dt.tz_convert(None).to_numpy("M8[us]"))


def _by_format(cells: pd.Series, layout: Layout, refuse: Refuse) -> Stamps | None:
    """Times in the format that was set. None leaves the cells to be read unaided."""
    form = layout.date_format
    if not form:
        return None
    text = cells.astype("str").str.replace(r"^(\d)\b", r"0\1", regex=True)
    try:
        times = pd.to_datetime(text, format=form, errors="coerce", utc="%z" in form)
    except ValueError as error:
        raise LagwiseError(f"data.date_format={form} is not a strftime format: {error}") from None
    if times.notna().all():
        return Stamps(_in_living_memory(times, form)) if times.dt.tz is None else None
    if layout.settled or (_order(form) in map(_order, _RIVALS) and text.str.contains(":").any()):
        return None  # it still tells day from month
    raise refuse(int(times.isna().argmax()), f"does not fit data.date_format={form}.")


def _order(form: str) -> str:
    return "".join(letter for letter in form.lower().split(" %h")[0] if letter in "dmy")


def _in_living_memory(times: pd.Series, form: str) -> np.ndarray:
    """A two-digit year far in the future belongs to the last century."""
    if "%y" in form:
        late = times.dt.year > pd.Timestamp.now().year + 15
        times = times.mask(late, times - pd.DateOffset(years=100))
    return times.to_numpy("M8[us]")


def _from_numbers(numbers: np.ndarray, name: str, layout: Layout, refuse: Refuse) -> Stamps:
    low, high = numbers.min(), numbers.max()
    if not -9e18 < low <= high < 9e18:
        raise refuse(int(np.abs(numbers).argmax()), "is too large to be a time. Check data.time.")
    whole = bool((numbers % 1 == 0).all())
    counts = (layout.frequency or "").endswith("step")
    dated = names.meaning(name) not in ("ds", *names.COUNTER, *names.PARTS["day"], *names.CLOCK)
    middle = int(np.median(numbers))
    if whole and not counts and (form := _COMPACT.get(len(str(middle)))):
        text = pd.Series(numbers.astype(np.int64)).astype("str")
        times = pd.to_datetime(text, format=form, errors="coerce")
        fits = times.dt.year.between(1700, 2999) & (text.str.len() == len(str(middle)))
        if fits.all():
            return Stamps(times.to_numpy("M8[us]"))
        if form == "%Y%m%d" and fits.mean() > 0.8:
            raise refuse(int(fits.argmin()), "is not a date. Correct it, or set data.date_format.")
    if not counts and middle >= 3e8:  # since 1970, in seconds or in any thousandth of them
        scale = np.select([numbers < 1e10, numbers < 1e13], [1e6, 1e3], 1)
        micros = np.where(numbers < 1e16, np.round(numbers * scale), numbers // 1000)
        return Stamps(micros.astype("M8[us]"), note=f"{name} counts from 1970, in UTC.")
    years = dated or (layout.frequency or "").endswith(("YS", "YE"))
    if whole and not counts and years and low >= 1500 and high <= 2300:
        return Stamps((numbers.astype(np.int64) - 1970).astype("M8[Y]").astype("M8[us]"))
    serial = low >= (10_000 if dated else 30_000) and high <= 60_000
    if not counts and serial and names.meaning(name) not in names.COUNTER:
        seconds = np.round(numbers * 86_400).astype("m8[s]")
        note = f"{name} holds a spreadsheet's day numbers."
        return Stamps(np.datetime64("1899-12-30", "us") + seconds, note=note)
    if whole:
        return Stamps(numbers.astype(np.int64))
    ranks = np.unique(numbers, return_inverse=True)[1] + 1
    return Stamps(ranks, note=f"{name} holds fractions, so its times are numbered from 1 in order.")


def _from_text(cells: pd.Series, layout: Layout, refuse: Refuse) -> Stamps:
    with suppress(pa.ArrowInvalid):  # plain ISO 8601, which is most large files
        pc.cast(pa.array(cells[:HEAD]), pa.timestamp("us"))
        return Stamps(pc.cast(pa.array(cells), pa.timestamp("us")).to_numpy(zero_copy_only=False))
    parts = extract(cells, _STAMP).fillna("")
    rows, spelled = pd.factorize(parts["day"])
    text = pd.Series(spelled, dtype="str").str.normalize("NFKC").str.lower()
    for pattern, replacement in _REWRITES.items():
        text = text.str.replace(pattern, replacement, regex=True)

    days = np.full(len(text), np.datetime64("NaT", "us"))
    for form in _CERTAIN:
        if (left := np.isnat(days)).any():
            days[left] = _days(text[left], form)
    order = None
    if (left := np.isnat(days)).any():
        readings = {form: _days(text[left], form) for form in _RIVALS}
        orders = _likeliest(readings, layout.date_format)
        order, days[left] = orders[0], readings[orders[0]]
        if len(orders) > 1 and not np.isnat(days).any():
            cell = int(np.argmax(left[rows]))
            mark = next(mark for mark in cells[cell] if not mark.isdigit())
            options = " or ".join(f"data.date_format={f.replace('-', mark)}" for f in orders)
            raise refuse(cell, f"and the other dates can be read in two orders. Set {options}.")

    times = days[rows] + clock_time(parts)
    if np.isnat(times).any():
        raise refuse(
            int(np.isnat(times).argmax()),
            "is not a date like the others. Correct it, or set data.date_format (such as "
            "%d/%m/%Y), or set data.time=none to number the rows.",
        )
    zoned = (parts["zone"] + parts["sign"] != "").to_numpy()
    if not zoned.any():
        return Stamps(times, None, order)
    if not zoned.all() and (parts["hour"] != "")[~zoned].any():
        raise refuse(int(zoned.argmin()), "has no UTC offset, though other times do. Add it.")
    minutes = _amount(parts["hours"]) * 60 + _amount(parts["minutes"])
    offsets = np.where(parts["sign"] == "-", -minutes, minutes).astype("m8[m]").astype("m8[us]")
    return Stamps(times, offsets, order)


def _days(text: pd.Series, form: str) -> np.ndarray:
    if form == "%Y%m%d":
        text = text.where(text.str.len() == 8)
    return _in_living_memory(pd.to_datetime(text, format=form, errors="coerce"), form)


def _likeliest(readings: dict[str, np.ndarray], preferred: str | None) -> list[str]:
    """The orders of day, month and year that the dates leave open."""
    failures = {form: np.isnat(days).sum() for form, days in readings.items()}
    forms = [form for form in readings if failures[form] == min(failures.values())]
    if failures[forms[0]] or all((readings[f] == readings[forms[0]]).all() for f in forms):
        return sorted(forms, key=lambda form: _order(form) != _order(preferred or ""))[:1]
    if chosen := [form for form in forms if _order(form) == _order(preferred or "")]:
        return chosen
    fill = {form: _fill(readings[form]) for form in forms}
    best = max(fill.values())
    return [form for form in forms if best < 0.5 or fill[form] > best / 4]


def _fill(days: np.ndarray) -> float:
    """The share of an even grid that the days fill. A wrong order scatters them."""
    gaps = np.diff(np.unique(days)) / np.timedelta64(1, "D")
    if not len(gaps):
        return 1.0
    if gaps.min() >= 365 and 1 < pd.Timestamp(days[0]).day < 28:
        return 0.0  # years are not dated in the middle of a month
    return float(len(gaps) * gaps.min() / gaps.sum())
