"""Learning-rate schedules that span a known number of steps."""

import math

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR


def one_cycle(optimizer: Optimizer, total_steps: int, warmup: float) -> LambdaLR:
    """Up to the optimiser's rate over the share `warmup` of the steps, then a cosine to zero."""
    rise = max(1, round(warmup * total_steps))

    def factor(step: int) -> float:
        if step < rise:
            return (step + 1) / rise
        return (1 + math.cos(math.pi * min(1, (step - rise) / max(1, total_steps - rise)))) / 2

    return LambdaLR(optimizer, factor)
