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
from lagwise.runs.overrides import without

Row = dict[str, Any]
ERRORS = ("mse", "mae", "rmse", "smape", "mase", "pinball", "scaled_mse")
REPORTED = (*ERRORS, "nll", "perplexity", "accuracy")
_CIRCUMSTANCES = ("resume", "trust", "data.path", "trainer.enable_progress_bar")
INCIDENTAL = ("seed", "overrides", "members", *_CIRCUMSTANCES)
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
        keys = ("horizon", "stride", "origin_time", "tokens", "vocabulary")
        scored = [self.settings["data"].get(key) for key in keys]
        return repr(
            [self.record["data_hash"], self.record["parts"], self.settings["folds"], scored]
        )

    @property
    def configuration(self) -> str:
        return repr(sorted(i for i in flattened(self.settings).items() if i[0] not in INCIDENTAL))

    def losses(self, name: str) -> np.ndarray:
        """On validation, over time: of the "model", or of a baseline."""
        return np.array(self.record["val_losses"]["losses"][name], dtype=float)


def _label(overrides: list[str]) -> str:
    return " ".join(without(overrides, "seed")) or "(defaults)"


def _loss(val: dict[str, Any]) -> float:
    loss = val.get(rank_key(val))
    return np.inf if loss is None else loss


def _summary(val: list[dict[str, Any]], test: list[dict[str, Any]]) -> Row:
    """The mean and the standard deviation of each metric over runs."""
    row: Row = {}
    for part, runs in {"val": val, "test": test}.items():
        frame = pd.DataFrame(runs, dtype=float)
        for key in (key for key in frame if key in REPORTED or key.startswith("coverage_")):
            row |= {f"{part}_{key}": frame[key].mean(), f"{part}_{key}_std": frame[key].std()}
    return row


def _model_row(runs: list[Entry], root: Path) -> Row:
    metrics, best = [run.metrics for run in runs], min(runs, key=lambda r: _loss(r.metrics["val"]))
    gains = pd.Series([m["model"]["network_gain"] for m in metrics], dtype=float)
    return {
        "kind": "model",
        "model": best.metrics["model"]["name"],
        "overrides": _label(best.settings["overrides"]),
        "runs": len(runs),
        "failed": 0,
        "base": "/".join(dict.fromkeys(m["model"]["base"] or "" for m in metrics)),
        "network_gain": gains.mean(),
        "verdict": "/".join(dict.fromkeys(m["verdict"]["result"] for m in metrics if m["verdict"])),
        **_summary([m["val"] for m in metrics], [m["test"] for m in metrics]),
        "seconds": np.mean([m["seconds"]["fit"] for m in metrics]),
        "best_run": best.folder.relative_to(root).as_posix(),
    }


def _ranked(entries: list[Entry], root: Path) -> list[Row]:
    configurations: dict[str, list[Entry]] = defaultdict(list)
    baselines: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        configurations[entry.configuration].append(entry)
        for name in entry.metrics["val_baselines"]:
            baselines[name].append(entry)
    rows = [_model_row(runs, root) for runs in configurations.values()]
    losses = [np.mean([run.losses("model") for run in runs], 0) for runs in configurations.values()]
    for name, runs in baselines.items():
        if all(row["model"] != name for row in rows):
            # A baseline too depends on the settings, such as the lookback: show it at its best.
            own = min(runs, key=lambda run: _loss(run.metrics["val_baselines"][name]))
            val, test = own.metrics["val_baselines"][name], own.metrics["baselines"].get(name, {})
            rows.append({"kind": "baseline", "model": name, "runs": 0, "failed": 0})
            rows[-1] |= _summary([val], [test])
            losses.append(own.losses(name))

    column = f"val_{rank_key(entries[0].metrics['val'])}"
    scored = [place for place, row in enumerate(rows) if np.isfinite(row.get(column, np.nan))]
    if not scored:  # no validation part, so no rank
        return rows
    scored.sort(key=lambda place: (rows[place][column], rows[place]["kind"]))
    overlap = entries[0].record["val_losses"]["overlap"]
    ties = tied_with_best([losses[place] for place in scored], overlap)
    for rank, (place, tied) in enumerate(zip(scored, ties, strict=True), 1):
        rows[place] |= {"rank": rank, "tied_with_best": tied}
    return sorted(rows, key=lambda row: row.get("rank", np.inf))


def _survey(root: Path) -> tuple[list[Entry], list[Row]]:
    """The finished runs, and the model, overrides and cause of each of the others."""
    entries, failures = [], []
    found = (path for name in (files.CONFIG, files.FAILURE) for path in root.rglob(name))
    for folder in sorted({path.parent for path in found}):
        if (folder / files.FAILURE).exists():
            failures.append(files.read_json(folder / files.FAILURE))
            continue
        try:
            settings = files.read_settings(folder)
        except LagwiseError:
            continue  # some other program's config.yaml
        failure = {"model": settings["model"]["name"], "overrides": settings["overrides"]}
        try:
            read = files.read_json(folder / files.METRICS), files.read_json(folder / files.RECORD)
            entries.append(Entry(folder, settings, *read))
        except FileNotFoundError:
            failures.append(failure | {"cause": f"{folder} has not finished."})
        except LagwiseError as error:
            failures.append(failure | {"cause": str(error)})
    return entries, failures


def leaderboard(root: Path) -> pd.DataFrame:
    """One row for each configuration and baseline. Each `group` is a ranking of its own."""
    entries, failures = _survey(root)
    tasks: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        tasks[entry.task].append(entry)
    rows = [
        row | {"group": group}
        for group, runs in enumerate(tasks.values(), 1)
        for row in _ranked(runs, root)
    ]
    for failure in failures:
        label = _label(failure["overrides"])
        row = next((row for row in rows if row.get("overrides") == label), None)
        if row is None:
            row = {"kind": "model", "model": failure["model"], "overrides": label}
            row |= {"runs": 0, "failed": 0, "group": 1 if len(tasks) < 2 else None}
            rows.append(row)
        row |= {"failed": row["failed"] + 1, "cause": failure["cause"]}
    if not rows:
        raise LagwiseError(f"There is no run under {root}. Check dir=.")
    first = ["group", "rank", "kind", "model", "overrides", "runs", "failed", "tied_with_best"]
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=[*first, *(name for name in frame if name not in first)])
    return frame.astype({"group": "Int64", "rank": "Int64", "tied_with_best": "boolean"})


def compare(folder: str | Path = files.OUTPUTS, quiet: bool = True) -> pd.DataFrame:
    """Rank the runs under a folder, and write `leaderboard.csv`, a figure and a report there."""
    from lagwise.report import terminal
    from lagwise.report.publish import publish_sweep

    root = Path(folder).expanduser()
    board = leaderboard(root)
    write_csv(board, root / "leaderboard.csv")
    publish_sweep(root, board)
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
