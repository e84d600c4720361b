"""Series whose true dynamics are known. Each function is the `_target_` of a data config."""

import numpy as np
from scipy.signal import lfilter


def sine(length: int, seed: int, rate: float, noise: float) -> np.ndarray:
    """sin(rate · t) plus Gaussian noise, for t = 1…length."""
    shocks = np.random.default_rng(seed).normal(0, noise, length)
    return np.sin(rate * np.arange(1, length + 1)) + shocks


def autoregression(length: int, seed: int, coefficients: list[float], noise: float) -> np.ndarray:
    """xₜ = Σ coefficients[i] · xₜ₋ᵢ₋₁ plus Gaussian noise, from rest."""
    shocks = np.random.default_rng(seed).normal(0, noise, length)
    return lfilter([1.0], [1.0, *(-c for c in coefficients)], shocks)


def random_walk(length: int, seed: int, noise: float) -> np.ndarray:
    return autoregression(length, seed, [1.0], noise)


def mackey_glass(length: int, seed: int, delay: int, every: int, noise: float) -> np.ndarray:
    """dx/dt = 0.2 x(t − delay) / (1 + x(t − delay)¹⁰) − 0.1 x, read `every` time units."""
    rng = np.random.default_rng(seed)
    substeps, transient = 10, 500
    lag = delay * substeps
    x = [float(rng.uniform(0.5, 1.3))] * (lag + 1)
    for _ in range((transient + length * every) * substeps):
        delayed = x[-lag - 1]
        x.append(x[-1] + (0.2 * delayed / (1 + delayed**10) - 0.1 * x[-1]) / substeps)
    return np.array(x[:: every * substeps][-length:]) + rng.normal(0, noise, length)
