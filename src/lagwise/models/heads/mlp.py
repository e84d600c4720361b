"""The Markov assumption taken literally: a function of the last τ rows."""

from torch import Tensor, nn

from lagwise.models.heads.windowed import Windowed


class MLP(Windowed):
    def __init__(self, inputs: int, context: int, width: int, layers: int, dropout: float) -> None:
        super().__init__(context)
        self.layers = nn.Sequential()
        for size in [context * inputs] + [width] * (layers - 1):
            self.layers.extend([nn.Linear(size, width), nn.ReLU(), nn.Dropout(dropout)])

    def read(self, window: Tensor) -> Tensor:
        return self.layers(window.flatten(1))
