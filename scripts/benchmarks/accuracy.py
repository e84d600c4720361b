"""Each recipe under its published protocol, beside its simple forecast and each head alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import lagwise
from benchmarks.files import fetch, long_table, m4_series
from benchmarks.ledger import Bench, Figures
from benchmarks.scores import pinball, smape_and_mase
from lagwise.data.sources import Source

HEADS = ("mlp", "lstm", "transformer")
LEVELS = {"lower_95": 0.025, "lower_80": 0.1, "forecast": 0.5, "upper_80": 0.9, "upper_95": 0.975}
Score = Callable[[lagwise.Run], Figures]


def alone(**widths: int) -> dict[str, str]:
    """Each head as one network, in the recipe's width unless that would not suit it."""
    sized = {head: f" model.width={width}" for head, width in widths.items()}
    return {head: f"ensemble=1 model={head}{sized.get(head, '')}" for head in HEADS}


@dataclass(frozen=True)
class Task:
    """The score is the mean over its parts, each a source and overrides."""

    parts: dict[str, tuple[Callable[[], Source | None], str]]
    score: Score
    simple: str  # the overrides that leave the simple forecast alone
    heads: dict[str, str] = field(default_factory=alone)


def scaled_mse(run: lagwise.Run) -> Figures:
    return {"score": run.metrics["test"]["scaled_mse"]}


def returns_pinball(run: lagwise.Run) -> Figures:
    """The loss of 100 × log returns is that of 100 × log prices: the last price cancels."""
    logs = 100 * np.log(run.backtest[["actual", *LEVELS]])
    score = pinball(logs["actual"], {level: logs[name] for name, level in LEVELS.items()})
    return {"score": score, "coverage_80": run.metrics["test"]["coverage_80"]}


def gjr_garch(index: str) -> Figures:
    """The yardstick for prices, fitted on the training rows by `arch`."""
    from arch import arch_model

    returns = 100 * np.log(pd.read_csv(index_file(index))["Close"]).diff()[1:].to_numpy()
    rows = len(returns) + 1
    model = arch_model(returns, o=1, dist="t")
    fitted = model.fit(last_obs=int(0.7 * rows) - 1, disp="off")
    spread = model.fix(fitted.params, 0, len(returns)).conditional_volatility[-(rows // 5) :]
    quantiles = {
        p: fitted.params["mu"] + spread * model.distribution.ppf(p, [fitted.params["nu"]])
        for p in LEVELS.values()
    }
    return {"score": pinball(returns[-(rows // 5) :], quantiles)}


def index_file(index: str) -> Path:
    import arch

    return Path(arch.__file__).parent / "data" / index / f"{index}.csv.gz"


def owa(folder: Path | None, run: lagwise.Run) -> Figures:
    forecast = run.forecast["forecast"].to_numpy().reshape(-1, 48)
    found = smape_and_mase(
        m4_series("train", folder), np.array(m4_series("test", folder)), forecast, 24
    )
    return {"score": (found["smape"] / 18.383 + found["mase"] / 2.395) / 2} | found


def nll(run: lagwise.Run) -> Figures:
    return {"score": run.metrics["test"]["nll"]}


def tasks(folder: Path | None) -> dict[str, Task]:
    def file(name: str) -> Callable[[], Source]:
        return partial(fetch, name, folder)

    def horizons(name: str) -> Task:
        recipe = "experiment=long_horizon data.horizon="
        parts = {str(h): (file(f"{name}.csv"), f"{recipe}{h}") for h in (96, 192, 336, 720)}
        return Task(parts, scaled_mse, "model=linear", alone(lstm=64, transformer=32))

    def markets(more: str) -> Task:
        recipe = f"experiment=electricity_price {more}"
        parts = {m: (file(f"epf_{m}.csv"), recipe) for m in ("NP", "PJM", "BE", "FR", "DE")}
        return Task(parts, scaled_mse, "model=linear", alone(lstm=64, transformer=32))

    def index(name: str) -> Task:
        parts = {"": (partial(index_file, name), "data=stock model=lstm")}
        return Task(parts, returns_pinball, "model=naive")

    sine = {str(draw): (lambda: None, f"data.horizon=64 data.seed={draw}") for draw in range(3)}
    rates = {"": (file("exchange_rate.csv"), "data=csv data.target=all data.horizon=96")}
    m4 = {"": (lambda: long_table(m4_series("train", folder)), "experiment=m4_hourly")}
    plays = file("tinyshakespeare.txt")
    return {
        "sine": Task(
            sine, lambda run: {"score": run.metrics["by_step"]["mse"][63]}, "model=linear"
        ),
        "sp500": index("sp500"),
        "nasdaq": index("nasdaq"),
        "ETTh1": horizons("ETTh1"),
        "ETTh2": horizons("ETTh2"),
        "exchange": Task(rates, scaled_mse, "model=naive"),
        "electricity": markets(""),
        "electricity_known": markets("data.future=rest"),
        "m4": Task(
            m4, partial(owa, folder), "model=seasonal_naive", alone(lstm=96, transformer=48)
        ),
        "shakespeare_fast": Task(
            {"": (plays, "experiment=shakespeare_fast")}, nll, "model=markov", alone(transformer=64)
        ),
        "shakespeare": Task({"": (plays, "experiment=shakespeare")}, nll, "model=markov", {}),
    }


def _measure(
    bench: Bench, source: Callable[[], Source | None], overrides: str, score: Score
) -> Figures:
    with bench.trained(source(), overrides) as (run, seconds):
        return score(run) | {"seconds": seconds, "fit": run.metrics["seconds"]["fit"]}


def run(bench: Bench) -> None:
    """The recipe runs with every seed, and each of the others once."""
    for name, task in tasks(bench.data).items():
        entrants = {f"recipe/{seed}": f"seed={seed}" for seed in range(bench.seeds)}
        entrants |= {f"{k}/0": v for k, v in ({"simple": task.simple} | task.heads).items()}
        for entrant, more in entrants.items():
            for part, (source, recipe) in task.parts.items():
                work = partial(_measure, bench, source, f"{recipe} {more}", task.score)
                bench.measure("accuracy", f"{name}/{entrant}/{part}", work)
        if name in ("sp500", "nasdaq"):
            bench.measure("accuracy", f"{name}/GJR-GARCH-t/0/", partial(gjr_garch, name))
