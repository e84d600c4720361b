"""From a file of any format, a glob or a DataFrame to a `Sheet`."""

import glob
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from lagwise.core.errors import LagwiseError
from lagwise.data.limits import MAX_SERIES, check_limit, check_shape
from lagwise.data.reading.delimited import from_delimited
from lagwise.data.reading.header import find_header, padded, under_header, with_plain_names
from lagwise.data.reading.names import folded
from lagwise.data.reading.sheet import FILE, HEAD, Sheet
from lagwise.data.reading.text import local_file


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
    frames: list[pd.DataFrame] = []
    rows = 0
    for file, name in zip(files, ids, strict=True):
        sheet = _from_file(local_file(file), encoding)
        frame = sheet.frame.rename(columns=lambda c: spellings.setdefault(folded(c), c))
        if frames and frame.columns.intersection(frames[0].columns).size < min(2, frame.shape[1]):
            raise LagwiseError(
                f"{file.name} has other columns than {files[0].name}. Narrow data.path to files "
                "of one kind."
            )
        frames.append(frame.assign(**{FILE: name}))
        check_shape(rows := rows + len(frame), len(spellings), pattern)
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
    return from_delimited(file, encoding)


def _from_frame(frame: pd.DataFrame, name: str) -> Sheet:
    check_shape(len(frame), frame.shape[1], name)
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
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file)
        check_shape(parquet.metadata.num_rows, parquet.metadata.num_columns, file.name)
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
        check_shape(page.total_height, page.total_width, file.name)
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
    body = padded(rows[header.body :])
    body.index += header.body + 1
    return under_header(body, header, sheet)


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
