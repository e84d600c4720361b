"""The options of a benchmark, and the record of what it has measured."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import lagwise
from lagwise.data.sources import Source

Figures = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    out: Path
    data: Path | None
    only: str
    seeds: int
    threads: int
    device: str

    def results(self) -> list[Figures]:
        path = self.out / "results.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def measure(self, suite: str, name: str, work: Callable[[], Figures]) -> Figures | None:
        """`name` is task/entrant/seed, and may go on. None where `--only` leaves it out."""
        label = {"suite": suite, "name": name, "device": self.device}
        if done := next((r for r in self.results() if label.items() <= r.items()), None):
            return done
        if not re.search(self.only, name):
            return None
        result = label | {"threads": self.threads} | work()
        self.out.mkdir(parents=True, exist_ok=True)
        with (self.out / "results.jsonl").open("a") as file:
            print(json.dumps(result), file=file)
        print(json.dumps(result), flush=True)
        return result

    @contextmanager
    def trained(self, source: Source | None, overrides: str) -> Iterator[tuple[lagwise.Run, float]]:
        """A whole run in a folder that is then removed, and its seconds without the imports."""
        import lagwise.runs.training

        settings = f"trainer.accelerator={self.device} {overrides}".split()
        with TemporaryDirectory() as folder:
            started = perf_counter()
            run = lagwise.train(source, *settings, out=folder, quiet=True)
            yield run, perf_counter() - started


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The least seconds of so many tries."""
    seconds = []
    for _ in range(repeats):
        started = perf_counter()
        work()
        seconds.append(perf_counter() - started)
    return min(seconds)
