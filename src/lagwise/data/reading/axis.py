"""The time axis: which step each row is, and what time any other step has.

Times are plain int64 here, in microseconds where they are dates.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lagwise.core.table import Layout
from lagwise.data.reading.frequency import DAY, HOUR, IRREGULAR, WEEK, Frequency, commonest
from lagwise.data.reading.records import Records
from lagwise.data.reading.sessions import MONDAY, Sessions, find_sessions

OFF = np.iinfo(np.int64).min  # the step of an empty row at a time when there are none


@dataclass(frozen=True)
class Axis:
    frequency: Frequency
    steps: np.ndarray  # [rows] of the records
    times: np.ndarray  # [rows] as the table will show them
    time_of: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from series and steps
    sessions: Sessions | None = None
    in_utc: bool = False  # whether `times` and `time_of` have the offsets taken out
    density: float = 1.0  # the share of rows that come one step after the row before


def lay_out(records: Records, frequency: Frequency, layout: Layout, ahead: int) -> Axis | None:
    """The records at this frequency, or None if they do not keep to it."""
    times = records.times.view(np.int64)
    if frequency == IRREGULAR:
        return _irregular(records)
    if frequency.unit == "step":
        axis = _even(records, times, frequency, frequency.count, slack=0)
    elif frequency.months:
        axis = _monthly(records, frequency, chosen=layout.frequency is not None)
    elif frequency.length % DAY == 0:
        days = times - times % DAY
        axis = _in_sessions(records, days, frequency, layout, ahead)
        axis = axis or _even(records, days, frequency, frequency.length, slack=0)
        axis = axis or _weekly(days, frequency)
    else:
        axis = _in_sessions(records, times, frequency, layout, ahead)
        if axis is None:
            instants = records.instants.view(np.int64)
            axis = _even(records, instants, frequency, frequency.length, frequency.length // 4)
            axis = axis and replace(axis, in_utc=True)
    if axis is None:
        return None
    steps, follows = axis.steps, records.follows
    if steps.min() == OFF:
        steps, follows = steps[steps != OFF], np.diff(records.series[steps != OFF]) == 0
    apart = np.diff(steps)
    if (follows & (apart < 1)).any():
        return None
    pairs = np.count_nonzero(follows)
    return (
        replace(axis, density=np.count_nonzero(follows & (apart == 1)) / pairs) if pairs else axis
    )


def _even(
    records: Records, times: np.ndarray, frequency: Frequency, step: int, slack: int
) -> Axis | None:
    """Steps of one length. Each series may have its own phase, and a logger may be `slack` off."""
    phase = times[records.firsts] % step
    steps = times // step
    late = steps * step
    late -= times
    if (records.follows & (late[1:] != late[:-1])).any():
        angle = np.angle(np.exp(2j * np.pi * (times[:100_000] % step) / step).mean())
        centre = round(angle / (2 * np.pi) * step)
        phase = np.full_like(phase, 0 if abs(centre) < step / 10 else commonest(times % step))
        steps = (times - phase[0] + step // 2) // step
        if np.abs(times - phase[0] - steps * step).max() > slack:
            return None
    return Axis(frequency, steps, times, lambda series, steps: phase[series] + steps * step)


def _weekly(days: np.ndarray, frequency: Frequency) -> Axis | None:
    """Weekly bars, which move off their weekday where that is a holiday."""
    weeks, weekday = np.divmod(days - MONDAY, WEEK)
    usual = commonest(weekday)
    if frequency.length != WEEK or np.mean(weekday == usual) < 0.5:
        return None
    return Axis(frequency, weeks, days, lambda _, weeks: MONDAY + weeks * WEEK + usual)


def _monthly(records: Records, frequency: Frequency, chosen: bool) -> Axis | None:
    rows, distinct = pd.factorize(records.times.astype("M8[D]").view(np.int64))
    days = distinct.view("M8[D]")
    months = days.astype("M8[M]").view(np.int64)
    usual = commonest((days - days.astype("M8[M]")).view(np.int64))

    def day_in(months: np.ndarray, anchor: str) -> np.ndarray:
        first = months.view("M8[M]").astype("M8[D]")
        last = (months + 1).view("M8[M]").astype("M8[D]") - np.timedelta64(1, "D")
        if anchor == "BS":
            return np.busday_offset(first, 0, "forward")
        if anchor == "BE":
            return np.busday_offset(last, 0, "backward")
        return last if anchor == "E" else np.minimum(first + np.timedelta64(usual, "D"), last)

    anchors = dict.fromkeys([frequency.anchor or "E", "E", "S", "BE", "BS"])
    fits = {anchor: np.mean(day_in(months, anchor) == days) for anchor in anchors}
    # "S" fits any one day of the month, so it must not claim a lone month end.
    fits["S"] -= 0.01 * (usual > 0)
    anchor = max(fits, key=fits.__getitem__)
    if not chosen and (fits[anchor] < 0.5 or (fits[anchor] < 0.9 and len(days) < 4)):
        return None
    axis = _even(records, months[rows], replace(frequency, anchor=anchor), frequency.months, 0)
    if axis is None:
        return None
    month_of = axis.time_of
    return replace(
        axis,
        times=distinct[rows] * DAY,
        time_of=lambda series, steps: day_in(month_of(series, steps), anchor).view(np.int64) * DAY,
    )


def _in_sessions(
    records: Records, times: np.ndarray, frequency: Frequency, layout: Layout, ahead: int
) -> Axis | None:
    """Steps only while the market or the shop is open. None where that is all the time."""
    step = frequency.length
    if step > DAY or (layout.settled and not layout.sessions):
        return None
    if step < DAY and not layout.settled and np.diff(times).max(initial=0) < step + HOUR:
        return None
    seen = np.sort(pd.unique(times[records.observed]))
    sessions = find_sessions(seen, frequency, layout)
    if sessions is None:
        return None
    if len(seen) > 4 and sessions.holds(seen).mean() < 0.8:
        return Axis(frequency, np.zeros_like(times), times, lambda _, steps: steps)  # no fit
    grid = sessions.between(int(times.min()), int(times.max()), ahead)
    if layout.prices and step < DAY:
        grid = _without_early_closes(grid, seen)
    grid = np.union1d(grid, seen)  # a value on a holiday is still a value
    steps = np.searchsorted(grid, times)
    steps[grid[steps] != times] = OFF
    working = step == DAY and sessions.weekmask.tolist() == [True] * 5 + [False] * 2
    frequency = replace(frequency, anchor="B" * working)
    return Axis(frequency, steps, times, lambda _, steps: grid[steps], sessions)


def _without_early_closes(grid: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """On a past day of trading, the session ran from the first bar to the last."""
    after = np.searchsorted(seen, grid).clip(max=len(seen) - 1)
    today = grid // DAY
    goes_on = seen[after] // DAY == today
    has_begun = (seen[after] == grid) | (seen[(after - 1).clip(min=0)] // DAY == today)
    return grid[(goes_on == has_begun) | (grid > seen[-1])]


def _irregular(records: Records) -> Axis:
    """Each row is one step, and the steps ahead are as far apart as rows usually are."""
    times = records.instants.view(np.int64)
    gaps = np.diff(times)[records.follows]
    gap = int(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else 1
    gap = gap if len(gaps) or records.times.dtype.kind != "M" else DAY
    lasts = np.append(records.firsts[1:], len(times)) - 1

    def time_of(series: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return times[lasts[series]] + (steps - lasts[series]) * gap

    return Axis(IRREGULAR, np.arange(len(times)), times, time_of, in_utc=True)
