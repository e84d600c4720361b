"""The one window slicer: all series in one flat tensor, and a batch as one index into it."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from lagwise.core.window import Window


def _slices(flat: Tensor, first: Tensor, rows: int) -> Tensor:
    """[len(first), rows, width], gathered from a strided view in which windows overlap."""
    width = flat.shape[1]
    view = flat.as_strided((len(flat) - rows + 1, rows * width), (width, 1))
    return view.index_select(0, first).view(-1, rows, width)


@dataclass(frozen=True)
class Tape:
    """Tracks laid end to end, with enough blank rows between them that no window spans two.

    A track is one series with the targets that are modelled together. Targets that are modelled
    apart repeat the whole layout, `period` rows later, and share the covariates. An origin is the
    index of the last row seen.
    """

    values: Tensor  # [rows, channels]
    observed: Tensor  # bool, like values
    starts: Tensor  # [tracks]: the first row of each
    period: int
    past: Tensor | None = None  # [period, features]
    future: Tensor | None = None  # [period, features]
    calendar: Tensor | None = None  # [period, features]
    static: Tensor | None = None  # [tracks, features]

    def to(self, device: torch.device) -> "Tape":
        moved = {k: v.to(device) for k, v in vars(self).items() if isinstance(v, Tensor)}
        return replace(self, **moved)  # type: ignore[arg-type]

    def track(self, origins: Tensor) -> Tensor:
        return (torch.bucketize(origins, self.starts, right=True) - 1).clamp_min(0)

    def window(self, origins: Tensor, rows: int, ahead: int = 0) -> Window:
        first = origins - (rows - 1)
        shared = first % self.period
        return Window(
            values=_slices(self.values, first, rows),
            observed=_slices(self.observed, first, rows),
            past=None if self.past is None else _slices(self.past, shared, rows),
            future=None if self.future is None else _slices(self.future, shared, rows + ahead),
            static=None if self.static is None else self.static[self.track(origins)],
            calendar=self.calendar,
            origin=None if self.calendar is None else shared + (rows - 1),
        )

    def labels(
        self, origins: Tensor, steps: int, usable: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The `steps` rows after each origin, and which of them count: by default, the observed."""
        first = origins + 1
        mask = self.observed if usable is None else usable
        return _slices(self.values, first, steps), _slices(mask, first, steps)


@dataclass(frozen=True)
class Part:
    """One part of a split, as places on a tape."""

    origins: Tensor  # ascending
    usable: Tensor  # bool, like the tape's values: the observed rows that lie in this part


def thin(origins: Tensor, most: int) -> Tensor:
    """At most `most` origins, spread over all of them without falling in step with a season."""
    if len(origins) <= most:
        return origins
    jitter = torch.rand(most, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    edges = torch.arange(most + 1) * len(origins) // most
    return origins[edges[:-1] + (jitter * edges.diff()).long()]
