"""The functions that `import lagwise` offers. They compose the same configs as the command line."""

from pathlib import Path
from typing import Any

import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.data.sources import Source
from lagwise.runs import folder as files
from lagwise.runs.config import CONF, compose, own_configs
from lagwise.runs.leaderboard import winner
from lagwise.runs.overrides import protect, spell
from lagwise.runs.rules import complete
from lagwise.runs.run import Run


def _override(key: str, value: Any) -> str:
    """`horizon=5` is data.horizon=5, and `trainer__max_steps=9` is trainer.max_steps=9."""
    key = key.replace("__", ".")
    top = files.read_yaml(CONF / "config.yaml")
    if key in top["data"] or key == "tokens":
        key = f"data.{key}"
    return protect(f"{key}={spell(value)}")


def train(
    source: Source | None = None,
    /,
    *overrides: str,
    out: str | Path | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Run:
    """Train, judge and forecast on a DataFrame or a path, as `lagwise train` does.

    Settings are overrides (`"optimizer.lr=0.01"`) or keywords (`model="lstm"`, `horizon=5`).
    """
    from lagwise.runs.training import train as train_run

    frame = source if isinstance(source, pd.DataFrame) else None
    given = [*map(protect, overrides), *(_override(key, value) for key, value in settings.items())]
    if source is not None:
        if not any(each.startswith(("data=", "experiment=")) for each in given):
            given.insert(0, "data=csv")
        given.append(f"data.path={spell(source if frame is None else None)}")
    composed = complete(compose(given), given)
    if composed["resume"] is not None:
        raise LagwiseError("Resume from the command line: lagwise train resume=DIR")
    if frame is not None:
        if "tokens" in composed["data"]:
            raise LagwiseError("data=text reads a file, not a DataFrame. Pass its path.")
        composed["data"]["name"] = "frame"
    folder = files.new_folder() if out is None else Path(out).expanduser()
    train_run(composed, folder, frame, quiet=quiet)
    return Run(folder, trust=True)


def load(path: str | Path | None = None, trust: bool = False) -> Run:
    """A saved run, a sweep's winner or, with no path, the newest run under `outputs/`.

    `trust=True` allows a run whose head is not part of lagwise: its module is imported.
    """
    folder = files.newest_run() if path is None else Path(path).expanduser()
    if (folder / files.SWEEP).exists():
        folder = winner(folder)
    if trust:
        own_configs()
    return Run(folder, trust)
