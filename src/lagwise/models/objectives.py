"""Objectives: what the readout's numbers mean, how they are scored and how they are sampled."""

import math
from abc import ABC, abstractmethod

import torch
import torch.nn.functional as F
from scipy.special import stdtrit
from torch import Tensor, nn

from lagwise.core.window import Forecast, Prediction

DECILE = 1.2815515655446004  # the standard normal's 90% quantile


class Objective(nn.Module, ABC):
    outputs = 1  # numbers that the readout gives for each value

    @abstractmethod
    def loss(self, prediction: Prediction, labels: Tensor) -> Tensor:
        """One loss for each label."""

    @abstractmethod
    def summary(self, prediction: Prediction) -> Forecast: ...

    def improved(self, loss: float, share: float) -> float:
        """What a loss would be if the errors were smaller by `share`."""
        return loss + math.log1p(-share)


class Point(Objective):
    """The mean (`power=2`) or the median (`power=1`), or something between.

    With `relative=1` an error counts against its own window's unit, as in the MASE, so that a calm
    series matters as much as a wild one.
    """

    def __init__(self, power: float, relative: float = 0) -> None:
        super().__init__()
        self.power, self.relative = power, relative

    def loss(self, prediction: Prediction, labels: Tensor) -> Tensor:
        raw, anchor, unit = prediction
        error = raw.squeeze(-1) * unit - (labels - anchor).float()
        if self.relative:
            error = error / unit**self.relative
        return error.square() if self.power == 2 else error.abs() ** self.power

    def summary(self, prediction: Prediction) -> Forecast:
        raw, anchor, unit = prediction
        return Forecast(anchor + raw.squeeze(-1) * unit)

    def improved(self, loss: float, share: float) -> float:
        return loss * (1 - share) ** self.power


