"""Exponential smoothing, fitted afresh to each window: the simple forecast for short series.

It needs no training rows. The season is measured and taken out; then a few smoothers run over the
rest, each as one matrix, and their forecasts are averaged by how well each foretold the window.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from lagwise.models.baselines import Linear, Simple

# How fast the level and the trend follow an error. Without a trend, this is simple smoothing.
RATES = [(level, 0.0) for level in (0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.0)]
RATES += [(level, level * share) for level in (0.3, 0.6, 0.9) for share in (0.15, 0.5)]
DAMPING = 0.9
DRIFT = 0.5  # of the window's slope, as in the Theta method
TREND_DOUBT = 3.0  # the log-likelihood that a trend must earn
TEMPER = 0.5  # no smoother is the truth, so the likelihood is trusted this much
SMOOTHED = 48  # the latest rows, over which the smoothers run
CYCLE_DECAY = 0.8  # the weight of a season against the one after it
LONGEST_SEASON = 366  # a longer one would cost more than a network, and is left to the ridge


def smoothing_reach(season: int) -> int:
    return season * max(4, -(-96 // season)) if season <= LONGEST_SEASON else 96


def _responses(rows: int) -> tuple[Tensor, Tensor]:
    """How each smoother's errors, and its last trend, follow from the changes in a window."""
    level, trend = torch.tensor(RATES).T[..., None]
    errors, changes = [], torch.eye(rows)
    error = slope = torch.zeros(len(RATES), rows)
    for change in changes:
        error = change + (1 - level) * error - DAMPING * slope
        slope = DAMPING * slope + trend * error
        errors.append(error)
    return torch.stack(errors, -1).transpose(0, 1), slope.T


class Smoothing(Simple):
    to_errors: Tensor  # [changes, smoothers, changes]
    to_trend: Tensor  # [changes, smoothers]
    rates: Tensor

    def __init__(self, reach: int, steps: int, season: int) -> None:
        super().__init__(reach, steps)
        self.season = self.arguments["season"] = season if season <= LONGEST_SEASON else 1
        to_errors, to_trend = _responses(SMOOTHED)
        self.register_buffer("to_errors", to_errors.contiguous(), persistent=False)
        self.register_buffer("to_trend", to_trend.contiguous(), persistent=False)
        self.register_buffer("rates", torch.tensor(RATES).T, persistent=False)

    def forward(self, lags: Tensor, steps: int) -> Tensor:
        last = lags[..., -1:]
        with torch.autocast(lags.device.type, enabled=False):
            x = (lags - last).float().reshape(-1, self.reach)
            # A series shorter than the window is padded with its first value.
            real = F.pad((x[:, 1:] != x[:, :1]).cumsum(1) > 0, (0, 1), value=True).float()
            slope = _slope(x, real)
            ahead = torch.arange(steps, device=x.device)
            moved = x.new_zeros(1)
            if self.season > 1:
                shape = self._seasonal_shape(x, real, slope)
                x = x - shape.repeat(1, self.reach // self.season)
                moved = shape[:, ahead % self.season] - shape[:, -1:]
                slope = _slope(x, real)
            moved = moved + self._smoothed(x, real, DRIFT * slope, ahead + 1)
        return last + moved.view(*lags.shape[:-1], steps)

    def _smoothed(self, x: Tensor, real: Tensor, drift: Tensor, ahead: Tensor) -> Tensor:
        """The move from the last value at each step ahead."""
        real = real[:, -SMOOTHED - 1 : -1]
        changes = (x[:, -SMOOTHED - 1 :].diff() - drift) * real
        errors = (changes @ self.to_errors.flatten(1)).unflatten(1, (len(RATES), -1))
        misfit = torch.linalg.vector_norm(errors, dim=2).clamp_min(1e-12).log()
        fit = -real.sum(1, keepdim=True) * misfit - TREND_DOUBT * (self.rates[1] > 0)
        weight = (TEMPER * fit).softmax(1)
        level = (weight * (self.rates[0] - 1) * errors[..., -1]).sum(1, keepdim=True)
        trend = (weight * (changes @ self.to_trend)).sum(1, keepdim=True)
        return level + trend * (DAMPING**ahead).cumsum(0) + drift * ahead

    def _seasonal_shape(self, x: Tensor, real: Tensor, slope: Tensor) -> Tensor:
        """Each phase's mean distance from the trend, shrunk by the share that noise explains."""
        season, half = self.season, self.season // 2
        total = F.pad(x.cumsum(1), (1, 0))
        trend = (total[:, season:] - total[:, :-season]) / season
        if season % 2 == 0:
            trend = (trend[:, 1:] + trend[:, :-1]) / 2
        # A centred mean ends half a season early, and goes on along the slope.
        onward = trend[:, -1:] + slope * torch.arange(1, half + 1, device=x.device)
        distance = F.pad(x[:, half:] - torch.cat([trend, onward], 1), (half, 0))
        age = torch.arange(self.reach, 0, -1, device=x.device)
        weight = F.pad(real[:, :-half], (half, 0)) * CYCLE_DECAY ** (age / season)
        weight = weight * real[:, -2 * half - 1, None]  # less than a season has no trend
        distance, weight = (part.unflatten(1, (-1, season)) for part in (distance, weight))

        mass = weight.sum(1).clamp_min(1e-9)
        shape = (weight * distance).sum(1) / mass
        shape = shape - shape.mean(1, keepdim=True)
        share = weight.square().sum(1) / mass.square()  # of the noise that is left in a mean
        signal = shape.square().mean(1).clamp_min(1e-20)
        scatter = (weight * (distance - shape[:, None]).square()).sum((1, 2))
        noise = (scatter + signal) / ((mass * (1 - share)).sum(1) + 1)
        return shape * (1 - noise * share.mean(1) / signal).clamp_min(0)[:, None]


def _slope(x: Tensor, real: Tensor) -> Tensor:
    """Of the least-squares line through the real rows."""
    time = torch.arange(x.shape[1], device=x.device)
    centred = (time - (time * real).sum(1, keepdim=True) / real.sum(1, keepdim=True)) * real
    return (centred * x).sum(1, keepdim=True) / centred.square().sum(1, keepdim=True).clamp_min(1)


class Blend(Simple):
    """The mean of a ridge regression and smoothing, whose errors have little in common."""

    def __init__(self, reach: int, steps: int, lookback: int, season: int) -> None:
        super().__init__(reach, steps)
        self.arguments |= {"lookback": lookback, "season": season}
        self.linear = Linear(lookback, steps)
        self.smoothing = Smoothing(smoothing_reach(season), steps, season)

    @classmethod
    def of(cls, linear: Linear, smoothing: Smoothing) -> "Blend":
        blend = cls(
            max(linear.reach, smoothing.reach), linear.steps, linear.reach, smoothing.season
        )
        blend.linear = linear
        return blend

    def forward(self, lags: Tensor, steps: int) -> Tensor:
        first, second = (p(lags[..., -p.reach :], steps) for p in (self.linear, self.smoothing))
        return (first + second) / 2
