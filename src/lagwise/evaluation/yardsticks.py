"""Distributions to measure a model's against. Each gives scaled forecasts and bounds."""

import warnings
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from scipy.signal import lfilter
from scipy.special import stdtrit
from torch import Tensor

from lagwise.data.panel import Panel
from lagwise.data.splits import Span
from lagwise.data.tape import thin
from lagwise.evaluation.calibration import conformal_radii

GARCH_MOST_SERIES = 20  # each takes an optimisation of its own
GARCH_FEWEST_ROWS = 100


class Yardstick(Protocol):
    def __call__(self, origins: Tensor) -> tuple[Tensor, Tensor]:
        """Forecasts [origins, steps, channels], and their bounds [2, levels, ...]."""


def naive_errors(panel: Panel, origins: Tensor, horizon: int) -> np.ndarray:
    """The sizes of the naive forecast's errors, [steps, origins], in each series' noise."""
    origins = thin(origins, 2048)
    labels, observed = panel.tape.labels(origins, horizon)
    errors = (labels - panel.tape.values[origins, None]).abs().masked_fill(~observed, torch.nan)
    scaled = errors / panel.lookup(panel.encoding.scales.noise, origins)
    return scaled.transpose(0, 1).flatten(1).float().numpy()


class ConstantWidth:
    """The last value, inside a band that its validation errors fix once and for all."""

    def __init__(self, panel: Panel, errors: np.ndarray, levels: Sequence[float]) -> None:
        self.panel = panel
        self.radii = torch.from_numpy(conformal_radii(errors, levels))[:, None, :, None]

    def __call__(self, origins: Tensor) -> tuple[Tensor, Tensor]:
        last = self.panel.tape.values[origins, None].expand(-1, self.radii.shape[2], -1)
        reach = self.radii * self.panel.lookup(self.panel.encoding.scales.noise, origins)
        return last, torch.stack([last - reach, last + reach])


class Garch:
    """GARCH(1,1) with Student-t shocks, fitted to each series' returns in `train`.

    Further ahead the variances add up, and the t keeps its shape.
    """

    def __init__(self, panel: Panel, train: Span, horizon: int, levels: Sequence[float]) -> None:
        from arch import arch_model  # slow to import, and only prices need it

        tape, self.values = panel.tape, panel.tape.values
        self.steps = torch.arange(1, horizon + 1, dtype=torch.float64)
        self.chances = 0.5 + np.asarray(levels) / 200
        self.variance = torch.full_like(tape.values, torch.nan)  # of the return after each row
        self.fitted = torch.full((len(tape.starts), panel.channels, 4), torch.nan).double()
        self.tape = tape
        training = panel.part(train, 1).usable.numpy()
        stops = [*tape.starts[1:].tolist(), len(tape.values)]
        for track, (start, stop) in enumerate(zip(tape.starts.tolist(), stops, strict=True)):
            for channel in range(panel.channels):
                rows = start + np.flatnonzero(tape.observed[start:stop, channel].numpy())
                returns = np.diff(tape.values[rows, channel].numpy())
                learned = int(training[rows[1:], channel].sum())
                if learned < GARCH_FEWEST_ROWS:
                    continue
                with warnings.catch_warnings(action="ignore"):
                    model = arch_model(returns[:learned], dist="t", rescale=False)
                    mean, omega, alpha, beta, freedom = model.fit(
                        disp="off", show_warning=False
                    ).params
                shocks = omega + alpha * (returns - mean) ** 2
                variance = lfilter([1], [1, -beta], shocks, zi=[beta])[0]
                latest = np.searchsorted(rows[1:], np.arange(start, stop), "right")
                self.variance[start:stop, channel] = torch.from_numpy(
                    np.append(1, variance)[latest]
                )
                self.fitted[track, channel] = torch.tensor([mean, omega, alpha + beta, freedom])

    def __call__(self, origins: Tensor) -> tuple[Tensor, Tensor]:
        mean, omega, persistence, freedom = self.fitted[self.tape.track(origins), None].unbind(-1)
        decay = persistence ** (self.steps[:, None] - 1)
        variances = decay * self.variance[origins, None] + omega * (decay.cumsum(1) - decay)
        spread = (variances.cumsum(1) * (freedom - 2) / freedom).sqrt()
        reach = (
            torch.from_numpy(stdtrit(freedom.numpy(), self.chances[:, None, None, None])) * spread
        )
        centre = self.values[origins, None] + mean * self.steps[:, None]
        return centre, torch.stack([centre - reach, centre + reach])
