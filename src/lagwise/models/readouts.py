"""From a head's features to the numbers that an objective reads."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Readout(nn.Module):
    """Features → [..., block, outputs].

    Known-future covariates also meet each step directly, through weights that all steps share:
    what one step learns about them, every step has learned.
    """

    MEETING = 16

    def __init__(self, width: int, block: int, outputs: int, ahead: int) -> None:
        super().__init__()
        self.block, self.main = block, nn.Linear(width, block * outputs)
        self.last = [self.main]
        if ahead:
            self.context = nn.Linear(width, block * self.MEETING)
            self.covariates = nn.Linear(ahead, self.MEETING)
            self.met = nn.Linear(2 * self.MEETING + ahead, outputs)
            self.last.append(self.met)

    def forward(self, features: Tensor, ahead: Tensor | None, unit: Tensor) -> Tensor:
        raw = self.main(features).unflatten(-1, (self.block, unit.shape[-1], -1))
        if ahead is None:
            return raw
        context = self.context(features).unflatten(-1, (self.block, -1))
        covariates = self.covariates(ahead)
        met = torch.cat([F.gelu(context + covariates), context * covariates, ahead], -1)
        met = self.met(met).view_as(raw)
        # A covariate moves a series by the same amount however calm its window was.
        return raw + torch.cat([met[..., :1] / unit[..., None], met[..., 1:]], -1)


class Seasons(nn.Module):
    """Each season ahead as a mix of those in the window, with weights that the head chooses.

    All phases share the weights, so "like last Tuesday" is learned once and not for each hour.
    """

    def __init__(self, width: int, block: int, season: int, seasons: int) -> None:
        super().__init__()
        self.season, self.seasons = season, seasons
        self.mix = nn.Linear(width, -(-block // season) * seasons)

    def forward(self, features: Tensor, values: Tensor, block: int) -> Tensor:
        """What to add to the forecast: [batch, 1, block, channels]."""
        earlier = values[:, None, -self.seasons * self.season :].unflatten(2, (self.seasons, -1))
        earlier = (earlier - earlier.mean(2, keepdim=True)).float()
        weights = self.mix(features).unflatten(-1, (-1, self.seasons)) / self.seasons
        mixed = (weights @ earlier.flatten(3)).view(len(values), 1, -1, values.shape[2])
        return mixed[:, :, :block]
