"""The step between rows, named as pandas names it."""

import re
from dataclasses import dataclass

import numpy as np

from lagwise.core.errors import LagwiseError

SECOND = 1_000_000  # times are counted in microseconds
MINUTE, HOUR, DAY, WEEK = (SECOND * n for n in (60, 3600, 86_400, 604_800))
MONTH = round(30.44 * DAY)

_FIXED = {"W": WEEK, "D": DAY, "h": HOUR, "min": MINUTE, "s": SECOND, "ms": 1000, "us": 1}
_MONTHS = {"Y": 12, "Q": 3, "M": 1}
_WORDS = {"Y": "year", "Q": "quarter", "M": "month", "W": "week", "D": "day", "h": "hour"}
_WORDS |= {"min": "minute", "s": "second", "ms": "millisecond", "us": "microsecond", "step": "step"}
_ALIASES = {unit.lower(): unit for unit in _WORDS} | {word: unit for unit, word in _WORDS.items()}
_ALIASES |= {f"{word}{end}": unit for unit, word in _WORDS.items() for end in ("s", "ly")}
_ALIASES |= {"daily": "D", "annual": "Y", "a": "Y", "t": "min", "b": "D", "business": "D"}
_ROUND = [unit * n for unit in (SECOND, MINUTE) for n in (1, 2, 5, 10, 15, 20, 30)]
_ROUND += [HOUR * n for n in (1, 2, 3, 4, 6, 8, 12, 24)] + [WEEK]


@dataclass(frozen=True)
class Frequency:
    count: int
    unit: str  # a key of `_WORDS`, or "irregular"
    anchor: str = ""  # S or E for a month's start or end, after a B if on working days only

    @classmethod
    def parse(cls, text: str) -> "Frequency":
        if text.lower() == "irregular":
            return IRREGULAR
        if found := re.fullmatch(r"([1-9]\d*)?(B?)([YQM])([SE])(-\w+)?", text):
            return cls(int(found[1] or 1), found[3], found[2] + found[4])
        found = re.fullmatch(r"([1-9]\d*)?\s*([a-z]+)(-[a-z]{3})?", text.lower())
        # 5m means minutes to an exchange and months to pandas.
        if not found or found[2] not in _ALIASES or re.fullmatch(r"\d+m", text):
            raise LagwiseError(
                f"data.frequency={text} is not a frequency. Use one such as 15min, h, D, B "
                "(Monday to Friday), W, M, Q, Y or irregular."
            )
        working = found[2] in ("b", "business")
        return cls(int(found[1] or 1), _ALIASES[found[2]], "B" * working)

    @classmethod
    def of_length(cls, length: int) -> "Frequency":
        return next(cls(length // n, unit) for unit, n in _FIXED.items() if length % n == 0)

    @classmethod
    def of_months(cls, months: int) -> "Frequency":
        return next(cls(months // n, unit) for unit, n in _MONTHS.items() if months % n == 0)

    @property
    def months(self) -> int:
        return self.count * _MONTHS.get(self.unit, 0)

    @property
    def length(self) -> int:
        """In microseconds, and 0 where the step is not a fixed time."""
        return self.count * _FIXED.get(self.unit, 0)

    @property
    def season(self) -> int:
        if self.months:
            return 12 // self.months if 12 % self.months == 0 else 1
        if 0 < self.length < DAY:
            return DAY // self.length if DAY % self.length == 0 else 1
        return {DAY: 5 if self.anchor else 7, WEEK: 52}.get(self.length, 1)

    @property
    def words(self) -> str:
        if self.unit == "irregular":
            return self.unit
        if self.count > 1:
            return f"every {self.count} {_WORDS[self.unit]}s"
        words = {"D": "daily", "h": "hourly", "W": "weekly", "M": "monthly", "Q": "quarterly"}
        return (words | {"Y": "yearly"}).get(self.unit, f"every {_WORDS[self.unit]}")

    def __str__(self) -> str:
        count = str(self.count) if self.count > 1 else ""
        if self.unit == "D":
            return count + (self.anchor or "D")
        return f"{count}{self.anchor[:-1]}{self.unit}{self.anchor[-1:]}"


IRREGULAR = Frequency(1, "irregular")


def _some(values: np.ndarray) -> np.ndarray:
    """Enough of a long array to tell what is usual in it, drawn the same way every time."""
    return values if len(values) <= 100_000 else np.random.default_rng(0).choice(values, 100_000)


def commonest(values: np.ndarray) -> int:
    """The most frequent of some integers, and the smallest of those on a tie."""
    distinct, counts = np.unique(_some(values), return_counts=True)
    return int(distinct[counts.argmax()])


def candidates(gaps: np.ndarray) -> list[Frequency]:
    """The frequencies that the gaps between rows suggest, the likeliest first."""
    gaps = _some(gaps)
    usual, middle = commonest(gaps), float(np.median(gaps))
    found = []
    if usual >= 27 * DAY:
        found.append(Frequency.of_months(round(usual / MONTH)))
    near = min(_ROUND, key=lambda length: abs(np.log(length / middle)))
    # Round steps come first where the rows come a little early or late.
    steady = np.mean(gaps == usual) >= 0.3
    lengths = [usual] * bool(steady) + [near] * (0.9 < near / middle < 1.1)
    lengths += [usual, int(gaps.min())] + [DAY] * (DAY <= middle < WEEK)
    return found + [Frequency.of_length(length) for length in dict.fromkeys(lengths)]
