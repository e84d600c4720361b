"""The same work in each library: a training step, and forecasts from 20,000 origins.

A step's time is the difference between a long and a short training, so that set-up does not count.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.entrants import BareLoop, DartsModel, NeuralForecastModel
from benchmarks.files import ett_scaled
from benchmarks.ledger import Bench, Figures, timed
from lagwise.core.table import Layout
from lagwise.data.panel import Panel
from lagwise.data.reading import read

SHAPE = "data.target=all data.lookback=96 data.horizon=24 data.batch_size=256 patience=null"
SIZES = {"mlp": "model=mlp model.width=256", "lstm": "model=lstm model.width=64"}
BARE = "model.base=none model.scaling=series model.patches=null data.time_features=false"
BARE += " trainer.gradient_clip_val=null"


def lengths(bench: Bench, head: str) -> tuple[int, int]:
    return (10, 110) if (head, bench.device) == ("lstm", "cpu") else (120, 1120)


def ours(bench: Bench, frame: pd.DataFrame, head: str, more: str) -> Figures:
    fits = []
    for steps in (1, *lengths(bench, head)):  # the first warms up
        overrides = (
            f"{SHAPE} {SIZES[head]} {more} data.split=[11520,0,2880] trainer.max_steps={steps}"
        )
        with bench.trained(frame, overrides) as (run, _):
            fits.append(run.metrics["seconds"]["fit"])
            model, whole = run.model, run.metrics["seconds"]["backtest"]
    table = read(frame, Layout(target=["all"]), 24)
    panel = Panel(table, model.encoding, model.reach(24))
    origins = panel.origins((table.ends - 2880, table.ends), 24)
    forecasts = timed(lambda: model.forecaster(panel.tape, origins, 24), 3)
    return {
        "step_ms": _step(bench, head, fits[1:]),
        "forecasts": forecasts,
        "whole_backtest": whole,
    }


def theirs(bench: Bench, make: Callable[[int], Any], head: str) -> Figures:
    make(1).fit()  # the first pays for imports
    models = [make(steps) for steps in lengths(bench, head)]
    fits = [timed(model.fit) for model in models]
    return {"step_ms": _step(bench, head, fits), "forecasts": timed(models[0].backtest, 2)}


def _step(bench: Bench, head: str, seconds: list[float]) -> float:
    short, long = lengths(bench, head)
    return 1000 * (seconds[1] - seconds[0]) / (long - short)


def run(bench: Bench) -> None:
    frame = ett_scaled(bench.data)

    def neural(name: str, steps: int, **sizes: Any) -> NeuralForecastModel:
        shape = {"h": 24, "input_size": 96, "windows_batch_size": 256, "scaler_type": "identity"}
        return NeuralForecastModel(
            frame, bench.device, name, None, max_steps=steps, **shape, **sizes
        )

    def darts(steps: int) -> DartsModel:
        shape = {"input_chunk_length": 96, "output_chunk_length": 24, "batch_size": 256}
        return DartsModel(
            frame, bench.device, "BlockRNNModel", None, steps, model="LSTM", hidden_dim=64, **shape
        )

    recurrent = {"encoder_n_layers": 1, "encoder_hidden_size": 64, "decoder_layers": 1}
    peers = {
        "mlp/bare PyTorch": partial(BareLoop, frame, bench.device, "mlp"),
        "mlp/NeuralForecast": partial(neural, "MLP", hidden_size=256),
        "lstm/bare PyTorch": partial(BareLoop, frame, bench.device, "lstm"),
        "lstm/NeuralForecast": partial(neural, "LSTM", **recurrent),
        "lstm/Darts": darts,
    }
    modes = {"lagwise, same work": BARE, "lagwise, defaults": ""}
    for head in SIZES:
        carried = (
            {"lagwise, carried state": f"{BARE} model.stateful=true"} if head == "lstm" else {}
        )
        for mode, more in (modes | carried).items():
            bench.measure("steps", f"{head}/{mode}/0", partial(ours, bench, frame, head, more))
    for name, make in peers.items():
        bench.measure("steps", f"{name}/0", partial(theirs, bench, make, name.split("/")[0]))
