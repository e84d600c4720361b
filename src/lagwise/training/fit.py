"""Training one network under Lightning."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning as L
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.loggers import TensorBoardLogger
from safetensors import safe_open

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.core.files import FORMAT
from lagwise.models.network import Network
from lagwise.training.callbacks import Budget, Checkpoint, KeepBest, ProgressBar
from lagwise.training.datamodule import Windows
from lagwise.training.devices import supervised, trainer_arguments
from lagwise.training.module import Autoregression
from lagwise.training.quiet import quiet

CHECKS = 12  # validations and checkpoints in a budget of steps


@dataclass(frozen=True)
class Recipe:
    """How to train. The budget is `steps`, unless `trainer` sets `max_steps` or `max_epochs`."""

    trainer: Settings
    optimizer: Settings
    schedule: Settings
    steps: int
    patience: int | None
    seed: int


def fit(
    network: Network, data: Windows, recipe: Recipe, folder: Path, name: str, label: str | None
) -> dict[str, Any]:
    """Leave the best weights in `network`, and return the record of the training.

    A training that was finished in this folder is read, and one that was cut off goes on. One
    of another format may have had other inputs, and is left alone.
    """
    name = re.sub(r"[^\w-]", "_", name)  # a setting must not lead out of the folder
    best = folder / "checkpoints" / f"{name}-format{FORMAT}.safetensors"
    last = best.with_suffix(".ckpt")
    keeper = KeepBest(best, recipe.patience)
    if not best.exists():
        logs = folder / "tensorboard" / name
        try:
            with quiet():
                _fit(network, data, recipe, keeper, last, logs, label)
        except LagwiseError:
            if not last.exists():  # it had hardly begun, as with a mistyped setting
                shutil.rmtree(logs, ignore_errors=True)
                with suppress(OSError):
                    logs.parent.rmdir()
            raise
    if best.exists():
        last.unlink(missing_ok=True)
    if keeper.record:  # trained in this process, which may be on a node without the file
        network.load_state_dict(keeper.kept["weights"])
        return keeper.record
    with safe_open(best, "pt") as file:
        network.load_state_dict({key: file.get_tensor(key) for key in file.keys()})  # noqa: SIM118
        return json.loads(file.metadata()["record"])


def _fit(
    network: Network,
    data: Windows,
    recipe: Recipe,
    keeper: KeepBest,
    last: Path,
    logs: Path,
    label: str | None,
) -> None:
    arguments = trainer_arguments(recipe.trainer)
    limits = arguments.pop("max_steps"), arguments.pop("max_epochs")
    bar = arguments.pop("enable_progress_bar") and label is not None
    validates, resumes = len(data.val.origins) > 0, last.exists()
    ours: Settings = {
        "num_sanity_val_steps": 0 if resumes else -1,  # which is the validation of step 0
        "limit_val_batches": 1.0 if validates else 0,
    }
    try:
        trainer = L.Trainer(
            **ours | arguments,
            logger=TensorBoardLogger(logs, name="", version="", default_hp_metric=False),
            callbacks=[keeper, Checkpoint(last)],
            max_epochs=0 if limits[0] == 0 else limits[1] or -1,
            default_root_dir=logs,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise LagwiseError(f"Lightning refuses the trainer settings: {error}") from error

    steps, data.epoch_steps = _length(*limits, recipe.steps, data.pass_steps(trainer.world_size))
    more = [Budget(steps), ProgressBar(str(label), steps)] if bar else [Budget(steps)]
    trainer.callbacks.extend(more)  # type: ignore[attr-defined]
    module = Autoregression(network, recipe.optimizer, recipe.schedule, steps, recipe.seed)
    with supervised(trainer):
        trainer.fit(module, data, ckpt_path=last if resumes else None, weights_only=True)


def _length(steps: int | None, epochs: int | None, budget: int, one_pass: int) -> tuple[int, int]:
    """The steps in all, and in an epoch. With no `epochs`, that is merely the time to a check."""
    if steps is None or steps == -1:
        steps = epochs * one_pass if epochs else budget
    if epochs:
        return min(steps, epochs * one_pass), one_pass
    return steps, max(-(-steps // CHECKS), min(steps, 10), 1)
