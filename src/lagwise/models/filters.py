"""A few exponential averages of a window, which a regression can weigh in place of all its lags.

A weight for each lag and step needs a great many rows. These need six or seven for each step, and
what they show of one phase of the season holds for every phase.
"""

from dataclasses import dataclass

import torch
from torch import Tensor


def _averages(ages: Tensor, members: Tensor, longest: float, ratio: int) -> Tensor:
    """Weights [lags, half-lives, groups] that sum to one over the `members` of each group.

    The half-lives fall by `ratio`, from the `longest` to the first that is under one.
    """
    lives = [longest]
    while lives[-1] >= 1:
        lives.append(lives[-1] / ratio)
    weights = (0.5 ** (ages[:, None] / torch.tensor(lives)))[..., None] * members[:, None]
    return weights / weights.sum(0)


@dataclass(frozen=True)
class Filters:
    """Linear maps of a window. Each of the bank sums to zero, and so ignores the window's level."""

    anchor: Tensor  # [lags]: the slowest level, which a forecast shrinks to
    bank: Tensor  # [lags, filters]
    by_phase: Tensor  # [season, some]: the filters for a step, by its place in the season

    @classmethod
    def of(cls, lookback: int, season: int) -> "Filters":
        season = season if lookback >= 2 * season else 1
        ages = torch.arange(lookback - 1, -1, -1, dtype=torch.float64)
        phases = ((-1 - ages[:, None]) % season == torch.arange(season)).double()
        profiles = _averages(ages // season, phases, lookback / season / 2, 4)
        profiles = profiles - profiles.mean(2, keepdim=True)
        levels = _averages(ages, torch.ones(lookback, 1), lookback / 4, 8)[..., 0]
        # A quick level would follow the season, were the usual profile not taken from the values.
        levels = levels - profiles[:, len(profiles[0]) // 2] @ (phases.T @ levels)
        moves = levels[:, 1:] - levels[:, :1]
        shared = torch.arange(moves.shape[1]).expand(season, -1)
        own = moves.shape[1] + torch.arange(profiles[0].numel()).view(-1, season).T
        bank = torch.cat([moves, profiles.flatten(1)], 1)
        return cls(levels[:, 0], bank, torch.cat([shared, own], 1))

    def regress(self, gram: Tensor, cross: Tensor, steps: Tensor, penalties: Tensor) -> Tensor:
        """From the normal equations of the lags to weights on them: [penalties, lags, steps]."""
        used = self.by_phase[steps % len(self.by_phase)]
        cross = (self.bank.T @ (cross - gram @ self.anchor[:, None])).T.gather(1, used)
        gram = (self.bank.T @ gram @ self.bank)[used[:, :, None], used[:, None]]
        ridge = penalties[:, None, None] * gram.diagonal(0, 1, 2).clamp_min(1e-9)
        solved = torch.linalg.solve_ex(gram + ridge.diag_embed(), cross[None, ..., None]).result
        weights = solved.new_zeros(len(penalties), len(steps), self.bank.shape[1])
        weights.scatter_(2, used.expand(len(penalties), -1, -1), solved[..., 0])
        return self.anchor[:, None] + self.bank @ weights.mT
