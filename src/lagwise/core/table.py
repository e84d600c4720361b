"""A file after reading: series on a regular time axis, in the file's own units."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Layout:
    """How to read a file. What is left empty is found unaided.

    A table carries the layout with every choice made. A run saves that as JSON, and reads a newer
    file with it.
    """

    time: list[str] = field(default_factory=list)
    series: str | None = None
    target: list[str] = field(default_factory=list)  # ["all"]: every numeric column left over
    past: list[str] = field(default_factory=list)
    future: list[str] = field(default_factory=list)
    static: list[str] = field(default_factory=list)
    prices: bool = False
    date_format: str | None = None
    encoding: str | None = None
    frequency: str | None = None
    season: int | None = None  # once found, 1 means that there is none
    calendar: str | None = None
    decimal: str | None = None  # "point" or "comma", where 1,234 or 1.234 could be either
    categorical: list[str] = field(default_factory=list)  # covariates that are labels, not amounts
    # The reader alone sets the rest.
    sessions: list[str] = field(default_factory=list)  # "Mon" or "Mon 09:30-16:00"; none: always
    skips_holidays: bool = False  # the calendar's holidays are not steps of the time axis
    settled: bool = False  # from an earlier file, so its spellings only break ties


@dataclass(frozen=True)
class Table:
    """Series laid end to end, each oldest first, with one row for every step of its time axis.

    Series `i` begins at row `starts[i]` with its first observed value, and its last observed value
    is in row `ends[i] - 1`. The rows from there to `starts[i + 1]` lie ahead: they have times and
    perhaps known-future covariates, but no values.
    """

    layout: Layout
    ids: list[str] | None  # None where the data has no id column
    starts: np.ndarray  # int64 [series + 1]
    ends: np.ndarray  # int64 [series]
    times: np.ndarray  # [rows]: datetime64 on the file's own clock, or int64 where it only counts
    values: np.ndarray  # float64 [rows, targets]; NaN is missing
    covariates: pd.DataFrame  # [rows] float or category columns: past, future and static
    offsets: np.ndarray | None = None  # timedelta64 [rows] from UTC, where the file states them
    notes: list[str] = field(default_factory=list)  # what the reader decided, a sentence each

    @property
    def instants(self) -> np.ndarray:
        """Times that order the rows even where the clock was put back."""
        return self.times if self.offsets is None else self.times - self.offsets
