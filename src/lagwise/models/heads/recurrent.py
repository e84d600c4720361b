"""Latent autoregression: a state summarises everything seen so far."""

import torch
from torch import Tensor, nn

from lagwise.core.window import State


class Recurrent(nn.Module):
    cell: type[nn.RNN | nn.GRU | nn.LSTM]

    def __init__(self, inputs: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        between = dropout if layers > 1 else 0.0
        self.cells = self.cell(inputs, width, layers, batch_first=True, dropout=between)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        # torch keeps layers first, and wants a pair for the LSTM alone.
        hidden = state and tuple(part.transpose(0, 1).contiguous() for part in state)
        with torch.autocast("cpu", enabled=False):  # most processors have no half-precision LSTM
            x, hidden = self.cells(x, hidden[0] if hidden and len(hidden) == 1 else hidden)
        parts = hidden if isinstance(hidden, tuple) else (hidden,)
        return self.dropout(x), tuple(part.transpose(0, 1) for part in parts)


class RNN(Recurrent):
    cell = nn.RNN


class GRU(Recurrent):
    cell = nn.GRU


class LSTM(Recurrent):
    cell = nn.LSTM
