"""A sweep: its command is saved, Hydra runs its trials, and a leaderboard ends it."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hydra.plugins.sweeper import Sweeper

from lagwise.cli.launch import chosen_folder, launch, resumable, resume_hint
from lagwise.core.errors import LagwiseError
from lagwise.runs import folder as files
from lagwise.runs.overrides import harmless, protect, without

FOLDER_KEY = "hydra.sweep.dir"
_NUMBER = re.compile(r"=-?\d[\d.e-]*$")
MAY_CHANGE = ("hydra/launcher=", "hydra.launcher.", "hydra.sweeper.n_trials=")
"""What a resumed sweep may be told afresh, as it changes no trial."""


def start(flags: Sequence[str], overrides: Sequence[str]) -> None:
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise LagwiseError("Start a sweep without torchrun: trainer=ddp starts its own processes.")
    folder, overrides = chosen_folder(FOLDER_KEY, overrides), without(overrides, FOLDER_KEY)
    with files.removed_if_empty(folder):
        files.reserve(folder, files.SWEEP)
        files.write_json(folder / files.SWEEP, {"flags": flags, "overrides": overrides})
        try:
            _run(folder, flags, overrides)
        except LagwiseError:
            if not any(path.is_dir() for path in folder.iterdir()):  # no trial began
                for name in (files.SWEEP, "multirun.yaml"):
                    (folder / name).unlink(missing_ok=True)
            raise


def resume(folder: Path, changes: Sequence[str], trust: bool) -> None:
    """Give the saved command again. Each trial sees from its folder how far it had come."""
    command = files.read_json(folder / files.SWEEP)
    flags, overrides = command["flags"], command["overrides"]
    risks = [*flags, *(each for each in overrides if not harmless(each))]
    if risks and not trust:
        raise LagwiseError(
            f"This sweep was started with {risks[0]}, which can run code. "
            "If it is yours, add trust=true."
        )
    if Path.cwd().is_relative_to(folder.resolve()) and not trust:
        raise LagwiseError(
            "A sweep uses the configs and modules of the working folder. Resume it from where it "
            "was started or, if it is yours, add trust=true."
        )
    if any(each.startswith("hydra/launcher=") for each in changes):
        overrides = [each for each in overrides if not each.startswith(MAY_CHANGE[:2])]
    _run(folder, flags, [*overrides, *changes])


def _run(folder: Path, flags: Sequence[str], overrides: Sequence[str]) -> None:
    protected = [protect(each, sweep=True) for each in (*overrides, f"{FOLDER_KEY}={folder}")]
    logging.getLogger("optuna.storages").setLevel(logging.WARNING)  # "A new study created…"
    with resumable(folder), _checking_each_kind_once():
        try:
            launch(["-m", *flags], protected)
        except Exception as error:
            if not type(error).__module__.startswith(("joblib", "submitit")):
                raise
            reason = str(error).strip().partition("\n")[0]  # a trial's own errors never get here
            raise LagwiseError(f"The launcher stopped: {reason} {resume_hint(folder)}") from error
    from lagwise.runs.leaderboard import compare

    if failed := int(compare(folder, quiet=False)["failed"].sum()):
        raise LagwiseError(
            f"{failed} of the trials failed. Each one's {files.FAILURE} holds its cause."
        )


@contextmanager
def _checking_each_kind_once() -> Iterator[None]:
    """Hydra composes every trial an extra time to find mistakes early, which is a third of a short
    trial's overhead and is not shared between jobs. Trials that differ only in numbers need one.
    """
    check_all = Sweeper.validate_batch_is_legal

    def check(self: Sweeper, batch: Sequence[Sequence[str]]) -> None:
        kinds = {tuple(_NUMBER.sub("", each) for each in trial): trial for trial in batch}
        check_all(self, list(kinds.values()))

    Sweeper.validate_batch_is_legal = check  # type: ignore[method-assign]
    try:
        yield
    finally:
        Sweeper.validate_batch_is_legal = check_all  # type: ignore[method-assign]
