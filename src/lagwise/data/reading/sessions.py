"""The part of the week in which there are rows: weekdays, opening hours and holidays."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from lagwise.core.table import Layout
from lagwise.data.calendars import attendance, exchanges, fitting_exchange, holidays_between
from lagwise.data.limits import MAX_ROWS, check_limit
from lagwise.data.reading.frequency import DAY, HOUR, SECOND, WEEK, Frequency

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONDAY = -3 * DAY  # the one before 1970-01-01


@dataclass(frozen=True)
class Sessions:
    slots: np.ndarray  # the sorted times of the week's steps, since Monday began
    step: int
    calendar: str | None = None
    skips_holidays: bool = False

    @property
    def weekmask(self) -> np.ndarray:
        return np.isin(np.arange(7), self.slots // DAY)

    @property
    def season(self) -> int:
        """The steps in a week of daily rows, or in a full day of shorter ones."""
        return len(self.slots) if self.step == DAY else int(np.bincount(self.slots // DAY).max())

    def holds(self, times: np.ndarray) -> np.ndarray:
        return np.isin((times - MONDAY) % WEEK, self.slots)

    def between(self, first: int, last: int, ahead: int) -> np.ndarray:
        """Every step from `first` to `last`, and at least `ahead` more."""
        weeks = (last - first) // WEEK + 2 * (ahead // len(self.slots)) + 6
        check_limit(weeks * len(self.slots), MAX_ROWS, "steps", "Set data.frequency=irregular.")
        mondays = first - (first - MONDAY) % WEEK + np.arange(weeks) * WEEK
        times = (mondays[:, None] + self.slots).ravel()
        if self.calendar and self.skips_holidays:
            closed = holidays_between(self.calendar, *times[[0, -1]].view("M8[us]"))
            times = times[~np.isin(times // DAY, closed.view(np.int64))]
        return times[times >= first]

    def spelled(self) -> list[str]:
        """As a layout keeps them: `Mon`, or `Mon 09:30:00-15:55:00` for each unbroken run."""
        if self.step == DAY:
            return [WEEKDAYS[day] for day in self.slots // DAY]
        breaks = (np.diff(self.slots) != self.step) | (np.diff(self.slots // DAY) > 0)
        runs = np.split(self.slots, np.flatnonzero(breaks) + 1)
        return [f"{WEEKDAYS[run[0] // DAY]} {_clock(run[0])}-{_clock(run[-1])}" for run in runs]

    @property
    def words(self) -> str:
        """Such as `Mon to Fri, 09:30-11:30 and 13:00-15:00`."""
        days = np.flatnonzero(self.weekmask)
        text = ", ".join(WEEKDAYS[day] for day in days)
        if len(days) > 2 and days[-1] - days[0] == len(days) - 1:
            text = f"{WEEKDAYS[days[0]]} to {WEEKDAYS[days[-1]]}"
        by_day = groupby(self.spelled(), key=lambda run: run[:3])
        hours = {" and ".join(run[4:] for run in runs) for _, runs in by_day}
        if self.step < DAY:
            text += f", {hours.pop()}" if len(hours) == 1 and len(*hours) < 60 else ", in sessions"
        return text


def find_sessions(times: np.ndarray, frequency: Frequency, layout: Layout) -> Sessions | None:
    """The sessions of these sorted, distinct times. None if they run round the clock all week."""
    step = frequency.length
    trading = layout.prices or (layout.calendar is not None and layout.calendar in exchanges())
    if layout.settled:
        slots = _parse(layout.sessions, step)
    elif frequency.anchor:
        slots = np.arange(5) * DAY
    elif step == DAY:
        slots = _week_of_days(times, trading)
    else:
        slots = _week_of_hours(times, step, trading)
    if not len(slots) or len(slots) * step >= WEEK:
        return None
    weekmask = Sessions(slots, step).weekmask
    days = np.unique(times // DAY).view("M8[D]")
    return Sessions(slots, step, *_holidays(days, weekmask, layout))


def _holidays(days: np.ndarray, weekmask: np.ndarray, layout: Layout) -> tuple[str | None, bool]:
    """The calendar, and whether its holidays are left off the time axis."""
    code = layout.calendar
    if code == "none" or (code is None and (layout.settled or weekmask.sum() != 5)):
        return None, False
    if code is None:
        found = fitting_exchange(days, weekmask, layout.prices)
        return found, found is not None
    absent, present = attendance(code, days, weekmask)
    if code not in exchanges():
        return code, layout.skips_holidays if layout.settled else layout.prices or absent > present
    if layout.settled and present > absent:  # a saved run meets another market's prices
        return fitting_exchange(days, weekmask, layout.prices) or code, True
    return code, True


def _week_of_days(times: np.ndarray, trading: bool) -> np.ndarray:
    """The weekdays that have rows. Chance alone can leave a weekday out of a short file."""
    days = np.unique(times // DAY)
    seen = np.bincount((days + 3) % 7, minlength=7)
    passed = np.bincount((np.arange(days[0], days[-1] + 1) + 3) % 7, minlength=7)
    closed = (seen <= seen.max() / 8) & (passed >= 3)
    if not seen[5:].any() and (trading or passed[5:].all()):
        closed[5:] = True
    elif not seen[6] and passed[6] >= 2:
        closed[6] = True
    return np.flatnonzero(~closed) * DAY


def _week_of_hours(times: np.ndarray, step: int, trading: bool) -> np.ndarray:
    gaps = np.diff(times)
    breaks = int((gaps >= step + HOUR).sum())
    if step % SECOND or not breaks or (times % SECOND).any():
        return np.array([], np.int64)
    clocks, counts = np.unique(times % DAY, return_counts=True)
    clocks = clocks[counts > counts.max() / 8]
    nights = np.diff(clocks, append=clocks[0] + DAY).max() >= step + HOUR
    if not nights or (breaks < 2 and gaps.max() < 8 * HOUR):
        clocks = np.arange(clocks[0] % step, DAY, step)
    elif len(clocks) > 1 and np.diff(clocks).min() < step / 2:
        return np.array([], np.int64)
    slots = (_week_of_days(times, trading and nights)[:, None] + clocks).ravel()
    weeks = (times[-1] - times[0]) // WEEK
    if weeks >= 4:  # enough to show that Friday closes early, unless rows are absent everywhere
        used = slots[np.isin(slots // HOUR, np.unique((times - MONDAY) % WEEK // HOUR))]
        slots = used if len(times) >= 0.9 * weeks * len(used) else slots
    return slots


def _clock(slot: int) -> str:
    return str(np.datetime64(int(slot) // SECOND, "s"))[11:].removesuffix(":00")


def _parse(spelled: list[str], step: int) -> np.ndarray:
    runs = [np.array([], np.int64)]
    for run in spelled:
        clocks = [np.datetime64(f"1970-01-01T{c}", "us") for c in (run[4:] or "00-00").split("-")]
        first, last = np.array(clocks).view(np.int64)
        runs.append(WEEKDAYS.index(run[:3]) * DAY + np.arange(first, last + 1, step))
    return np.concatenate(runs)
