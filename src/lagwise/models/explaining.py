"""What a window itself says of its covariates' effect."""

import torch
from torch import Tensor

PENALTY = 2.0  # in rows of unit variance, so that a covariate that hardly moved explains nothing


def explained(values: Tensor, covariates: Tensor, season: int) -> Tensor:
    """Regress each window's values on its known covariates, and carry the fit ahead.

    A network's weights hold the effect as it was in training. This follows it as it drifts. Both
    arguments are centred, and the covariates reach past the values. The result is
    [batch, steps, channels, 4]: the fit, and what it left over in the last row, at the step's
    phase of the last season, and at that phase of every season.
    """
    rows = values.shape[1]
    seen, coming = covariates[:, :rows], covariates[:, rows:]
    with torch.autocast(values.device.type, enabled=False):
        gram = seen.mT @ seen
        # The second term keeps two huge covariates that move together from making it singular.
        gram = gram + (PENALTY + 1e-4 * gram.diagonal(0, 1, 2)).diag_embed()
        slopes = torch.linalg.solve_ex(gram, seen.mT @ values).result
        fit, left = coming @ slopes, values - seen @ slopes
    seasons = left[:, rows % season :].unflatten(1, (-1, season))
    phases = torch.arange(coming.shape[1], device=values.device) % season
    leftovers = left[:, -1:].expand_as(fit), seasons[:, -1, phases], seasons.mean(1)[:, phases]
    return torch.stack([fit, *leftovers], -1)
