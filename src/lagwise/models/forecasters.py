"""Forecasters: all that a backtest knows of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from lagwise.core.window import Forecast
from lagwise.data.tape import Tape
from lagwise.models.objectives import Distribution
from lagwise.models.passes import Stop, predictions
from lagwise.models.rollout import PATHS, roll_forecast
from lagwise.models.stepper import Stepper


class Forecaster(Protocol):
    def __call__(self, tape: Tape, origins: Tensor, horizon: int) -> Forecast: ...


@dataclass(frozen=True)
class Rolled:
    """A network or a baseline, rolled out as far as asked. With `point`, only its centre."""

    model: Stepper
    point: bool = False

    @property
    def _spreads(self) -> bool:
        return isinstance(self.model.objective, Distribution) and not self.point

    @torch.no_grad()
    def __call__(self, tape: Tape, origins: Tensor, horizon: int) -> Forecast:
        model = self.model.eval()
        tape, origins = tape.to(model.device), origins.to(model.device)
        shape, rolls = (len(origins), horizon, tape.values.shape[1]), horizon > model.block
        whole = [torch.empty(shape, dtype=torch.float64)]
        whole += [torch.empty(shape) for _ in range(2 * self._spreads)]
        paths = PATHS if rolls and self._spreads else 1
        for stop in predictions(model, tape, origins, states=rolls, paths=paths):
            for target, part in zip(whole, self.finish(tape, origins, stop, horizon), strict=False):
                target[stop.places.cpu()] = part.cpu()  # type: ignore[union-attr]
        return Forecast(*whole)

    def finish(self, tape: Tape, origins: Tensor, stop: Stop, horizon: int) -> Forecast:
        """From the first block to the whole horizon."""
        model = self.model
        if horizon <= model.block:
            parts = model.objective.summary(stop.prediction)
            return Forecast(*(part[:, 0, :horizon] for part in parts if part is not None))
        window = tape.window(origins[stop.places], model.reach, horizon + model.block)
        return roll_forecast(model, window, stop.prediction, stop.state, horizon, self._spreads)


def combine(forecasts: Sequence[Forecast]) -> Forecast:
    """The mean of each quantile, without the highest and the lowest once there are four."""
    if len(forecasts) == 1:
        return forecasts[0]
    combined = []
    for parts in zip(*forecasts, strict=True):
        if parts[0] is not None:
            stack = torch.stack(parts)
            trimmed = (stack.sum(0) - stack.amax(0) - stack.amin(0)) / (len(stack) - 2)
            combined.append(trimmed if len(stack) >= 4 else stack.mean(0))
    return Forecast(*combined)


@dataclass(frozen=True)
class Ensemble:
    members: Sequence[Stepper]
    point: bool = False

    def __call__(self, tape: Tape, origins: Tensor, horizon: int) -> Forecast:
        return combine([Rolled(m, self.point)(tape, origins, horizon) for m in self.members])
