"""From a window to the features a head reads. Covariates enter here, so every head has them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lagwise.core.window import Window
from lagwise.models.explaining import explained

FLAT = 0.02  # the least spread of a window, in its series' spreads
FAINT = 0.1  # single returns are nearly all noise, and a network that hears them clearly learns it


def _volatilities(returns: Tensor) -> Tensor:
    """Log moving averages of the squared returns, and of the falls alone: [batch, 1, features]."""
    ages = torch.arange(returns.shape[1] - 1, -1, -1, device=returns.device)
    half_lives = 2 * 3 ** torch.arange(3, device=returns.device)
    weights = (-math.log(2) * ages / half_lives[:, None]).softmax(1)
    squares = torch.cat([returns.square() + 0.05, 2 * returns.clamp(max=0).square() + 0.2], -1)
    return (weights @ squares).log().flatten(1)[:, None]


class Embedded(NamedTuple):
    features: Tensor  # [batch, positions, features]
    level: Tensor  # what a zero readout stands for, and
    spread: Tensor  # what a one adds to it; both broadcast to [batch, positions, channels]
    ahead: Tensor | None = None  # known-future covariates [batch, positions, block, features]


@dataclass(frozen=True)
class Numbers:
    """Scales the values, cuts all inputs into patches, and lays them side by side."""

    block: int
    patch: int
    local: bool  # scale each window by its own level and spread, which rules out inner labels
    placed: bool  # with that, show where the level lies in its series
    returns: bool  # show changes, not levels
    gaps: bool  # show which values were observed
    season: int  # above 1, show the changes over a season too, and forecast in units of those
    robust: bool  # with `local`, by the median, and with spikes pressed in
    phases: int  # with `local` and above 0, the season for a regression on the known covariates
    volatility: bool  # with `local` and `returns`, show how large they have been of late

    def __call__(self, window: Window, rows: int) -> Embedded:
        x, level, spread = self._scale(window, rows)
        each_row, each_window, scaled_by = [x], [], spread
        if self.volatility:
            each_row, each_window = [FAINT * x], [_volatilities(x)]
        if self.gaps:
            each_row.append((~window.observed[:, -rows:]).float())
        if self.local:
            # Scaling hides these two, and many dynamics depend on them.
            each_window.append(spread.log())
            if self.placed:
                each_window.append(2 * torch.tanh(level.float() / 2))
        if self.season > 1:
            changes = x[:, self.season :] - x[:, : -self.season]
            size = changes.abs().mean(1, keepdim=True) + FLAT
            each_row.append(F.pad(changes / size, (0, 0, self.season, 0)))
            each_window.append(size.log())
            spread = spread * size
        if window.static is not None:
            each_window.append(window.static[:, None])

        def centred(covariates: Tensor) -> Tensor:
            if not self.local:
                return covariates
            each_window.append(covariates[:, :rows].mean(1, keepdim=True))
            return covariates - each_window[-1]

        positions = -(-rows // self.patch)
        first = rows - 1 - (positions - 1) * self.patch  # the row at which the first patch ends
        each_position, each_step = [], []
        if window.past is not None:
            each_row.append(centred(window.past[:, -rows:]))
        if window.future is not None:
            seen = window.values.shape[1]
            future = window.future[:, seen - rows : seen + self.block]
            each_step.append(future[:, first + 1 :].unfold(1, self.block, self.patch).mT)
            future = centred(future)
            if self.phases:  # a scaled window predicts from its last position alone
                fit = scaled_by[..., None] * explained(x, future, self.phases)
                each_step = [each_step[0][:, -1:], fit.flatten(2)[:, None]]
            each_row.append(future[:, :rows])
            each_position.append(
                future[:, first + 1 :].unfold(1, self.block, self.patch).flatten(2)
            )
        if window.calendar is not None and window.origin is not None:
            following = torch.arange(first + 2 - rows, 2, self.patch, device=x.device)
            each_position.append(window.calendar[window.origin[:, None] + following].float())
            if self.phases:
                steps = torch.arange(1, self.block + 1, device=x.device)
                each_step.append(window.calendar[window.origin[:, None, None] + steps].float())

        patches = torch.cat(each_row, -1) if len(each_row) > 1 else each_row[0]
        if spare := positions * self.patch - rows:
            patches = F.pad(patches, (0, 0, spare, 0))
        parts = [patches.reshape(len(x), positions, -1), *each_position]
        parts += [part.expand(-1, positions, -1) for part in each_window]
        ahead = torch.cat(each_step, -1) if each_step else None
        return Embedded(torch.cat(parts, -1), level, spread, ahead)

    def _scale(self, window: Window, rows: int) -> tuple[Tensor, Tensor, Tensor]:
        """Differences are taken in float64, so that a small signal on a high level survives."""
        values, observed = window.values[:, -rows:], window.observed[:, -rows:]

        def mean(x: Tensor) -> Tensor:
            if not self.gaps:
                return x.mean(1, keepdim=True)
            weight = observed + 1e-9
            return (x * weight).sum(1, keepdim=True) / weight.sum(1, keepdim=True)

        if self.returns:
            level, x = values, window.values[:, -rows - 1 :].diff(dim=1).float()
        elif self.local:
            level = self._median(values, observed) if self.robust else mean(values)
            x = (values - level).float()
        else:
            level, x = values.new_zeros(1, 1, 1), values.float()
        if not self.local:
            return x, level, x.new_ones(1, 1, 1)
        if self.robust:
            spread = 1.25 * mean(x.abs()) + FLAT
            return 2 * torch.asinh(x / (2 * spread)), level, spread
        spread = (mean(x.square()) + FLAT**2).sqrt()
        return x / spread, level, spread

    def _median(self, values: Tensor, observed: Tensor) -> Tensor:
        if self.gaps:
            values = values.where(observed | ~observed.any(1, keepdim=True), torch.nan)
        return values.nanmedian(1, keepdim=True).values


class Tokens(nn.Module):
    def __init__(self, vocabulary: int, width: int, dropout: float) -> None:
        super().__init__()
        self.table = nn.Sequential(nn.Embedding(vocabulary, width), nn.Dropout(dropout))

    def forward(self, window: Window, rows: int) -> Embedded:
        x = self.table(window.values[:, -rows:, 0].long())
        return Embedded(x, x.new_zeros(1, 1, 1), x.new_ones(1, 1, 1))
