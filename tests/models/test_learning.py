"""The networks learn what can be learned."""

import numpy as np
import pandas as pd
import pytest
from frames import ar1, counted, daily, noise, weekly

HEADS = ["mlp", "rnn", "gru", "lstm", "transformer", "seq2seq"]


def test_the_classic_recipe_collapses_where_the_defaults_hold(train):
    classic = np.array(train(None, "experiment=sine_mlp").metrics["by_step"]["mse"])
    assert classic[[0, 3, 15, 63]] == pytest.approx([0.054, 0.068, 0.145, 0.48], rel=0.3)
    runs = [train(None, f"data.horizon=64 data.seed={seed}") for seed in range(3)]
    assert np.mean([run.metrics["by_step"]["mse"][63] for run in runs]) <= 0.06


@pytest.mark.parametrize("head", ["mlp", "lstm", "transformer"])
@pytest.mark.parametrize("base", ["auto", "none"])
def test_chaos_is_learned_better_than_by_a_line(train, head, base):
    overrides = f"data=mackey_glass model.base={base} trainer.max_steps=200 data.lookback=12"
    metrics = train(None, overrides, model=head).metrics
    assert metrics["test"]["mse"] < 0.5 * metrics["baselines"]["linear"]["mse"]


@pytest.mark.parametrize("recipe", ["stock_lstm", "stock_transformer model.width=16"])
def test_the_stock_recipes_run(train, recipe):
    metrics = train(None, f"experiment={recipe} trainer.max_steps=3").metrics
    assert metrics["model"]["base"] == "none" and metrics["verdict"]["result"] == "worse"


@pytest.mark.parametrize("head", HEADS)
def test_every_head_uses_a_known_future(train, head):
    x = noise(1500, 1)
    frame = counted(2 * x + 0.1 * noise(1500), x=x)
    overrides = "trainer.max_steps=200 data.batch_size=64 optimizer.lr=0.01"
    run = train(frame, overrides, model=head, target="y", future="x", horizon=3, lookback=8)
    assert run.metrics["test"]["mse"] < 0.03  # the noise is 0.01, and the variance 4


def test_a_covariate_is_followed_as_its_effect_drifts(train):
    x, effect = noise(3000, 1), 2 * np.sin(np.arange(3000) / 70)
    frame = counted(effect * x + 0.1 * noise(3000), x=x)
    run = train(frame, "trainer.max_steps=200", target="y", future="x", horizon=2, lookback=12)
    assert run.metrics["test"]["mse"] < 0.15  # with a fixed effect, 2


def test_a_spike_in_the_window_does_little_under_robust_scaling(train):
    frame = daily(weekly(600))
    spiked = frame.assign(y=frame.y + 100 * (frame.index == 590))
    moved = []
    for scaling in ("auto", "robust"):
        overrides = f"model.base=none model.scaling={scaling} trainer.max_steps=100"
        run = train(frame, overrides, lookback=56, horizon=7)
        moved.append((run.predict(spiked).forecast - run.forecast.forecast).abs().mean())
    assert moved[1] < 0.6 * moved[0]


def test_the_band_for_prices_follows_their_true_volatility(train):
    shocks, variance = noise(4000), np.ones(4000)
    for t in range(1, 4000):  # GJR-GARCH, in which only falls raise the variance
        variance[t] = 0.04 + variance[t - 1] * (0.85 + 0.24 * min(shocks[t - 1], 0) ** 2)
    frame = pd.DataFrame({"Close": 100 * np.exp((0.01 * variance**0.5 * shocks).cumsum())})
    rows = train(frame, "data=stock model=lstm trainer.max_steps=300").backtest
    width = np.log(rows.upper_80 / rows.lower_80)
    assert np.corrcoef(width, variance[rows.time - 1] ** 0.5)[0, 1] > 0.9


