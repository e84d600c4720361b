"""Error against fitting time on ETTh1, horizon 96.

A peer is stopped after multiples of lagwise's time, and scored on the test rows each time. That
favours it: it needs no validation, its best stop or setting counts, and its search is free.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from benchmarks.entrants import DartsModel, DartsRidge, NeuralForecastModel, mse
from benchmarks.files import ett_scaled, fetch
from benchmarks.ledger import Bench, Figures, timed

Make = Callable[[float], Any]  # from the seconds allowed to an entrant


def ours(bench: Bench, overrides: str) -> Figures:
    file = fetch("ETTh1.csv", bench.data)
    with bench.trained(file, f"experiment=long_horizon {overrides}") as (run, _):
        return {"mse": run.metrics["test"]["scaled_mse"], "fit": run.metrics["seconds"]["fit"]}


def theirs(make: Make, frame: pd.DataFrame, seconds: float) -> Figures:
    model = make(seconds)
    return {"fit": timed(model.fit), "mse": mse(frame, model.backtest())}


def peers(frame: pd.DataFrame, device: str) -> Iterator[tuple[str, Make, int]]:
    """Each with its name, and its time as a multiple of lagwise's."""

    def neural(name: str, lookback: int, **settings: Any) -> Make:
        shape = {"h": 96, "input_size": lookback}
        return partial(NeuralForecastModel, frame, device, name, **shape, **settings)

    def darts(name: str, lookback: int, **settings: Any) -> Make:
        shape = {"output_chunk_length": 96, "input_chunk_length": lookback}
        return partial(DartsModel, frame, device, f"{name}Model", **shape, **settings)

    for multiple in (1, 3, 20):
        yield f"NeuralForecast DLinear, defaults/{multiple}", neural("DLinear", 336), multiple
        yield f"Darts DLinear, defaults/{multiple}", darts("DLinear", 336), multiple
    for name, lookback, rate in product(("NLinear", "DLinear"), (336, 512), (0.0005, 0.002)):
        setting = f"{name} {lookback} {rate}"
        quick = neural(name, lookback, learning_rate=rate, batch_size=1)
        yield f"NeuralForecast, searched/{setting}", quick, 3
        quick = darts(name, lookback, optimizer_kwargs={"lr": rate}, batch_size=256)
        yield f"Darts, searched/{setting}", quick, 3
    for lags, alpha in product((336, 512, 720), (1e3, 1e4, 1e5)):
        ridge = partial(DartsRidge, frame, lags=lags, alpha=alpha)
        yield f"Darts ridge, searched/{lags} {alpha:g}", ridge, 0


def run(bench: Bench) -> None:
    frame = ett_scaled(bench.data)
    first = bench.measure("race", "ETTh1/lagwise/ridge", partial(ours, bench, "model=linear"))
    fixed = "model=linear data.lookback=336 vary.lookback=[]"
    bench.measure("race", "ETTh1/lagwise/ridge at 336", partial(ours, bench, fixed))
    bench.measure("race", "ETTh1/lagwise/recipe", partial(ours, bench, ""))
    for name, make, multiple in peers(frame, bench.device) if first else ():
        work = partial(theirs, make, frame, multiple * first["fit"])
        bench.measure("race", f"ETTh1/{name}", work)
