"""A run on numbers, from the table to the metrics: learn, backtest, forecast."""

from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.data.panel import Panel
from lagwise.data.splits import Span, Split, split_table, walk_forward
from lagwise.data.writing import time_text, write_csv
from lagwise.evaluation.backtest import Backtest
from lagwise.runs import folder as files
from lagwise.runs.fitted import Fitted, save
from lagwise.runs.forecasting import (
    Outlook,
    empty_bounds,
    forecast_table,
    missing_future,
    unseen_from,
)
from lagwise.runs.job import Job
from lagwise.runs.judging import (
    backtest_into,
    contest,
    scored_origins,
    write_free_run,
    write_history,
)
from lagwise.runs.learning import Learned, learn, refit

UNTESTED: dict[str, Any] = {"test": {}, "by_step": {}, "baselines": {}, "verdict": None}


@dataclass
class Results:
    metrics: dict[str, Any]
    record: dict[str, Any]  # what run.json holds of this kind of run
    notes: list[str] = field(default_factory=list)
    outlook: Outlook | None = None


def describe_span(table: Table, span: Span) -> dict[str, Any] | None:
    some = span[1] > span[0]
    if not some.any():
        return None
    first, last = span[0][some], span[1][some] - 1
    rows = np.array([first[table.instants[first].argmin()], last[table.instants[last].argmax()]])
    begin, end = time_text(table, rows).tolist()
    return {"first": begin, "last": end, "rows": int((last - first + 1).sum())}


def _model_facts(learned: Learned, settings: Settings) -> dict[str, Any]:
    fitted, records = learned.fitted, learned.records
    trained = sum(p.numel() for network in fitted.networks for p in network.parameters())
    return {
        "name": "+".join(dict.fromkeys(member["name"] for member in settings["members"])),
        "parameters": trained,
        "base": fitted.base if fitted.networks else None,
        "best_step": max((record["best_step"] for record in records), default=0),
        "share": learned.share if any(record["best_step"] for record in records) else None,
        "network_gain": None,
        "processes": max((record["processes"] for record in records), default=1),
        "members": len(records),
        "lookback": max(
            (n.blueprint.lookback for n in fitted.networks), default=learned.choices.lookback
        ),
        "horizon": settings["data"]["horizon"],
        "block": fitted.block,
    }


def _tested(
    backtest: Backtest, fitted: Fitted, against: str, model: dict[str, Any], folder: Path
) -> dict[str, Any]:
    write_csv(backtest.by_series(against), folder / "series.csv")
    metrics = backtest.metrics(against, fitted.base)
    gain = metrics.pop("network_gain")
    return metrics | {"model": model | {"network_gain": gain if fitted.networks else None}}


def _test_notes(panel: Panel, fitted: Fitted, levels: list[float]) -> list[str]:
    notes = empty_bounds("backtest", fitted.calibration.scores, levels)
    if flat := int(np.isnan(panel.encoding.scales.mase).sum()):
        notes.append(
            f"MASE leaves out {flat} series whose training rows never change from season to "
            "season, or are too few."
        )
    return notes


def plan(table: Table, settings: Settings) -> list[Split]:
    split = split_table(table, settings["data"]["split"], settings["data"]["horizon"])
    return walk_forward(table, split, settings["folds"], settings["sliding"])


