"""What the calendar says about each row. These depend on times alone, so they are known ahead."""

import numpy as np
import pandas as pd

from lagwise.core.table import Table
from lagwise.data.calendars import exchanges, holidays_between

DAY = np.timedelta64(1, "D")

# For each cycle: its length in days, the longest step that resolves it, and its harmonics.
# Three harmonics of the week can express any pattern over its seven days.
CYCLES = {
    "time of day": (1, 0.5, 3),
    "day of week": (7, 1, 3),
    "time of year": (365, 92, 2),
}


def cycles(table: Table) -> list[str]:
    """The cycles that suit the table's frequency, and of which it spans at least three."""
    if table.times.dtype.kind != "M":
        return []
    gaps = np.diff(table.times[:10_000]) / DAY
    if not (gaps > 0).any():
        return []
    step = np.quantile(gaps[gaps > 0], 0.5, method="lower")
    span = (table.times[table.ends - 1].max() - table.times[table.starts[:-1]].min()) / DAY + step
    return [
        name
        for name, (length, longest_step, _) in CYCLES.items()
        if step <= longest_step and span >= 3 * length
    ]


def cycle_features(table: Table, names: list[str]) -> np.ndarray:
    """Sines and cosines of each row's place in the named cycles: float32 [rows, features]."""
    if not names:
        return np.zeros((len(table.times), 0), np.float32)
    rows, times = pd.factorize(table.times)
    days, years = times.astype("M8[D]"), times.astype("M8[Y]")
    turns = {
        "time of day": (times - days) / DAY,
        "day of week": days.astype(np.int64) % 7 / 7,
        "time of year": (times - years) / DAY / 365.25,
    }
    waves = [
        wave(2 * np.pi * harmonic * turns[name]).astype(np.float32)
        for name in names
        for harmonic in range(1, CYCLES[name][2] + 1)
        for wave in (np.sin, np.cos)
    ]
    return np.stack(waves, axis=1)[rows]


def holiday_flags(table: Table) -> np.ndarray:
    """1 on a country's holidays: float32 [rows, 1], or [rows, 0] with no country's calendar."""
    code = table.layout.calendar
    if code is None or code in exchanges() or table.times.dtype.kind != "M":
        return np.zeros((len(table.times), 0), np.float32)
    days = table.times.astype("M8[D]")
    holidays = holidays_between(code, days.min(), days.max())
    return np.isin(days.view(np.int64), holidays.view(np.int64))[:, None].astype(np.float32)
