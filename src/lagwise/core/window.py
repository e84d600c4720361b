"""What a model sees, and what it answers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

State = tuple[Tensor, ...]
"""A head's memory: tensors of fixed shape, batch first. All zeros means the same as None."""


@dataclass(frozen=True)
class Window:
    """The rows up to an origin, and what is known in advance. It has no room for future targets."""

    values: Tensor  # [batch, rows, channels]: scaled numbers or tokens; a gap holds the last value
    observed: Tensor  # bool, like values
    past: Tensor | None = None  # [batch, rows, features]
    future: Tensor | None = None  # [batch, rows + ahead, features]
    static: Tensor | None = None  # [batch, features]
    calendar: Tensor | None = None  # [every row of the tape, features], read through `origin`
    origin: Tensor | None = None  # [batch]

    def advance(self, values: Tensor, keep: int) -> "Window":
        """Move the origin past `values`, keeping the last `keep` rows.

        Past-only covariates are unknown there, so they hold their last value.
        """
        steps = values.shape[1]
        dropped = max(0, self.values.shape[1] + steps - keep)

        def slide(old: Tensor, new: Tensor) -> Tensor:
            return torch.cat([old, new], 1)[:, dropped:]

        past, future, origin = self.past, self.future, self.origin
        return replace(
            self,
            values=slide(self.values, values),
            observed=slide(self.observed, torch.ones_like(values, dtype=torch.bool)),
            past=None if past is None else slide(past, past[:, -1:].expand(-1, steps, -1)),
            future=None if future is None else future[:, dropped:],
            origin=None if origin is None else origin + steps,
        )

    def repeat(self, times: int) -> "Window":
        """Each window `times` times in a row, one for each sampled path."""
        batched = {k: v for k, v in vars(self).items() if v is not None and k != "calendar"}
        return replace(self, **{k: v.repeat_interleave(times, 0) for k, v in batched.items()})


class Prediction(NamedTuple):
    """One call's answer, each part [batch, origins, block, channels].

    A number is `anchor + unit * x`, where an objective reads the distribution of x from `raw`,
    which has one more axis. For tokens `raw` holds logits, and the rest is unused.
    """

    raw: Tensor
    anchor: Tensor
    unit: Tensor


class Forecast(NamedTuple):
    """Scaled forecasts, each part [origins, horizon, channels]."""

    centre: Tensor
    below: Tensor | None = None  # distance down to the 10% quantile; None for a point forecast
    above: Tensor | None = None  # and up to the 90% quantile
