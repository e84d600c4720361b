"""The competitions' scores, written apart from lagwise's own."""

import numpy as np


def smape_and_mase(
    history: list[np.ndarray], actual: np.ndarray, forecast: np.ndarray, season: int
) -> dict[str, float]:
    error = np.abs(actual - forecast)
    scale = [np.abs(y[season:] - y[:-season]).mean() for y in history]
    return {
        "smape": float((200 * error / (np.abs(actual) + np.abs(forecast))).mean()),
        "mase": float((error.mean(1) / scale).mean()),
    }


def pinball(actual: np.ndarray, quantiles: dict[float, np.ndarray]) -> float:
    misses = {level: actual - quantile for level, quantile in quantiles.items()}
    return float(np.mean([np.maximum(p * miss, (p - 1) * miss) for p, miss in misses.items()]))
