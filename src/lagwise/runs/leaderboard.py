"""Ranking the runs under a folder: on validation, over seeds, beside the baselines."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.data.writing import write_csv
from lagwise.evaluation.significance import tied_with_best
from lagwise.runs import folder as files
from lagwise.runs.config import flattened

REPORTED = (
    "mse",
    "mae",
    "rmse",
    "smape",
    "mase",
    "pinball",
    "scaled_mse",
    "nll",
    "perplexity",
    "accuracy",
)
INCIDENTAL = (
    "seed",
    "overrides",
    "members",
    "resume",
    "trust",
    "data.path",
    "trainer.enable_progress_bar",
)
"""Settings that do not make another configuration."""


def rank_key(val: dict[str, Any]) -> str:
    """The scaled MSE ranks one series as the MSE does, and gives each of many an equal say."""
    return "nll" if "nll" in val else "scaled_mse"


@dataclass(frozen=True)
class Entry:
    folder: Path
    settings: dict[str, Any]
    metrics: dict[str, Any]
    record: dict[str, Any]

    @property
    def task(self) -> str:
        """Runs are ranked together only where this is the same."""
        data = self.settings["data"]
        scored = (
            [data[key] for key in ("horizon", "stride", "origin_time")],
            data.get("tokens"),
            data.get("vocabulary"),
        )
        return repr(
            (self.record["data_hash"], self.record["parts"], self.settings["folds"], scored)
        )

    @property
    def configuration(self) -> str:
        return repr({k: v for k, v in flattened(self.settings).items() if k not in INCIDENTAL})


def _label(overrides: list[str]) -> str:
    return " ".join(each for each in overrides if not each.startswith("seed=")) or "(defaults)"


def _summary(parts: dict[str, list[dict[str, Any]]]) -> dict[str, float]:
    """The mean and the standard deviation of each metric over runs."""
    row = {}
    for part, runs in parts.items():
        frame = pd.DataFrame(runs, dtype=float)
        for key in (key for key in frame if key in REPORTED or key.startswith("coverage_")):
            row |= {f"{part}_{key}": frame[key].mean(), f"{part}_{key}_std": frame[key].std()}
    return row


def _ranked(entries: list[Entry], root: Path) -> pd.DataFrame:
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.configuration].append(entry)
    key, rows, losses = rank_key(entries[0].metrics["val"]), [], []
    for runs in groups.values():
        metrics, best = (
            [run.metrics for run in runs],
            min(runs, key=lambda r: r.metrics["val"].get(key) or 0),
        )
        rows.append(
            {
                "kind": "model",
                "model": best.metrics["model"]["name"],
                "overrides": _label(best.settings["overrides"]),
                "runs": len(runs),
                "failed": 0,
                "base": "/".join(dict.fromkeys(m["model"]["base"] or "" for m in metrics)),
                "network_gain": pd.Series(
                    [m["model"]["network_gain"] for m in metrics], dtype=float
                ).mean(),
                "verdict": "/".join(
                    dict.fromkeys(m["verdict"]["result"] for m in metrics if m["verdict"])
                ),
            }
            | _summary({part: [m[part] for m in metrics] for part in ("val", "test")})
            | {"seconds": np.mean([m["seconds"]["fit"] for m in metrics])}
            | {"best_run": best.folder.relative_to(root).as_posix()}
        )
        losses.append(np.mean([run.record["val_losses"]["losses"]["model"] for run in runs], 0))
    for name in entries[0].metrics["val_baselines"]:
        if all(row["model"] != name for row in rows):
            own = min(entries, key=lambda e: e.metrics["val_baselines"][name].get(key) or 0)
            parts = {
                "val": [own.metrics["val_baselines"][name]],
                "test": [own.metrics["baselines"].get(name, {})],
            }
            rows.append(
                {"kind": "baseline", "model": name, "runs": 0, "failed": 0} | _summary(parts)
            )
            losses.append(np.array(own.record["val_losses"]["losses"][name]))

    frame = pd.DataFrame(rows)
    if f"val_{key}" not in frame:  # no validation part, so no rank
        return frame.assign(rank=pd.NA, tied_with_best=pd.NA)
    frame["tied_with_best"] = tied_with_best(losses, entries[0].record["val_losses"]["overlap"])
    frame = frame.sort_values([f"val_{key}", "kind"], kind="stable")
    return frame.assign(rank=np.arange(1, len(frame) + 1))


def leaderboard(root: Path) -> pd.DataFrame:
    """One row for each configuration and baseline. Each `group` is a ranking of its own."""
    tasks: dict[str, list[Entry]] = defaultdict(list)
    for folder in sorted(path.parent for path in root.rglob(files.METRICS)):
        if (folder / files.MODEL).exists():
            read = files.read_json(folder / files.METRICS), files.read_json(folder / files.RECORD)
            entry = Entry(folder, files.read_settings(folder), *read)
            tasks[entry.task].append(entry)
    rows = [
        row | {"group": group}
        for group, entries in enumerate(tasks.values(), 1)
        for row in _ranked(entries, root).to_dict("records")
    ]
    for path in sorted(root.rglob(files.FAILURE)):
        failure = files.read_json(path)
        label = _label(failure["overrides"])
        row = next((row for row in rows if row.get("overrides") == label), None)
        if row is None:
            name = next((o[6:] for o in failure["overrides"] if o.startswith("model=")), None)
            rows.append(
                row := {"kind": "model", "model": name, "overrides": label, "runs": 0, "failed": 0}
            )
        row |= {"failed": row["failed"] + 1, "cause": failure["cause"]}
    if not rows:
        raise LagwiseError(f"There is no finished run under {root}. Check dir=.")
    first = ["group", "rank", "kind", "model", "overrides", "runs", "failed", "tied_with_best"]
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=[*first, *(name for name in frame if name not in first)])
    return frame.astype({"group": "Int64", "rank": "Int64", "tied_with_best": "boolean"})


def compare(folder: str | Path = files.OUTPUTS, quiet: bool = True) -> pd.DataFrame:
    """Rank the runs under a folder, and write `leaderboard.csv`, a figure and a report there."""
    from lagwise.report import terminal

    root = Path(folder).expanduser()
    board = leaderboard(root)
    write_csv(board, root / "leaderboard.csv")
    if not quiet:
        terminal.show_leaderboard(board, root)
    return board


def winner(root: Path) -> Path:
    """The best run of the best configuration."""
    board = leaderboard(root)
    ranked = board[(board["kind"] == "model") & board["rank"].notna()]
    if ranked["group"].nunique() != 1:
        raise LagwiseError(
            f"{root} has no single winner: its runs differ in data, split or horizon, have no "
            "validation part, or failed. Name one of its runs with run=."
        )
    return root / ranked["best_run"].iloc[0]
