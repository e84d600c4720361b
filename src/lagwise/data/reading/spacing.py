"""Choosing the frequency that the rows keep to, or checking the one that was set."""

from dataclasses import replace

import numpy as np

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.reading.axis import OFF, Axis, lay_out
from lagwise.data.reading.frequency import DAY, IRREGULAR, Frequency, candidates, commonest
from lagwise.data.reading.records import Records
from lagwise.data.reading.sheet import Sheet

STRAYS = 3  # so few rows, far from all the others, are a slip of the hand


def find_axis(records: Records, layout: Layout, ahead: int, sheet: Sheet) -> Axis:
    dated = records.times.dtype.kind == "M"
    gaps = np.diff(records.instants.view(np.int64))[records.follows]
    given = Frequency.parse(layout.frequency) if layout.frequency else None
    if given != IRREGULAR and len(gaps):
        _refuse_strays(records, gaps, sheet)
    if not dated and not layout.settled and given and given.unit not in ("step", "irregular"):
        given = None  # it says what a step stands for, which sets the season alone
    if given is None:
        return _infer(records, gaps, layout, ahead)

    axis = None
    if given == IRREGULAR or dated == (given.unit != "step"):
        axis = lay_out(records, given, layout, ahead)
    if axis and (len(gaps) < 2 or _adjacent(axis, records) >= 0.1):
        return axis
    own = _infer(records, gaps, Layout(prices=layout.prices), ahead)
    if axis and own.frequency == IRREGULAR:
        return axis
    found = _words(own.frequency, own.sessions is None and bool(layout.sessions))
    if layout.settled:
        raise LagwiseError(
            f"The rows of {sheet.name} are {found}, but the run was trained on rows that are "
            f"{_words(given, False)} (data.frequency={given}). Use a file like that, or train again."
        )
    raise LagwiseError(
        f"The rows of {sheet.name} are {found}, which does not fit data.frequency="
        f"{layout.frequency}. Leave data.frequency out, or resample the file."
    )


def _words(frequency: Frequency, always: bool) -> str:
    if frequency.unit == "step":
        return f"numbered in steps of {frequency.count}"
    return frequency.words + " all week" * (always and 0 < frequency.length <= DAY)


def _infer(records: Records, gaps: np.ndarray, layout: Layout, ahead: int) -> Axis:
    if records.times.dtype.kind != "M":
        options = [Frequency(max(int(np.gcd.reduce(gaps)), 1), "step")]
    elif len(gaps):
        options = candidates(gaps)
    else:
        options = []
    for frequency in options:
        axis = lay_out(records, frequency, replace(layout, frequency=None), ahead)
        if axis and _adjacent(axis, records) >= 0.3:
            return axis
    axis = lay_out(records, IRREGULAR, layout, ahead)
    assert axis is not None
    return axis


def _adjacent(axis: Axis, records: Records) -> float:
    """The share of rows that come one step after the row before."""
    placed = axis.steps != OFF
    apart = np.diff(axis.steps[placed])[np.diff(records.series[placed]) == 0]
    return float(np.mean(apart == 1)) if len(apart) else 1.0


def _refuse_strays(records: Records, gaps: np.ndarray, sheet: Sheet) -> None:
    """Catch a mistyped year before it is given an axis of millions of empty steps."""
    if gaps.max() < 100 * commonest(gaps):
        return
    times = records.instants.view(np.int64)
    ordered = np.unique(times)
    if len(ordered) <= 2 * STRAYS:
        return
    start, end = ordered[STRAYS], ordered[-STRAYS - 1]
    far = max(end - start, 100 * float(np.median(gaps)))
    if records.times.dtype.kind == "M":
        far = 300 * DAY if np.median(gaps) < DAY else max(far, 300 * DAY)
    jumps = np.flatnonzero(np.diff(ordered) > far)
    strays = [ordered[i] for i in jumps if i < STRAYS]
    strays += [ordered[i + 1] for i in jumps if i >= len(ordered) - STRAYS - 1]
    if strays:
        row = int(np.argmax(times == strays[0]))
        raise LagwiseError(
            f"The time {records.time_text(row)} in {sheet.where(int(records.source[row]))} lies far "
            "from all the others. Correct it, or set data.frequency=irregular if it is right."
        )
