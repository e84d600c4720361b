"""Training one network under Lightning."""

import json
import logging
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning as L
import torch
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins.environments import LightningEnvironment, SLURMEnvironment
from safetensors import safe_open

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.models.network import Network
from lagwise.training.callbacks import Checkpoint, KeepBest, ProgressBar
from lagwise.training.datamodule import Windows
from lagwise.training.module import Autoregression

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


@contextmanager
def _quiet() -> Iterator[None]:
    """Lightning's advice is for those who write the Trainer's arguments, not for our users."""
    loggers = [logging.getLogger(name) for name in ("lightning.pytorch", "lightning.fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning|torch")
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def _trainer_arguments(settings: Settings) -> Settings:
    arguments = dict(settings)
    cuda = torch.cuda.is_available()
    if arguments["accelerator"] == "auto":  # Apple's GPUs lack the float64 that a tape needs
        arguments["accelerator"] = "cuda" if cuda else "cpu"
    if arguments["accelerator"] in ("gpu", "cuda") and not cuda:
        raise LagwiseError("PyTorch finds no CUDA GPU here. Use trainer=cpu.")
    if arguments["devices"] == "auto" and arguments["accelerator"] == "cpu":
        arguments["devices"] = 2 if arguments["strategy"] == "ddp" else 1
    several = arguments["devices"] != 1 or arguments["num_nodes"] > 1
    launched = "LOCAL_RANK" in os.environ or int(os.environ.get("SLURM_NTASKS", 1)) > 1
    if arguments["num_nodes"] > 1 and not launched:
        raise LagwiseError("With trainer.num_nodes above 1, start the run with torchrun or srun.")
    if arguments["strategy"] in ("ddp", "auto") and several:
        # Lightning's own "ddp" would start this whole command again, a sweep included.
        arguments["strategy"] = "ddp" if launched else "ddp_spawn"
    if SLURMEnvironment.detect() and not launched:
        arguments["plugins"] = [LightningEnvironment()]
    return arguments


def fit(
    network: Network, data: Windows, recipe: Recipe, folder: Path, name: str, label: str | None
) -> dict[str, Any]:
    """Leave the best weights in `network`, and return the record of the training.

    A training that was finished in this folder is read, and one that was cut off goes on.
    """
    best = folder / "checkpoints" / f"{name}.safetensors"
    last = best.with_suffix(".ckpt")
    keeper = KeepBest(best, recipe.patience)
    if not best.exists():
        with _quiet():
            _fit(network, data, recipe, keeper, last, folder / "tensorboard" / name, label)
        last.unlink(missing_ok=True)
    if keeper.record:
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
    arguments = _trainer_arguments(recipe.trainer)
    steps, epochs = arguments.pop("max_steps"), arguments.pop("max_epochs")
    bar = arguments.pop("enable_progress_bar") and label is not None
    validates = len(data.val.origins) > 0
    try:
        trainer = L.Trainer(
            **{"num_sanity_val_steps": -1, "limit_val_batches": 1.0 if validates else 0}
            | arguments,
            logger=TensorBoardLogger(logs, name="", version="", default_hp_metric=False),
            callbacks=[keeper, Checkpoint(last)],
            max_epochs=epochs or -1,
            default_root_dir=logs,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise LagwiseError(f"Lightning refuses the trainer settings: {error}") from error

    if epochs:
        data.epoch_steps = data.pass_steps(trainer.world_size)
        steps = min(epochs * data.epoch_steps, math.inf if steps in (None, -1) else steps)
    else:
        steps = recipe.steps if steps in (None, -1) else steps
        data.epoch_steps = max(-(-steps // CHECKS), min(steps, 10), 1)
    trainer.fit_loop.epoch_loop.max_steps = steps
    if bar:
        trainer.callbacks.append(ProgressBar(str(label), steps))  # type: ignore[attr-defined]
    module = Autoregression(network, recipe.optimizer, recipe.schedule, steps, recipe.seed)
    trainer.fit(module, data, ckpt_path=last if last.exists() else None, weights_only=True)