def test_a_past_covariate_helps_only_through_its_past(train):
    x = noise(1500, 1)
    frame = counted(2 * np.roll(x, 1) + 0.1 * noise(1500), x=x)
    run = train(frame, "trainer.max_steps=300", target="y", past="x", horizon=2, lookback=4)
    first, second = run.metrics["by_step"]["mse"]
    assert first < 0.4 and second > 3


def test_categories_and_statics_reach_the_network(train):
    def shop(i):
        deal = np.random.default_rng(i).choice(["", "打折"], 200)
        y = (deal == "打折") * (1 if i % 2 else -1) + 0.05 * noise(200, i)
        return daily(y, id=f"s{i}", deal=deal, kind="ab"[i % 2])

    frame = pd.concat(map(shop, range(8)))
    run = train(
        frame, "trainer.max_steps=300", target="y", future="deal", static="kind", lookback=2
    )
    assert run.metrics["test"]["mse"] < 0.02  # without the kind of shop, a quarter


def test_joint_targets_inform_each_other(train):
    lead = noise(1500, 1)
    frame = counted(np.roll(lead, 1) + 0.1 * noise(1500), lead=lead)
    errors = {}
    for joint in (False, True):
        rows = train(frame, "trainer.max_steps=200", target="all", joint=joint, lookback=4).backtest
        errors[joint] = ((rows.actual - rows.forecast) ** 2)[rows.target == "y"].mean()
    assert errors[True] < 0.1 and errors[False] > 0.8


def test_a_carried_state_remembers_what_a_window_cannot(train):
    cues = np.random.default_rng(0).choice([-1.0, 1.0], 500)
    y = np.c_[cues, np.zeros((500, 3)), np.full(500, 0.3), 2 * cues, np.zeros(500)].ravel()
    common = "model=gru model.base=none data.lookback=2 optimizer.lr=0.02 trainer.max_steps=200"
    errors = []
    for mode in ("", " model.stateful=true model.bptt=16 data.batch_size=32"):
        rows = train(counted(y), common + mode).backtest
        errors.append(((rows.actual - rows.forecast) ** 2)[rows.actual.abs() == 2].mean())
    assert errors[0] > 3 and errors[1] < 0.1


def test_a_high_level_costs_no_accuracy(train):
    y, overrides = 0.01 * weekly(500), "model.base=none trainer.max_steps=60"
    low, high = (train(daily(level + y), overrides).metrics["test"]["mse"] for level in (0, 1e9))
    assert high == pytest.approx(low, rel=0.05)


def test_a_jump_after_a_flat_stretch_leaves_the_loss_finite(train):
    y = np.r_[np.zeros(200), 1000 + ar1(100), np.zeros(150), np.full(50, 1e6)]
    run = train(counted(y), "objective=gaussian trainer.max_steps=40")
    assert np.isfinite(run.backtest.forecast).all()
    assert all(loss is not None for _, _, loss in run.record["trainings"]["mlp"]["curve"])


def test_a_panel_learns_to_mix_its_seasons(train):
    def shop(i):  # a pattern of its own, which only the mean of many weeks shows
        return daily(np.resize(3 * noise(7, i), 150) + noise(150, 100 + i), id=f"s{i}")

    overrides = "model.base=seasonal_naive trainer.max_steps=150 model.width=16"
    run = train(pd.concat(map(shop, range(30))), overrides, lookback=56, horizon=7)
    assert run.metrics["test"]["mse"] < 1.3  # the noise is 1, and last week's error 2


@pytest.mark.parametrize("recipe", ["long_horizon", "electricity_price", "m4_hourly"])
def test_the_benchmark_recipes_run(train, recipe):
    frame = daily(30 + weekly(900), freq="h", load=noise(900)).rename(columns={"y": "OT"})
    run = train(
        frame,
        f"experiment={recipe} trainer.max_steps=2 ensemble=2",
        split=[0.8, 0.1, 0.1],
        horizon=24,
    )
    assert run.metrics["model"]["members"] == 2 and run.forecast.forecast.notna().all()
