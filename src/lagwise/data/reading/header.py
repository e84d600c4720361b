"""Finding the table among titles, header rows and footers, and naming its columns."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.errors import LagwiseError
from lagwise.data.reading.names import count_known
from lagwise.data.reading.sheet import HEAD, Sheet, blanked, kind, unquoted

VALUES = ("number", "date")


@dataclass(frozen=True)
class Header:
    rows: list[list[str]]  # none, one, or the two levels that pandas writes
    body: int  # how many rows come before the data
    kinds: tuple[str, ...]  # of the cells in a typical row of data


def find_header(head: list[list[str]], name: str) -> Header:
    """The header is the row above the first typical row of data that most looks like names."""
    head = [[cell.strip() for cell in row] for row in head]
    shapes = [tuple(map(kind, row)) for row in head]
    filled = [shape for shape in shapes if set(VALUES) & set(shape)]
    if not filled:
        raise LagwiseError(f"{name} has no rows of numbers. Check data.path and data.encoding.")
    counts = Counter(filled)
    typical = max(counts, key=lambda s: (counts[s], "date" in s, s.count("number")))
    values = [i for i, cell in enumerate(typical) if cell in VALUES]
    first = shapes.index(typical)

    candidates = {}
    for i, row in enumerate(head[:first]):
        spaced = row[0].split() if len(row) == 1 else []
        if len(spaced) == len(typical) and count_known(spaced) > 1:
            row = head[i] = spaced  # names set apart by spaces, above another separator
        words = [j for j, cell in enumerate(row) if kind(cell) == "text"]
        wide = sum(map(bool, row)) > len(values) / 2 or any(row[values[-1] :])
        if wide and set(words) & set(values):
            candidates[i] = (count_known(row), len(words), i)
    if not candidates:
        if len(head[0]) > 1 and head[0] == ["", *map(str, range(len(head[0]) - 1))]:
            return Header([head[0]], 1, typical)  # pandas' default names
        return Header([], shapes.index(filled[0]), typical)

    top = max(candidates, key=candidates.__getitem__)
    body = next(i for i in range(top + 1, first + 1) if shapes[i] in counts)
    index_name, *rest = head[body - 1] or [""]
    if {body - 3, body - 2} <= candidates.keys() and index_name and not any(rest):
        levels = [[index_name, *head[body - 3][1:]], ["", *head[body - 2][1:]]]
        return Header(levels, body, typical)
    return Header([head[top]], body, typical)


def padded(rows: list[list[str]]) -> pd.DataFrame:
    """Rows of any lengths as a frame of text."""
    return pd.DataFrame(dict(enumerate(zip_longest(*rows, fillvalue=""))), dtype="str")


def under_header(cells: pd.DataFrame, header: Header, sheet: Sheet) -> Sheet:
    """Name the text `cells` below a header, and drop the rows that are not data."""
    for place in cells:
        cells[place] = pd.array(pc.ascii_trim_whitespace(pa.array(cells[place])), dtype="str")
        if len(cells) > 1_000_000:  # or Arrow's allocator keeps the untrimmed copy
            pa.default_memory_pool().release_unused()
    keep = _data_rows(cells, header, sheet)
    cells = cells if keep.all() else cells[keep]

    width = len(header.rows[0]) if header.rows else cells.shape[1]
    if cells.shape[1] > width and (spilled := (cells.iloc[:, width:] != "").any(axis=1)).any():
        raise LagwiseError(
            f"{sheet.unit.title()} {spilled.idxmax()} of {sheet.name} has more cells than the "
            f"header's {width}. Put quotes around any value that holds a '{sheet.separator}'."
        )
    cells = cells.reindex(columns=range(width), fill_value="")
    levels = [(row + [""] * width)[:width] for row in header.rows or [[]]]
    sheet.frame = cells.set_axis(pd.MultiIndex.from_arrays(levels), axis=1)
    return with_plain_names(sheet)


def _data_rows(cells: pd.DataFrame, header: Header, sheet: Sheet) -> np.ndarray:
    """False for empty rows, remarks, repeated headers and footers."""
    keep = np.full(len(cells), cells.shape[1] == 1)  # in a lone column, a gap is a missing value
    for place in cells.columns[1:]:
        keep |= (cells[place] != "").to_numpy()
    if not keep.all():
        keep[~keep] = [kind(cell) in VALUES for cell in cells[0][~keep]]

    dated = "date" in header.kinds
    place = header.kinds.index("date" if dated else "number")
    key = cells[place]
    if header.rows and (label := "".join(header.rows[0][place : place + 1])):
        keep &= (key != label).to_numpy()
    for row in range(len(cells) - 1, max(len(cells) - HEAD, 0), -1):
        cell = key.iloc[row]
        if keep[row] and (kind(cell) in VALUES or not (dated or kind(cell))):
            break
        if keep[row] and (text := " ".join(cells.iloc[row]).strip()):
            sheet.notes.append(f"Left out {sheet.unit} {cells.index[row]} as a footer: {text[:60]}")
        keep[row] = False
    return keep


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
        twins = [i for i, other in enumerate(names) if other == name] if counts[name] > 1 else []
        if name and all(column.equals(frame.iloc[:, twin]) for twin in twins):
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
