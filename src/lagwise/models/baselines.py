"""Simple forecasts. Each maps the last `reach` scaled values [..., reach] to [..., steps]."""

import torch
from torch import Tensor, nn


class Simple(nn.Module):
    def __init__(self, reach: int, steps: int) -> None:
        super().__init__()
        self.reach, self.steps = reach, steps
        self.arguments: dict[str, float] = {"reach": reach, "steps": steps}  # which build it again

    def at(self, values: Tensor, origins: int, steps: int) -> Tensor:
        """From each of the last `origins` rows of a window: [batch, origins, steps, channels]."""
        lags = values[:, 1 - self.reach - origins :].unfold(1, self.reach, 1)
        return self(lags, steps).transpose(2, 3)


class Mean(Simple):
    """The mean of the training rows, which scaling has moved to `level` in every series."""

    def __init__(self, reach: int, steps: int, level: float) -> None:
        super().__init__(reach, steps)
        self.level = self.arguments["level"] = level

    def forward(self, lags: Tensor, steps: int) -> Tensor:
        return lags.new_full((*lags.shape[:-1], steps), self.level)


class Repeat(Simple):
    """The last `reach` values over again: naive for one, seasonal naive for a season."""

    def forward(self, lags: Tensor, steps: int) -> Tensor:
        return lags[..., torch.arange(steps, device=lags.device) % self.reach]


class Linear(Simple):
    """A linear map of the lags, written around the last value so that float32 loses nothing."""

    weight: Tensor  # [reach, steps], on the lags less the last value
    carry: Tensor  # [steps], on the last value
    bias: Tensor

    def __init__(self, reach: int, steps: int) -> None:
        super().__init__(reach, steps)
        self.register_buffer("weight", torch.zeros(reach, steps))
        self.register_buffer("carry", torch.ones(steps, dtype=torch.float64))
        self.register_buffer("bias", torch.zeros(steps, dtype=torch.float64))

    def forward(self, lags: Tensor, steps: int) -> Tensor:
        last = lags[..., -1:]
        with torch.autocast(lags.device.type, enabled=False):
            moved = (lags - last).float() @ self.weight[:, :steps]
        return torch.addcmul(self.bias[:steps], last, self.carry[:steps]) + moved
