"""From settings and a panel to a network that is ready to train."""

import torch

from lagwise.core.build import Settings
from lagwise.data.panel import Panel
from lagwise.data.splits import Span
from lagwise.data.tape import Part, thin
from lagwise.evaluation.selection import Choices
from lagwise.models.baselines import Simple
from lagwise.models.network import Blueprint, Network
from lagwise.runs.job import head_of
from lagwise.runs.preparing import objective_of

ROWS_PER_INPUT = 40


def _affordable(panel: Panel, span: Span, choices: Choices) -> int:
    """The chosen τ, or a shorter one if the rows are too few for so many inputs. The base keeps
    its long memory either way.
    """
    covariates = (part for part in (panel.tape.past, panel.tape.future) if part is not None)
    inputs = panel.channels + sum(part.shape[1] for part in covariates)
    most = (span[1] - span[0]).sum() * panel.groups / (ROWS_PER_INPUT * inputs)
    lengths = [n for n in choices.curve if n <= min(choices.lookback, max(most, 32))]
    return max(lengths)


def blueprint_of(
    panel: Panel, span: Span, settings: Settings, member: int, choices: Choices, block: int
) -> Blueprint:
    free = settings["data"]["lookback"] == "auto" and settings["model"]["base"] != "none"
    lookback = _affordable(panel, span, choices) if free else choices.lookback
    models, lengths = settings["members"], settings["vary"]["lookback"] or [lookback]
    model, lookback = models[member % len(models)], lengths[member % len(lengths)]
    tape, stateful = panel.tape, (settings["model"]["stateful"] is True)
    sizes = {name: getattr(tape, name) for name in ("past", "future", "static", "calendar")}
    local = model["scaling"] in ("auto", "window", "robust") and not stateful and lookback > 1
    season = panel.table.layout.season or 1
    season = season if local and not panel.encoding.returns and lookback >= 2 * season else 1
    sample = tape.window(thin(panel.training(span, lookback).origins, 4096), lookback)
    return Blueprint(
        head=head_of(model),
        objective=objective_of(panel.table, settings),
        lookback=lookback,
        block=block,
        stateful=stateful,
        init=model["init"],
        channels=panel.channels,
        patch=1 if stateful or not model["patches"] else -(-lookback // model["patches"]),
        local=local,
        placed=model["scaling"] in ("auto", "robust") and not panel.encoding.returns,
        # One series has too few seasons to learn their mix from, and does better without.
        season=season if panel.series > 1 else 1,
        robust=model["scaling"] == "robust",
        phases=season if local and tape.future is not None else 0,
        returns=panel.encoding.returns,
        volatility=local and panel.encoding.returns,
        gaps=not sample.observed.all(),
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


def untrained(blueprint: Blueprint, base: Simple | None, panel: Panel, train: Part) -> Network:
    network = Network(blueprint, base)
    if blueprint.init == "zero":
        _set_gain(network, panel, train)
    return network
