"""What each setting may be, checked before any work begins."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.data.limits import MAX_HORIZON, MAX_LOOKBACK
from lagwise.runs.config import compose, flattened

Rule = tuple[Callable[[Any], bool], str]
BASES = ("naive", "seasonal_naive", "mean", "linear", "smoothing", "blend")


def whole(least: int, most: int = 2**31) -> Rule:
    span = f"from {least} to {most:,}" if most < 2**31 else f"of {least} or more"
    return lambda v: type(v) is int and least <= v <= most, f"a whole number {span}"


def number(test: Callable[[float], bool], words: str) -> Rule:
    return lambda v: type(v) in (int, float) and test(v), f"a number {words}"


def one_of(*values: Any) -> Rule:
    words = ", ".join("null" if v is None else str(v).lower() for v in values)
    return lambda v: any(v == o and type(v) is type(o) for o in values), words


def either(first: Rule, *values: Any) -> Rule:
    other = one_of(*values)
    return lambda v: first[0](v) or other[0](v), f"{first[1]}, or {other[1]}"


def list_of(rule: Rule, least: int = 0) -> Rule:
    def test(values: Any) -> bool:
        return isinstance(values, list) and len(values) >= least and all(map(rule[0], values))

    return test, f"a list in brackets, each item {rule[1]}"


SWITCHES = (
    "refit",
    "sliding",
    "trust",
    "data.prices",
    "data.returns",
    "data.joint",
    "data.time_features",
)
RULES: dict[str, Rule] = {
    **dict.fromkeys(SWITCHES, one_of(True, False)),
    **dict.fromkeys(("seed", "data.seed", "length"), whole(0)),
    **dict.fromkeys(
        ("data.stride", "data.batch_size", "data.vocabulary", "trainer.num_nodes"), whole(1)
    ),
    **dict.fromkeys(("model.width", "model.embedding"), whole(1, 16384)),
    **dict.fromkeys(("model.layers", "model.heads", "ensemble", "folds"), whole(1, 100)),
    **dict.fromkeys(("patience", "model.patches", "data.season", "top_k"), either(whole(1), None)),
    "paths": whole(1, 1_000_000),
    "levels": list_of(number(lambda v: 1 <= v < 100, "from 1 to below 100"), least=1),
    "vary.model": list_of((lambda v: isinstance(v, str), "the name of a model")),
    "vary.lookback": list_of(whole(1, MAX_LOOKBACK)),
    "model.base": one_of("auto", "none", *BASES),
    "model.block": either(whole(1, MAX_HORIZON), "auto"),
    "model.stateful": one_of("auto", True, False),
    "model.scaling": one_of("auto", "robust", "window", "series", "none"),
    "model.init": one_of("zero", "xavier"),
    "model.bptt": whole(2, MAX_LOOKBACK),
    "model.dropout": number(lambda v: 0 <= v < 1, "from 0 to below 1"),
    "model.order": either(whole(0, 32), "auto"),
    "data.log": one_of("auto", True, False),
    "data.lookback": either(whole(1, MAX_LOOKBACK), "auto"),
    "data.horizon": whole(1, MAX_HORIZON),
    "data.length": whole(1, 10_000_000),
    "data.noise": number(lambda v: v >= 0, "of 0 or more"),
    "data.tokens": one_of("char", "word"),
    "data.split": either((lambda v: isinstance(v, list), "a list in brackets"), None),
    "objective.power": either(number(lambda v: v >= 1, "of 1 or more"), "auto"),
    "objective.relative": number(lambda v: 0 <= v <= 1, "from 0 to 1"),
    "optimizer.lr": number(lambda v: v > 0, "above 0"),
    "trainer.max_steps": either(whole(-1), None),
    "trainer.max_epochs": either(whole(1), None),
    "temperature": number(lambda v: v >= 0, "of 0 or more"),
    "top_p": either(number(lambda v: 0 < v <= 1, "above 0 and at most 1"), None),
}


def check_values(settings: Settings, optional: bool = False) -> None:
    """With `optional`, null stands for what the saved run has."""
    for key, value in flattened(settings).items():
        if key in RULES and not RULES[key][0](value) and not (optional and value is None):
            raise LagwiseError(f"{key}={value} will not do. It must be {RULES[key][1]}.")


def is_text(settings: Settings) -> bool:
    return "tokens" in settings["data"]


def check(settings: Settings) -> None:
    """Each value, and then the things that do not combine."""
    check_values(settings)
    model, data, text = settings["model"], settings["data"], is_text(settings)
    baseline, stateful = model.get("baseline"), model["stateful"] is True
    categorical = settings["objective"]["_target_"].endswith(".Categorical")
    numbers_only = {
        "folds": settings["folds"] > 1,
        "ensemble": settings["ensemble"] > 1,
        "refit": settings["refit"],
        "data.horizon": data["horizon"] > 1,
        "model.base": model["base"] not in ("auto", "none"),
        f"model={baseline}": baseline in BASES,
    }
    conflicts = {
        "data=text and objective=categorical go only with each other.": text != categorical,
        "model=markov needs data=text. For numbers, try model=linear.": baseline == "markov"
        and not text,
        "A carried state has no window to scale by. Use model.scaling=series.": (
            stateful and model["scaling"] in ("window", "robust")
        ),
        "model.block must not exceed data.horizon.": model["block"] != "auto"
        and model["block"] > data["horizon"],
        "A baseline has no state to carry.": baseline is not None and stateful,
        "vary.model needs a member for each of its models: raise ensemble.": (
            len(settings["vary"]["model"]) > settings["ensemble"]
        ),
    } | {
        f"{key} is for numbers, not for data=text.": text and used
        for key, used in numbers_only.items()
    }
    for message, found in conflicts.items():
        if found:
            raise LagwiseError(message)


def complete(settings: Settings, overrides: Sequence[str]) -> Settings:
    """Check the settings, and add what a folder needs to stand alone."""
    check(settings)
    kept = [o for o in overrides if o.startswith("experiment=")]
    members = [compose([*kept, f"model={name}"])["model"] for name in settings["vary"]["model"]]
    given = {o.partition("=")[0].lstrip("+") for o in overrides}
    for member in members:  # model.width=… goes to each member that has a width
        member |= {
            k: v for k, v in settings["model"].items() if k in member and f"model.{k}" in given
        }
    if any("baseline" in member for member in members):
        raise LagwiseError("vary.model lists networks. A baseline joins them as model.base.")
    path = settings["data"]["path"]
    data = settings["data"] | {"path": path and str(Path(path).expanduser().absolute())}
    return settings | {
        "data": data,
        "members": members or [settings["model"]],
        "overrides": list(overrides),
    }
