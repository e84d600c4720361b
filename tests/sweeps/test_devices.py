import json
import os
import socket
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest
import torch
from frames import daily, noise, weekly

import lagwise
from lagwise.training import fit
from lagwise.training.devices import trainer_arguments

RUN = ("train", "model=mine", "data.length=201", "data.lookback=8", "model.base=none")
RUN += ("data.batch_size=16", "trainer.accelerator=cpu")
TRAINER = {"accelerator": "cpu", "strategy": "ddp", "devices": "auto", "num_nodes": 1}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def check_two_processes(folder):
    metrics = json.loads((folder / "metrics.json").read_text())
    assert metrics["model"]["processes"] == 2
    assert list(pd.read_parquet(folder / "backtest.parquet")["origin"]) == list(range(161, 201))


def check_ranks(first, second):
    """Over one epoch, they meet no window twice and never differ in their weights."""
    assert [step["weights"] for step in first] == [step["weights"] for step in second]
    assert first[0]["weights"] != first[-1]["weights"]
    met = [[tuple(w) for step in rank for w in step["windows"]] for rank in (first, second)]
    assert abs(len(met[0]) - len(met[1])) <= 1
    assert len(set(met[0] + met[1])) == len(met[0] + met[1])
    return set(met[0] + met[1])


def test_ddp_on_cpu(cli, here, mine):
    assert cli(*RUN, "trainer.max_epochs=1", "hydra.run.dir=one").returncode == 0
    everything = {tuple(window) for step in mine() for window in step["windows"]}
    done = cli(*RUN, "trainer.max_epochs=1", "trainer=ddp")
    assert done.returncode == 0, done.stderr
    (folder,) = (here / "outputs").iterdir()
    check_two_processes(folder)
    assert check_ranks(mine(0), mine(1)) == everything
    assert "MASTER_PORT" not in os.environ


def test_ddp_in_a_sweep(cli, here, mine):
    swept = ("trainer=ddp", "optimizer.lr=1e6,0.01", "trainer.max_steps=10", "hydra.sweep.dir=s")
    assert "1 of the trials failed" in cli(*RUN, "-m", *swept).stderr
    cause = json.loads((here / "s/0/failed.json").read_text())["cause"]
    assert cause.startswith("Training diverged")
    check_two_processes(here / "s/1")
    first, second = mine(0), mine(1)
    assert len(first) == len(second) == 20  # no rank ran the sweep again
    assert first[-1]["weights"] == second[-1]["weights"]


def test_a_killed_ddp_run_leaves_no_worker_and_resumes(cli, here, mine, start, until, results):
    run = (*RUN, "trainer=ddp", "trainer.max_steps=30")
    process = start("-m", "lagwise", *run, "hydra.run.dir=killed", MINE_WAITS_AT="15")
    until(lambda: len(list(here.glob("waiting-*"))) == 2 or process.poll() is not None)
    assert process.poll() is None, process.output()
    process.kill()
    workers = [Path("/proc", path.name.removeprefix("waiting-")) for path in here.glob("waiting-*")]
    until(lambda: not any((worker / "cwd").exists() for worker in workers))
    assert cli("train", "resume=killed", "trust=true").returncode == 0
    assert cli(*run, "hydra.run.dir=alone").returncode == 0
    assert results("killed") == results("alone")


def test_two_nodes_under_torchrun(here, mine, start):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    torchrun = ("-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1")
    run = ("-m", "lagwise", *RUN, "trainer=ddp", "trainer.num_nodes=2", "trainer.max_epochs=1")
    loopback = socket.if_indextoname(1)
    nodes = [
        start(
            *torchrun,
            f"--master-port={port}",
            f"--node-rank={n}",
            *run,
            GLOO_SOCKET_IFNAME=loopback,
        )
        for n in (0, 1)
    ]
    for node in nodes:
        assert node.wait(300) == 0, node.output()
    (folder,) = (here / "outputs").iterdir()
    check_two_processes(folder)
    check_ranks(mine(0), mine(1))
    assert ["Saved to" in node.output() for node in nodes] == [True, False]


def test_processes_share_out_the_threads(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    assert trainer_arguments(TRAINER)["strategy"].threads == 4
    assert trainer_arguments(TRAINER | {"devices": 16})["strategy"].threads == 1
    assert trainer_arguments(TRAINER | {"devices": 1})["strategy"] == "auto"


def test_srun_decides_the_processes(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "8")
    monkeypatch.setenv("SLURM_NNODES", "2")
    assert trainer_arguments(TRAINER) == TRAINER | {"devices": 4, "num_nodes": 2}


@pytest.mark.parametrize("model", ["mlp", "lstm", "transformer"])
def test_mixed_precision_on_cpu(here, model):
    short = ("data.length=200", "trainer.max_steps=3", "trainer=cpu", "model.base=linear")
    run = lagwise.train(None, *short, "trainer.precision=bf16-mixed", model=model, quiet=True)
    assert run.backtest["forecast"].notna().all()


STEPS = [
    ("model=mlp", "model.base=linear", "objective=quantile", "data.horizon=3"),
    ("model=lstm", "model.base=naive", "objective=student_t", "model.stateful=true"),
    ("model=transformer", "data=text", "data.path=a.txt"),
    ("model=gru", "data=stock"),
    ("model=rnn", "data=csv", "data.path=a.csv", "data.future=x", "model.scaling=robust"),
]


@pytest.fixture
def files(here):
    (here / "a.txt").write_text("the cat sat on the mat. " * 60)
    daily(weekly(300), x=noise(300)).drop([50, 51]).to_csv(here / "a.csv", index=False)


@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("overrides", STEPS, ids=lambda overrides: overrides[0])
def test_a_step_stays_on_its_device(files, monkeypatch, device, overrides):
    """The meta device holds no values, so there too a step that reads one fails."""

    def steps(network, data, recipe, *_):
        strategy = type("Strategy", (), {"root_device": torch.device(device)})
        data.trainer = type(
            "Trainer", (), {"global_rank": 0, "world_size": 1, "strategy": strategy}
        )
        data.setup("fit")
        module = fit.Autoregression(network, recipe.optimizer, recipe.schedule, 2, 0).to(device)
        if device == "cuda":
            torch.cuda.set_sync_debug_mode("error")
        try:
            for step in range(2):
                module.training_step(data.batch(step)).backward()
        finally:
            if device == "cuda":
                torch.cuda.set_sync_debug_mode("default")
        raise InterruptedError

    monkeypatch.setattr(fit, "_fit", steps)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # meta has none
    with pytest.raises(InterruptedError):
        lagwise.train(None, *overrides, quiet=True)


@needs_gpu
@pytest.mark.parametrize("overrides", STEPS, ids=lambda overrides: overrides[0])
@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
def test_a_run_on_a_gpu(files, overrides, precision):
    gpu = ("trainer=gpu", f"trainer.precision={precision}", "trainer.max_steps=30")
    run = lagwise.train(None, *overrides, *gpu, quiet=True)
    assert None not in lagwise.load(run.path).metrics["val"].values()


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA GPUs")
def test_ddp_on_gpus(cli, here, mine):
    gpus = ("trainer=ddp", "trainer.accelerator=gpu", "trainer.devices=2", "trainer.max_epochs=1")
    assert cli(*RUN, *gpus, "hydra.run.dir=r").returncode == 0
    check_two_processes(here / "r")
    check_ranks(mine(0), mine(1))
