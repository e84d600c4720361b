"""A run's findings in plain words, the same on the terminal and in the report."""

from typing import Any

import pandas as pd

NAMES = {
    "mean": "the training mean",
    "naive": "repeating the last value",
    "seasonal_naive": "repeating the last season",
    "linear": "a ridge regression",
    "smoothing": "exponential smoothing",
    "blend": "the mean of a ridge regression and exponential smoothing",
    "markov": "the n-gram model",
    "constant_width": "the last value in a band of constant width",
}
OPENINGS = {"better": "Better than", "no_difference": "No better than", "worse": "Worse than"}


def percent(share: float | None) -> str:
    """With its sign. JSON has no infinity, so a loss against a perfect forecast is None."""
    if share is None:
        return "−∞"
    return (
        f"{round(100 * share, 1) + 0:+.1f}%".replace("-", "−")
        .replace("+0.0", "0.0")
        .replace("−0.0", "0.0")
    )


def _name(name: str, prices: bool) -> str:
    return NAMES[name].replace("value", "price") if prices else NAMES[name]


def _figures(verdict: dict[str, Any]) -> str:
    p = verdict["p_value"]
    chance = (
        "" if p is None else ", p < 0.001" if p < 0.001 else f", p = {p:.{3 if p < 0.1 else 2}f}"
    )
    return f"(skill {percent(verdict['skill'])}{chance})"


def verdict_sentence(verdict: dict[str, Any] | None, prices: bool = False) -> str:
    if verdict is None:
        return "No verdict: there is no test part."
    rival = _name(verdict["against"], prices)
    if verdict["result"] == "too_few_origins":
        return f"Too few test origins to tell whether this beats {rival} {_figures(verdict)}."
    if other := verdict.get("unbeaten"):
        unbeaten = _name(other["against"], prices)
        return f"No better than {unbeaten} {_figures(other)}, though ahead of {rival}."
    return f"{OPENINGS[verdict['result']]} {rival} {_figures(verdict)}."


def gain_sentence(metrics: dict[str, Any], prices: bool = False) -> str | None:
    """What the network did beyond its base, so that nobody takes a ridge's result for an LSTM's."""
    model = metrics["model"]
    if model["base"] is None:
        return None
    if model["base"] == "none":
        return None if "vocabulary" in model else "The network stands alone, with no base forecast."
    base, gain = (
        f"its base, {model['base']} ({_name(model['base'], prices)})",
        model["network_gain"],
    )
    if model["best_step"] == 0:
        return f"The network added nothing: no training step beat {base}, so this is that forecast."
    if not metrics["test"]:
        return f"The network corrects {base}. With no test part, its gain is unknown."
    if gain is None or gain < 0.0005:
        return f"The network added nothing to the point forecast of {base}: gain {percent(gain)}."
    return f"The network removed {gain:.1%} of the squared error of {base}."


def findings(metrics: dict[str, Any], prices: bool = False) -> list[str]:
    """The verdict, and then what else a reader should know before trusting the forecast."""
    test, lines = metrics["test"], [verdict_sentence(metrics["verdict"], prices)]
    if metrics["verdict"] and metrics["verdict"]["against"] == metrics["model"]["name"]:
        lines = [f"This is the baseline itself: {_name(metrics['model']['name'], prices)}."]
    if gain := gain_sentence(metrics, prices):
        lines.append(gain)
    if test.get("direction") is not None:
        lines.append(
            f"The direction was right {test['direction']:.1%} of the time; "
            f"always saying up was right {test['always_up']:.1%}."
        )
    if verdict := metrics.get("distribution_verdict"):
        sentence = verdict_sentence(verdict, prices)
        lines.append(f"As a distribution: {sentence[0].lower()}{sentence[1:]}")
    return lines


def sweep_findings(rows: pd.DataFrame, names: list[str]) -> list[str]:
    """Who won one group of a leaderboard, whether the win is real, and what its network did."""
    if rows["rank"].isna().all():
        finished = rows["runs"].any()
        return ["No ranking: there is no validation part." if finished else "No run finished."]
    lines = [f"Best on validation: {names[0]}."]
    ties = rows["tied_with_best"].fillna(False)
    if tied := [name for name, tie in zip(names[1:], ties[1:], strict=True) if tie]:
        more = f" and {len(tied) - 5} more" * (len(tied) > 5)
        lines.append(f"It cannot be told from {', '.join(tied[:5])}{more}.")
    elif len(names) > 1:
        lines.append("Its lead over each of the others is more than chance.")
    for name, base, gain in zip(names, rows["base"], rows["network_gain"], strict=True):
        if not pd.isna(gain):
            did = (
                "added nothing to"
                if gain < 0.0005
                else f"removed {gain:.1%} of the squared error of"
            )
            return [*lines, f"The best network, {name}, {did} its base, {base}."]
    return lines
