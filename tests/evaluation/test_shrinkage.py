"""A network's correction counts as far as validation bears it out."""

import numpy as np
import pandas as pd
import pytest
import torch
from frames import ar1, counted, noise, panel

from lagwise.models.baselines import Linear
from lagwise.models.network import Blueprint, Network
from lagwise.runs.config import compose
from lagwise.runs.job import head_of


@pytest.mark.parametrize("objective", ["mse", "student_t", "quantile"])
def test_shrinking_moves_the_centre_towards_the_base_and_keeps_the_spread(objective):
    settings = compose([f"objective={objective}"])
    shape = {"lookback": 8, "block": 3, "channels": 2, "future": 1, "season": 4, "phases": 4}
    blueprint = Blueprint(head_of(settings["model"]), settings["objective"], **shape, local=True)
    network, window = Network(blueprint, Linear(4, 3)).eval(), blueprint.blank()
    torch.manual_seed(0)
    for part in (*network.parameters(), window.values, window.future):
        part.data.normal_(0, 0.1)
    whole = network.objective.summary(network(window)[0])
    network.shrink(0.25)
    shrunk = network.objective.summary(network(window)[0])
    base = network.base.at(window.values, 1, 3)
    torch.testing.assert_close(shrunk.centre, base.lerp(whole.centre, 0.25), atol=1e-6, rtol=0)
    torch.testing.assert_close(shrunk[1:], whole[1:])


def test_a_clear_gain_is_kept_whole(train):
    run = train(counted(ar1(3000, phi=0.9)), "model.base=mean trainer.max_steps=100", lookback=4)
    assert run.metrics["model"]["share"] >= 0.95 and run.metrics["model"]["network_gain"] > 0.7


def test_a_lucky_gain_is_mostly_dropped(train):
    overrides = "model.base=naive trainer.max_steps=60 data.lookback=16 data.horizon=20"
    models = [train(counted(noise(800, s).cumsum()), overrides).metrics["model"] for s in range(8)]
    lucky = pd.DataFrame(models).query("best_step > 0")
    assert len(lucky) and lucky.share.max() <= 0.5


def test_a_refit_keeps_the_share(train, monkeypatch):
    monkeypatch.setattr("lagwise.runs.learning.believed_share", lambda *_: 0.0)
    frame = panel([300, 300])
    run = train(frame, "model.base=naive trainer.max_steps=60 refit=true")
    assert run.metrics["model"]["best_step"] > 0
    np.testing.assert_allclose(run.forecast.forecast, frame.groupby("id").y.last())
