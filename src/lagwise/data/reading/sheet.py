"""Named columns of cells, before anything is parsed."""

import re
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

HEAD = 200  # rows that are enough to see how a file is laid out
FILE = "file"  # the id column of a glob

_MISSING = (  # noqa: SIM905
    "na n/a n.a. nan nat null none nil missing . - -- --- – — ? \\N inf -inf "
    "#n/a #nv #value! #div/0! #num! #ref! <na> NaN NaT"
).split()
MISSING = sorted({"", "\xa0", *_MISSING, *map(str.upper, _MISSING), *map(str.title, _MISSING)})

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

    def forget_cells(self) -> None:
        """Free the parsed cells, which take more memory than all else. `where` still works."""
        self.frame = self.frame[[FILE] if self.series == FILE else []]
        pa.default_memory_pool().release_unused()

    def sample(self, name: str) -> pd.Series:
        """Up to a few hundred filled cells, from all over a column."""
        column = self.frame[name]
        # Slices of a long column cost nothing, while picking single cells copies all of it.
        stride = max(len(column) // 10, 20)
        cells = blanked(pd.concat(column.iloc[i : i + 20] for i in range(0, len(column), stride)))
        return (cells if cells.notna().any() else blanked(column)).dropna().iloc[:HEAD]


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def blanked(column: pd.Series) -> pd.Series:
    """The column with NaN for each way of writing that a value is missing."""
    if not is_text(column) or _shortest(column) > max(map(len, MISSING)):  # spares a look-up
        return column
    missing = column.isin(MISSING)
    return column.mask(missing) if missing.any() else column


def _shortest(column: pd.Series) -> int:
    return pc.min(pc.binary_length(pa.array(column))).as_py() or 0


def kind(cell: str) -> str:
    """What a cell looks like: `number`, `date`, `text`, or empty."""
    if cell in MISSING:
        return ""
    if _NUMBER.fullmatch(cell) and not re.match(r"\d+\.\d+\.\d\d(\d\d)?$|\d+年", cell):
        return "number"
    return "date" if _DATE.match(cell) else "text"


def unquoted(cell: str) -> str:
    """A cell without the `'` or `="…"` that keeps it text in a spreadsheet."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell.removeprefix("'")
