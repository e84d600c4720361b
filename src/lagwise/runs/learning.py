"""From a table and a split to a fitted, calibrated model. No test row is read here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.data.panel import Encoding, Panel
from lagwise.data.scales import suits_logs
from lagwise.data.splits import Span, Split
from lagwise.data.tape import Part, thin
from lagwise.evaluation.backtest import RIVALS, forecast_all, overlap_of, point_scores
from lagwise.evaluation.calibration import Calibration
from lagwise.evaluation.selection import (
    Choices,
    Goal,
    choose,
    lookbacks,
    season_of,
    simple_forecasts,
)
from lagwise.evaluation.significance import stretches
from lagwise.evaluation.yardsticks import naive_errors
from lagwise.models.baselines import Simple
from lagwise.models.forecasters import Ensemble, Forecaster, Rolled
from lagwise.models.network import Blueprint, Network
from lagwise.models.ridge import ANCHORS
from lagwise.models.smoothing import smoothing_reach
from lagwise.models.stepper import Baseline
from lagwise.runs.fitted import Fitted
from lagwise.runs.job import Job, head_of


@dataclass(frozen=True)
class Learned:
    fitted: Fitted
    panel: Panel
    choices: Choices
    against: str  # the rival that the verdict is about
    val: dict[str, dict[str, float]]  # the errors of "model", and of each simple forecast
    val_losses: dict[str, Any]  # over time, by which a leaderboard tells models apart
    records: list[dict[str, Any]]  # of each network's training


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


def _stateful(settings: Settings) -> bool:
    return settings["model"]["stateful"] is True


def _panel(table: Table, train: Span, settings: Settings, log: bool) -> Panel:
    data, model = settings["data"], settings["model"]
    encoding = Encoding.measure(
        table,
        train,
        log=log,
        returns=data["returns"],
        joint=data["joint"],
        calendar=data["time_features"],
    )
    if model["scaling"] == "none":
        encoding = encoding.unscaled()
    fixed = None if data["lookback"] == "auto" else data["lookback"]
    longest = max(lookbacks(train, 1, fixed) + settings["vary"]["lookback"])
    rows = int((train[1] - train[0]).max())
    if longest >= rows:
        raise LagwiseError(
            f"Too few rows: data.lookback={longest} needs {longest + 1} training rows, and there "
            f"are {rows} of {int((table.ends - table.starts[:-1]).max())} in all. "
            "Shorten it, or set data.lookback=auto."
        )
    season = season_of(table, train)
    reach = max(longest, season, smoothing_reach(season), data["horizon"]) + 1
    return Panel(table, encoding, reach + 3 * model["bptt"] * _stateful(settings))


def _blueprint(
    panel: Panel, train: Part, settings: Settings, member: int, lookback: int, block: int
) -> Blueprint:
    models, lengths = settings["members"], settings["vary"]["lookback"] or [lookback]
    model, lookback = models[member % len(models)], lengths[member % len(lengths)]
    tape, stateful = panel.tape, _stateful(settings)
    sizes = {name: getattr(tape, name) for name in ("past", "future", "static", "calendar")}
    local = model["scaling"] in ("auto", "window") and not stateful and lookback > 1
    season = panel.table.layout.season or 1
    # One series has too few seasons to learn their mix from, and does better without.
    seasonal = local and panel.series > 1 and not panel.encoding.returns and lookback >= 2 * season
    return Blueprint(
        head=head_of(model),
        objective=settings["objective"],
        lookback=lookback,
        block=block,
        stateful=stateful,
        init=model["init"],
        channels=panel.channels,
        patch=1 if stateful or not model["patches"] else -(-lookback // model["patches"]),
        local=local,
        season=season if seasonal else 1,
        returns=panel.encoding.returns,
        gaps=not tape.window(thin(train.origins, 4096), lookback).observed.all(),
        **{name: 0 if part is None else part.shape[1] for name, part in sizes.items()},
    )


@torch.no_grad()
def _set_gain(network: Network, panel: Panel, train: Part) -> None:
    """Measure how far off the untrained network is at each step, robustly."""
    origins = thin(train.origins, 2048)
    window = panel.tape.window(origins, network.reach, network.block)
    _, anchor, unit = network.eval()(window)[0]
    labels, usable = panel.tape.labels(origins, network.block, train.usable)
    errors = ((labels - anchor[:, 0]) / unit[:, 0]).abs().masked_fill(~usable, torch.nan)
    errors = errors.transpose(0, 1).flatten(1)
    typical = errors.minimum(errors.nanquantile(0.98, 1, keepdim=True)).nanmean(1, keepdim=True)
    network.train().gain.copy_((1.25 * typical).nan_to_num(1.0).clamp_min(1e-3))


def _network(
    job: Job, blueprint: Blueprint, base: Simple | None, panel: Panel, train: Part
) -> Network:
    network = Network(blueprint, base)
    if blueprint.init == "zero":
        _set_gain(network, panel, train)
    return network


def _name(settings: Settings, member: int, stage: str) -> str:
    models = settings["members"]
    name = models[member % len(models)]["name"]
    return "-".join(filter(None, [name, str(member + 1) * (settings["ensemble"] > 1), stage]))


def _last_times(table: Table, ends: np.ndarray) -> np.ndarray:
    """For each series the time of the row before `ends`; for one with none, the latest of all."""
    times, some = table.instants[ends - 1].view(np.int64), ends > table.starts[:-1]
    return np.where(some, times, times[some].max())


def _prepare(table: Table, split: Split, settings: Settings, block: int) -> tuple[Panel, Choices]:
    """With data.log=auto, logarithms are tried where the training rows suggest them."""
    data, logs = settings["data"], [settings["data"]["log"]]
    if data["returns"]:
        logs = [bool(data["log"]) and not (table.values <= 0).any()]
    elif data["log"] == "auto":
        logs = [False, True] if suits_logs(table, split.train) else [False]
    goal = Goal(
        horizon=data["horizon"],
        block=block,
        lookback=None if data["lookback"] == "auto" else data["lookback"],
        power=settings["objective"].get("power", 2),
        anchors=ANCHORS[
            : 1 if data["returns"] else 2 if settings["model"]["scaling"] == "window" else 3
        ],
    )
    panels = (_panel(table, split.train, settings, log) for log in logs)
    tried = ((panel, choose(panel, split, goal)) for panel in panels)
    return min(tried, key=lambda pair: pair[1].error)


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
    panel, choices = _prepare(table, split, settings, block)
    chosen = choices.base if model["base"] == "auto" else model["base"]
    base = base or model.get("baseline") or chosen
    simple = {n: s for n, s in choices.simple.items() if n in (*RIVALS, "linear", base)}

    val = panel.part(split.val, horizon)
    val = replace(val, origins=at_origin_time(panel, val.origins, data["origin_time"]))
    networks, records = [], []
    for member in range(0 if "baseline" in model else settings["ensemble"]):
        train = panel.training(split.train, choices.lookback)
        blueprint = _blueprint(panel, train, settings, member, choices.lookback, block)
        train = panel.training(split.train, blueprint.lookback)
        seed = job.seed(member)
        networks.append(_network(job, blueprint, simple.get(base), panel, train))
        records.append(
            job.train(_name(settings, member, stage), networks[-1], (panel.tape, train, val), seed)
        )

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
    return Learned(fitted, panel, choices, against, scores, over_time, records)


def refit(job: Job, learned: Learned, calibration: Calibration) -> Fitted:
    """The same choices again on every row, each network for as many steps as served it best."""
    table, settings, old = learned.panel.table, job.settings, learned.fitted
    everything = table.starts[:-1], table.ends
    panel = _panel(table, everything, settings, old.encoding.log)
    panel = Panel(table, replace(panel.encoding, codings=old.encoding.codings), panel.reach)
    simple = simple_forecasts(
        panel, everything, learned.choices.trials, settings["data"]["horizon"]
    )
    simple = {name: simple[name] for name in old.simple}
    networks = []
    for member, (tested, record) in enumerate(zip(old.networks, learned.records, strict=True)):
        train = panel.training(everything, tested.blueprint.lookback)
        seed = job.seed(member)
        networks.append(_network(job, tested.blueprint, simple.get(old.base), panel, train))
        if record["best_step"]:
            data = panel.tape, train, replace(train, origins=train.origins[:0])
            job.train(
                _name(settings, member, "refit"), networks[-1], data, seed, record["best_step"]
            )
    seen = _last_times(table, table.ends)
    return replace(
        old,
        encoding=panel.encoding,
        simple=simple,
        networks=networks,
        calibration=calibration,
        seen=seen,
    )
