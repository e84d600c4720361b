"""The level and spread of each series, from its training rows alone."""

from dataclasses import dataclass, fields

import numpy as np
from torch import Tensor

from lagwise.core.table import Table
from lagwise.data.splits import Span


def rows_of(span: Span, length: int) -> np.ndarray:
    """A mask of the rows that lie in a span."""
    begin, end = span
    edges = np.zeros(length + 1, np.int8)
    np.add.at(edges, begin, 1)
    np.add.at(edges, np.maximum(begin, end), -1)
    return edges.cumsum(dtype=np.int8)[:-1] > 0


def _mean(values: np.ndarray, table: Table) -> np.ndarray:
    """The mean of each series' values that are there, or NaN."""
    there = ~np.isnan(values)
    count = np.add.reduceat(there, table.starts[:-1], dtype=np.int64)
    total = np.add.reduceat(np.where(there, values, 0), table.starts[:-1])
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)


def _deviation(values: np.ndarray, table: Table) -> np.ndarray:
    centred = values - np.repeat(_mean(values, table), np.diff(table.starts), 0)
    return np.sqrt(_mean(centred**2, table))


def _changes(values: np.ndarray, table: Table, lag: int) -> np.ndarray:
    """values[t] − values[t − lag], within each series."""
    changes = np.full_like(values, np.nan)
    changes[lag:] = values[lag:] - values[:-lag]
    heads = table.starts[:-1], np.minimum(table.starts[:-1] + lag, table.starts[1:])
    changes[rows_of(heads, len(values))] = np.nan
    return changes


def soft_log(values: np.ndarray, knee: np.ndarray) -> np.ndarray:
    """The logarithm, which goes on in a straight line below the knee: a later zero does no harm."""
    bent = np.maximum(values, knee)
    return np.log(bent) + (values - bent) / bent


def soft_exp(logs: Tensor, knee: Tensor) -> Tensor:
    bent = logs.maximum(knee.log())
    return bent.exp() * (1 + logs - bent)


def suits_logs(table: Table, span: Span) -> bool:
    """Whether logarithms are worth a try, by the likelihood of the changes (Box and Cox).

    Covariates are taken to add up, so with them it takes evidence, and without them only doubt.
    """
    values = np.where(rows_of(span, len(table.times))[:, None], table.values, np.nan)
    if (values < 0).any() or (values == 0).sum() > 0.05 * (values > 0).sum():
        return False
    values[values == 0] = np.nan
    logs = np.log(values)
    plain, logged = (_mean(np.abs(_changes(x, table, 1)), table) for x in (values, logs))
    sound = (plain > 0) & (logged > 0)
    gains = np.log(plain[sound] / logged[sound]) - _mean(logs, table)[sound]
    if not sound.any() or _deviation(logs, table)[sound].mean() < 0.02:  # as good as straight
        return False
    return bool(gains.mean() > (0.005 if len(table.covariates.columns) else -0.03))


@dataclass(frozen=True)
class Scales:
    """Each part is [series, targets]. A model sees (x or log x − centre) / spread."""

    knee: np.ndarray  # of the soft logarithm; 0 for prices, whose bounds must stay above zero
    centre: np.ndarray
    spread: np.ndarray
    noise: np.ndarray  # a simple forecast's usual error, in spreads: the unit of an interval
    deviation: np.ndarray  # in the file's units: the unit in which series' errors are pooled
    mase: np.ndarray  # the seasonal naive error in the file's units; NaN where there is none
    known: np.ndarray  # bool: whether the series had rows enough to measure

    @classmethod
    def measure(cls, table: Table, span: Span, log: bool, returns: bool) -> "Scales":
        values = np.where(rows_of(span, len(table.times))[:, None], table.values, np.nan)
        season = table.layout.season or 1
        count = np.add.reduceat(~np.isnan(values), table.starts[:-1], dtype=np.int64)
        known = count >= np.minimum(8, count.max(0))

        # A series that begins after the training rows has only its first value to go by.
        first = np.where(np.isnan(table.values), len(values) - 1, np.arange(len(values))[:, None])
        first = np.take_along_axis(table.values, np.minimum.reduceat(first, table.starts[:-1]), 0)
        mean = _mean(values, table)
        mean = np.nan_to_num(np.where(np.isnan(mean), first, mean), nan=1.0)
        size = np.where(mean == 0, 1, np.abs(mean))
        least = np.fmin.reduceat(np.where(values > 0, values, np.nan), table.starts[:-1])
        knee = np.fmin(least, size) / 2 * (not returns)
        modelled = soft_log(values, np.repeat(knee, np.diff(table.starts), 0)) if log else values

        def or_typical(measured: np.ndarray, unit: np.ndarray | float) -> np.ndarray:
            relative = measured / unit
            sound = known & (relative > 1e-14)  # less than that is a constant's rounding error
            typical = np.ma.median(np.ma.masked_array(relative, ~sound), 0).filled(1.0)
            return np.where(sound, measured, typical * unit)

        steps = _changes(modelled, table, 1)
        spread = np.sqrt(_mean(steps**2, table)) if returns else _deviation(modelled, table)
        spread = or_typical(spread, 1.0 if log else size)
        seasonal = _mean(np.abs(_changes(modelled, table, season)), table)
        noise = np.fmin(_mean(np.abs(steps), table), np.where(seasonal > 0, seasonal, np.nan))
        mase = _mean(np.abs(_changes(values, table, season)), table) if log else seasonal
        return cls(
            knee=knee,
            centre=soft_log(mean, knee) if log else mean,
            spread=spread,
            noise=or_typical(noise / spread, 1.0),
            deviation=or_typical(_deviation(values, table), size) if log or returns else spread,
            mase=np.where(mase > 0, mase, np.nan),
            known=known,
        )

    def overlaid(self, saved: "Scales", place: np.ndarray) -> "Scales":
        """Take the saved figures of each series that has some; `place` is -1 for a new one."""
        use = (place >= 0)[:, None] & saved.known[place]
        names = (f.name for f in fields(self))
        return Scales(*(np.where(use, getattr(saved, n)[place], getattr(self, n)) for n in names))
