"""The one protocol that networks and baselines share: a window in, the next block out."""

import torch
from torch import Tensor, nn

from lagwise.core.window import Prediction, State, Window
from lagwise.models.baselines import Simple
from lagwise.models.objectives import Objective, Point


class Stepper(nn.Module):
    objective: Objective
    block: int  # steps that one call predicts
    reach: int  # rows that a window must hold to predict from its last row
    positions = 1  # that a head reads in one window
    stateful = False  # whether it reads each row once, and carries a state to the next call

    @property
    def device(self) -> torch.device:
        return next(self.parameters(), torch.empty(0)).device

    def forward(
        self, window: Window, state: State | None = None, fresh: int = 1, origins: int = 1
    ) -> tuple[Prediction, State | None]:
        """Predict from each of the window's last `origins` rows.

        A stateful stepper reads only the last `fresh` rows, which its state has yet to meet.
        """
        raise NotImplementedError


class Baseline(Stepper):
    """A simple forecast on its own."""

    def __init__(self, simple: Simple, block: int) -> None:
        super().__init__()
        self.simple, self.objective = simple, Point(2)
        self.block, self.reach = block, simple.reach

    def forward(
        self, window: Window, state: State | None = None, fresh: int = 1, origins: int = 1
    ) -> tuple[Prediction, State | None]:
        anchor: Tensor = self.simple.at(window.values, origins, self.block)
        zeros = anchor.new_zeros(1).expand_as(anchor)
        return Prediction(zeros[..., None], anchor, zeros), None
