"""The tables that the terminal and the report both show."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from lagwise.report.sentences import percent

FORECAST_ROWS = 10
HEADINGS = {"rmse": "RMSE", "mae": "MAE", "mase": "MASE", "pinball": "pinball", "nll": "NLL"}
HEADINGS |= {"perplexity": "perplexity", "accuracy": "accuracy"}


def figure(value: Any, digits: int = 4) -> str:
    """A number to so many significant digits, without an exponent where a person would not."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, float):
        return str(value)
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def _scores(frame: pd.DataFrame) -> pd.DataFrame:
    shown = frame[[key for key in HEADINGS if key in frame]].rename(columns=HEADINGS)
    for key in (key for key in frame if key.startswith("coverage_")):
        shown[f"in {key[9:]}% band"] = frame[key].map("{:.1%}".format, na_action="ignore")
    return shown


def score_frame(metrics: dict[str, Any]) -> pd.DataFrame:
    """The model beside its baselines on the test part, in the few columns that matter most."""
    name = metrics["model"]["name"]
    rows = {name: metrics["test"]} | {k: v for k, v in metrics["baselines"].items() if k != name}
    if "naive" not in name and rows.get("seasonal_naive", 0) == rows.get("naive"):
        del rows["seasonal_naive"]  # there is no season
    frame = pd.DataFrame(list(rows.values()), dtype=float)
    shown = _scores(frame)
    shown.insert(0, "test", list(rows))
    return shown.dropna(axis=1, how="all").dropna(thresh=2)


def series_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """The same columns for each series, as text, after its skill against the verdict's baseline."""
    shown = _scores(rows).drop(columns="pinball").dropna(axis=1, how="all").map(figure)
    shown.insert(0, "skill", rows["skill"].map(percent, na_action="ignore").map(figure))
    return shown


def forecast_frame(
    frame: pd.DataFrame, chance_up: Iterable[float | None] | None, rows: int = FORECAST_ROWS
) -> pd.DataFrame:
    """The first rows of a forecast, without the columns that say the same in each."""
    names = [name for name in ("series", "target") if name in frame and frame[name].nunique() > 1]
    shown = frame.head(rows)[[*names, "time", *frame.loc[:, "forecast":]]]
    if chance_up is not None:
        chances = pd.Series(list(chance_up)[: len(shown)], dtype=float)
        shown["chance of a rise"] = chances.map("{:.0%}".format, na_action="ignore")
    return shown


def ranked_on(rows: pd.DataFrame) -> tuple[str, str]:
    """The metric that ranks one group of a leaderboard, and its heading."""
    text = rows.reindex(columns=["val_nll", "test_nll"]).notna().any(axis=None)
    return ("nll", "NLL") if text else ("scaled_mse", "scaled MSE")


def gain_text(share: float | None) -> str:
    if share is None or math.isnan(share):
        return ""
    return "nothing" if share < 0.0005 else percent(share)


def leaderboard_frame(rows: pd.DataFrame) -> pd.DataFrame:
    """One group of a leaderboard in few columns: mean ± standard deviation over seeds."""
    words = rows["overrides"].dropna().str.split()
    common = set.intersection(*map(set, words)) if len(words) else set()

    def spread(column: str) -> list[str]:
        pairs = (
            rows.reindex(columns=[column, f"{column}_std"]).astype(float).itertuples(index=False)
        )
        return [" ± ".join(filter(None, [figure(mean), figure(std, 2)])) for mean, std in pairs]

    def name(row: Any) -> str:
        own = [
            w for w in words.get(row.Index, []) if w not in common and not w.startswith("model=")
        ]
        return " ".join(
            [figure(row.model), *own, *["(baseline)"] * (row.kind == "baseline")]
        ).strip()

    key, heading = ranked_on(rows)
    more = rows.reindex(columns=["base", "network_gain"])
    return pd.DataFrame(
        {
            "rank": rows["rank"].astype("string").fillna("")
            + rows["tied_with_best"].map({True: " *"}).fillna(""),
            "model": [name(row) for row in rows.itertuples()],
            "runs": [
                f"{n or ''}" + f" ({lost} failed)" * bool(lost)
                for n, lost in zip(rows["runs"], rows["failed"], strict=True)
            ],
            f"val {heading}": spread(f"val_{key}"),
            "test": spread(f"test_{key}"),
            "base": more["base"],
            "network added": more["network_gain"].astype(float).map(gain_text),
        }
    )
