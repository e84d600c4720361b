"""The adapter that lets a model of one fixed window meet the contract of a head."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from lagwise.core.window import State


class Windowed(nn.Module, ABC):
    """Its state is the inputs that the next window still needs."""

    def __init__(self, context: int) -> None:
        super().__init__()
        self.context = context

    @abstractmethod
    def read(self, window: Tensor) -> Tensor:
        """[batch, context, inputs] → [batch, features]."""

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        batch, time, inputs = x.shape
        (earlier,) = state or (x.new_zeros(batch, self.context - 1, inputs),)
        x = torch.cat([earlier, x], 1)
        windows = x.unfold(1, self.context, 1).transpose(2, 3).flatten(0, 1)
        return self.read(windows).unflatten(0, (batch, time)), (x[:, time:],)
