import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from lagwise.runs import folder as files

RUN = ("train", "model=mine", "data.length=200", "data.lookback=8", "trainer.max_steps=35")
RUN += ("model.base=none", "patience=null", "data.batch_size=16")


def written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_a_killed_run_ends_like_one_left_alone(cli, here, mine, start, until, results):
    run = (*RUN, "ensemble=2")
    process = start("-m", "lagwise", *run, "hydra.run.dir=killed", MINE_WAITS_AT="60")
    until(lambda: any(here.glob("waiting-*")) or process.poll() is not None)
    process.kill()
    assert process.wait() == -signal.SIGKILL, process.output()
    assert len(mine()) == 59
    assert "resume=" in cli("predict", "run=killed").stderr
    (here / "killed/.partial-0-metrics.json").write_text("{")

    assert "trust=true" in cli("train", "resume=killed").stderr
    assert cli("train", "resume=killed", "trust=true").returncode == 0
    assert len(mine()) == 15  # the second member's, from its checkpoint at step 20
    assert not any((here / "killed").glob(".partial*"))
    assert cli(*run, "hydra.run.dir=alone").returncode == 0
    assert results("killed") == results("alone")


@pytest.mark.parametrize(
    ("step", "more"),
    [
        (3, "seed=0"),
        (35, "model.stateful=true"),
        (20, "trainer.max_epochs=3"),
        (25, "data.split=[0.8,0,0.2]"),
        (50, "folds=2"),
    ],
)
def test_ctrl_c_leaves_a_run_to_resume(cli, mine, monkeypatch, results, step, more):
    monkeypatch.setenv("MINE_INTERRUPTS_AT", str(step))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    stopped = cli(*RUN, more, "model.bptt=8", "hydra.run.dir=my run")
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    assert stopped.returncode == 130
    assert "lagwise train resume='my run'" in stopped.stderr
    assert cli("train", "resume=my run", "trust=true").returncode == 0
    assert cli(*RUN, more, "model.bptt=8", "hydra.run.dir=alone").returncode == 0
    assert results("my run") == results("alone")


def test_a_resumed_sweep_repeats_no_finished_trial(cli, here, mine, monkeypatch, results):
    monkeypatch.setenv("MINE_INTERRUPTS_AT", "50")
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    stopped = cli(*RUN, "-m", "seed=0,1,2", "hydra.sweep.dir=s")
    signal.signal(signal.SIGINT, handler)
    assert stopped.returncode == 130
    assert "resume=s" in stopped.stderr
    before, _ = written(here / "s/0"), mine()
    (here / "s/2").mkdir()
    (here / "s/2/config.yaml").touch()  # as if killed while it claimed its folder

    assert cli("train", "resume=s").returncode == 0
    assert len(mine()) == 25 + 35
    assert written(here / "s/0") == before
    board = pd.read_csv("s/leaderboard.csv").set_index("model")
    assert list(board.loc["mine", ["runs", "failed"]]) == [3, 0]
    assert cli(*RUN, "seed=1", "hydra.run.dir=alone").returncode == 0
    assert results("s/1") == results("alone")


def test_a_resumed_sweep_tries_its_failed_trials_again(cli, here):
    rows = "x\n" + "\n".join(str(i % 7) for i in range(60))
    (here / "a.csv").write_text(rows)
    swept = ("model=naive", "data=csv", "data.path=a.csv,b.csv", "hydra.sweep.dir=s")
    assert cli("train", "-m", *swept).returncode
    (here / "b.csv").write_text(rows)
    assert cli("train", "resume=s").returncode == 0
    assert not (here / "s/1/failed.json").exists()


def test_a_run_does_not_go_on_with_other_data(cli, here):
    (here / "a.csv").write_text("x\n" + "\n".join(str(i % 7) for i in range(60)))
    cli("train", "model=naive", "data=csv", "data.path=a.csv", "hydra.run.dir=r")
    assert "finished already" in cli("train", "resume=r").stdout
    (here / "r/metrics.json").unlink()
    (here / "a.csv").write_text("x\n" + "\n".join(str(i % 5) for i in range(60)))
    assert "data has changed" in cli("train", "resume=r").stderr


def test_nothing_is_overwritten(cli, here):
    assert cli("train", "model=naive", "data.length=100", "hydra.run.dir=r").returncode == 0
    before = written(here / "r")
    for again in (["hydra.run.dir=r"], ["-m", "hydra.sweep.dir=r"]):
        refused = cli("train", "model=mean", *again)
        assert refused.returncode
        assert "nothing is overwritten" in refused.stderr
    assert written(here / "r") == before


def test_runs_of_the_same_moment_do_not_share_a_folder(here):
    assert len({files.new_folder() for _ in range(3)}) == 3
    with ThreadPoolExecutor(8) as pool:
        claims = [pool.submit(files.claim, here / "r", {"number": i}) for i in range(8)]
    (winner,) = (i for i, claim in enumerate(claims) if claim.exception() is None)
    assert files.read_yaml(here / "r/config.yaml") == {"number": winner}


def test_the_last_steps_are_validated(cli, here, mine):
    cli(*RUN, "hydra.run.dir=r")
    curve = json.loads((here / "r/run.json").read_text())["trainings"]["mine"]["curve"]
    assert [step for part, step, _ in curve if part == "val"] == [0, 10, 20, 30, 35]
