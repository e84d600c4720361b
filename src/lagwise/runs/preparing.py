"""From settings and a table to the panel and the choices that come before any network."""

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.data.panel import Encoding, Panel
from lagwise.data.scales import suits_logs
from lagwise.data.splits import Span, Split
from lagwise.evaluation.selection import (
    Choices,
    Goal,
    choose,
    lookbacks,
    season_of,
)
from lagwise.models.ridge import ANCHORS
from lagwise.models.smoothing import smoothing_reach

LOG_FAVOUR = 0.98  # in a near tie logarithms win: their forecasts and bounds stay above zero


def lay_out(table: Table, train: Span, settings: Settings, log: bool) -> Panel:
    data, model = settings["data"], settings["model"]
    encoding = Encoding.measure(
        table,
        train,
        log=log,
        returns=data["returns"],
        joint=data["joint"],
        calendar=data["time_features"],
    )
    if model["scaling"] == "none":
        encoding = encoding.unscaled()
    fixed = None if data["lookback"] == "auto" else data["lookback"]
    longest = max(lookbacks(train, 1, fixed) + settings["vary"]["lookback"])
    rows = int((train[1] - train[0]).max())
    if longest >= rows:
        raise LagwiseError(
            f"Too few rows: data.lookback={longest} needs {longest + 1} training rows, and there "
            f"are {rows} of {int((table.ends - table.starts[:-1]).max())} in all. "
            "Shorten it, or set data.lookback=auto."
        )
    season = season_of(table, train)
    reach = max(longest, season, smoothing_reach(season), data["horizon"]) + 1
    return Panel(
        table, encoding, reach + 3 * model["bptt"] * (settings["model"]["stateful"] is True)
    )


def objective_of(table: Table, settings: Settings) -> Settings:
    objective = settings["objective"]
    if objective.get("power") == "auto":
        return objective | {"power": 2 if len(table.ends) == 1 else 1}
    return objective


def _anchors(settings: Settings) -> tuple[str, ...]:
    """A price reverts to no level, and scaling by the window knows none but the window's."""
    if settings["data"]["returns"]:
        return ("last",)
    return ANCHORS[:-1] if settings["model"]["scaling"] == "window" else ANCHORS


def prepare(table: Table, split: Split, settings: Settings, block: int) -> tuple[Panel, Choices]:
    """With data.log=auto, logarithms are tried where the training rows suggest them."""
    data, logs = settings["data"], [settings["data"]["log"]]
    if data["returns"]:
        logs = [bool(data["log"]) and not (table.values <= 0).any()]
    elif data["log"] == "auto":
        logs = [False, True] if suits_logs(table, split.train) else [False]
    goal = Goal(
        horizon=data["horizon"],
        block=block,
        lookback=None if data["lookback"] == "auto" else data["lookback"],
        power=objective_of(table, settings).get("power", 2),
        anchors=_anchors(settings),
    )
    panels = (lay_out(table, split.train, settings, log) for log in logs)
    tried = ((panel, choose(panel, split, goal)) for panel in panels)
    return min(tried, key=lambda pair: pair[1].error * (LOG_FAVOUR if pair[0].encoding.log else 1))
