"""Is one forecast really better than another? The Diebold-Mariano test, and a verdict."""

from typing import Any

import numpy as np
from scipy.fft import dct
from scipy.special import stdtr

SIGNIFICANCE = 0.05
FEWEST_ORIGINS = 8


def diebold_mariano(difference: np.ndarray, overlap: int) -> float | None:
    """The two-sided p-value that losses in time order differ by zero on average.

    Errors `overlap` origins apart or nearer share rows. The long-run variance comes from the
    slowest cosine waves of the series, few enough to be slower than that, and the statistic follows
    a t distribution with as many degrees of freedom (Lazarus, Lewis, Stock and Watson, 2018). The
    usual normal approximation finds far too many winners at long horizons.
    """
    count = len(difference)
    if count < max(FEWEST_ORIGINS, overlap):
        return None
    waves = max(2, min(int(0.4 * count ** (2 / 3)), count // overlap))
    variance = np.mean(dct(difference, norm="ortho")[1 : waves + 1] ** 2)
    if variance == 0:
        return float(difference.mean() == 0)
    return float(2 * stdtr(waves, -abs(difference.mean()) * np.sqrt(count / variance)))


def stretches(losses: dict[str, np.ndarray], clock: np.ndarray, overlap: int) -> dict[str, Any]:
    """Losses summed over at most 200 stretches of time: small to store, and enough to test on."""
    times, place = np.unique(clock, return_inverse=True)
    length = max(1, -(-len(times) // 200))
    summed = {name: np.bincount(place // length, loss).tolist() for name, loss in losses.items()}
    return {"overlap": -(-overlap // length), "losses": summed}


def skill(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The share of their loss that we removed."""
    if theirs.sum() < 1e-20:  # a perfect forecast, but for rounding
        return 0.0 if ours.sum() < 1e-12 else -np.inf
    return float(1 - ours.sum() / theirs.sum())


def verdict(
    ours: np.ndarray, rivals: dict[str, np.ndarray], against: str, overlap: int
) -> dict[str, Any]:
    """Validation may pick a weak rival by luck, so `better` must also hold against the naive
    forecast, and no other rival may be ahead.
    """

    def compare(name: str) -> dict[str, Any]:
        gain = skill(ours, rivals[name])
        difference = ours - rivals[name] if abs(gain) > 1e-9 else np.zeros_like(ours)
        p_value = diebold_mariano(difference, overlap)
        if p_value is None:
            result = "too_few_origins"
        elif p_value >= SIGNIFICANCE:
            result = "no_difference"
        else:
            result = "better" if gain > 0 else "worse"
        return {"against": name, "result": result, "skill": gain, "p_value": p_value}

    found = compare(against)
    if found["result"] == "better":
        for other in map(compare, rivals):
            if other["skill"] <= 0 or (other["against"] == "naive" and other["result"] != "better"):
                return found | {"result": "no_difference", "unbeaten": other}
    return found


def tied_with_best(losses: list[np.ndarray], overlap: int) -> list[bool]:
    """Which forecasts cannot be told from the best, with Holm's allowance for testing many."""
    best = min(losses, key=np.sum)
    p_values = [diebold_mariano(loss - best, overlap) for loss in losses]
    tied = [True] * len(losses)
    ordered = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    for done, (p, place) in enumerate(ordered):
        if p >= SIGNIFICANCE / max(1, len(losses) - 1 - done):
            break
        tied[place] = False
    return tied
