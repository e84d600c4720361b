"""A table as a model meets it: scaled, on a tape, with the way back to rows, times and units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.data.calendar_features import cycle_features, cycles, holiday_flags
from lagwise.data.covariates import Coding
from lagwise.data.scales import Scales, rows_of, soft_exp, soft_log
from lagwise.data.splits import Span, shares_clock
from lagwise.data.tape import Part, Tape


@dataclass(frozen=True)
class Encoding:
    """All that turns a table into a tape. It travels with a saved run."""

    ids: list[str] | None
    scales: Scales
    codings: dict[str, Coding]
    cycles: list[str]
    log: bool
    returns: bool
    joint: bool
    mean: float = 0.0  # of the training rows, once scaled

    @classmethod
    def measure(
        cls, table: Table, train: Span, *, log: bool, returns: bool, joint: bool, calendar: bool
    ) -> "Encoding":
        training = table.covariates[rows_of(train, len(table.times))]
        return cls(
            ids=table.ids,
            scales=Scales.measure(table, train, log, returns),
            codings={str(name): Coding.measure(column) for name, column in training.items()},
            cycles=cycles(table) if calendar else [],
            log=log,
            returns=returns,
            joint=joint,
        )

    def scale(self, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Values [rows, targets], of which each series has `lengths`, as a model sees them."""
        if self.log:
            values = soft_log(values, np.repeat(self.scales.knee, lengths, 0))
        values = values - np.repeat(self.scales.centre, lengths, 0)
        values /= np.repeat(self.scales.spread, lengths, 0)
        return values

    def unscaled(self) -> "Encoding":
        """One that leaves the values as they are."""
        old, zeros = self.scales, np.zeros_like(self.scales.centre)
        scales = replace(old, centre=zeros, spread=zeros + 1, noise=old.noise * old.spread)
        return replace(self, scales=scales, mean=float(old.centre.mean()))

    def place(self, table: Table) -> np.ndarray:
        """Where each of the table's series stands among ours, by name; -1 if it is new."""
        if self.ids is None or table.ids is None:
            return np.full(len(table.ends), 0 if self.ids == table.ids else -1)
        return pd.Index(self.ids).get_indexer(pd.Index(table.ids))

    def extended(self, table: Table, seen: Span) -> "Encoding":
        """For another table. A series that we have no scales for takes them from `seen`."""
        if self.log and self.returns and (table.values <= 0).any():
            raise LagwiseError(
                "This run models log returns, and the file has values of zero or less. "
                "Train on this file, or with data.log=false."
            )
        own = Scales.measure(table, seen, self.log, self.returns)
        return replace(self, ids=table.ids, scales=own.overlaid(self.scales, self.place(table)))


