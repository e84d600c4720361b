"""Whole commands from the shell, on small and large inputs: seconds, and peak memory."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pyarrow as pa
import pyarrow.csv

import lagwise
from benchmarks.ledger import Bench, Figures, timed

PANEL = "train data=csv trainer.max_steps=1000 patience=null"


def process(folder: Path, *arguments: str) -> Figures:
    started = perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"seconds": perf_counter() - started, "peak_mb": megabytes}


def write_panel(path: Path, series: int, rows: int) -> None:
    rng, day = np.random.default_rng(0), np.arange(rows)
    weekly = np.sin(2 * np.pi * (day + rng.integers(7, size=(series, 1))) / 7)
    y = (
        weekly
        + 0.1 * rng.normal(size=(series, rows)).cumsum(1)
        + 0.3 * rng.normal(size=weekly.shape)
    )
    dates = np.tile(np.datetime64("1990-01-01") + day, series)
    columns = {"unique_id": np.arange(series).repeat(rows), "ds": dates, "y": y.ravel().round(3)}
    pyarrow.csv.write_csv(pa.table(columns), path)


def write_text(path: Path, megabytes: int) -> None:
    from pydoc_data.topics import topics

    text = "\n".join(topics.values()).encode("ascii", "ignore")
    path.write_bytes(text * -(-megabytes * 10**6 // len(text)))


def generation(folder: Path, head: str) -> Figures:
    run = lagwise.train(
        None, "data=text", "trainer.max_steps=5", model=head, out=folder / head, quiet=True
    )
    return {
        f"seconds_{n}": timed(partial(run.generate, "The", length=n), 2) for n in (500, 2000, 8000)
    }


def run(bench: Bench) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        commands = {
            "--help": None,
            "train --cfg job": None,
            "inspect data=csv data.path=10000x1.csv": partial(write_panel, series=1, rows=10_000),
            "train model=lstm data=stock": None,
            "predict": None,
            "evaluate": None,
            "train data=text model=lstm": None,
            "generate prompt=The": None,
            **{
                f"{PANEL} data.path=1000x{n}.csv": partial(write_panel, series=n, rows=1000)
                for n in (1000, 10_000)
            },
            "train data=text model=lstm data.path=100MB.txt": partial(write_text, megabytes=100),
        }

        def command(line: str) -> Figures:
            if write := commands[line]:
                write(folder / line.rpartition("=")[2])
            return process(folder, "-m", "lagwise", *line.split())

        bench.measure(
            "scale", "import lightning", partial(process, folder, "-c", "import lightning")
        )
        for line in commands:
            bench.measure("scale", f"lagwise {line}", partial(command, line))
        for head in ("mlp", "lstm", "transformer"):
            bench.measure("scale", f"generate with {head}", partial(generation, folder, head))
