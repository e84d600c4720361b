"""Error against fitting time on ETTh1, horizon 96.

A peer is stopped after multiples of lagwise's time, and scored on the test rows each time. That
favours it: it needs no validation, and its best stop counts.
"""

from functools import partial
from typing import Any

import pandas as pd

from benchmarks.entrants import DartsModel, NeuralForecastModel, mse
from benchmarks.files import ett_scaled, fetch
from benchmarks.ledger import Bench, Figures, timed

GOAL = 0.366
MULTIPLES = {"defaults": (1, 3, 20), "tuned": (1, 3, 9)}


def ours(bench: Bench, overrides: str) -> Figures:
    file = fetch("ETTh1.csv", bench.data)
    with bench.trained(file, f"experiment=long_horizon {overrides}") as (run, _):
        return {"mse": run.metrics["test"]["scaled_mse"], "fit": run.metrics["seconds"]["fit"]}


def theirs(make: Any, frame: pd.DataFrame, seconds: float) -> Figures:
    model = make(seconds)
    return {"fit": timed(model.fit), "mse": mse(frame, model.backtest())}


def run(bench: Bench) -> None:
    frame = ett_scaled(bench.data)
    neural = partial(NeuralForecastModel, frame, bench.device)
    darts = partial(DartsModel, frame, bench.device)
    chunks = {"output_chunk_length": 96, "input_chunk_length": 336}
    peers = {
        "NeuralForecast DLinear, defaults": partial(neural, "DLinear", h=96, input_size=336),
        "Darts DLinear, defaults": partial(darts, "DLinearModel", **chunks),
        "NeuralForecast NLinear, tuned": partial(
            neural, "NLinear", h=96, input_size=336, learning_rate=0.002, batch_size=1
        ),
        "Darts NLinear, tuned": partial(darts, "NLinearModel", **chunks, batch_size=256),
    }
    ridge = "model=linear"
    first = bench.measure("race", "ETTh1/lagwise/ridge", partial(ours, bench, ridge))
    bench.measure("race", "ETTh1/lagwise/recipe", partial(ours, bench, ""))
    for name, make in peers.items() if first else ():
        for multiple in MULTIPLES[name.rpartition(" ")[2]]:
            work = partial(theirs, make, frame, multiple * first["fit"])
            result = bench.measure("race", f"ETTh1/{name}/{multiple}", work)
            if result and result["mse"] <= GOAL:
                break
