"""`lagwise train`: one run or a sweep, started by Hydra."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import hydra
from hydra._internal.utils import get_args_parser

from lagwise.core.errors import LagwiseError
from lagwise.runs import folder as files
from lagwise.runs.config import CONF, explained, own_configs
from lagwise.runs.overrides import protect, quoted
from lagwise.runs.tasks import resume_run, task


def _given(overrides: Sequence[str], key: str) -> str | None:
    return next((o.partition("=")[2] for o in reversed(overrides) if o.startswith(f"{key}=")), None)


def train(arguments: Sequence[str]) -> None:
    parsed = get_args_parser().parse_intermixed_args(arguments)
    overrides = list(parsed.overrides)
    flags = [argument for argument in arguments if argument not in overrides]
    if parsed.help or parsed.hydra_help or parsed.cfg or parsed.info or parsed.shell_completion:
        _hydra(flags, [protect(each, parsed.multirun) for each in overrides])
    elif (resume := _given(overrides, "resume")) not in (None, "null"):
        _resume(Path(str(resume)).expanduser(), overrides)
    elif parsed.multirun or _given(overrides, "search"):
        _sweep([*dict.fromkeys(["-m", *flags])], overrides)
    else:
        # Hydra makes the folder that it is given, and a process that only helps needs none.
        folder = files.new_folder() if files.writes() else files.OUTPUTS
        ours = [] if _given(overrides, "hydra.run.dir") else [f"hydra.run.dir={folder}"]
        try:
            _hydra(flags, [protect(each) for each in [*overrides, *ours]])
        finally:
            with suppress(OSError):
                (
                    folder if ours and files.writes() else Path()
                ).rmdir()  # if a mistake left it empty


def _hydra(flags: Sequence[str], overrides: Sequence[str]) -> None:
    argv, sys.argv = sys.argv, ["lagwise", *overrides, *own_configs(), *flags]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises what it would print in its own way
    try:
        with explained(overrides):
            hydra.main(str(CONF), "config", version_base="1.3")(task)()
    finally:
        sys.argv = argv


def _sweep(flags: Sequence[str], overrides: Sequence[str]) -> None:
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise LagwiseError("Start a sweep without torchrun: trainer=ddp starts its own processes.")
    folder = Path(_given(overrides, "hydra.sweep.dir") or files.new_folder()).expanduser()
    if "${" in str(folder):
        raise LagwiseError("Give hydra.sweep.dir as a plain path, without ${…}.")
    files.refuse_if_used(folder)
    kept = [each for each in overrides if not each.startswith("hydra.sweep.dir=")]
    command = {"flags": list(flags), "overrides": kept}
    files.write_json(folder / files.SWEEP, command)
    try:
        _launch(folder, **command)
    except LagwiseError:
        if not any(path.is_dir() for path in folder.iterdir()):  # it never began
            for name in (files.SWEEP, "multirun.yaml"):
                (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                folder.rmdir()
        raise


def _launch(folder: Path, flags: Sequence[str], overrides: Sequence[str]) -> None:
    from lagwise.runs.leaderboard import compare

    protected = [protect(each, sweep=True) for each in overrides]
    try:
        _hydra(flags, [*protected, f"hydra.sweep.dir={quoted(str(folder))}"])
    except (KeyboardInterrupt, SystemExit):
        print(f"\nStopped. Continue with: lagwise train resume={folder}", file=sys.stderr)
        raise KeyboardInterrupt from None
    if failed := int(compare(folder, quiet=False)["failed"].sum()):
        raise LagwiseError(
            f"{failed} of the trials failed. Each one's {files.FAILURE} holds its cause."
        )


def _resume(folder: Path, overrides: Sequence[str]) -> None:
    trust = _given(overrides, "trust") == "true"
    if others := [each for each in overrides if not each.startswith(("resume=", "trust="))]:
        print(f"A resumed run keeps its own settings. Ignored: {' '.join(others)}", file=sys.stderr)
    own_configs()
    if not (folder / files.SWEEP).exists():
        resume_run(folder, trust)
        return
    command = files.read_json(folder / files.SWEEP)
    risky = ("_target_", "generator", "${", "searchpath", "+hydra", "launcher.", "env_set")
    found = [each for each in command["flags"] if each not in ("-m", "--multirun")]
    found += [each for each in command["overrides"] if any(word in each for word in risky)]
    if found and not trust:
        raise LagwiseError(
            f"This sweep was started with {found[0]}, which can run code. "
            "If it is yours, add trust=true."
        )
    _launch(folder, **command)
