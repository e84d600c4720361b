"""The one rollout: feed a model its own output, for numbers and for tokens."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from lagwise.core.window import Forecast, Prediction, State, Window
from lagwise.models.objectives import Distribution
from lagwise.models.stepper import Stepper

Choose = Callable[[Prediction], Tensor]
"""Picks the next values [batch, 1, steps, channels] from a prediction."""

PATHS = 128


def roll(
    model: Stepper, window: Window, prediction: Prediction, state: State | None, choose: Choose
) -> Iterator[Tensor]:
    """Yield [batch, steps, channels] without end, from a window and what was predicted from it."""
    while True:
        values = choose(prediction)[:, 0]
        yield values
        steps = values.shape[1]
        window = window.advance(values, model.reach + (steps - 1) * model.stateful)
        prediction, state = model(window, state, steps)


def _steps(blocks: Iterator[Tensor], horizon: int) -> Tensor:
    taken = [next(blocks)]
    taken += [next(blocks) for _ in range((horizon - 1) // taken[0].shape[1])]
    return torch.cat(taken, 1)[:, :horizon]


def sample_paths(
    model: Stepper,
    window: Window,
    prediction: Prediction,
    state: State | None,
    horizon: int,
    paths: int,
    seed: int = 0,
) -> Tensor:
    """[batch, paths, horizon, channels]. A path takes one step of each block, as the steps of a
    block are not independent.

    Every origin meets the same random numbers, so a forecast does not depend on its batch; and
    they come in mirrored pairs, so the paths do not lean to one side by chance.
    """
    objective, (batch, _, channels) = model.objective, window.values.shape
    assert isinstance(objective, Distribution)
    generator = torch.Generator().manual_seed(seed)

    def choose(prediction: Prediction) -> Tensor:
        half = torch.rand(-(-paths // 2), 1, 1, channels, 2, generator=generator)
        mirror = torch.stack([1 - half[..., 0], half[..., 1]], -1)
        uniform = torch.cat([half, mirror])[:paths].clamp(1e-6, 1 - 1e-6).to(window.values.device)
        first = Prediction(*(part[:, :, :1] for part in prediction))
        return objective.sample(first, uniform.repeat(batch, 1, 1, 1, 1))

    blocks = roll(
        model,
        window.repeat(paths),
        Prediction(*(part.repeat_interleave(paths, 0) for part in prediction)),
        state and tuple(part.repeat_interleave(paths, 0) for part in state),
        choose,
    )
    return _steps(blocks, horizon).unflatten(0, (batch, paths))


def roll_forecast(
    model: Stepper,
    window: Window,
    prediction: Prediction,
    state: State | None,
    horizon: int,
    sampled: bool,
) -> Forecast:
    """A forecast past the first block, by feeding back sampled paths or else the point forecast.

    A distribution needs the paths: feeding back its median would give a band far too narrow.
    """
    if not sampled:
        blocks = roll(model, window, prediction, state, lambda p: model.objective.summary(p).centre)
        return Forecast(_steps(blocks, horizon))
    paths = sample_paths(model, window, prediction, state, horizon, PATHS)
    levels = torch.tensor([0.1, 0.5, 0.9], dtype=paths.dtype, device=paths.device)
    low, median, high = paths[:, :, model.block :].quantile(levels, 1)
    later = median, (median - low).float(), (high - median).float()
    exact = (part[:, 0] for part in model.objective.summary(prediction) if part is not None)
    return Forecast(*(torch.cat(parts, 1) for parts in zip(exact, later, strict=True)))
