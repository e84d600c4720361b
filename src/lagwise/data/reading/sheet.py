"""Named columns of cells, and how to find them among titles, header rows and footers."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.data.reading.names import count_known

HEAD = 200  # rows that are enough to see how a file is laid out
FILE = "file"  # the id column of a glob

_MISSING = (
    "na n/a n.a. nan nat null none nil missing . - -- --- – — ? \\N inf -inf "
    "#n/a #nv #value! #div/0! #num! #ref! <na> NaN NaT"
).split()
MISSING = sorted({"", *_MISSING, *map(str.upper, _MISSING), *map(str.title, _MISSING)})

_NUMBER = re.compile(r"\W*([A-Z]{3} |[A-Z]{1,2}\$)?\W*\d[\d.,'’\s]*([eE][+-]?\d+)?\D{0,5}")
_DATE = re.compile(
    r"(?i)\W*\d|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun|q\d)"
    r"[a-z]*\W+\d|(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+[a-z]+\W+\d"
)


@dataclass
class Sheet:
    """Columns of text or of typed values. The frame's index holds the source's line numbers."""

    frame: pd.DataFrame
    name: str  # what messages call the source
    unit: str = "row"  # and one of its rows
    separator: str | None = None
    series: str | None = None  # an id column that the reader made, from file names or headers
    notes: list[str] = field(default_factory=list)

    def where(self, row: int) -> str:
        """Where a user finds the frame's `row`."""
        source = self.frame[FILE].iloc[row] if self.series == FILE else self.name
        return f"{self.unit} {self.frame.index[row]} of {source}"

    def sample(self, name: str) -> pd.Series:
        """Up to a few hundred filled cells, from all over a column."""
        column = self.frame[name]
        for cells in (column.iloc[:: len(column) // HEAD + 1], column):
            cells = blanked(cells).dropna()
            if len(cells):
                break
        return cells.iloc[:HEAD]


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def blanked(column: pd.Series) -> pd.Series:
    """The column with NaN for each way of writing that a value is missing."""
    if not is_text(column):
        return column
    missing = column.isin(MISSING)
    return column.mask(missing) if missing.any() else column


def kind(cell: str) -> str:
    """What a cell looks like: `number`, `date`, `text`, or empty."""
    if cell in MISSING:
        return ""
    if _NUMBER.fullmatch(cell) and not re.match(r"\d+\.\d+\.\d\d(\d\d)?$|\d+年", cell):
        return "number"
    return "date" if _DATE.match(cell) else "text"


@dataclass(frozen=True)
class Header:
    rows: list[list[str]]  # none, one, or the two levels that pandas writes
    body: int  # how many rows come before the data
    kinds: tuple[str, ...]  # of the cells in a typical row of data


def find_header(head: list[list[str]], name: str) -> Header:
    """The header is the row above the first typical row of data that most looks like names."""
    head = [[cell.strip() for cell in row] for row in head]
    shapes = [tuple(map(kind, row)) for row in head]
    filled = [shape for shape in shapes if {"number", "date"} & set(shape)]
    if not filled:
        raise LagwiseError(f"{name} has no rows of numbers. Check data.path and data.encoding.")
    counts = Counter(filled)
    typical = max(counts, key=lambda s: (counts[s], "date" in s, s.count("number")))
    values = [i for i, cell in enumerate(typical) if cell in ("number", "date")]
    first = shapes.index(typical)

    candidates = {}
    for i, row in enumerate(head[:first]):
        if (
            len(row) == 1
            and len(row[0].split()) == len(typical)
            and count_known(row[0].split()) > 1
        ):
            row = head[i] = row[0].split()  # names set apart by spaces, above another separator
        words = [j for j, cell in enumerate(row) if kind(cell) == "text"]
        wide = sum(map(bool, row)) > len(values) / 2 or any(row[values[-1] :])
        if wide and set(words) & set(values):
            candidates[i] = (count_known(row), len(words), i)
    if not candidates:
        labels = [cell for cell in head[0] if cell]
        if len(labels) > 1 and labels == [str(i) for i in range(len(labels))] and not head[0][0]:
            return Header([head[0]], 1, typical)  # pandas' default names
        return Header([], shapes.index(filled[0]), typical)

    top = max(candidates, key=candidates.__getitem__)
    body = next(i for i in range(top + 1, first + 1) if shapes[i] in counts)
    if {body - 3, body - 2} <= candidates.keys() and not any(head[body - 1][1:]):
        if index_name := "".join(head[body - 1][:1]):
            levels = [[index_name, *head[body - 3][1:]], ["", *head[body - 2][1:]]]
            return Header(levels, body, typical)
    return Header([head[top]], body, typical)


def under_header(cells: pd.DataFrame, header: Header, sheet: Sheet) -> Sheet:
    """Name the text `cells` below a header, and drop the rows that are not data."""
    for place in cells:
        cells[place] = cells[place].str.strip()
    kinds = header.kinds
    key = cells[kinds.index("date" if "date" in kinds else "number")]
    keep = np.ones(len(cells), bool)
    if cells.shape[1] > 1:  # in a lone column, an empty line is a missing value
        for place in cells.columns[1:]:
            keep &= (cells[place] == "").to_numpy()
        lone = np.flatnonzero(keep)
        keep = ~keep
        keep[lone] = [kind(cell) in ("number", "date") for cell in cells[0].iloc[lone]]
    if header.rows and key.name < len(header.rows[0]) and (label := header.rows[0][key.name]):
        keep &= (key != label).to_numpy()  # files joined end to end repeat their header
    for row in range(len(cells) - 1, max(len(cells) - HEAD, 0), -1):
        if keep[row] and kind(key.iloc[row]) not in (
            ("text", "") if "date" in kinds else ("text",)
        ):
            break
        if keep[row] and (text := " ".join(cells.iloc[row]).strip()):
            sheet.notes.append(f"Left out {sheet.unit} {cells.index[row]} as a footer: {text[:60]}")
        keep[row] = False
    cells = cells if keep.all() else cells[keep]

    width = len(header.rows[0]) if header.rows else cells.shape[1]
    spilled = (cells.iloc[:, width:] != "").any(axis=1) if cells.shape[1] > width else None
    if spilled is not None and spilled.any():
        raise LagwiseError(
            f"{sheet.unit.title()} {spilled.idxmax()} of {sheet.name} has more cells than the "
            f"header's {width}. Put quotes around any value that holds a '{sheet.separator}'."
        )
    cells = cells.reindex(columns=range(width), fill_value="")
    levels = [(row + [""] * width)[:width] for row in header.rows or [[]]]
    sheet.frame = cells.set_axis(pd.MultiIndex.from_arrays(levels), axis=1)
    return with_plain_names(sheet)


def with_plain_names(sheet: Sheet) -> Sheet:
    """Give each column one name of its own. A header level of tickers becomes an id column."""
    frame = sheet.frame
    if frame.columns.nlevels == 2:
        frame = _stacked(frame, sheet)
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    names = [unquoted(" ".join(" ".join(map(str, label)).split())) for label in labels]
    counts = Counter(names)
    columns = {}
    for place, name in enumerate(names):
        column = frame.iloc[:, place]
        if name and counts[name] > 1 and column.equals(frame.iloc[:, names.index(name)]):
            twins = [i for i, other in enumerate(names) if other == name]
            if all(column.equals(frame.iloc[:, i]) for i in twins):
                columns[name] = column
                continue
        if name and counts[name] == 1:
            columns[name] = column
        elif name or blanked(column).notna().any():
            columns[f"{name or 'column'}_{place + 1}"] = column
    sheet.frame = pd.DataFrame(columns, index=frame.index, copy=False)
    return sheet


def _stacked(frame: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """Turn (field, ticker) columns, in either order, into the rows of a long table."""
    shared = np.array([not all(str(part) for part in label) for label in frame.columns])
    keys, wide = frame.loc[:, shared], frame.loc[:, ~shared]
    known = [count_known(wide.columns.get_level_values(level)) for level in (0, 1)]
    if not any(known):
        return frame
    level = int(np.argmin(known))
    keys = keys.set_axis(["".join(map(str, label)) for label in keys.columns], axis=1)
    tickers = wide.columns.get_level_values(level).unique()
    parts = [pd.concat([keys, wide.xs(t, axis=1, level=level)], axis=1) for t in tickers]
    if len(parts) == 1:
        return parts[0]
    sheet.series = "Ticker"
    return pd.concat([part.assign(Ticker=str(t)) for t, part in zip(tickers, parts, strict=True)])


def unquoted(cell: str) -> str:
    """A cell without the `'` or `="…"` that keeps it text in a spreadsheet."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell.removeprefix("'")
