"""From cells such as `$1,203.11`, `1.203,11`, `(5)` and `2.3万` to floats."""

import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.errors import LagwiseError
from lagwise.data.reading.sheet import Sheet, blanked, is_text, kind

POWERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12}
POWERS |= {"千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "万亿": 12}
TRUTHS = {"true": "1", "false": "0"}

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB|JPY|HKD|元"
_PARTS = (
    r"^(?P<sign>[-+(]?)(?P<digits>[\d.,]*\d\.?)(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<unit>[^\d()-]*)(?P<after>[-)]?)$"
)
_SPELLINGS = {  # by decimal mark: the digits that fit it, and its thousands mark
    "point": (r"(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?", ","),
    "comma": (r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?", "."),
}


def extract(cells: pd.Series, pattern: str) -> pd.DataFrame:
    """`Series.str.extract`, in Arrow: many times faster. Unmatched groups are empty."""
    found = pc.extract_regex(pa.array(cells, pa.large_string()), pattern)
    groups = dict(zip([group.name for group in found.type], found.flatten(), strict=True))
    return pa.table(groups).to_pandas().set_axis(cells.index)


def is_numeric(sheet: Sheet, name: str) -> bool:
    """Whether a column is mostly numbers. One mistyped cell does not turn it into labels."""
    if not is_text(sheet.frame[name]):
        return sheet.frame[name].dtype.kind in "biuf"
    cells = sheet.sample(name)
    return 2 * sum(kind(cell) == "number" or cell.lower() in TRUTHS for cell in cells) > len(cells)


class NumberReader:
    """Reads the columns of one sheet, and remembers the decimal mark that they show."""

    def __init__(self, sheet: Sheet, decimal: str | None) -> None:
        self.sheet = sheet
        self.decimal = {".": "point", ",": "comma"}.get(decimal or "", decimal)
        self.given = self.decimal
        if self.decimal not in (None, *_SPELLINGS):
            raise LagwiseError(f"data.decimal must be point or comma, not {decimal}.")

    def __call__(self, name: str) -> np.ndarray:
        """A column as float64, with NaN for what is missing."""
        column = self.sheet.frame[name]
        if column.dtype.kind in "biuf":
            values = column.to_numpy(np.float64, na_value=np.nan)
        else:
            values = self._from_text(column.astype("str"), name)
        return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values

    def _from_text(self, column: pd.Series, name: str) -> np.ndarray:
        sample = self.sheet.sample(name).astype("str")
        if sample.empty:
            return np.full(len(column), np.nan)
        if not sample.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}|-?\d{1,3}").all():
            values = _plain(column)
            values = _plain(blanked(column)) if values is None else values
            if values is not None:
                self.decimal = "point" if sample.str.contains(r"\.").any() else self.decimal
                return values
        return self._from_spellings(blanked(column), name)

    def _from_spellings(self, column: pd.Series, name: str) -> np.ndarray:
        rows, cells = pd.factorize(column)
        parts = _parts(pd.Series(cells, dtype="str"))
        powers = parts["unit"].map(POWERS)
        # A unit such as kWh stands in every cell. A letter in only some is a slip.
        usual = parts["unit"].mode().iloc[0] if parts["unit"].notna().any() else ""
        sound = parts["digits"].notna() & (powers.notna() | parts["unit"].isin([usual, ""]))
        sound &= (parts["sign"] == "(") == (parts["after"] == ")")
        fits = _fits(parts["digits"])
        mark = max(fits, key=lambda mark: fits[mark].sum())
        if not (sound := sound & fits[mark]).all():
            row = int(np.argmax(rows == sound.argmin()))
            raise LagwiseError(
                f"'{column.iloc[row]}' in column {name}, {self.sheet.where(row)}, is not a number. "
                "Correct it or leave the cell empty, or name another column in data.target."
            )
        marked = parts["digits"].str.contains("[.,]")
        if marked.any():
            if all(fit.all() for fit in fits.values()):
                mark = self._break_tie(parts["digits"][marked].iloc[0], name)
            self.decimal = mark
        digits = parts["digits"].str.replace(_SPELLINGS[mark][1], "").str.replace(",", ".")
        exponent = parts["exponent"].str[1:].replace("", "0").astype(int) + powers.fillna(0)
        values = (digits + "e" + exponent.astype(int).astype("str")).astype(float).to_numpy()
        negative = parts["sign"].isin(["-", "("]) | (parts["after"] == "-")
        return np.append(np.where(negative, -values, values), np.nan)[rows]

    def _break_tie(self, example: str, name: str) -> str:
        """The decimal mark of a column in which every number, like 1,234, fits both."""
        sheet = self.sheet
        shown = set()
        for other in sheet.frame.columns[:50]:
            if is_text(sheet.frame[other]) and is_numeric(sheet, other):
                fits = _fits(_parts(sheet.sample(other))["digits"].dropna())
                marks = [mark for mark, fit in fits.items() if fit.all()]
                shown.update(marks if len(marks) == 1 else [])
        if len(shown) == 1:
            return shown.pop()
        if self.given:
            return self.given
        if sheet.separator == "," or ("." in example and sheet.separator != ";"):
            return "point"
        raise LagwiseError(
            f"In column {name} of {sheet.name}, the mark in '{example}' could set off decimals "
            "or thousands. Set data.decimal=point or data.decimal=comma."
        )


def _plain(column: pd.Series) -> np.ndarray | None:
    """The values of a column that holds bare numbers only."""
    with suppress(pa.ArrowInvalid):
        return pc.cast(pa.array(column), pa.float64()).to_numpy(zero_copy_only=False)
    return None


def _parts(cells: pd.Series) -> pd.DataFrame:
    foreign = ~cells.str.isascii()
    cells = cells.mask(foreign, cells[foreign].map(lambda c: unicodedata.normalize("NFKC", c)))
    cells = cells.mask(cells.str.lower().isin(TRUTHS), cells.str.lower().map(TRUTHS))
    bare = pc.replace_substring_regex(pa.array(cells), rf"{_CURRENCY}|[\s'’%\"=]", "")
    return extract(bare.to_pandas().str.replace("[−–]", "-", regex=True), _PARTS)


def _fits(digits: pd.Series) -> dict[str, pd.Series]:
    return {mark: digits.str.fullmatch(pattern) for mark, (pattern, _) in _SPELLINGS.items()}
