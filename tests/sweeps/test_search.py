import json
import shutil

import pandas as pd
import pytest
import yaml

import lagwise

pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
SHORT = ("data.length=200", "trainer.max_steps=10", "hydra.sweep.dir=s")


@pytest.mark.parametrize("model", ["mlp", "lstm", "transformer"])
def test_a_search_minimises_the_validation_loss(cli, here, model):
    done = cli("train", f"search={model}", "hydra.sweeper.n_trials=2", *SHORT)
    assert done.returncode == 0, done.stderr
    runs = [lagwise.load(f"s/{trial}") for trial in (0, 1)]
    assert {run.metrics["model"]["name"] for run in runs} == {model}
    assert runs[0].settings["optimizer"] != runs[1].settings["optimizer"]
    found = yaml.safe_load((here / "s/optimization_results.yaml").read_text())
    assert found["best_value"] == lagwise.load("s").metrics["val"]["scaled_mse"]


def test_a_search_needs_a_validation_part(cli):
    assert "no validation" in cli("train", "search=mlp", "data.split=[0.8,0,0.2]", *SHORT).stderr


def test_a_search_outlives_failures_and_resumes_without_repeating(cli, here, mine):
    space = ("search=default", "model=mine", "model.breaks=true,false", "model.base=none")
    sampler = ("hydra.sweeper.n_trials=6", "hydra.sweeper.sampler.n_startup_trials=2")
    assert "of the trials failed" in cli("train", *space, *sampler, *SHORT).stderr
    whole = pd.read_csv("s/leaderboard.csv").drop(columns="seconds")
    assert whole["runs"].sum() + whole["failed"].sum() == 6
    last_finished = max(int(path.parent.name) for path in here.glob("s/*/metrics.json"))
    mine()
    for trial in range(last_finished, 6):
        shutil.rmtree(here / f"s/{trial}")

    cli("train", "resume=s")
    assert len(mine()) == 10
    pd.testing.assert_frame_equal(pd.read_csv("s/leaderboard.csv").drop(columns="seconds"), whole)

    command = json.loads((here / "s/sweep.json").read_text())
    command["overrides"].append("hydra.sweeper.sampler.seed=1")
    (here / "s/sweep.json").write_text(json.dumps(command))
    assert "sampler's seed" in cli("train", "resume=s").stderr
