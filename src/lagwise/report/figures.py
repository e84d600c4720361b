"""Drawing a chart with matplotlib, as SVG for `figures/` and as PNG for TensorBoard.

Matplotlib spends most of its time finding ticks and measuring text to make room for it, and does
both again for each format. So margins are set by hand, ticks are found once, and a run's charts
take turns on one figure, whose axes and ticks are made once.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import matplotlib as mpl
import numpy as np
from matplotlib import dates, font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from lagwise.core.files import atomic
from lagwise.report.chart import INK, Chart, Mark

WIDTH, HEIGHT, ROW_HEIGHT, LETTER = 8.0, 3.6, 0.32, 0.08  # inches
DPI, POINTS = 96, 0.75  # and points in a pixel
CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC"),
    *("PingFang SC", "Hiragino Sans GB", "Microsoft YaHei", "SimHei", "WenQuanYi Zen Hei"),
    *("WenQuanYi Micro Hei", "Arial Unicode MS"),
)
MUTED = "#5d6778"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, in whatever font the viewer has for its script
    "savefig.bbox": None,
    "timezone": "UTC",  # times are on the file's own clock already
    "svg.hashsalt": "lagwise",
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "no_hinting",  # which is a tenth of the time
    "text.color": INK,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.columnspacing": 1.2,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "axes.axisbelow": True,
    "axes.labelcolor": MUTED,
    "axes.spines.bottom": False,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.xmargin": 0.02,
    "axes.formatter.limits": (-5, 9),
    "grid.color": "#e8ebf0",
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.bottom": False,
    "ytick.left": False,
}


@contextmanager
def _styled(fonts: list[str]) -> Iterator[None]:
    with mpl.rc_context(STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _letters(text: str) -> int:
    """Its width, in which a Chinese character counts twice."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def _fonts(charts: Iterable[Chart]) -> list[str]:
    """Only fonts that are installed and needed: matplotlib complains of others, and loads all."""
    words = "".join(word for chart in charts for word in (chart.y_label, *chart.rows))
    wide = _letters(words) > len(words)
    installed = {font.name for font in font_manager.fontManager.ttflist if wide}
    return ["sans-serif", *[name for name in CHINESE_FONTS if name in installed][:1]]


def _plot(axes: Axes, mark: Mark) -> Artist:
    style: dict[str, Any] = {"color": mark.colour, "alpha": mark.opacity, "label": mark.label}
    x = dates.date2num(mark.x) if mark.x.dtype.kind == "M" else mark.x
    if mark.top is not None:
        return axes.fill_between(x, mark.y, mark.top, linewidth=0, **style)
    return axes.plot(
        x,
        mark.y,
        linestyle={"dots": "none", "guide": "--"}.get(mark.kind, "-"),
        linewidth=1.3 if len(x) < 300 else 0.8,
        marker="o" if mark.dotted else "none",
        markevery=slice(1, None) if mark.joined else None,
        markersize=2 * mark.radius * POINTS,
        markeredgewidth=0,
        **style,
    )[0]


def _ticks(scale: str) -> tuple[ticker.Locator, ticker.Formatter]:
    if scale == "time":
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        return locator, dates.ConciseDateFormatter(locator)
    if scale == "log":
        return ticker.LogLocator(2, numticks=11), ticker.StrMethodFormatter("{x:g}")
    whole = scale == "whole"
    numbers = ticker.MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=2 - whole)
    return numbers, ticker.ScalarFormatter(useOffset=not whole)


def _fix_ticks(axis: Axis, scale: str) -> list[str]:
    """Returns their labels."""
    locator, formatter = _ticks(scale)
    axis.set_major_locator(locator)
    axis.set_major_formatter(formatter)
    axis.set_minor_locator(ticker.NullLocator())
    low, high = axis.get_view_interval()
    with warnings.catch_warnings(action="ignore"):  # of spans that no round interval divides well
        places = [place for place in locator() if low <= place <= high]
    labels = formatter.format_ticks(places) if places else []
    fixed = ticker.FixedFormatter(labels)
    fixed.set_offset_string(formatter.get_offset())
    axis.set_major_locator(ticker.FixedLocator(places))
    axis.set_major_formatter(fixed)
    return labels


