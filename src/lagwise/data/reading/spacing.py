"""Choosing the frequency that the rows keep to, or checking the one that was set."""

from dataclasses import replace

import numpy as np

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.reading.axis import Axis, lay_out
from lagwise.data.reading.frequency import DAY, IRREGULAR, Frequency, candidates, commonest
from lagwise.data.reading.records import Records
from lagwise.data.reading.sheet import Sheet

STRAYS = 3  # so few rows, far from all the others, are a slip of the hand


def find_axis(records: Records, layout: Layout, ahead: int, sheet: Sheet) -> Axis:
    dated = records.times.dtype.kind == "M"
    gaps = np.diff(records.instants.view(np.int64))
    gaps = gaps if len(records.firsts) == 1 else gaps[records.follows]
    given = Frequency.parse(layout.frequency) if layout.frequency else None
    if given != IRREGULAR and len(gaps):
        _refuse_strays(records, gaps, sheet)
    if not dated and not layout.settled and given and given.unit not in ("step", "irregular"):
        given = None  # it says what a step stands for, which sets the season alone
    if given is None:
        found_axis = _infer(records, gaps, layout, ahead)
        if found_axis.frequency == IRREGULAR and len(gaps) >= 10:
            _note_odd_row(records, gaps, sheet)
        return found_axis

    axis = None
    if given == IRREGULAR or dated == (given.unit != "step"):
        axis = lay_out(records, given, layout, ahead)
    if axis and (len(gaps) < 2 or axis.density >= 0.1):
        return axis
    own = _infer(records, gaps, Layout(prices=layout.prices), ahead)
    if axis and own.frequency == IRREGULAR:
        return axis
    found = _words(own.frequency, own.sessions is None and bool(layout.sessions))
    if layout.settled:
        raise LagwiseError(
            f"The rows of {sheet.name} are {found}, but the run was trained on rows that are "
            f"{_words(given, False)} (data.frequency={given}). Use a file of that frequency, or "
            "train again."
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
        if axis and axis.density >= 0.3:
            return axis
    axis = lay_out(records, IRREGULAR, layout, ahead)
    assert axis is not None
    return axis


def _note_odd_row(records: Records, gaps: np.ndarray, sheet: Sheet) -> None:
    """Where a row or two make the times irregular, the user may prefer to delete them."""
    early = np.flatnonzero(gaps < 0.8 * np.median(gaps))
    if 0 < len(early) <= 2 * STRAYS and len(early) <= len(gaps) / 10:
        row = np.flatnonzero(records.follows)[early[0]] + 1
        sheet.notes.append(
            f"The spacing first breaks at {records.time_text(row)}, in "
            f"{sheet.where(int(records.source[row]))}. Without such rows it may be regular."
        )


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
            f"The time {records.time_text(row)} in {sheet.where(int(records.source[row]))} lies "
            "far from all the others. Correct it, or set data.frequency=irregular if it is right."
        )
