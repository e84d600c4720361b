import json
import os

import pandas as pd
import pytest

SWEEP = ("-m", "lagwise", "train", "-m", "model=mine", "data.length=200", "trainer.max_steps=10")
SWEEP += ("trainer.accelerator=cpu", "hydra.sweep.dir=s")


def mine_on_the_board():
    board = pd.read_csv("s/leaderboard.csv")
    return board[board["model"] == "mine"]


def test_joblib_shares_threads_and_runs_ddp(here, mine, start):
    joblib = pytest.importorskip("joblib")
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    launcher = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    swept = ("trainer.devices=2,1", "model.width=4,0")
    process = start(*SWEEP, *launcher, *swept, OMP_NUM_THREADS=None)
    assert process.wait(300) == 1, process.output()
    assert "2 of the trials failed" in process.output()
    assert "Traceback" not in process.output()
    assert sorted(mine_on_the_board()["runs"]) == [0, 0, 1, 1]
    assert json.loads((here / "s/0/metrics.json").read_text())["model"]["processes"] == 2
    share = max(1, joblib.cpu_count() // 2)
    for step in mine(0):
        assert step["pid"] != process.pid
        assert step["threads"] <= int(step["allowed"]) == share


def test_submitit_runs_a_sweep_through_its_local_executor(cli, mine):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    done = cli(*SWEEP[2:], "hydra/launcher=submitit_local", "seed=0,1")
    assert done.returncode == 0, done.stderr
    assert list(mine_on_the_board()["runs"]) == [2]
    assert len({step["pid"] for step in mine()} - {os.getpid()}) == 2
    assert cli("train", "resume=s", "hydra/launcher=basic").returncode == 0


@pytest.mark.parametrize(
    ("override", "extra"),
    [
        ("hydra/launcher=joblib", "joblib"),
        ("hydra/launcher=submitit_slurm", "submitit"),
        ("search=lstm", "optuna"),
    ],
)
def test_a_missing_extra_is_named(cli, here, monkeypatch, override, extra):
    from hydra.core.config_store import ConfigStore
    from hydra.core.plugins import Plugins

    Plugins.instance()
    groups = ConfigStore.instance().repo["hydra"]
    for group in ("launcher", "sweeper"):
        monkeypatch.setitem(groups, group, {"basic.yaml": groups[group]["basic.yaml"]})
    refused = cli("train", "-m", override)
    assert refused.returncode
    assert f'".[{extra}]"' in refused.stderr
    assert not any(here.iterdir())
