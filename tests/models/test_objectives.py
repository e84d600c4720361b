"""Each objective against scipy."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from lagwise.core.window import Prediction
from lagwise.models.objectives import Gaussian, Quantile, StudentT, choose_token


def predicted(raw, count=1):
    ones = torch.ones(count)
    return Prediction(torch.tensor(raw).expand(count, -1), 10 * ones.double(), 2 * ones)


def reference(objective, raw):
    if isinstance(objective, Gaussian):
        return stats.norm(10 + 2 * raw[0], 2 * np.exp(6 * np.tanh(raw[1] / 6)))
    mean, scale, freedom = map(float, objective.shape(torch.tensor(raw)))
    return stats.t(freedom, 10 + 2 * mean, 2 * scale)


FAMILIES = [(Gaussian(), [0.3, -0.5]), (StudentT(), [0.3, -0.5, -1.0])]


@pytest.mark.parametrize(("objective", "raw"), FAMILIES)
def test_loss_and_deciles(objective, raw):
    truth, labels = reference(objective, raw), torch.linspace(0, 20, 9).double()
    np.testing.assert_allclose(
        objective.loss(predicted(raw, 9), labels), -truth.logpdf(labels), 1e-4
    )
    centre, below, above = map(float, objective.summary(predicted(raw)))
    assert [centre - below, centre, centre + above] == pytest.approx(
        truth.ppf([0.1, 0.5, 0.9]), 1e-4
    )


@pytest.mark.parametrize(("objective", "raw"), [*FAMILIES, (Quantile(), [0.0] * 7)])
def test_samples(objective, raw):
    truth = stats.norm(10, 2) if isinstance(objective, Quantile) else reference(objective, raw)
    uniform = torch.rand(20_000, 2, generator=torch.Generator().manual_seed(0)).clamp_min(1e-6)
    assert stats.kstest(objective.sample(predicted(raw, 20_000), uniform), truth.cdf).pvalue > 0.01


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e4, 1e4), min_size=7, max_size=7))
def test_quantiles_never_cross(raw):
    quantiles = Quantile().quantiles(torch.tensor(raw))
    assert quantiles.isfinite().all() and (quantiles.diff() >= 0).all()


@pytest.mark.parametrize(
    ("temperature", "k", "p", "expected"),
    [
        (1, 9, 1, [0.1, 0.5, 0.15, 0.25]),
        (0, 9, 1, [0, 1, 0, 0]),
        (0.5, 9, 1, np.array([0.01, 0.25, 0.0225, 0.0625]) / 0.345),
        (1, 2, 1, [0, 2 / 3, 0, 1 / 3]),
        (1, 9, 0.8, [0, 5 / 9, 1.5 / 9, 2.5 / 9]),
    ],
)
def test_token_sampling(temperature, k, p, expected):
    logits = torch.tensor([5, 0.1, 0.5, 0.15, 0.25]).log().expand(1000, -1)
    tokens = choose_token(logits, (torch.arange(1000)[:, None] + 0.5) / 1000, temperature, k, p)
    shares = tokens.bincount(minlength=5) / 1000
    assert shares.tolist() == pytest.approx([0, *expected], abs=0.002)  # never the unknown token
