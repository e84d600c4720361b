"""The one LightningModule, for every head and objective, numbers and tokens."""

from typing import Any

import lightning as L
import numpy as np
import torch
from torch import Tensor

from lagwise.core.build import Settings, build
from lagwise.core.window import State
from lagwise.models.network import Network
from lagwise.training.datamodule import Batch


class Autoregression(L.LightningModule):
    def __init__(
        self, network: Network, optimizer: Settings, schedule: Settings, steps: int, seed: int
    ) -> None:
        super().__init__()
        self.network, self.steps, self.seed = network, steps, seed
        self.optimizer, self.schedule = optimizer, schedule
        self.carried: State | None = None
        self.losses: list[Tensor] = []
        self.held_out: list[Tensor] = []

    def _loss(self, batch: Batch, state: State | None) -> tuple[Tensor, Tensor, State | None]:
        """The summed loss, the count of labels, and the state afterwards."""
        prediction, state = self.network(batch.window, state, batch.fresh, batch.labels.shape[1])
        # A label that does not count is replaced first: even times zero, it could give a NaN.
        blank = 0 if self.network.blueprint.vocabulary else prediction.anchor.detach()
        loss = self.network.objective.loss(prediction, batch.labels.where(batch.usable, blank))
        return (loss * batch.usable).sum(), batch.usable.sum(), state

    def on_train_epoch_start(self) -> None:
        # With its own seed and no state, an epoch does not depend on the process that ran the last.
        entropy = np.random.SeedSequence([self.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self.carried, self.losses = None, []

    def training_step(self, batch: Batch) -> Tensor:
        state = self.carried
        if state and batch.continues is not None:
            keep = batch.continues
            state = tuple(part.detach() * keep.view(-1, *[1] * (part.ndim - 1)) for part in state)
        total, count, self.carried = self._loss(batch, state)
        loss = total / count.clamp_min(1)
        self.losses.append(loss.detach())
        return loss

    def on_validation_epoch_start(self) -> None:
        self.held_out = []

    def validation_step(self, batch: Batch) -> None:
        self.held_out.append(torch.stack(self._loss(batch, None)[:2]))

    def validation_loss(self) -> float:
        total, count = torch.stack(self.held_out).sum(0)
        return self.trainer.strategy.broadcast(float(total / count.clamp_min(1)))

    def to_beat(self, base_loss: float) -> float:
        if self.network.base is None:
            return base_loss
        margin = self.trainer.datamodule.margin()  # type: ignore[attr-defined]
        return self.network.objective.improved(base_loss, margin)

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Lightning's own clipping refuses a fused optimiser under mixed precision."""
        if gradient_clip_val and gradient_clip_algorithm == "value":
            torch.nn.utils.clip_grad_value_(self.weights, gradient_clip_val, foreach=True)
        elif gradient_clip_val:
            torch.nn.utils.clip_grad_norm_(self.weights, gradient_clip_val, foreach=True)

    def configure_optimizers(self) -> Any:
        self.weights = list(self.parameters())
        scaled = getattr(self.trainer.precision_plugin, "scaler", None) is not None
        optimizer = build(self.optimizer, self.weights, fused=not scaled)
        if not self.schedule:
            return optimizer
        schedule = build(self.schedule, optimizer, total_steps=self.steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
