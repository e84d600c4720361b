"""An encoder-decoder Transformer: the decoder asks about the window from its last row."""

import torch
from torch import Tensor, nn

from lagwise.models.heads.windowed import Windowed


class Seq2Seq(Windowed):
    def __init__(
        self, inputs: int, context: int, width: int, heads: int, layers: int, dropout: float
    ) -> None:
        super().__init__(context)
        if width % heads:
            raise ValueError(f"width={width} must be a multiple of heads={heads}")
        self.project = nn.Linear(inputs, width)
        self.position = nn.Parameter(0.2 * torch.randn(context, width))
        self.transformer = nn.Transformer(
            width, heads, layers, layers, 4 * width, dropout, batch_first=True
        )

    def read(self, window: Tensor) -> Tensor:
        x = self.project(window) + self.position
        return self.transformer(x, x[:, -1:])[:, 0]