def run_numbers(job: Job, table: Table, splits: list[Split]) -> Results | None:
    """None in a process that only helps to train."""
    settings, folder = job.settings, job.folder
    data, levels = settings["data"], settings["levels"]
    seconds, test, against = (
        {"fit": 0.0, "backtest": 0.0},
        (splits[0].test[0], splits[-1].test[1]),
        "",
    )
    base = ""
    with backtest_into(folder, levels) as backtest:
        for number, split in enumerate(splits, 1):
            started = perf_counter()
            learned = learn(job, table, split, f"fold{number}" * (len(splits) > 1), base)
            base = learned.fitted.base
            fitted, panel, calibration = learned.fitted, learned.panel, learned.fitted.calibration
            seconds["fit"] += (trained := perf_counter()) - started
            if number == 1:  # later folds validate on rows that this one is tested on
                against, val, val_losses = learned.against, learned.val, learned.val_losses
            origins = scored_origins(panel, test, data)
            origins = origins[torch.isin(origins, panel.origins(split.test, 1))]
            if len(origins) and files.writes():
                if not backtest.clock:
                    write_free_run(fitted, panel, origins, folder)
                entry = contest(fitted, panel, split, origins, settings, test[0])
                backtest.add(entry)
                calibration = entry.bands.afterwards
                del entry
            seconds["backtest"] += perf_counter() - trained
    final = refit(job, learned, calibration) if settings["refit"] else fitted
    if not files.writes():
        return None

    notes = []
    if data["returns"] and data["log"] and not fitted.encoding.log:
        notes.append(
            "Some values are zero or less, so differences are modelled in place of returns."
        )
    if fitted.encoding.log and not data["returns"]:
        notes.append("Logarithms are modelled, and reported in the file's units (data.log).")
    model = _model_facts(learned, settings)
    metrics = {"val": val["model"]} | UNTESTED | {"model": model}
    if backtest.clock:
        metrics |= _tested(backtest, fitted, against, model, folder)
        notes += _test_notes(panel, fitted, levels)
    metrics |= {"val_baselines": {name: val[name] for name in fitted.simple}, "seconds": seconds}
    parts = {"train": splits[-1].train, "val": splits[-1].val, "test": test}
    record = {
        "kind": "numbers",
        "prices": table.layout.prices,
        "against": against,
        "parts": {name: describe_span(table, span) for name, span in parts.items()},
        "lookback_curve": learned.choices.curve,
        "val_losses": val_losses,
    }
    save(final, folder)
    write_history(panel, folder)
    del learned, panel, backtest

    seen = describe_span(
        table, (table.starts[:-1], table.ends) if settings["refit"] else parts["train"]
    )
    assert seen
    advice = (
        ""
        if seen["rows"] == (table.ends - table.starts[:-1]).sum()
        else "; refit=true trains again on all rows"
    )
    notes.append(f"The weights have seen {seen['first']} to {seen['last']}{advice}.")
    if problem := missing_future(table, data["horizon"]):
        return Results(metrics, record, [*notes, f"There is no forecast: {problem}"])
    ahead = forecast_table(final, table, data["horizon"], levels)
    write_csv(ahead.as_text(), folder / "forecast.csv")
    return Results(metrics, record, notes + ahead.notes, ahead)


def evaluate_numbers(
    fitted: Fitted, table: Table, settings: Settings, saved: Results, folder: Path
) -> Results:
    """Backtest on the rows after those that training and validation used."""
    started, data, levels = perf_counter(), settings["data"], settings["levels"]
    begin, unseen = table.starts[:-1], unseen_from(fitted, table)
    split = Split.at(begin, unseen, unseen, table.ends)
    panel = Panel(
        table, fitted.encoding.extended(table, split.train), fitted.reach(data["horizon"])
    )
    origins = scored_origins(panel, split.test, data)
    if not len(origins):
        raise LagwiseError(
            f"There is nothing to score: a backtest needs {data['horizon']} rows after those that "
            f"the run was trained and validated on, and there are {(table.ends - unseen).max()}. "
            "Give a newer file with data.path=."
        )
    with backtest_into(folder, levels) as backtest:
        backtest.add(contest(fitted, panel, split, origins, settings, unseen))
    write_free_run(fitted, panel, origins, folder)
    write_history(panel, folder)
    metrics = saved.metrics | _tested(
        backtest, fitted, saved.record["against"], saved.metrics["model"], folder
    )
    metrics["seconds"] = metrics["seconds"] | {"backtest": perf_counter() - started}
    parts = saved.record["parts"] | {"test": describe_span(table, split.test)}
    return Results(metrics, saved.record | {"parts": parts}, _test_notes(panel, fitted, levels))
