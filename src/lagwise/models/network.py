"""A network: an embedding, a head, and a readout that corrects a simple forecast."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn

from lagwise.core.build import Settings, build
from lagwise.core.window import Prediction, State, Window
from lagwise.models.baselines import Linear, Simple
from lagwise.models.embeddings import Numbers, Tokens
from lagwise.models.heads.windowed import Windowed
from lagwise.models.objectives import Distribution
from lagwise.models.readouts import Readout, Seasons
from lagwise.models.stepper import Stepper


@dataclass(frozen=True)
class Blueprint:
    """All that is needed to build a network again, in plain values.

    Saved runs lack the fields that came after them, so a default must switch its feature off.
    """

    head: Settings
    objective: Settings
    lookback: int
    block: int = 1
    stateful: bool = False
    init: str = "zero"
    # Numbers
    channels: int = 1
    past: int = 0
    future: int = 0
    static: int = 0
    calendar: int = 0
    patch: int = 1
    local: bool = False
    placed: bool = False
    returns: bool = False
    gaps: bool = False
    season: int = 1
    robust: bool = False
    phases: int = 0
    volatility: bool = False
    # Tokens
    vocabulary: int = 0
    embedding: int = 0

    def blank(self) -> Window:
        """A window of the right shape."""
        rows = self.lookback + 1

        def zeros(*shape: int) -> Tensor | None:
            return torch.zeros(shape) if shape[-1] else None

        return Window(
            values=torch.zeros(1, rows, self.channels, dtype=torch.float64),
            observed=torch.ones(1, rows, self.channels, dtype=torch.bool),
            past=zeros(1, rows, self.past),
            future=zeros(1, rows + self.block, self.future),
            static=zeros(1, self.static),
            calendar=zeros(rows + self.block, self.calendar),
            origin=torch.tensor([rows - 1]),
        )


class Network(Stepper):
    gain: Tensor  # [block, 1]: the base's usual error at each step, so that outputs are near one

    def __init__(self, blueprint: Blueprint, base: Simple | None = None) -> None:
        super().__init__()
        self.blueprint = b = blueprint
        self.base, self.block, self.stateful = base, b.block, b.stateful
        self.reach = max(1 + b.returns, base.reach if base else 1)
        if not b.stateful:
            self.reach = max(self.reach, b.lookback + b.returns)
        self.register_buffer("gain", torch.ones(b.block, 1))
        self.objective = build(b.objective, vocabulary=b.vocabulary)

        self.embedding = (
            Tokens(b.vocabulary, b.embedding, b.head.get("dropout", 0.0) / 2)
            if b.vocabulary
            else Numbers(**{field.name: getattr(b, field.name) for field in fields(Numbers)})
        )
        features, _, _, ahead = self.embedding(b.blank(), b.lookback)
        self.positions = features.shape[1]
        self.head = build(b.head, inputs=features.shape[2], context=self.positions)
        with torch.no_grad():
            width = self.head.eval()(features[:, :1], None)[0].shape[-1]
        known = 0 if ahead is None else ahead.shape[-1] + b.channels
        self.readout = Readout(width, b.block, b.channels * self.objective.outputs, known)
        # A ridge may read rows that the head cannot, so the head alone could not undo it.
        self.doubt = nn.Parameter(torch.zeros(b.block, 1)) if isinstance(base, Linear) else None
        self.seasons = None
        if b.season > 1:
            self.seasons = Seasons(width, b.block, b.season, b.lookback // b.season)
            self.readout.last.append(self.seasons.mix)
        self.train()

        if b.init == "xavier":
            for layer in self.modules():
                if isinstance(layer, nn.Linear):
                    nn.init.xavier_uniform_(layer.weight)
        elif not b.vocabulary:  # start as the base, exactly
            for layer in self.readout.last:
                nn.init.zeros_(layer.weight)
                nn.init.zeros_(layer.bias)

    @torch.no_grad()
    def shrink(self, share: float) -> None:
        """Keep a `share` of the correction to the base's centre, and all of any spread."""
        for layer in self.readout.last:
            seasonal = self.seasons is not None and layer is self.seasons.mix
            centres = slice(None, None, 1 if seasonal else self.objective.outputs)
            layer.weight[centres] *= share
            layer.bias[centres] *= share
        if self.doubt is not None:
            self.doubt.mul_(share)

    def forward(
        self, window: Window, state: State | None = None, fresh: int = 1, origins: int = 1
    ) -> tuple[Prediction, State | None]:
        rows = fresh if self.stateful else min(self.blueprint.lookback, window.values.shape[1])
        x, level, spread, ahead = self.embedding(window, rows)
        whole = isinstance(self.head, Windowed) and x.shape[1] == self.head.context
        if whole and origins == 1 and not self.stateful:
            features = self.head.read(x)[:, None]  # the adapter would read every shorter window too
        else:
            features, state = self.head(x, state)

        if isinstance(self.objective, Distribution):
            spread = spread ** (rows**2 / (rows**2 + 36**2))  # a short window's is mostly chance
        unit = (spread[:, :, None] * self.gain).expand(len(x), origins, -1, self.blueprint.channels)
        if self.base is None:
            anchor = level[:, -origins:, None].expand_as(unit)
        else:
            anchor = self.base.at(window.values, origins, self.block)
        if ahead is not None:  # the anchor knew nothing of them, so the readout may undo it
            ahead = torch.cat([ahead[:, -origins:], anchor.float()], -1)
        raw = self.readout(features[:, -origins:], ahead, unit).float()
        if self.doubt is not None:
            anchor = anchor + 3 * self.doubt * (level[:, -origins:, None] - anchor)
        if self.seasons is not None:
            anchor = anchor + self.seasons(features[:, -1:], window.values, self.block)
        return Prediction(raw, anchor, unit), state if self.stateful else None