class Panel:
    """`reach` is the most rows that a window will span, backwards or past the rows ahead."""

    def __init__(self, table: Table, encoding: Encoding, reach: int) -> None:
        self.table, self.encoding, self.reach = table, encoding, reach
        self.series, targets = len(table.ends), table.values.shape[1]
        self.channels = targets if encoding.joint else 1
        self.groups = targets // self.channels
        self._shift = reach * np.arange(1, self.series + 1)  # from a table row to its tape row
        self._period = len(table.times) + reach * (self.series + 1)
        self.tape = self._lay_out()

    def per_track(self, figures: np.ndarray) -> np.ndarray:
        """[rows or series, targets] → [groups × (rows or series), channels]."""
        grouped = figures.reshape(len(figures), self.groups, self.channels)
        return np.ascontiguousarray(grouped.swapaxes(0, 1)).reshape(-1, self.channels)

    def _padded(self, rows: np.ndarray, blank: float) -> np.ndarray:
        tape = np.full((self._period, *rows.shape[1:]), blank, rows.dtype)
        starts = self.table.starts
        tape[rows_of((starts[:-1] + self._shift, starts[1:] + self._shift), self._period)] = rows
        return tape

    def _held(self, rows: np.ndarray) -> pd.DataFrame:
        """Each gap holds the last value before it in its own series."""
        frame = pd.DataFrame(rows, copy=False)
        return frame.groupby(np.repeat(np.arange(self.series), np.diff(self.table.starts))).ffill()

    def _features(self, names: list[str]) -> list[np.ndarray]:
        coded = (self.encoding.codings[name].encode(self.table.covariates[name]) for name in names)
        return [self._held(block).fillna(0).to_numpy(np.float32) for block in coded]

    def _lay_out(self) -> Tape:
        table, layout = self.table, self.table.layout
        values = self.encoding.scale(table.values, np.diff(table.starts))
        # Rows before a series' first value repeat it. No origin lies there, so nothing leaks.
        filled = pd.DataFrame(self._padded(self._held(values).to_numpy(), np.nan)).bfill().fillna(0)

        def features(blocks: list[np.ndarray]) -> Tensor | None:
            blocks = [block for block in blocks if block.shape[1]]
            return torch.from_numpy(self._padded(np.hstack(blocks), 0)) if blocks else None

        static = [block[table.ends - 1] for block in self._features(layout.static)]
        holidays = [holiday_flags(table)] if self.encoding.cycles else []
        return Tape(
            values=torch.tensor(self.per_track(filled.to_numpy())),
            observed=torch.from_numpy(self.per_track(self._padded(~np.isnan(values), False))),
            starts=torch.from_numpy(self._on_tape(table.starts[:-1])),
            period=self._period,
            past=features(self._features(layout.past)),
            future=features(self._features(layout.future) + holidays),
            calendar=features([cycle_features(table, self.encoding.cycles).astype(np.float16)]),
            static=torch.from_numpy(np.tile(np.hstack(static), (self.groups, 1)))
            if static
            else None,
        )

    def _on_tape(self, rows: np.ndarray) -> np.ndarray:
        """One table row for each series → one tape row for each track."""
        return (rows + self._shift + self._period * np.arange(self.groups)[:, None]).ravel()

    @cached_property
    def _first_origins(self) -> np.ndarray:
        """For each track, the first row by which every channel has had a value."""
        starts, first = self.tape.starts.numpy(), []
        for observed in self.tape.observed.numpy().T:
            rows = np.append(np.flatnonzero(observed), len(observed))
            first.append(rows[np.searchsorted(rows, starts)])
        return np.max(first, 0)

    def origins(self, span: Span, steps: int) -> Tensor:
        """Every origin whose next `steps` rows lie in the span."""
        begin = np.maximum(self._on_tape(span[0]) - 1, self._first_origins)
        counts = np.maximum(self._on_tape(span[1]) - steps - begin, 0)
        offsets = np.repeat(begin - (counts.cumsum() - counts), counts)
        return torch.from_numpy(offsets + np.arange(counts.sum()))

    def part(self, span: Span, steps: int) -> Part:
        inside = rows_of((self._on_tape(span[0]), self._on_tape(span[1])), len(self.tape.values))
        usable = self.tape.observed & torch.from_numpy(inside)[:, None]
        return Part(self.origins(span, steps), usable)

    def training(self, span: Span, lookback: int, steps: int = 1) -> Part:
        """Origins with a full window; of a series too short for many, the later half."""
        begin, end = span
        warm = np.minimum(lookback, (end - begin + 1) // 2)
        if len(begin) == 1:
            warm = np.full(1, lookback)
        return self.part((begin + warm, end), steps)

    def last_origins(self) -> Tensor:
        """Each track's origin at the last observed row of its series."""
        last = self._on_tape(self.table.ends - 1)
        return torch.from_numpy(last[last >= self._first_origins])

    def rows(self, origins: Tensor) -> np.ndarray:
        """The table row of each origin."""
        series = self.tape.track(origins).numpy() % self.series
        return origins.numpy() % self._period - self._shift[series]

    def clock(self, origins: Tensor, since: np.ndarray, steps: int | np.ndarray = 0) -> np.ndarray:
        """Integers that order rows across series: their times, or else the steps from `since`."""
        rows = self.rows(origins)
        if shares_clock(self.table):
            return self.table.instants[rows + steps].view(np.int64)
        return rows + steps - since[self.tape.track(origins).numpy() % self.series]

    def lookup(self, figures: np.ndarray, origins: Tensor) -> Tensor:
        """Figures [series, targets] as [origins, 1, channels], to stand beside a forecast."""
        return torch.from_numpy(self.per_track(figures))[self.tape.track(origins), None]

    def restore(self, scaled: Tensor, origins: Tensor) -> Tensor:
        """[..., origins, steps, channels] back in the file's units."""
        scales = self.encoding.scales
        centre, spread = self.lookup(scales.centre, origins), self.lookup(scales.spread, origins)
        values = torch.addcmul(centre, scaled, spread)
        return soft_exp(values, self.lookup(scales.knee, origins)) if self.encoding.log else values

    def actual(self, origins: Tensor, steps: np.ndarray) -> Tensor:
        """The file's own values so many steps after each origin: [origins, steps, channels]."""
        group = origins.numpy() // self._period
        values = self.table.values.reshape(-1, self.groups, self.channels)
        return torch.from_numpy(values[self.rows(origins)[:, None] + steps, group[:, None]])
