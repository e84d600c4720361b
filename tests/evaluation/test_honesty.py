"""No choice may depend on test rows, and no forecast on rows after its origin."""

import numpy as np
import pandas as pd
import pytest
from frames import ar1, counted, daily, noise, panel, prices, weekly

QUICK = "trainer.max_steps=20 "
FORECASTS = ["forecast", "lower_80", "upper_80", "lower_95", "upper_95"]


@pytest.mark.parametrize(
    "overrides", ["model=mlp", "model=gru model.stateful=true", "data.log=true"]
)
def test_test_rows_change_nothing_that_was_learned(train, overrides):
    frame = daily(20 + weekly(500), x=noise(500, 1))
    changed = frame.copy()
    changed.loc[400:, ["y", "x"]] = np.c_[-50 * noise(100, 2), 9 * noise(100, 3)]
    runs = [train(f, QUICK + overrides, target="y", past="x", horizon=3) for f in (frame, changed)]
    for name in ("model.safetensors", "model.json"):
        assert (runs[0].path / name).read_bytes() == (runs[1].path / name).read_bytes()
    assert runs[0].metrics["val"] == runs[1].metrics["val"]
    assert runs[0].metrics["test"] != runs[1].metrics["test"]


@pytest.mark.parametrize(
    "overrides",
    [
        "model=mlp",
        "model=transformer objective=quantile",
        "model=lstm model.stateful=true model.block=1 objective=gaussian",
        "model=smoothing",
        "model=gru model.scaling=robust",
    ],
)
def test_rows_after_an_origin_change_neither_its_forecast_nor_its_interval(train, overrides):
    frame = daily(weekly(500), x=noise(500, 1))
    frame.loc[[430, 449, 450], "y"] = np.nan
    changed = frame.copy()
    changed.loc[451:, ["y", "x"]] *= 7
    overrides += "" if "smoothing" in overrides else " model.base=none"
    runs = [train(f, QUICK + overrides, target="y", past="x", horizon=4) for f in (frame, changed)]
    before, after = (r.backtest[r.backtest.origin <= frame.date[450]][FORECASTS] for r in runs)
    assert len(before) > 200 and before.notna().all(axis=None)
    np.testing.assert_allclose(before, after, atol=1e-5)
    assert not np.allclose(runs[0].backtest.forecast, runs[1].backtest.forecast)


def test_copying_yesterday_is_not_praised(train):
    tutorial = "experiment=stock_lstm data.batch_size=64 trainer.max_epochs=5"
    assert train(prices(1000), tutorial).metrics["verdict"]["result"] in ("no_difference", "worse")


@pytest.mark.parametrize("horizon", [1, 20])
@pytest.mark.parametrize("walk", [True, False])
def test_nothing_is_found_in_noise(train, horizon, walk):
    draws = [noise(400, seed).cumsum() if walk else noise(400, seed) for seed in range(20)]
    runs = [train(counted(y), model="linear", horizon=horizon) for y in draws]
    assert sum(run.metrics["verdict"]["result"] == "better" for run in runs) <= 1


def test_a_real_signal_is_found(train):
    verdict = train(counted(ar1(3000, phi=0.5)), model="linear").metrics["verdict"]
    assert verdict["result"] == "better"
    assert verdict["skill"] == pytest.approx(0.25, abs=0.07)  # φ², or (1 − φ) / 2


def test_every_origin_is_scored_once_whatever_the_batches(train, monkeypatch):
    frame = counted(ar1(1003))
    whole = train(frame, model="linear", horizon=7, split=[700, 100, 203])
    monkeypatch.setattr("lagwise.evaluation.backtest.CELLS", 7 * 13)
    pieces = train(frame, model="linear", horizon=7, split=[700, 100, 203])
    assert whole.backtest.origin.tolist() == np.repeat(np.arange(800, 997), 7).tolist()
    pd.testing.assert_frame_equal(whole.backtest, pieces.backtest)
    assert whole.metrics["test"] == pytest.approx(pieces.metrics["test"])


def test_inputs_reach_back_over_a_border_and_labels_do_not(train):
    y = ar1(330)
    run = train(counted(y), QUICK, lookback=50, horizon=5, split=[300, 10, 20])
    assert (run.backtest.time.min(), run.backtest.time.max()) == (311, 330)
    np.testing.assert_array_equal(run.backtest.actual, y[run.backtest.time - 1])


def test_a_constant_series_does_not_spoil_the_mean(train):
    frame = panel([200, 200, 200])
    frame.loc[frame.id == "s1", "y"] = 0.0
    run = train(frame, QUICK, horizon=2)
    assert 0 < run.metrics["test"]["mase"] < 2 and 0 < run.metrics["test"]["smape"] < 200
    assert any("MASE leaves out 1 series" in note for note in run.record["notes"])
    alone = train(daily(np.full(100, 5.0)), QUICK)
    assert alone.metrics["test"]["mase"] is None and alone.metrics["test"]["smape"] < 1e-6
    assert alone.forecast.forecast.tolist() == pytest.approx([5])


def test_series_that_share_dates_are_cut_at_one_time(train):
    run = train(panel([400, 250, 120]), model="naive")
    assert run.backtest.groupby("series").time.min().nunique() == 1
    assert run.record["parts"]["val"]["last"] < run.record["parts"]["test"]["first"]


def test_a_seed_repeats_and_another_differs(train):
    overrides = QUICK + "model.base=none model.dropout=0.1"
    first, again, other = (train(counted(ar1(300)), overrides, seed=s).backtest for s in (0, 0, 1))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert not np.allclose(first.forecast, other.forecast)
