import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

MINE = '''
import json
import os
import signal
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn


class Mine(nn.Module):
    """A user's head, which tells the tests what it meets and stops where they ask it to."""

    calls = 0  # training steps in this process

    def __init__(self, inputs, width, breaks):
        super().__init__()
        self.cells = nn.GRU(inputs, width, batch_first=True)
        self.dropout = nn.Dropout(0.1)
        self.breaks = breaks

    def forward(self, x, state):
        if self.training:
            self.witness(x)
        y, hidden = self.cells(x, state and state[0][None])
        return self.dropout(y), (hidden[0],)

    def witness(self, x):
        if self.breaks:
            raise ZeroDivisionError("as asked")
        Mine.calls += 1
        if str(Mine.calls) == os.environ.get("MINE_INTERRUPTS_AT"):
            signal.raise_signal(signal.SIGINT)
        if str(Mine.calls) == os.environ.get("MINE_WAITS_AT"):
            Path(f"waiting-{os.getpid()}").touch()
            time.sleep(300)
        seen = {
            "pid": os.getpid(),
            "threads": torch.get_num_threads(),
            "allowed": os.environ.get("OMP_NUM_THREADS"),
            "windows": x.flatten(1)[:, -3:].tolist(),
            "weights": self.cells.weight_hh_l0.flatten().tolist(),
        }
        with open(f"rank{dist.get_rank() if dist.is_initialized() else 0}.jsonl", "a") as log:
            log.write(json.dumps(seen) + "\\n")
'''


@pytest.fixture
def mine(here, monkeypatch):
    """A head and its YAML in the working folder. Gives what a rank has met, step by step."""
    (here / "mine.py").write_text(MINE)
    (here / "conf/model").mkdir(parents=True)
    (here / "conf/model/mine.yaml").write_text("_target_: mine.Mine\nwidth: 4\nbreaks: false\n")

    def steps(rank=0):
        log = here / f"rank{rank}.jsonl"
        lines = log.read_text().splitlines()
        log.unlink()
        return [json.loads(line) for line in lines]

    return steps


@pytest.fixture(autouse=True)
def _no_figures_of_runs(monkeypatch):
    """They take longer than a tiny run. The tests that start processes still draw them."""
    monkeypatch.setattr("lagwise.runs.training.publish_run", lambda *_: None)


@pytest.fixture(autouse=True)
def _forget_own_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def start(here):
    """Start Python without waiting. As under `lagwise`, the working folder is not on its path."""
    started = []

    def run(*arguments, **environment):
        environment = {k: v for k, v in (os.environ | environment).items() if v is not None}
        with (here / f"output{len(started)}.txt").open("w") as output:
            command = [sys.executable, "-P", *map(str, arguments)]
            process = subprocess.Popen(
                command, stdout=output, stderr=output, env=environment, start_new_session=True
            )
        process.output = Path(output.name).read_text
        started.append(process)
        return process

    yield run
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def until():
    def wait(condition):
        for _ in range(3000):
            if condition():
                return
            time.sleep(0.1)
        pytest.fail("It never happened.")

    return wait


@pytest.fixture
def results():
    """All of a run that must not depend on how it was interrupted."""

    def read(folder):
        folder = Path(folder)
        metrics = json.loads((folder / "metrics.json").read_text()) | {"seconds": None}
        curves = json.loads((folder / "run.json").read_text())["trainings"]
        files = ("model.safetensors", "forecast.csv")
        return metrics, curves, *((folder / name).read_bytes() for name in files)

    return read
