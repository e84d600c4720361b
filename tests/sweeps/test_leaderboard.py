import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import lagwise
from lagwise.runs.leaderboard import winner

SHORT = ("data.length=200", "trainer.max_steps=10")


def models(folder):
    board = pd.read_csv(f"{folder}/leaderboard.csv")
    return board[board["kind"] == "model"]


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_a_sweep_is_ranked_on_validation_over_seeds(cli, here):
    swept = ("model=mlp,gru", "seed=0,1", "data.rate=0.3", "trainer.max_steps=10")
    done = cli("train", "-m", *swept, "hydra.sweep.dir=s")
    assert done.returncode == 0, done.stderr
    assert "Ranked on validation" in done.stdout
    assert (here / "s/figures/leaderboard.svg").exists()
    board = pd.read_csv("s/leaderboard.csv").set_index("model")
    assert list(board["rank"]) == list(range(1, len(board) + 1))
    assert board["val_scaled_mse"].is_monotonic_increasing
    assert list(board.loc[["mlp", "gru"], "runs"]) == [2, 2]
    assert board.loc["mean", "kind"] == "baseline"
    assert board["tied_with_best"].iloc[0]
    assert not board.loc["mean", "tied_with_best"]
    tests = [lagwise.load(f"s/{trial}").metrics["test"]["mse"] for trial in (0, 1)]
    assert board.loc["mlp", "test_mse"] == pytest.approx(pd.Series(tests).mean())
    assert board.loc["mlp", "test_mse_std"] == pytest.approx(pd.Series(tests).std())

    # Trial 3 gets the best validation error, and the worst test error.
    edit(here / "s/3/metrics.json", lambda m: m["val"].update(scaled_mse=0.0))
    edit(here / "s/3/metrics.json", lambda m: m["test"].update(scaled_mse=1e9, mse=1e9))
    assert cli("compare", "dir=s").returncode == 0
    assert models("s")["model"].iloc[0] == "gru"
    assert lagwise.load("s").path == here / "s/3"
    assert cli("predict", "run=s", "out=f.csv").returncode == 0
    assert (here / "f.csv").read_text() == (here / "s/3/forecast.csv").read_text()


def test_other_data_splits_and_horizons_are_ranked_apart(cli):
    changes = ["seed=0", "data.seed=1", "data.horizon=2", "data.split=[0.6,0.2,0.2]", "folds=2"]
    for change in changes:
        lagwise.train(None, "model=naive", *SHORT, change, quiet=True)
    assert cli("compare").returncode == 0
    assert sorted(models("outputs")["group"]) == [1, 2, 3, 4, 5]
    with pytest.raises(lagwise.LagwiseError, match="no single winner"):
        winner(Path("outputs"))


def test_settings_of_the_model_do_not_change_the_scale_of_the_rank(here):
    changes = ["seed=0", "model.scaling=none", "data.returns=true", "data.lookback=30"]
    errors = [
        lagwise.train(None, "model=naive", *SHORT, change, quiet=True).metrics["val"]["scaled_mse"]
        for change in changes
    ]
    assert errors == pytest.approx([errors[0]] * len(changes))
    assert set(lagwise.compare()["group"]) == {1}


def test_trials_that_raise_or_diverge_are_marked_and_the_rest_run(cli, here, mine):
    swept = ("model.breaks=true,false", "optimizer.lr=1e6,0.01")
    done = cli("train", "-m", "model=mine", *swept, *SHORT, "hydra.sweep.dir=s")
    assert done.returncode
    assert "3 of the trials failed" in done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    board = models("s")
    assert list(board["failed"]) == [0, 1, 1, 1]
    assert board["rank"].notna().sum() == 1
    assert board["cause"].str.contains("diverged").sum() == 1
    assert board["cause"].str.contains("ZeroDivisionError: as asked").sum() == 2
    assert "mine.py" in json.loads((here / "s/0/failed.json").read_text())["traceback"]
    assert lagwise.load("s").path == here / "s/3"


def test_a_training_that_blows_up_but_stays_finite_has_diverged(cli):
    done = cli("train", "optimizer=adam", "optimizer.lr=1e3", *SHORT)
    assert done.returncode
    assert "diverged" in done.stderr


def test_a_sweep_in_which_every_trial_fails(cli):
    done = cli("train", "-m", "data=csv", "data.path=a.csv,b.csv", "hydra.sweep.dir=s")
    assert "2 of the trials failed" in done.stderr
    assert list(models("s")["model"]) == ["mlp", "mlp"]
    assert "no single winner" in cli("predict", "run=s").stderr


def test_without_validation_there_is_no_rank(cli):
    swept = ("model=naive,mean", "data.split=[0.8,0,0.2]")
    assert cli("train", "-m", *swept, *SHORT, "hydra.sweep.dir=s").returncode == 0
    assert models("s")["rank"].isna().all()


def test_unfinished_damaged_and_foreign_folders_do_not_stop_a_comparison(here):
    run = lagwise.train(None, "model=naive", *SHORT, out="all/whole", quiet=True)
    for name in ("unfinished", "damaged"):
        shutil.copytree(run.path, here / "all" / name)
    (here / "all/unfinished/metrics.json").unlink()
    (here / "all/damaged/metrics.json").write_text('{"val": {')
    (here / "all/config.yaml").write_text("- something else\n")
    lagwise.compare("all")
    assert models("all")[["runs", "failed"]].values.tolist() == [[1, 2]]


def test_text_is_ranked_by_likelihood(cli, here):
    (here / "a.txt").write_text("the cat sat on the mat. " * 60)
    swept = ("data=text", "data.path=a.txt", "model=markov", "model.order=0,3")
    assert cli("train", "-m", *swept, "hydra.sweep.dir=s").returncode == 0
    assert "model.order=3" in models("s")["overrides"].iloc[0]
    assert models("s")["val_nll"].is_monotonic_increasing
