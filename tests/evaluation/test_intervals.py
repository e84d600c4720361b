import numpy as np
import pytest
from frames import ar1, counted, daily, noise, prices

Z80 = 1.2816


@pytest.mark.parametrize("block", [1, 20])
def test_the_spread_of_an_ar1_is_the_closed_form(train, block):
    overrides = f"objective=gaussian model.block={block} trainer.max_steps=200 model.width=32"
    run = train(counted(ar1(6000)), overrides, horizon=20, stride=5, split=[4000, 1500, 500])
    spread = ((run.backtest.upper_80 - run.backtest.lower_80) / (2 * Z80)).groupby(
        run.backtest.step
    )
    expected = np.sqrt((1 - 0.64 ** np.array([1, 20])) / (1 - 0.64))
    assert spread.mean()[[1, 20]].tolist() == pytest.approx(expected, rel=0.1)
    if block == 1:
        paths = run.sample(counted(ar1(6000)), paths=4000)
        assert paths.std(axis=1).iloc[[0, 19]].tolist() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("overrides", ["model=linear", "objective=gaussian trainer.max_steps=60"])
@pytest.mark.parametrize("horizon", [1, 5])
def test_the_band_follows_noise_that_doubles(train, overrides, horizon):
    y = ar1(3000) * np.where(np.arange(3000) < 2400, 1, 2)
    assert (
        0.75 <= train(counted(y), overrides, horizon=horizon).metrics["test"]["coverage_80"] <= 0.85
    )


def test_predict_adapts_to_the_errors_in_a_newer_file(train):
    run = train(counted(noise(1000)), model="mean")
    calm, wild = (run.predict(counted(np.r_[noise(1000), k * noise(100, 1)])) for k in (1, 3))
    widths = [float((f.upper_80 - f.lower_80).iloc[0]) for f in (calm, wild)]
    assert widths == pytest.approx([2 * Z80, 6 * Z80], rel=0.3)


@pytest.mark.parametrize("objective", ["mse", "mae", "gaussian", "student_t", "quantile"])
def test_an_undertrained_model_has_ordered_bounds_above_zero(train, objective):
    overrides = f"data=stock objective={objective} model.base=none model.init=xavier"
    run = train(prices(600), overrides + " trainer.max_steps=1", horizon=10, levels=[50, 80, 95])
    order = ["lower_95", "lower_80", "lower_50", "forecast", "upper_50", "upper_80", "upper_95"]
    for rows in (run.backtest, run.forecast):
        assert (np.diff(rows[order], axis=1) >= 0).all() and (rows.lower_95 > 0).all()


def test_too_few_errors_give_empty_bounds_and_the_reason(train):
    run = train(daily(noise(60)), model="naive", split=[45, 10, 5])
    assert run.forecast.lower_80.notna().all() and run.forecast.lower_95.isna().all()
    assert run.metrics["test"]["coverage_95"] is None
    assert any("95% needs 19" in note for note in run.record["notes"])


def test_paths_are_seeded_and_answer_for_any_event(train):
    run = train(None, "data=random_walk objective=gaussian model.block=1 trainer.max_steps=30")
    paths = run.sample(horizon=9, paths=2000, seed=1)
    assert paths.equals(run.sample(horizon=9, paths=2000, seed=1))
    assert not paths.equals(run.sample(horizon=9, paths=2000, seed=2))
    rises = paths.diff().iloc[1:4] > 0
    assert rises.all().mean() == pytest.approx(1 / 8, abs=0.04)
