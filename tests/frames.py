"""Small tables whose truth is known."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def daily(values, start="2020-01-01", freq="D", **columns):
    dates = pd.date_range(start, periods=len(values), freq=freq)
    return pd.DataFrame({"date": dates, "y": values, **columns})


def counted(values, **columns):
    """With no time column, and so with no season."""
    return pd.DataFrame({"y": values, **columns})


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def ar1(rows, phi=0.8, seed=0):
    return lfilter([1], [1, -phi], noise(rows, seed))


def weekly(rows, seed=0):
    return 3 * np.sin(2 * np.pi * np.arange(rows) / 7) + 0.5 * ar1(rows, seed=seed)


def panel(lengths, end="2022-01-01"):
    """Series of unequal length, level and spread that end on one day."""
    parts = [
        pd.DataFrame(
            {
                "id": f"s{i}",
                "date": pd.date_range(end=end, periods=rows),
                "y": (i + 1) * weekly(rows, seed=i) - 10 * i,
            }
        )
        for i, rows in enumerate(lengths)
    ]
    return pd.concat(parts, ignore_index=True)


def prices(rows, seed=0):
    dates = pd.bdate_range("2015-01-01", periods=rows)
    return pd.DataFrame({"Date": dates, "Close": 100 * np.exp(0.01 * noise(rows, seed).cumsum())})
