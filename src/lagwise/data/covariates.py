"""Covariate columns as numbers: standardised, or one feature for each category."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError

MOST_CATEGORIES = 64


@dataclass(frozen=True)
class Coding:
    """How one column becomes features. A missing or unseen value becomes zeros."""

    mean: float = 0.0
    spread: float = 1.0
    categories: list[str] | None = None

    @classmethod
    def measure(cls, training: pd.Series) -> "Coding":
        if isinstance(training.dtype, pd.CategoricalDtype):
            counts = training.value_counts()
            commonest = sorted((-n, str(name)) for name, n in counts.items() if n)
            return cls(categories=sorted(name for _, name in commonest[:MOST_CATEGORIES]))
        if not training.count():
            raise LagwiseError(f"The covariate {training.name} is empty in the training rows.")
        return cls(float(training.mean()), float(training.std(ddof=0)) or 1.0)

    def encode(self, column: pd.Series) -> np.ndarray:
        """float32 [rows, features], NaN where the cell is empty."""
        if self.categories is None:
            if isinstance(column.dtype, pd.CategoricalDtype):
                raise LagwiseError(f"{column.name} held numbers in training, and holds text here.")
            return ((column.to_numpy(float) - self.mean) / self.spread).astype(np.float32)[:, None]
        coded = column.astype("category").cat
        rows = coded.categories.astype(str).to_numpy()[:, None] == np.array(self.categories)
        empty = np.full((1, len(self.categories)), np.nan)
        return np.vstack([rows, empty]).astype(np.float32)[coded.codes]
