"""The run folder: its files, and the care that keeps one from being overwritten or half read."""

import json
import math
import os
import platform
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import yaml

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.core.files import FORMAT, atomic
from lagwise.runs.config import CONF

OUTPUTS = Path("outputs")
CONFIG = "config.yaml"  # written first
METRICS = "metrics.json"  # written last: a folder that has it is whole
RECORD = "run.json"
MODEL = "model.json"
FAILURE = "failed.json"
SWEEP = "sweep.json"
_RESULTS = ("checkpoints", "forecast.csv", "backtest.parquet", "report.html")
_OURS = (CONFIG, METRICS, RECORD, MODEL, SWEEP, *_RESULTS)


def writes() -> bool:
    """Of the processes that torchrun or srun start, the first alone writes."""
    return int(os.environ.get("RANK", os.environ.get("SLURM_PROCID", 0))) == 0


def new_folder() -> Path:
    return OUTPUTS / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid4().hex[:4]}"


def refuse_if_used(folder: Path) -> None:
    if used := next((name for name in _OURS if (folder / name).exists()), None):
        raise LagwiseError(
            f"{folder} already holds {used}, and nothing is overwritten. Choose another folder, "
            f"or continue an unfinished run with resume={folder}."
        )


def reserve(folder: Path, name: str) -> None:
    """Of two commands that want one folder at the same moment, one fails."""
    refuse_if_used(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).touch(exist_ok=False)


def claim(folder: Path, settings: Settings) -> None:
    reserve(folder, CONFIG)
    with atomic(folder / CONFIG) as draft:
        draft.write_text(yaml.safe_dump(settings, allow_unicode=True, sort_keys=False), "utf-8")


def begun(folder: Path) -> bool:
    """Whether the folder holds a run's settings, and not merely the place reserved for them."""
    return (folder / CONFIG).is_file() and (folder / CONFIG).stat().st_size > 0


def clear_remains(folder: Path) -> None:
    """Remove what a failure or a kill left behind, before the run goes on."""
    if writes():
        reserved = [] if begun(folder) else [folder / CONFIG]
        for path in (folder / FAILURE, *reserved, *folder.rglob(".partial-*")):
            path.unlink(missing_ok=True)


@contextmanager
def removed_if_empty(folder: Path) -> Iterator[None]:
    """A mistake leaves no folders behind."""
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        yield
    finally:
        with suppress(OSError):
            for each in new:
                each.rmdir()


def read_yaml(path: Path) -> Settings:
    """As plain YAML, so that no ${…} in a stranger's folder is ever resolved."""
    try:
        return yaml.safe_load(path.read_text("utf-8"))
    except yaml.YAMLError as error:
        raise LagwiseError(f"{path} is damaged: {error}") from error


def read_settings(folder: Path) -> Settings:
    if not begun(folder):
        raise LagwiseError(f"{folder} is not a run folder: it has no {CONFIG}.")
    settings = read_yaml(folder / CONFIG)
    if not isinstance(settings, dict) or not {"data", "model", "overrides"} <= settings.keys():
        raise LagwiseError(f"{folder} is not a run folder: its {CONFIG} is not a run's.")
    return settings


def strict(value: Any) -> Any:
    """The same, with null for each number that JSON cannot hold."""
    if isinstance(value, dict):
        return {str(key): strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(strict(content), indent=1, ensure_ascii=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text("utf-8"))
    except ValueError as error:
        raise LagwiseError(f"{path} is damaged: {error}") from error


def provenance() -> dict[str, Any]:
    """The versions in use, and the commit of the folder that the command ran in."""
    try:
        git = subprocess.run(
            ["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True
        )
        commit = git.stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        commit = None
    return {"format": FORMAT, "versions": _versions(), "commit": commit}


@cache
def _versions() -> dict[str, str]:
    packages = ("lagwise", "torch", "lightning", "hydra-core", "pandas", "numpy")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def newest_run() -> Path:
    finished = [path for path in OUTPUTS.rglob(METRICS) if path.with_name(MODEL).exists()]
    if not finished:
        raise LagwiseError(
            f"There is no finished run under {OUTPUTS}/. Train one, or give run=DIR."
        )
    return max(finished, key=lambda path: path.stat().st_mtime_ns).parent


def check_trust(settings: Settings, trust: bool) -> None:
    """Settings from a folder may name only our own classes, unless the user vouches for them."""
    for key, value in settings.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                check_trust(item, trust)
        if key in ("_target_", "generator") and not trust and str(value) not in _shipped_targets():
            raise LagwiseError(
                f"This run uses {value}, which is not part of lagwise. Opening the run would "
                "import it; if you trust that code, add trust=true."
            )


@cache
def _shipped_targets() -> set[str]:
    groups = ("model", "objective", "optimizer", "schedule", "data")
    files = (read_yaml(f) for g in groups for f in (CONF / g).glob("*.yaml"))
    return {file[key] for file in files for key in ("_target_", "generator") if key in file}
