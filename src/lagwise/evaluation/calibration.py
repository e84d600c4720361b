"""Conformal intervals that adapt, from errors already seen at each origin.

A score is an error in units of the forecast's own width: a distribution's distance to its decile,
or for a point forecast the series' usual noise. An interval reaches as many widths as the matching
quantile of recent scores at that step. A series whose one-step scores have lately run high or low
has its widths multiplied to match, which follows a change long before the quantiles do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor

from lagwise.core.window import Forecast
from lagwise.data.panel import Panel
from lagwise.data.tape import thin

POOL = 2048  # scores kept for each step
DECAY = 0.97  # of the running mean of one-step scores
CHANCE = 0.15  # how far the logarithm of that mean strays by chance alone
NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Calibration:
    """What past errors have taught. It travels with a saved run."""

    scores: np.ndarray  # [steps, up to POOL], oldest first; NaN where there is none
    pace: np.ndarray  # [series, targets]: recent one-step scores against `typical`
    typical: float  # the mean one-step score on validation; 0 where there is none
    every: int  # one origin in so many enters the pool, so that a panel's pool spans time too

    @classmethod
    def learn(
        cls, panel: Panel, origins: Tensor, forecast: Forecast, since: np.ndarray
    ) -> "Calibration":
        """From the validation part, which begins at the rows `since`."""
        horizon = forecast.centre.shape[1]
        first = _scores(panel, origins, forecast, torch.arange(len(origins)), 1)
        first = first[~np.isnan(first)]
        spanned = min(len(origins), len(panel.tape.starts) * max(500, 10 * horizon))
        empty = cls(
            scores=np.empty((horizon, 0), np.float32),
            pace=np.ones_like(panel.encoding.scales.centre),
            typical=float(first.mean()) if len(first) >= 20 else 0.0,
            every=max(1, -(-spanned * panel.channels // POOL)),
        )
        return Bands(empty, panel, origins, forecast, since).afterwards

    def extended(self, place: np.ndarray, horizon: int) -> "Calibration":
        """For other series (`place` is -1 for a new one) and another horizon."""
        longer = ((0, max(0, horizon - len(self.scores))), (0, 0))
        return replace(
            self,
            scores=np.pad(self.scores[:horizon], longer, constant_values=np.nan),
            pace=np.where(place[:, None] >= 0, self.pace[place], 1.0),
        )


def _widths(
    panel: Panel, origins: Tensor, forecast: Forecast, index: Tensor, steps: int
) -> tuple[Tensor, Tensor]:
    if forecast.below is None or forecast.above is None:
        noise = panel.lookup(panel.encoding.scales.noise, origins[index])
        return noise, noise
    return forecast.below[index, :steps], forecast.above[index, :steps]


def _scores(
    panel: Panel, origins: Tensor, forecast: Forecast, index: Tensor, steps: int
) -> np.ndarray:
    labels, observed = panel.tape.labels(origins[index], steps)
    error = labels - forecast.centre[index, :steps]
    below, above = _widths(panel, origins, forecast, index, steps)
    scores = error.abs() / torch.where(error < 0, below, above).clamp_min(1e-12)
    return scores.masked_fill(~observed, torch.nan).float().numpy()


def conformal_radii(pool: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """[steps, scores] → [levels, steps]. NaN where the scores are too few to promise a level."""
    ordered = np.sort(np.pad(pool, ((0, 0), (0, 1)), constant_values=np.nan), 1)
    count = (~np.isnan(ordered)).sum(1, keepdims=True)
    rank = np.ceil((count + 1) * np.asarray(levels) / 100 - 1e-9).astype(np.int64)
    return np.take_along_axis(ordered, rank - 1, 1).T


class Bands:
    """The intervals of forecasts from many origins, the first of which follows the rows `since`."""

    def __init__(
        self,
        calibration: Calibration,
        panel: Panel,
        origins: Tensor,
        forecast: Forecast,
        since: np.ndarray,
    ) -> None:
        self.panel, self.origins, self.forecast = panel, origins, forecast
        self.horizon = forecast.centre.shape[1]
        self.factor, pace = self._follow_pace(calibration)

        # Each step's scores in the order in which they became known, after those known before.
        index = thin(torch.arange(len(origins)), -(-len(origins) // calibration.every))
        scores = _scores(panel, origins, forecast, index, self.horizon) / self.factor[index].numpy()
        steps = np.arange(1, self.horizon + 1)[:, None]
        known = panel.clock(origins[index], since, steps).repeat(panel.channels, 1)
        scores = scores.swapaxes(0, 1).reshape(known.shape)
        known[np.isnan(scores)] = NEVER
        order = np.argsort(known, 1, kind="stable")
        scores = np.take_along_axis(scores, order, 1)
        self._known = np.take_along_axis(known, order, 1)
        blank = np.full((self.horizon, POOL - calibration.scores.shape[1]), np.nan, np.float32)
        self._scores = np.hstack([blank, calibration.scores, scores.astype(np.float32)])
        self._clock = panel.clock(origins, since)
        pool = next(self._pools(np.array([NEVER - 1])))
        pool = pool[:, ~np.isnan(pool).all(0)]
        self.afterwards = replace(calibration, scores=pool, pace=pace)

    def _follow_pace(self, calibration: Calibration) -> tuple[Tensor, np.ndarray]:
        """Each origin's multiplier [origins, 1, channels], and each series' pace at the end."""
        panel, count = self.panel, len(self.origins)
        pace, before = panel.per_track(calibration.pace).copy(), np.ones((count, panel.channels))
        if calibration.typical and count:
            first = _scores(panel, self.origins, self.forecast, torch.arange(count), 1)[:, 0]
            ratios = np.nan_to_num(first / calibration.typical, nan=1.0).clip(max=20)
            tracks, starts = np.unique(panel.tape.track(self.origins).numpy(), return_index=True)
            for track, start, end in zip(tracks, starts, [*starts[1:], count], strict=True):
                initial = DECAY * pace[track, None]
                after = lfilter([1 - DECAY], [1, -DECAY], ratios[start:end], 0, initial)[0]
                before[start], before[start + 1 : end] = pace[track], after[:-1]
                pace[track] = after[-1]
        # Ignore what chance explains, and follow the rest almost in full.
        drift = np.log(before.clip(0.1))
        drift *= 1 - (CHANCE / np.maximum(np.abs(drift), CHANCE)) ** 2
        pace = pace.reshape(panel.groups, panel.series, -1).swapaxes(0, 1).reshape(panel.series, -1)
        return torch.from_numpy(np.exp(drift))[:, None], pace

    def _pools(self, times: np.ndarray) -> Iterator[np.ndarray]:
        """The latest scores known at each of these times."""
        seen = np.stack([np.searchsorted(known, times, "right") for known in self._known], 1)
        windows = np.lib.stride_tricks.sliding_window_view(self._scores, POOL, 1)
        return (windows[np.arange(self.horizon), count] for count in seen)

    def radii(self, levels: Sequence[float]) -> tuple[Tensor, Tensor]:
        """Radii [refreshes, levels, steps], and the refresh in force at each origin.

        Quantiles move ever more slowly as the pool fills, and are refreshed ever more seldom.
        """
        times, places = np.unique(self._clock), [0]
        while (following := places[-1] + max(1, places[-1] // 25)) < len(times):
            places.append(following)
        radii = np.stack([conformal_radii(pool, levels) for pool in self._pools(times[places])])
        in_force = np.searchsorted(times[places], self._clock, "right") - 1
        return torch.from_numpy(radii), torch.from_numpy(in_force)

    def bounds(self, index: Tensor, radii: Tensor) -> Tensor:
        """Scaled [2, levels, origins, steps, channels], from radii [origins, levels, steps]."""
        below, above = _widths(self.panel, self.origins, self.forecast, index, self.horizon)
        reach = radii.transpose(0, 1)[..., None] * self.factor[index]
        centre = self.forecast.centre[index]
        return torch.stack([centre - reach * below, centre + reach * above])

    def chance_above(self, index: Tensor, threshold: Tensor) -> Tensor:
        """The chance that a value exceeds a scaled threshold, by the scores known at the end."""
        gap = threshold - self.forecast.centre[index]
        below, above = _widths(self.panel, self.origins, self.forecast, index, self.horizon)
        reach = gap.abs() / (torch.where(gap < 0, below, above) * self.factor[index])
        pool = torch.from_numpy(self.afterwards.scores).double().contiguous()
        ordered, count = pool.nan_to_num(torch.inf).sort().values, (~pool.isnan()).sum(1)
        inside = torch.searchsorted(ordered, reach.transpose(0, 1).flatten(1).contiguous())
        share = (inside / (count[:, None] + 1)).masked_fill(count[:, None] < 19, torch.nan)
        return 0.5 - gap.sign() * share.view(self.horizon, len(index), -1).transpose(0, 1) / 2
