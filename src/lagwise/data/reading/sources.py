"""From a file of any format, a glob or a DataFrame to a `Sheet`."""

import csv
import glob
import io
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lagwise.core.errors import LagwiseError
from lagwise.data.limits import MAX_COLUMNS, MAX_ROWS, MAX_SERIES, check_limit
from lagwise.data.reading.names import folded
from lagwise.data.reading.sheet import (
    FILE,
    HEAD,
    Sheet,
    find_header,
    kind,
    under_header,
    with_plain_names,
)
from lagwise.data.reading.text import local_file, read_text

SEPARATORS = "\t;|,"  # a comma comes last, since it also occurs inside numbers and dates


def load(source: str | Path | pd.DataFrame, encoding: str | None) -> Sheet:
    if isinstance(source, pd.Series):
        source = source.to_frame("value" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        sheet = _from_frame(source, "the DataFrame")
    elif not isinstance(source, str | Path):
        raise LagwiseError(f"The data is a {type(source).__name__}. Pass a DataFrame or a path.")
    elif re.search(r"^(?!.*://).*[*?\[]", str(source)) and not Path(source).expanduser().exists():
        sheet = _from_glob(str(Path(source).expanduser()), encoding)
    else:
        sheet = _from_file(local_file(source), encoding)
    if sheet.frame.empty:
        raise LagwiseError(f"There are no rows of data in {sheet.name}. Check data.path.")
    return sheet


def stem(path: str | Path) -> str:
    return Path(Path(path).name.removesuffix(".gz")).stem


def _check_shape(rows: int, columns: int, name: str) -> None:
    check_limit(rows, MAX_ROWS, f"rows in {name}", "Set data.path to a part of the data.")
    check_limit(columns, MAX_COLUMNS, f"columns in {name}", "Give each time a row of its own.")


def _from_glob(pattern: str, encoding: str | None) -> Sheet:
    matches = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207 - absolute too
    files = [file for file in matches if file.is_file() and not file.name.startswith("~$")]
    if not files:
        raise LagwiseError(f"No file matches {pattern}. Check data.path.")
    check_limit(len(files), MAX_SERIES, "files", "Narrow the pattern in data.path.")
    ids = [stem(file) for file in files]
    if len(set(ids)) < len(ids):
        ids = [f"{file.parent.name}/{stem(file)}" for file in files]
    spellings: dict[str, str] = {}
    frames, rows = [], 0
    for file, name in zip(files, ids, strict=True):
        sheet = _from_file(local_file(file), encoding)
        frame = sheet.frame.rename(columns=lambda c: spellings.setdefault(folded(c), c))
        if frames and frame.columns.intersection(frames[0].columns).size < min(2, frame.shape[1]):
            raise LagwiseError(
                f"{file.name} has other columns than {files[0].name}. Narrow data.path to files "
                "of one kind."
            )
        frames.append(frame.assign(**{FILE: name}))
        _check_shape(rows := rows + len(frame), len(spellings), pattern)
    joined = pd.concat(frames)
    joined = joined.astype({name: "str" for name in joined if joined[name].dtype == object})
    return Sheet(joined, Path(pattern).name, sheet.unit, sheet.separator, FILE)


def _from_file(file: Path, encoding: str | None) -> Sheet:
    try:
        with file.open("rb") as stream:
            magic = stream.read(4)
    except OSError as error:
        raise LagwiseError(f"Cannot read {file}: {error.strerror}. Check data.path.") from None
    if magic == b"PAR1":
        return _from_parquet(file)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):  # many an ".xls" export is plain text
        return _from_workbook(file)
    return _from_delimited(file, encoding)


def _from_frame(frame: pd.DataFrame, name: str) -> Sheet:
    _check_shape(*frame.shape, name)
    index = frame.index
    if any(index.names) or index.nlevels > 1 or index.inferred_type not in ("integer", "empty"):
        # An index that repeats a column says nothing new.
        repeated = [level for level in index.names if level is not None and level in frame.columns]
        if len(repeated) < index.nlevels:
            frame = frame.droplevel(repeated) if repeated else frame
            frame = frame.reset_index(allow_duplicates=True)
    sheet = with_plain_names(Sheet(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), name))
    for label, column in sheet.frame.items():
        if isinstance(column.dtype, pd.PeriodDtype):
            sheet.frame[label] = column.dt.to_timestamp()
        elif column.dtype.kind not in "biufM":
            sheet.frame[label] = column.astype("str").str.strip()
    return sheet


