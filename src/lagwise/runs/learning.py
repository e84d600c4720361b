"""From a table and a split to a fitted, calibrated model. No test row is read here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.data.panel import Panel
from lagwise.data.splits import Split
from lagwise.data.tape import thin
from lagwise.evaluation.backtest import RIVALS, forecast_all, overlap_of, point_scores
from lagwise.evaluation.calibration import Calibration
from lagwise.evaluation.selection import Choices, simple_forecasts
from lagwise.evaluation.shrinkage import believed_share
from lagwise.evaluation.significance import stretches
from lagwise.evaluation.yardsticks import naive_errors
from lagwise.models.forecasters import Ensemble, Forecaster, Rolled
from lagwise.models.stepper import Baseline
from lagwise.runs.building import blueprint_of, untrained
from lagwise.runs.fitted import Fitted
from lagwise.runs.job import Job
from lagwise.runs.preparing import lay_out, objective_of, prepare


@dataclass(frozen=True)
class Learned:
    fitted: Fitted
    panel: Panel
    choices: Choices
    against: str  # the rival that the verdict is about
    val: dict[str, dict[str, float]]  # the errors of "model", and of each simple forecast
    val_losses: dict[str, Any]  # over time, by which a leaderboard tells models apart
    records: list[dict[str, Any]]  # of each network's training
    share: float  # of the networks' correction that is kept


def at_origin_time(panel: Panel, origins: Tensor, origin_time: str | None) -> Tensor:
    if origin_time is None or not len(origins):
        return origins
    times = panel.table.times[panel.rows(origins)]
    try:
        wanted = pd.Timedelta(":".join([*str(origin_time).split(":"), "0", "0"][:3]))
        origins = origins[times - times.astype("datetime64[D]") == wanted.to_timedelta64()]
    except (TypeError, ValueError):
        origins = origins[:0]
    if not len(origins):
        raise LagwiseError(
            f"No origin falls at data.origin_time={origin_time}. Give the time of day of the last "
            "row that a forecast may see, such as 11:00."
        )
    return origins


def _name(settings: Settings, member: int, stage: str) -> str:
    models = settings["members"]
    name = models[member % len(models)]["name"]
    return "-".join(filter(None, [name, str(member + 1) * (settings["ensemble"] > 1), stage]))


def _last_times(table: Table, ends: np.ndarray) -> np.ndarray:
    """For each series the time of the row before `ends`; for one with none, the latest of all."""
    times, some = table.instants[ends - 1].view(np.int64), ends > table.starts[:-1]
    return np.where(some, times, times[some].max())


def _validate(
    panel: Panel, origins: Tensor, forecasters: dict[str, Forecaster], horizon: int
) -> tuple[dict[str, dict[str, float]], dict[str, np.ndarray]]:
    """Each forecaster's errors, and its loss at each origin."""
    scores, losses = {}, {}
    for name, forecaster in forecasters.items():
        centre = forecaster(panel.tape, origins, horizon).centre
        scores[name], losses[name] = point_scores(panel, origins, centre)
    return scores, losses


def learn(job: Job, table: Table, split: Split, stage: str = "", base: str = "") -> Learned:
    """A later fold is given the first one's `base`, so that one base spans the pooled backtest."""
    settings = job.settings
    data, model, horizon = settings["data"], settings["model"], settings["data"]["horizon"]
    block = horizon if model["block"] == "auto" else model["block"]
    panel, choices = prepare(table, split, settings, block)
    chosen = choices.base if model["base"] == "auto" else model["base"]
    base = base or model.get("baseline") or chosen
    simple = {n: s for n, s in choices.simple.items() if n in (*RIVALS, "linear", base)}

    val = panel.part(split.val, horizon)
    val = replace(val, origins=at_origin_time(panel, val.origins, data["origin_time"]))
    networks, records = [], []
    for member in range(0 if "baseline" in model else settings["ensemble"]):
        blueprint = blueprint_of(panel, split.train, settings, member, choices, block)
        train = panel.training(split.train, blueprint.lookback)
        seed = job.seed(member)
        networks.append(untrained(blueprint, simple.get(base), panel, train))
        records.append(
            job.train(_name(settings, member, stage), networks[-1], (panel.tape, train, val), seed)
        )

    share = 1.0
    if any(record["best_step"] for record in records):
        power = objective_of(table, settings).get("power", 2)
        share = believed_share(panel.tape, val, networks, power)
    for network in networks:
        network.shrink(share)

    forecaster = Ensemble(networks or [Baseline(simple[base], block)])
    forecast = forecast_all(forecaster, panel, val.origins, horizon)
    baselines: dict[str, Forecaster] = {n: Rolled(Baseline(s, block)) for n, s in simple.items()}
    scores, losses = _validate(panel, val.origins, baselines, horizon)
    scores["model"], losses["model"] = point_scores(panel, val.origins, forecast.centre)
    contested = losses
    if not len(val.origins):
        origins = thin(panel.training(split.train, choices.lookback, horizon).origins, 8192)
        contested = _validate(panel, origins, baselines, horizon)[1]
    against = min(RIVALS, key=lambda name: contested[name].sum().round(9))
    over_time = stretches(
        losses, panel.clock(val.origins, split.val[0]), overlap_of(val.origins, horizon)
    )
    fitted = Fitted(
        layout=table.layout,
        encoding=panel.encoding,
        simple=simple,
        base=base,
        networks=networks,
        block=block,
        calibration=Calibration.learn(panel, val.origins, forecast, split.val[0]),
        naive_errors=naive_errors(panel, val.origins, horizon),
        seen=_last_times(table, split.val[1]),
    )
    return Learned(fitted, panel, choices, against, scores, over_time, records, share)


def refit(job: Job, learned: Learned, calibration: Calibration) -> Fitted:
    """The same choices again on every row, each network for as many steps as served it best."""
    table, settings, old = learned.panel.table, job.settings, learned.fitted
    everything = table.starts[:-1], table.ends
    panel = lay_out(table, everything, settings, old.encoding.log)
    panel = Panel(table, replace(panel.encoding, codings=old.encoding.codings), panel.reach)
    simple = simple_forecasts(
        panel, everything, learned.choices.trials, settings["data"]["horizon"]
    )
    simple = {name: simple[name] for name in old.simple}
    networks = []
    for member, (tested, record) in enumerate(zip(old.networks, learned.records, strict=True)):
        train = panel.training(everything, tested.blueprint.lookback)
        seed = job.seed(member)
        networks.append(untrained(tested.blueprint, simple.get(old.base), panel, train))
        if record["best_step"]:
            data = panel.tape, train, replace(train, origins=train.origins[:0])
            job.train(
                _name(settings, member, "refit"), networks[-1], data, seed, record["best_step"]
            )
            networks[-1].shrink(learned.share)
    seen = _last_times(table, table.ends)
    return replace(
        old,
        encoding=panel.encoding,
        simple=simple,
        networks=networks,
        calibration=calibration,
        seen=seen,
    )
