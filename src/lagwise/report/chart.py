"""A chart as plain data. `figures.py` draws it with matplotlib, and `charts.js` in the page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

INK, BLUE, ORANGE, GREY = "#27303f", "#2166d1", "#e0701a", "#8a93a3"
OTHERS = (ORANGE, "#1a9a74", "#b0489e", "#7d5a3c", "#d1434b", "#3aa5c4", GREY)
"""For whatever stands beside the model, which is blue, and the data, which is ink."""

FEW_POINTS = 20  # a line of no more shows each of them
LONGEST_NAME = 48


@dataclass(frozen=True)
class Mark:
    """Marks that share a label share an entry in the legend. A NaN leaves a gap.

    A `guide` is a dashed line to compare with, and a `whisker` is a spread. Neither can be hovered.
    """

    kind: Literal["line", "dots", "band", "guide", "whisker"]
    label: str
    colour: str
    x: np.ndarray
    y: np.ndarray
    top: np.ndarray | None = None  # of a band, whose bottom is `y`
    opacity: float = 1.0
    joined: bool = False  # its first point only joins it to the mark before

    @property
    def dotted(self) -> bool:
        return self.kind == "dots" or (self.kind == "line" and len(self.x) <= FEW_POINTS)

    @property
    def radius(self) -> float:
        """Of a dot, in pixels."""
        return 2.5 if self.kind == "line" else 4.5 if len(self.x) < 200 else 2.0


def mark(kind: Any, label: str, colour: str, x: Any, y: Any, top: Any = None, **style: Any) -> Mark:
    """A mark from any sequences, in which None and infinity are gaps."""

    def numbers(values: Any) -> np.ndarray:
        array = np.asarray(values, dtype=float)
        return np.where(np.isfinite(array), array, np.nan)

    x = np.asarray(x)
    x = x if x.dtype.kind in "Mi" else numbers(x)
    return Mark(kind, label, colour, x, numbers(y), None if top is None else numbers(top), **style)


@dataclass
class Chart:
    title: str
    caption: str
    marks: list[Mark]
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False
    rows: Sequence[str] = field(default_factory=list)  # names for y = 0, 1, …, from the top down
    left_out: Sequence[str] = field(default_factory=list)  # baselines that lie far off the scale

    def __post_init__(self) -> None:
        self.marks = [each for each in self.marks if not np.isnan(each.y).all()]

    @property
    def x_scale(self) -> Literal["time", "log", "whole", "linear"]:
        kinds = {each.x.dtype.kind for each in self.marks}
        if "M" in kinds:
            return "time"
        return "log" if self.log_x else "whole" if kinds == {"i"} else "linear"

    @property
    def note(self) -> str:
        return f"Too far behind to draw: {', '.join(self.left_out)}." if self.left_out else ""

    @property
    def legend(self) -> list[Mark]:
        return list({each.label: each for each in self.marks if each.label}.values())


def short(name: str) -> str:
    """A user's name for something, fit for one line of a chart and for XML."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
