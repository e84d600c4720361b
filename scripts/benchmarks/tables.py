"""The ledger as Markdown tables, and as a plot of error against time."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.ledger import Bench


def markdown(frame: pd.DataFrame) -> str:
    def cell(value: object) -> str:
        return "" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)

    rows = [frame.columns, ["---"] * frame.shape[1], *frame.itertuples(index=False)]
    return "".join(f"| {' | '.join(map(cell, row))} |\n" for row in rows)


def over_seeds(results: pd.DataFrame) -> pd.DataFrame:
    """The mean over a task's parts, and then the mean and the spread over seeds."""
    figures = results.select_dtypes("number")
    names = results["name"].str.split("/", expand=True)
    runs = figures.groupby([names[0], names[1], names[2]], sort=False).mean()
    by_entrant = runs.groupby(level=[0, 1], sort=False)
    table = by_entrant.mean().assign(seeds=by_entrant.size())
    score = "score" if "score" in table else "mase"
    table.insert(table.columns.get_loc(score) + 1, "±", by_entrant[score].std())
    return table.rename_axis(["task", "entrant"]).reset_index()


def plot_race(results: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="seconds of fitting", ylabel="test MSE")
    for entrant, rows in results.groupby(results["name"].str.split("/").str[1], sort=False):
        line = "-" if entrant.endswith("defaults") else "none"  # one training, stopped thrice
        axes.plot(rows["fit"], rows["mse"], marker="o", linestyle=line, label=entrant)
    axes.set_ylim(0.34, 0.5)
    axes.set_title("ETTh1, horizon 96")
    axes.legend(frameon=False)
    figure.savefig(path)


def write_tables(bench: Bench) -> None:
    if not bench.results():
        return
    sections = []
    for suite, results in pd.DataFrame(bench.results()).groupby("suite", sort=False):
        results = results.drop(columns="suite").dropna(axis=1, how="all")
        if suite == "race":
            plot_race(results, bench.out / "race.svg")
        table = over_seeds(results) if suite in ("accuracy", "business") else results
        sections.append(f"## {suite}\n\n{markdown(table)}")
    (bench.out / "tables.md").write_text("\n".join(sections), "utf-8")
    print(f"Saved to {bench.out}")
