"""What Hydra calls for each job: one run, or one trial of a sweep."""

import math
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from lagwise.core.errors import LagwiseError
from lagwise.runs import folder as files
from lagwise.runs.config import own_configs, plain
from lagwise.runs.rules import complete


def task(config: DictConfig) -> float | None:
    job = HydraConfig.get()
    folder, overrides = Path(job.runtime.output_dir), list(job.overrides.task)
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    if job.mode == RunMode.MULTIRUN:
        return _trial(config, overrides, folder)
    settings = complete(plain(config), overrides)
    from lagwise.runs.training import train

    with _resumable(folder):
        train(settings, folder)
    return None


@contextmanager
def _resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):  # Lightning turns the first into the second
        if (folder / files.CONFIG).exists():
            print(f"\nStopped. Continue with: lagwise train resume={folder}", file=sys.stderr)
        raise KeyboardInterrupt from None


def resume_run(folder: Path, trust: bool) -> None:
    settings = files.read_settings(folder)
    if (folder / files.METRICS).exists():
        print(f"{folder} has finished already.")
        return
    files.check_trust(settings, trust)
    if settings["data"]["name"] == "frame":
        raise LagwiseError("This run was trained on a DataFrame, which is gone. Train it again.")
    from lagwise.runs.training import train

    with _resumable(folder):
        train(settings, folder, resumed=True)


def _trial(config: DictConfig, overrides: list[str], folder: Path) -> float:
    """The validation loss, for a sweeper to minimise. A failure is recorded, and the rest go on."""
    from lagwise.report.terminal import figure
    from lagwise.runs.leaderboard import rank_key
    from lagwise.runs.training import train

    own_configs()  # a launcher's worker starts afresh
    label = f"[{folder.name}] {' '.join(overrides)}"
    try:
        settings = complete(plain(config), overrides)
        begun = files.read_settings(folder) if (folder / files.CONFIG).exists() else None
        if begun and begun["overrides"] != overrides:
            raise LagwiseError(f"{folder} holds another trial, and nothing is overwritten.")
        if not (folder / files.METRICS).exists():
            (folder / files.FAILURE).unlink(missing_ok=True)
            settings |= {"data_hash": begun["data_hash"]} if begun else {}
            train(settings, folder, resumed=begun is not None, quiet=True)
        val: dict[str, Any] = files.read_json(folder / files.METRICS)["val"]
    except Exception as error:
        cause = (
            str(error) if isinstance(error, LagwiseError) else f"{type(error).__name__}: {error}"
        )
        failure = {"overrides": overrides, "cause": cause, "traceback": traceback.format_exc()}
        files.write_json(folder / files.FAILURE, failure)
        print(f"{label}: failed. {cause}", flush=True)
        return math.inf
    key = rank_key(val)
    print(f"{label}: validation {key} {figure(val.get(key)) or 'unknown'}", flush=True)
    return math.inf if val.get(key) is None else val[key]
