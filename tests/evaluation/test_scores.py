"""The metrics against their definitions, recomputed from the backtest's rows."""

import json

import numpy as np
import pandas as pd
import pytest
from frames import ar1, counted, daily, noise, panel, prices, weekly
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter

from lagwise.evaluation.calibration import conformal_radii
from lagwise.evaluation.significance import diebold_mariano, tied_with_best, verdict


def test_metrics_follow_from_the_backtest(train):
    y = 10 + weekly(600)
    y[[500, 520, 521]] = np.nan
    run = train(daily(y), "trainer.max_steps=20", horizon=3)
    rows, test = run.backtest.dropna(subset="actual"), run.metrics["test"]
    error = rows.actual - rows.forecast
    quantiles = {"lower_95": 0.025, "lower_80": 0.1, "forecast": 0.5, "upper_80": 0.9}
    misses = {q: rows.actual - rows[name] for name, q in (quantiles | {"upper_95": 0.975}).items()}
    expected = {
        "mse": (error**2).mean(),
        "rmse": (error**2).mean() ** 0.5,
        "mae": error.abs().mean(),
        "smape": (200 * error.abs() / (rows.actual.abs() + rows.forecast.abs())).mean(),
        "mase": error.abs().mean() / np.abs(y[7:420] - y[:413]).mean(),
        "pinball": np.mean([np.maximum(q * e, (q - 1) * e).mean() for q, e in misses.items()]),
        "coverage_80": rows.actual.between(rows.lower_80, rows.upper_80).mean(),
        "width_95": (rows.upper_95 - rows.lower_95).mean(),
    }
    assert {key: test[key] for key in expected} == pytest.approx(expected)
    assert run.metrics["by_step"]["mse"] == pytest.approx(
        (error**2).groupby(rows.step).mean().tolist()
    )
    json.loads((run.path / "metrics.json").read_text(), parse_constant=pytest.fail)


def test_baselines_are_what_their_names_say(train):
    y = weekly(500)
    run = train(daily(y), model="mean", horizon=9)
    origin, step = np.meshgrid(np.arange(399, 491), np.arange(1, 10))
    forecasts = {
        "mean": y[:350].mean(),
        "naive": y[origin],
        "seasonal_naive": y[origin + step - 7 * np.ceil(step / 7).astype(int)],
    }
    for name, forecast in forecasts.items():
        expected = ((y[origin + step] - forecast) ** 2).mean()
        assert run.metrics["baselines"][name]["mse"] == pytest.approx(expected)
    assert run.metrics["verdict"]["against"] == "seasonal_naive"


def test_the_gain_is_the_share_of_the_error_of_the_base_that_is_gone(train):
    metrics = train(counted(ar1(1500, phi=0.2)), "model.base=naive trainer.max_steps=60").metrics
    gain = 1 - metrics["test"]["mse"] / metrics["baselines"]["naive"]["mse"]
    assert metrics["model"]["network_gain"] == pytest.approx(gain) and gain > 0.2


def test_each_series_has_its_own_metrics(train):
    run = train(panel([300, 200, 250]), model="linear", horizon=2)
    rows, listed = run.backtest, pd.read_csv(run.path / "series.csv", index_col="series")
    expected = (rows.actual - rows.forecast).abs().groupby(rows.series).mean()
    assert listed.mae.to_dict() == pytest.approx(expected.to_dict())


def test_crps_is_near_that_of_the_true_gaussian(train):
    test = train(counted(noise(10_000)), model="mean").metrics["test"]
    assert test["crps"] == pytest.approx(1 / np.sqrt(np.pi), rel=0.04)


def test_prices_are_judged_on_direction_and_against_garch(train):
    frame = prices(800)
    run = train(frame, "data=stock trainer.max_steps=20")
    assert run.metrics["test"]["always_up"] == pytest.approx((frame.Close.diff()[640:] > 0).mean())
    assert run.metrics["baselines"]["garch"]["coverage_80"] == pytest.approx(0.8, abs=0.08)
    assert run.metrics["distribution_verdict"]["against"] == "constant_width"
    assert run.record["chance_up"] == pytest.approx([0.5], abs=0.1)


@pytest.mark.parametrize("overlap", [1, 20])
def test_the_test_has_its_size_under_overlapping_errors(overlap):
    draws = lfilter(np.ones(overlap), 1, np.random.default_rng(0).normal(size=(2000, 420)))[:, 20:]
    rejected = np.mean([diebold_mariano(draw, overlap) < 0.05 for draw in draws])
    assert 0.03 < rejected < 0.085


def test_without_overlap_it_is_near_the_t_test():
    difference = noise(20_000) + 0.01
    expected = stats.ttest_1samp(difference, 0).pvalue
    assert diebold_mariano(difference, 1) == pytest.approx(expected, abs=0.03)


def test_a_few_origins_give_no_verdict():
    assert (
        verdict(np.ones(3), {"naive": np.full(3, 9.0)}, "naive", 1)["result"] == "too_few_origins"
    )


def test_ties_with_the_best():
    losses = [1 + noise(500, 0), 1 + noise(500, 1), 2 + noise(500, 2)]
    assert tied_with_best(losses, 1) == [True, True, False]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1e6), max_size=60), st.integers(1, 99))
def test_a_conformal_radius_is_the_least_score_that_keeps_its_promise(scores, level):
    kept = [s for n, s in enumerate(sorted(scores), 1) if 100 * n >= level * (len(scores) + 1)]
    radius = conformal_radii(np.array([scores], float), [level])[0, 0]
    assert radius == kept[0] if kept else np.isnan(radius)


def test_origins_can_be_thinned_or_fixed_to_a_time_of_day(train):
    frame = daily(noise(24 * 30), freq="h")
    day_ahead = train(frame, model="naive", horizon=24, origin_time="11:00").backtest
    assert set(day_ahead.origin.dt.hour) == {11} and day_ahead.origin.nunique() == 5
    strided = train(frame, model="naive", stride=10).backtest
    assert strided.origin.tolist() == frame.date[575:719:10].tolist()
