"""The shortcuts in the regressions, against least squares written out."""

import numpy as np
import pytest
import torch
from frames import noise

from lagwise.models.explaining import PENALTY, explained
from lagwise.models.filters import Filters
from lagwise.models.moments import moments

SHAPES = [(1, 1), (2, 1), (50, 1), (13, 12), (24, 12), (30, 7), (720, 24)]


@pytest.mark.parametrize("seed", range(40))
def test_moments_are_those_of_the_windows_written_out(seed):
    rng = np.random.default_rng(seed)
    lookback, ahead, channels = (int(n) for n in rng.integers(1, [12, 6, 4]))
    values = rng.normal(size=(200, channels))
    origins = np.flatnonzero(rng.random(200 - lookback - ahead) < rng.choice([0.1, 0.9, 1]))
    origins += lookback - 1
    chosen = rng.random((len(origins), channels)) < rng.choice([0.5, 1])
    windows = values[origins[:, None] + np.arange(1 - lookback, ahead + 1)].swapaxes(1, 2)[chosen]
    expected = np.c_[windows[:, :lookback], np.ones(len(windows))].T @ windows / len(windows)
    found = moments(*map(torch.tensor, (values, origins, chosen)), lookback, ahead)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(("lookback", "season"), SHAPES)
def test_filters_leave_the_level_to_the_anchor(lookback, season):
    filters = Filters.of(lookback, season)
    assert float(filters.anchor.sum()) == pytest.approx(1)
    np.testing.assert_allclose(filters.bank.sum(0), 0, atol=1e-12)


@pytest.mark.parametrize(("lookback", "season"), [(24, 12), (30, 7), (720, 24)])
def test_filters_part_an_exact_season_into_level_and_phase(lookback, season):
    pattern = noise(season)
    y = torch.tensor(np.resize(pattern, lookback + season))
    filters = Filters.of(lookback, season)
    assert float(y[:lookback] @ filters.anchor) == pytest.approx(pattern.mean())
    slowest_profile = (y[:lookback] @ filters.bank)[filters.by_phase[:, -1]]
    np.testing.assert_allclose(slowest_profile, y[lookback:] - pattern.mean())


@pytest.mark.parametrize(("lookback", "season"), SHAPES[2:6])
def test_the_filters_weights_are_ridge_regression_on_their_outputs(lookback, season):
    rows = torch.tensor(noise(500).cumsum()).unfold(0, lookback + 15, 1)
    lags, labels, steps = rows[:, :lookback], rows[:, lookback:], torch.arange(15)
    filters = Filters.of(lookback, season)
    gram, cross = lags.T @ lags / len(lags), lags.T @ labels / len(lags)
    (weights,) = filters.regress(gram, cross, steps, torch.tensor([0.25]))
    level = (lags @ filters.anchor).numpy()
    for step in steps:
        x = (lags @ filters.bank[:, filters.by_phase[step % len(filters.by_phase)]]).numpy()
        stacked = np.r_[x, np.diag(0.5 * np.linalg.norm(x, axis=0))]
        wanted = np.r_[labels[:, step].numpy() - level, np.zeros(x.shape[1])]
        expected = level + x @ np.linalg.lstsq(stacked, wanted)[0]
        np.testing.assert_allclose(lags @ weights[:, step], expected, atol=1e-6)


def test_a_window_is_regressed_on_its_own_covariates():
    x = noise(3 * 30 * 2).reshape(3, 30, 2)
    y = x[:, :23] @ noise(6, 1).reshape(3, 2, 1) + noise(69, 2).reshape(3, 23, 1)
    found = explained(torch.tensor(y), torch.tensor(x), 5)[:, :, 0]
    for parts, values, (seen, coming) in zip(found, y, (np.split(w, [23]) for w in x), strict=True):
        slopes = np.linalg.solve(seen.T @ seen + PENALTY * np.eye(2), seen.T @ values[:, 0])
        left = values[:, 0] - seen @ slopes
        earlier = np.array([left[18 + step % 5 :: -5][:4] for step in range(7)])
        expected = np.c_[coming @ slopes, np.full(7, left[-1]), earlier[:, 0], earlier.mean(1)]
        np.testing.assert_allclose(parts, expected, atol=2e-3)


def test_twin_covariates_of_any_size_leave_the_fit_finite():
    x = torch.tensor(noise(30)).float().view(1, 30, 1)
    found = explained(x[:, :24], 1e6 * x.expand(1, 30, 2), 1)
    np.testing.assert_allclose(found[..., 0], x[:, 24:], atol=0.01)