def _from_parquet(file: Path) -> Sheet:
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(file)
        _check_shape(parquet.metadata.num_rows, parquet.metadata.num_columns, file.name)
        return _from_frame(parquet.read().to_pandas(), file.name)
    except (pa.ArrowException, OSError) as error:
        raise LagwiseError(f"{file.name} is damaged ({error}). Check data.path.") from None


def _from_workbook(file: Path) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with file.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
            pages = [
                book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            ]
        page = max(pages, key=lambda page: page.height)
        _check_shape(page.total_height, page.total_width, file.name)
        cells = page.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise LagwiseError(
            f"{file.name} is not a readable workbook ({error}). If it is a zip archive, unpack it "
            "and set data.path to the table."
        ) from None
    rows = [[_cell_text(cell) for cell in row] for row in cells]
    header = find_header(rows[:HEAD], file.name)
    sheet = Sheet(pd.DataFrame(), file.name)
    if sum(page.height > 0 for page in pages) > 1:
        sheet.notes.append(f"Read the sheet {page.name}, the longest in the workbook.")
    return under_header(_numbered(_padded(rows[header.body :]), header.body), header, sheet)


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _from_delimited(file: Path, encoding: str | None) -> Sheet:
    text = read_text(file, encoding)
    lines = text[: 1 << 22].split("\n", HEAD)[:HEAD]
    separator = _separator([line for line in lines if line.strip()])
    if separator.startswith(" "):
        text = re.sub(separator, "\t", re.sub(r"(?m)^ +| +$", "", text))
        lines, separator = text.split("\n", HEAD)[:HEAD], "\t"
    _check_shape(text.count("\n"), max(line.count(separator) for line in lines) + 1, file.name)
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        head = [(row, reader.line_num) for row in reader]
        header = find_header([row for row, _ in head], file.name)
        skipped = head[header.body - 1][1] if header.body else 0
        data = text.encode()
        del text
        start = sum(len(line.encode()) + 1 for line in lines[:skipped])
        spaced = any(f'{separator} "' in line for line in lines)
        cells = _split(pa.py_buffer(data)[start:], separator, len(header.kinds), spaced)
        del data
    except csv.Error as error:
        raise LagwiseError(
            f"{file.name} is not a table ({error}). Look for an unclosed quote, or check data.path."
        ) from None
    sheet = Sheet(pd.DataFrame(), file.name, "line", separator)
    return under_header(_numbered(cells, skipped), header, sheet)


def _separator(lines: list[str]) -> str:
    """A character, or a pattern of spaces, that splits most lines, and the last ones above all."""
    lines = [re.sub(r'"[^"]*"', "0", line) for line in lines]
    data = [line for line in lines if not line.startswith("#") and re.search(r"\d", line)]
    data = data[len(data) // 3 :]  # past the titles
    lone = len(lines) > 1 and "," not in "".join(line for line in lines if kind(line) != "number")
    if lone and kind(lines[0]) == "text" and all(kind(line) == "number" for line in data):
        return "\t"  # one column, whose commas are inside its numbers
    for separator in SEPARATORS:
        if 2 * sum(separator in line for line in data) >= max(len(data), 1):
            return separator
    for spaces in (" {2,}", " +"):
        widths = Counter(len(re.split(spaces, line.strip())) for line in data)
        if widths and widths.most_common(1)[0][0] > 1:
            return spaces
    return ","


def _split(body: pa.Buffer, separator: str, width: int, spaced: bool) -> pd.DataFrame:
    """Every cell as text. Arrow is fast, but takes only even rows with no space before a quote."""
    names = [str(place) for place in range(width)]
    if not spaced:
        try:
            table = pyarrow.csv.read_csv(
                body,
                pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
            return table.to_pandas().set_axis(range(width), axis=1)
        except pa.ArrowInvalid:
            pass
    text = io.StringIO(body.to_pybytes().decode())
    return _padded(list(csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)))


def _padded(rows: list[list[str]]) -> pd.DataFrame:
    return pd.DataFrame(rows, dtype="str").fillna("")


def _numbered(cells: pd.DataFrame, skipped: int) -> pd.DataFrame:
    return cells.set_axis(pd.RangeIndex(skipped + 1, skipped + 1 + len(cells)))
