"""Handing a command to Hydra, as if it had been typed."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shlex import quote

import hydra

from lagwise.core.errors import LagwiseError
from lagwise.runs import folder as files
from lagwise.runs.config import CONF, explained, own_configs
from lagwise.runs.overrides import value_of
from lagwise.runs.tasks import PastHydra, task


def launch(flags: Sequence[str], overrides: Sequence[str]) -> None:
    argv, sys.argv = sys.argv, ["lagwise", *own_configs(), *overrides, *flags]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises what it would print in its own way
    try:
        with explained():
            hydra.main(str(CONF), "config", version_base="1.3")(task)()
    except PastHydra as carrier:
        raise carrier.args[0] from None
    finally:
        sys.argv = argv


def chosen_folder(key: str, overrides: Sequence[str]) -> Path:
    """The folder that `key` names, or a new one. It is settled once, for all trials and ranks."""
    given = value_of(key, overrides)
    if given and "${" in given:
        raise LagwiseError(f"Give {key} as a plain path, without ${{…}}.")
    return Path(given).expanduser() if given else files.new_folder()


def resume_hint(folder: Path) -> str:
    return f"Continue with: lagwise train resume={quote(str(folder))}"


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if files.writes() and (files.begun(folder) or (folder / files.SWEEP).exists()):
            print(f"\nStopped. {resume_hint(folder)}", file=sys.stderr)
        raise
