"""A causal Transformer. Positions are relative, so that its key-value cache can slide for ever."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lagwise.core.window import State


def rotate(x: Tensor, turns: Tensor) -> Tensor:
    """Rotary positions: turn each pair of features of [batch, heads, time, size] by its angle."""
    pairs = torch.view_as_complex(x.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns[-x.shape[2] :]).flatten(-2).to(x.dtype)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))
        self.feed = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, width),
            nn.Dropout(dropout),
        )

    def forward(
        self, x: Tensor, cache: Tensor | None, turns: Tensor, visible: Tensor
    ) -> tuple[Tensor, Tensor]:
        qkv = self.qkv(x).unflatten(-1, (3, self.heads, -1))  # [batch, time, 3, heads, size]
        kv = qkv[:, :, 1:] if cache is None else torch.cat([cache, qkv[:, :, 1:]], 1)
        q, k, v = (part.transpose(1, 2) for part in (qkv[:, :, 0], *kv.unbind(2)))
        heard = F.scaled_dot_product_attention(rotate(q, turns), rotate(k, turns), v, visible)
        x = x + self.mix(heard.transpose(1, 2).flatten(2))
        return x + self.feed(x), kv


class Transformer(nn.Module):
    """Each layer attends to the last `context` positions."""

    def __init__(
        self, inputs: int, context: int, width: int, heads: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        if width % (2 * heads):
            raise ValueError(f"width={width} must be a multiple of twice heads={heads}")
        self.context, self.pairs = context, width // heads // 2
        self.project = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(Block(width, heads, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        time = x.shape[1]
        real = x.new_ones(len(x), time)  # which places of the cache hold something
        if state:
            real = torch.cat([state[0], real], 1)
        place = torch.arange(real.shape[1], device=x.device)
        age = place[-time:, None] - place
        visible = (age >= 0) & (age < self.context)
        if state:
            visible = visible & (real > 0)[:, None, None]
        speeds = 1000 ** -(torch.arange(self.pairs, device=x.device) / self.pairs)
        turns = torch.exp(1j * place[:, None] * speeds)

        x, memory = self.project(x), [real]
        for layer, block in enumerate(self.blocks, 1):
            x, kv = block(x, state[layer] if state else None, turns, visible)
            memory.append(kv)
        return self.norm(x), tuple(self._recent(part) for part in memory)

    def _recent(self, part: Tensor) -> Tensor:
        extra = part.shape[1] - (self.context - 1)
        return (
            part[:, extra:] if extra >= 0 else F.pad(part, [0, 0] * (part.ndim - 2) + [-extra, 0])
        )