class Distribution(Objective):
    """A family of distributions for x, where a value is `anchor + unit * x`."""

    @abstractmethod
    def score(self, raw: Tensor, x: Tensor, unit: Tensor) -> Tensor: ...

    @abstractmethod
    def deciles(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The median, and its distances to the 10% and 90% quantiles."""

    @abstractmethod
    def draw(self, raw: Tensor, uniform: Tensor) -> Tensor: ...

    def loss(self, prediction: Prediction, labels: Tensor) -> Tensor:
        raw, anchor, unit = prediction
        return self.score(raw, (labels - anchor).float() / unit, unit)

    def summary(self, prediction: Prediction) -> Forecast:
        raw, anchor, unit = prediction
        median, below, above = self.deciles(raw)
        return Forecast(anchor + median * unit, below * unit, above * unit)

    def sample(self, prediction: Prediction, uniform: Tensor) -> Tensor:
        """Values from uniform numbers [..., 2]. Mirroring the first mirrors the value."""
        raw, anchor, unit = prediction
        return anchor + self.draw(raw, uniform) * unit


def _positive(raw: Tensor) -> Tensor:
    """1 at zero, and bounded both ways so that an untrained network stays finite."""
    return (6 * torch.tanh(raw / 6)).exp()


class Gaussian(Distribution):
    outputs = 2

    def score(self, raw: Tensor, x: Tensor, unit: Tensor) -> Tensor:
        mean, scale = raw[..., 0], _positive(raw[..., 1])
        return 0.5 * ((x - mean) / scale).square() + (scale * unit * math.sqrt(math.tau)).log()

    def deciles(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        side = DECILE * _positive(raw[..., 1])
        return raw[..., 0], side, side

    def draw(self, raw: Tensor, uniform: Tensor) -> Tensor:
        return raw[..., 0] + _positive(raw[..., 1]) * torch.special.ndtri(uniform[..., 0])


class StudentT(Distribution):
    """Heavy tails. The degrees of freedom stay above 2, so that the variance exists."""

    outputs = 3
    grid: Tensor

    def __init__(self) -> None:
        super().__init__()
        # torch has no quantile function for the t; this one is nearly straight in 1 / freedom.
        inverse = torch.linspace(1e-9, 0.5, 65, dtype=torch.float64).numpy()
        self.register_buffer("grid", torch.tensor(stdtrit(1 / inverse, 0.9)).float(), False)

    @staticmethod
    def shape(raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return raw[..., 0], 0.8 * _positive(raw[..., 1]), 2 + 4 * _positive(raw[..., 2])

    def score(self, raw: Tensor, x: Tensor, unit: Tensor) -> Tensor:
        mean, scale, freedom = self.shape(raw)
        # Written out: torch's StudentT checks its arguments on the host, which stalls a GPU.
        z, tail = (x - mean) / scale, (freedom + 1) / 2
        norm = (math.pi * freedom).log() / 2 + (freedom / 2).lgamma() - tail.lgamma()
        return (scale * unit).log() + norm + tail * (z.square() / freedom).log1p()

    def deciles(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean, scale, freedom = self.shape(raw)
        place = (128 / freedom).nan_to_num()
        low = place.long().clamp(max=63)
        side = scale * torch.lerp(self.grid[low], self.grid[low + 1], place - low)
        return mean, side, side

    def draw(self, raw: Tensor, uniform: Tensor) -> Tensor:
        mean, scale, freedom = self.shape(raw)
        radius = (freedom * torch.expm1(-2 / freedom * uniform[..., 1].log())).sqrt()
        return mean - scale * radius * torch.cos(math.pi * uniform[..., 0])  # Bailey's polar method


class Quantile(Distribution):
    """Quantiles as a median and positive gaps, so that they cannot cross."""

    LEVELS = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
    outputs = len(LEVELS)
    levels: Tensor
    normal: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("levels", torch.tensor(self.LEVELS), False)
        self.register_buffer("normal", torch.special.ndtri(self.levels), False)

    def quantiles(self, raw: Tensor) -> Tensor:
        rising = F.pad((_positive(raw[..., 1:]) * self.normal.diff()).cumsum(-1), (1, 0))
        return raw[..., :1] + rising - rising[..., 3:4]

    def score(self, raw: Tensor, x: Tensor, unit: Tensor) -> Tensor:
        return pinball(x[..., None] - self.quantiles(raw), self.levels).mean(-1) * unit

    def improved(self, loss: float, share: float) -> float:
        return loss * (1 - share)

    def deciles(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        low, median, high = self.quantiles(raw)[..., 1::2].unbind(-1)
        return median, median - low, high - median

    def draw(self, raw: Tensor, uniform: Tensor) -> Tensor:
        # Straight lines between the quantiles on normal probability paper, and on into the tails.
        z = torch.special.ndtri(uniform[..., :1]).contiguous()
        low = (torch.bucketize(z, self.normal) - 1).clamp(0, self.outputs - 2)
        along = (z - self.normal[low]) / self.normal.diff()[low]
        quantiles = self.quantiles(raw)
        return torch.lerp(quantiles.gather(-1, low), quantiles.gather(-1, low + 1), along)[..., 0]


def pinball(error: Tensor, level: Tensor) -> Tensor:
    """The quantile loss of `error`, which is the actual value less the quantile."""
    return error * level - error.clamp(max=0)


class Categorical(Objective):
    """A token of a vocabulary. Token 0 is the unknown one."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.outputs = vocabulary

    def loss(self, prediction: Prediction, labels: Tensor) -> Tensor:
        logits = prediction.raw.flatten(0, -2)
        return F.cross_entropy(logits, labels.flatten().long(), reduction="none").view_as(labels)

    def summary(self, prediction: Prediction) -> Forecast:
        return Forecast(prediction.raw.argmax(-1))


def choose_token(logits: Tensor, uniform: Tensor, temperature: float, k: int, p: float) -> Tensor:
    """Draw a known token from the `k` likeliest that together hold `p` of the probability."""
    logits, tokens = logits[..., 1:].sort(descending=True, stable=True)
    if temperature == 0:
        return tokens[..., 0] + 1
    reached = ((logits[..., :k] - logits[..., :1]) / temperature).softmax(-1).cumsum(-1)
    last = (reached < p).sum(-1, keepdim=True).clamp(max=reached.shape[-1] - 1)
    place = (reached < uniform[..., :1] * reached.gather(-1, last)).sum(-1, keepdim=True)
    return tokens.gather(-1, place)[..., 0] + 1
