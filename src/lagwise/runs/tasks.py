"""What Hydra calls for each job: one run, or one trial of a sweep."""

import math
import traceback
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from lagwise.core.collector import spare_collector
from lagwise.core.errors import LagwiseError
from lagwise.runs import folder as files
from lagwise.runs.config import own_configs, plain
from lagwise.runs.rules import complete


class PastHydra(BaseException):
    """Carries a user's mistake out of a job. To an Exception, Hydra would add its own message."""


def task(config: DictConfig) -> float | None:
    spare_collector()  # a launcher's worker starts afresh
    job = HydraConfig.get()
    folder, overrides = Path(job.runtime.output_dir), list(job.overrides.task)
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    if job.mode == RunMode.MULTIRUN:
        return _trial(config, overrides, folder, job.runtime.choices["hydra/sweeper"] != "basic")
    try:
        settings = complete(plain(config), overrides)
        from lagwise.runs.training import train  # only now, so that a mistake is told at once

        train(settings, folder)
    except (LagwiseError, OSError) as error:
        raise PastHydra(error) from error
    return None


def resume_run(folder: Path, trust: bool) -> None:
    settings = files.read_settings(folder)
    if (folder / files.METRICS).exists():
        print(f"{folder} has finished already.")
        return
    files.check_trust(settings, trust)
    if settings["data"]["name"] == "frame":
        raise LagwiseError("This run was trained on a DataFrame, which is gone. Train it again.")
    from lagwise.runs.training import train

    if trust:
        own_configs()
    files.clear_remains(folder)
    train(settings, folder, resumed=True)


def _trial(config: DictConfig, overrides: list[str], folder: Path, search: bool) -> float:
    """The validation loss, for a sweeper to minimise. A failure is recorded, and the rest go on.

    A resumed search is replayed: given the same losses, its seeded sampler proposes the same
    trials. So there, unlike in a grid, a trial that failed is not tried again.
    """
    from lagwise.report.terminal import figure
    from lagwise.runs.leaderboard import rank_key

    failure, label = folder / files.FAILURE, f"[{folder.name}] {' '.join(overrides)}"
    if files.begun(folder) and files.read_settings(folder)["overrides"] != overrides:
        raise LagwiseError(
            f"{folder} holds another trial than {' '.join(overrides)}, and nothing is overwritten. "
            "A search can go on only with the sampler's seed and the space that it began with."
        )
    if not (folder / files.METRICS).exists() and not (search and failure.exists()):
        _attempt(config, overrides, folder)
    if not files.writes():
        return math.inf
    if failure.exists():
        print(f"{label}: failed. {files.read_json(failure)['cause']}", flush=True)
        return math.inf
    val = files.read_json(folder / files.METRICS)["val"]
    if search and not val:
        raise LagwiseError("A search has nothing to minimise: data.split has no validation part.")
    loss = val.get(key := rank_key(val))
    print(f"{label}: validation {key} {figure(loss) or 'unknown'}", flush=True)
    return math.inf if loss is None else loss


def _attempt(config: DictConfig, overrides: list[str], folder: Path) -> None:
    from lagwise.runs.training import train

    try:
        own_configs()
        files.clear_remains(folder)
        settings = complete(plain(config), overrides)
        if resumed := files.begun(folder):
            settings["data_hash"] = files.read_settings(folder)["data_hash"]
        train(settings, folder, resumed=resumed, quiet=True)
    except Exception as error:
        kind = "" if isinstance(error, LagwiseError) else f"{type(error).__name__}: "
        cause = f"{kind}{error}".strip()
        failure = {"model": config.model.name, "overrides": overrides, "cause": cause}
        files.write_json(folder / files.FAILURE, failure | {"traceback": traceback.format_exc()})