def _fill(axes: Axes, chart: Chart) -> tuple[list[Artist], list[str]]:
    """Replace what the axes show. Returns the legend's entries and the labels of the y axis."""
    for old in (*axes.lines, *axes.collections):
        old.remove()
    axes.set_xscale("linear")
    axes.relim()
    artists = {mark.label: _plot(axes, mark) for mark in chart.marks}
    if chart.x_scale == "log":
        axes.set_xscale("log", base=2)
    axes.yaxis.set_inverted(False)
    axes.autoscale()
    if chart.x_scale == "time" and not axes.dataLim.width:  # or one day is widened to centuries
        axes.set_xlim(axes.dataLim.x0 - 1, axes.dataLim.x0 + 1)
    _fix_ticks(axes.xaxis, chart.x_scale)
    if chart.rows:
        axes.yaxis.set_major_formatter(ticker.NullFormatter())
        axes.set_yticks(range(len(chart.rows)), labels := list(chart.rows), parse_math=False)
        axes.set_ylim(len(chart.rows) - 0.5, -0.5)
    else:
        labels = _fix_ticks(axes.yaxis, "linear")
    axes.xaxis.grid(bool(chart.rows))
    axes.yaxis.grid(True)
    axes.set_xlabel(chart.x_label)
    axes.set_ylabel(chart.y_label)
    return [artists[mark.label] for mark in chart.legend], labels


class Drawing(Figure):
    """A figure that shows one chart at a time. Make it and use it under `_styled`."""

    def __init__(self) -> None:
        super().__init__((WIDTH, HEIGHT), DPI)
        FigureCanvasAgg(self)
        self.add_axes((0, 0, 1, 1)).set_title("", y=1)  # or the axes are measured to place it
        self.heading = self.text(0, 0, "", size=11, weight="bold")
        self.note = self.text(0, 0, "", size=8, color=MUTED, ha="right")
        self.fonts: list[str] = mpl.rcParams["font.family"]

    def put(self, chart: Chart) -> None:
        axes = self.axes[0]
        legend, labels = _fill(axes, chart)
        height = 1.3 + ROW_HEIGHT * len(chart.rows) if chart.rows else HEIGHT
        room = LETTER * max(map(_letters, labels), default=0) + (0.5 if chart.y_label else 0.3)
        left, bottom, top = min(room / WIDTH, 0.6), 0.55 / height, 1 - 0.28 / height
        self.set_size_inches(WIDTH, height)
        axes.set_position((left, bottom, 0.97 - left, 1 - bottom - 0.65 / height))
        axes.xaxis.set_label_coords((left + 0.97) / 2, 0.26 / height, self.transFigure)
        axes.yaxis.set_label_coords(0.3 / WIDTH, 0.5, self.transFigure)
        self.heading.set(text=chart.title, position=(0.15 / WIDTH, top))
        self.note.set(text=chart.note, position=(0.97, top))
        self.legends.clear()
        if legend:
            self.legend(
                handles=legend, ncols=len(legend), loc="upper right", bbox_to_anchor=(0.98, top)
            )

    def svg(self) -> bytes:
        self.savefig(file := BytesIO(), format="svg", metadata={"Date": None})
        return file.getvalue()

    def image(self) -> Image.Image:
        assert isinstance(self.canvas, FigureCanvasAgg)
        self.canvas.draw()
        return Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")

    def _repr_svg_(self) -> str:
        """A notebook shows a plain Figure only once pyplot has drawn something."""
        with _styled(self.fonts):
            return self.svg().decode()


def draw_chart(chart: Chart) -> Figure:
    with _styled(_fonts([chart])):
        (drawing := Drawing()).put(chart)
    return drawing


def save_figures(charts: dict[str, Chart], folder: Path) -> dict[str, Image.Image]:
    """Write each chart to `figures/` under its name, and return the same pictures as pixels."""
    images = {}
    with _styled(_fonts(charts.values())):
        drawing = Drawing()
        for name, chart in charts.items():
            drawing.put(chart)
            with atomic(folder / "figures" / f"{name}.svg") as draft:
                draft.write_bytes(drawing.svg())
            images[name] = drawing.image()
    return images
