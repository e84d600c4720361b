"""The simple forecasts against statsmodels and closed forms."""

import numpy as np
import pytest
import torch
from frames import ar1, counted, daily, noise
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from lagwise.models import smoothing
from lagwise.models.smoothing import Smoothing, smoothing_reach


def smoothed(y, steps, season=1):
    reach = smoothing_reach(season)
    lags = torch.tensor(np.pad(y, (reach, 0), "edge")[-reach:])
    return Smoothing(reach, steps, season)(lags, steps).numpy()


def test_the_ridge_is_least_squares_where_rows_are_many(train):
    y = 5 + ar1(20_000, phi=0.6)
    run = train(counted(y), model="linear", lookback=3, log=False)
    constant, *weights = AutoReg(y[:14_000], 3).fit().params
    origin = run.backtest.origin.to_numpy() - 1
    expected = constant + sum(w * y[origin - lag] for lag, w in enumerate(weights))
    assert np.abs(run.backtest.forecast - expected).mean() < 0.02


def test_the_lookback_reaches_as_far_as_the_dependence(train):
    y = noise(4000)
    for t in range(20, len(y)):
        y[t] += 0.8 * y[t - 20]
    run = train(counted(y), model="linear")
    curve = {int(length): error for length, error in run.record["lookback_curve"].items()}
    assert 20 <= run.metrics["model"]["lookback"] < 200 and curve[24] < 0.5 * curve[16]
    assert run.metrics["test"]["mse"] == pytest.approx(1, abs=0.12)


def test_few_rows_forecast_a_long_season_almost_as_its_true_profile_would(train):
    y = np.resize(3 * noise(48, 1), 1200) + noise(1200)
    run = train(counted(y), model="linear", season=48, horizon=48, lookback=384)
    assert run.metrics["test"]["mse"] < 1.2  # the noise is 1, and last season's error 2


def test_one_smoother_is_holts_damped_trend(monkeypatch):
    monkeypatch.setattr(smoothing, "RATES", [(0.6, 0.3)])
    monkeypatch.setattr(smoothing, "DRIFT", 0.0)
    y = noise(40).cumsum()
    holt = ExponentialSmoothing(
        y[1:],
        trend="add",
        damped_trend=True,
        initialization_method="known",
        initial_level=y[0],
        initial_trend=0,
    ).fit(smoothing_level=0.6, smoothing_trend=0.5, damping_trend=0.9, optimized=False)
    np.testing.assert_allclose(smoothed(y, 6), holt.forecast(6), atol=1e-4)


@pytest.mark.parametrize(("rows", "season"), [(100, 12), (30, 7), (17, 4)])
def test_smoothing_continues_a_season(rows, season):
    y = 1e9 + np.resize(noise(season), rows + 20)
    np.testing.assert_allclose(smoothed(y[:rows], 20, season) - 1e9, y[rows:] - 1e9, atol=0.2)


@pytest.mark.parametrize("y", [[3.0], [3.0, 3.0], [3.0] * 200])
def test_smoothing_holds_what_never_moved(y):
    assert smoothed(np.array(y), 3, 12).tolist() == [3, 3, 3]


def test_a_short_growing_season_is_forecast_well_by_default(train):
    month = np.arange(72)
    y = 100 * 1.015**month * (1 + 0.3 * np.sin(2 * np.pi * month / 12)) * (1 + 0.02 * noise(72))
    run = train(daily(y[:60], freq="MS"), horizon=12)
    assert np.abs(run.forecast.forecast / y[60:] - 1).mean() < 0.06  # last year's is 16% off


def test_a_season_longer_than_the_data_is_not_used(train):
    run = train(daily(noise(300), freq="100ms"), model="smoothing")
    assert run.model.reach(1) < 300
