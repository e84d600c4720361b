"""Keeping the best weights, stopping early, and showing progress."""

import json
import math
from pathlib import Path
from typing import Any

import lightning as L
import torch
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from safetensors.torch import save_file

from lagwise.core.errors import LagwiseError
from lagwise.core.files import atomic

RISE = 0.005  # in the validation error, above its least so far
BLOWN_UP = 1e4  # times the untrained network's validation loss


def _diverged(trainer: L.Trainer, loss: float) -> LagwiseError:
    return LagwiseError(
        f"Training diverged: the loss is {loss:.3g} by step {trainer.global_step}. "
        "Lower optimizer.lr."
    )


class Budget(L.Callback):
    """Stops after so many steps. Lightning's own `max_steps` leaves a short last epoch unvalidated,
    and under it a resumed training does not go on as one left alone would.
    """

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any, **__: Any) -> None:
        if trainer.global_step >= self.steps:
            trainer.should_stop = True


class KeepBest(L.Callback):
    """Step 0 is a candidate too: there the network is its base, which training may never beat.

    The result goes to a file, which is how it leaves a spawned process and how a resumed run knows
    that this training is done.
    """

    def __init__(self, path: Path, patience: int | None) -> None:
        self.path, self.patience = path, patience
        self.kept: dict[str, Any] = {"loss": math.inf, "step": 0, "waited": 0, "curve": []}
        self.record: dict[str, Any] = {}

    def _keep(self, trainer: L.Trainer, module: Any) -> None:
        weights = {
            name: part.to("cpu", copy=True) for name, part in module.network.state_dict().items()
        }
        self.kept |= {"weights": weights, "step": trainer.global_step}

    def on_validation_epoch_end(self, trainer: L.Trainer, module: Any) -> None:
        loss = module.validation_loss()
        seen = [v for part, _, v in self.kept["curve"] if part == "val" and v is not None]
        # A plateau often comes before the learning, so only a clear rise uses up patience.
        worse = not module.network.objective.improved(loss, RISE) <= min(seen, default=math.inf)
        self.kept["waited"] = (self.kept["waited"] + 1) * worse
        if loss < self.kept["loss"]:
            self.kept["loss"] = loss if trainer.global_step else module.to_beat(loss)
            self._keep(trainer, module)
        self._record(trainer, "val", loss)

    def on_train_epoch_end(self, trainer: L.Trainer, module: Any) -> None:
        loss = float(trainer.strategy.reduce(torch.stack(module.losses).mean()))
        if not math.isfinite(loss):
            raise _diverged(trainer, loss)
        self._record(trainer, "train", loss)
        if not trainer.enable_validation:
            self._keep(trainer, module)
        if self.patience is not None and self.kept["waited"] >= self.patience:
            trainer.should_stop = True

    def _record(self, trainer: L.Trainer, part: str, loss: float) -> None:
        self.kept["curve"].append(
            [part, trainer.global_step, loss if math.isfinite(loss) else None]
        )
        for logger in trainer.loggers:
            logger.log_metrics({f"loss/{part}": loss}, trainer.global_step)

    def on_train_end(self, trainer: L.Trainer, module: Any) -> None:
        """Step 0 must not pass for the result of a training that blew up and stayed finite."""
        losses = [loss for part, _, loss in self.kept["curve"] if part == "val"]
        if self.kept["step"] == 0 and losses:
            last = math.nan if losses[-1] is None else losses[-1]
            if not last <= BLOWN_UP * (1 + abs(self.kept["loss"])):
                raise _diverged(trainer, last)

    def on_fit_end(self, trainer: L.Trainer, module: Any) -> None:
        if "weights" not in self.kept:
            self._keep(trainer, module)
        self.record = {
            "best_step": self.kept["step"],
            "steps": trainer.global_step,
            "processes": trainer.world_size,
            "curve": self.kept["curve"],
        }
        if trainer.is_global_zero:
            with atomic(self.path) as draft:
                save_file(self.kept["weights"], draft, {"record": json.dumps(self.record)})

    def state_dict(self) -> dict[str, Any]:
        return self.kept

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.kept = state_dict


class Checkpoint(L.pytorch.callbacks.Checkpoint):
    """What `resume=` starts from, replaced whole after each epoch."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        if not trainer.should_stop:  # Lightning would resume a stopped run and train on
            draft = self.path.with_suffix(".draft")
            trainer.save_checkpoint(draft)
            if trainer.is_global_zero:
                draft.replace(self.path)


class ProgressBar(L.Callback):
    """One bar over all steps, where Lightning's own draws one for each epoch."""

    def __init__(self, label: str, steps: int) -> None:
        self.label, self.steps = label, steps
        self.bar: Progress | None = None

    def on_train_start(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        if trainer.is_global_zero:
            columns = BarColumn(), MofNCompleteColumn(), "steps", TimeRemainingColumn(True, True)
            self.bar = Progress(self.label, *columns, console=Console(), refresh_per_second=4)
            self.task = self.bar.add_task("", total=self.steps)
            self.bar.start()

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any, **__: Any) -> None:
        if self.bar and (self.steps < 200 or trainer.global_step % 10 == 0):
            self.bar.update(self.task, completed=trainer.global_step)

    def on_train_end(self, trainer: L.Trainer, *_: Any) -> None:
        if self.bar:
            self.bar.update(self.task, completed=trainer.global_step, total=trainer.global_step)
            self.bar.stop()
            self.bar = None

    def on_exception(self, trainer: L.Trainer, *_: Any) -> None:
        if self.bar:
            self.bar.stop()
