"""`lagwise train`: one run, a sweep, or the rest of either."""

import sys
from collections.abc import Sequence
from pathlib import Path

from hydra._internal.utils import get_args_parser

from lagwise.cli import sweep
from lagwise.cli.launch import chosen_folder, launch, resumable
from lagwise.runs import folder as files
from lagwise.runs.overrides import protect, value_of, without
from lagwise.runs.tasks import resume_run


def train(arguments: Sequence[str]) -> None:
    parser = get_args_parser()
    parser.prog, parser.usage = "lagwise train", "%(prog)s [-m] [key=value ...]"
    parsed = parser.parse_intermixed_args(arguments)
    overrides = list(parsed.overrides)
    flags = [argument for argument in arguments if argument not in overrides]
    if parsed.help or parsed.hydra_help or parsed.cfg or parsed.info or parsed.shell_completion:
        launch(flags, [protect(each, parsed.multirun) for each in overrides])
    elif folder := value_of("resume", overrides):
        _resume(Path(folder).expanduser(), overrides)
    elif parsed.multirun or value_of("search", overrides) or "hydra.mode=MULTIRUN" in overrides:
        sweep.start([flag for flag in flags if flag not in ("-m", "--multirun")], overrides)
    else:
        _run(flags, overrides)


def _run(flags: Sequence[str], overrides: Sequence[str]) -> None:
    key = "hydra.run.dir"
    # Hydra makes the folder that it is given, and a process that only helps needs none.
    unneeded = not files.writes() and not value_of(key, overrides)
    folder = files.OUTPUTS if unneeded else chosen_folder(key, overrides)
    with files.removed_if_empty(folder), resumable(folder):
        launch(flags, [protect(each) for each in (*without(overrides, key), f"{key}={folder}")])


def _resume(folder: Path, overrides: Sequence[str]) -> None:
    trust, others = value_of("trust", overrides) == "true", without(overrides, "resume", "trust")
    is_sweep = (folder / files.SWEEP).exists()
    changes = [each for each in others if is_sweep and each.startswith(sweep.MAY_CHANGE)]
    if ignored := [each for each in others if each not in changes]:
        print(f"What is resumed keeps its settings. Ignored: {' '.join(ignored)}", file=sys.stderr)
    if is_sweep:
        sweep.resume(folder, changes, trust)
    else:
        with resumable(folder):
            resume_run(folder, trust)
