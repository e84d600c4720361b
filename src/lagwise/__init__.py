"""Autoregressive sequence models: a calibrated forecast and an honest verdict from one call.

>>> run = lagwise.train(frame, model="lstm", target="Close", horizon=5)
>>> lagwise.load(run.path).predict(newer_frame)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lagwise.core.errors import LagwiseError

if TYPE_CHECKING:
    from lagwise.runs.api import load, train
    from lagwise.runs.contract import check_head
    from lagwise.runs.leaderboard import compare
    from lagwise.runs.run import Run

__all__ = ["LagwiseError", "Run", "check_head", "compare", "load", "train"]
_HOMES = {
    "Run": "run",
    "check_head": "contract",
    "compare": "leaderboard",
    "load": "api",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds, which `--help` and `inspect` must not pay."""
    if name not in _HOMES:
        raise AttributeError(f"module 'lagwise' has no attribute {name!r}")
    return getattr(import_module(f"lagwise.runs.{_HOMES[name]}"), name)
