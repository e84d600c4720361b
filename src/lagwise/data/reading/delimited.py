"""From CSV and its relatives to a `Sheet`."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from lagwise.core.errors import LagwiseError
from lagwise.data.limits import check_shape
from lagwise.data.reading.header import find_header, padded, under_header
from lagwise.data.reading.sheet import HEAD, Sheet, kind
from lagwise.data.reading.text import BLOCK, decode, read_text, read_utf8

SEPARATORS = "\t;|,"  # a comma comes last, since it also occurs inside numbers and dates
FOOTER = 1 << 14  # bytes at the end of a file that may hold remarks


def from_delimited(file: Path, encoding: str | None) -> Sheet:
    data = read_utf8(file, encoding)
    lines = _first_lines(data)
    separator = _separator([line.strip("\r\n") for line in lines if line.strip()])
    if separator.startswith(" ") or "\r\r\n" in "".join(lines):
        text = read_text(file, encoding)
        if separator.startswith(" "):
            text, separator = re.sub(separator, "\t", re.sub(r"(?m)^ +| +$", "", text)), "\t"
        data = memoryview(text.encode())
        lines = _first_lines(data)
    rows = _count(data, "\r" if lines and lines[0].endswith("\r") else "\n")
    check_shape(rows, max((line.count(separator) + 1 for line in lines), default=0), file.name)
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        head = [(row, reader.line_num) for row in reader]
        header = find_header([row for row, _ in head], file.name)
        skipped = head[header.body - 1][1] if header.body else 0
        start = len("".join(lines[:skipped]).encode(errors="surrogateescape"))
        decode(data[:start], "utf-8", file.name)  # the header, too, must be sound text
        cells = None
        if len(data) > start + FOOTER and not any(f'{separator} "' in line for line in lines):
            cells = _split_fast(data[start:], separator, len(header.kinds), file.name)
        if cells is None or len(cells) < rows - skipped:  # a quote that spans lines is checked
            cells = _split(data[start:], separator, file.name)
    except csv.Error as error:
        raise LagwiseError(
            f"{file.name} is not a table ({error}). Look for an unclosed quote, or check data.path."
        ) from None
    del data
    cells.index += skipped + 1
    return under_header(cells, header, Sheet(pd.DataFrame(), file.name, "line", separator))


def _count(data: memoryview, character: str) -> int:
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[i : i + BLOCK] for i in range(0, len(codes), BLOCK))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _first_lines(data: memoryview) -> list[str]:
    """With their line ends, so that their lengths add up to a place in the file."""
    head = io.TextIOWrapper(io.BytesIO(data[:BLOCK]), "utf-8", "surrogateescape", newline="")
    return [line for line, _ in zip(head, range(HEAD), strict=False)]


def _separator(lines: list[str]) -> str:
    """The character, or the pattern of spaces, that splits most lines of data."""
    lines = [re.sub(r'"[^"]*"', "quoted0", line) for line in lines]
    data = [line for line in lines if not line.startswith("#") and re.search(r"\d", line)]
    data = data[len(data) // 3 :]  # past the titles
    words = [line for line in lines if kind(line) != "number" or "\t" in line]
    if words and kind(lines[0]) == "text" and "," not in "".join(words) and not {*data} & {*words}:
        return "\t"  # one named column, whose commas are inside its numbers
    for separator in SEPARATORS:
        if 2 * sum(separator in line for line in data) >= max(len(data), 1):
            return separator
    for spaces in (" {2,}", " +"):
        widths = Counter(len(re.split(spaces, line.strip())) for line in data)
        if widths and widths.most_common(1)[0][0] > 1:
            return spaces
    return ","


def _split(body: memoryview, separator: str, name: str) -> pd.DataFrame:
    """Every cell as text."""
    lines = io.StringIO(decode(body, "utf-8", name), newline="")
    return padded(list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)))


def _split_fast(body: memoryview, separator: str, width: int, name: str) -> pd.DataFrame | None:
    """The same through Arrow, which takes only even rows, and so is not shown the footer."""
    tail = bytes(body[-FOOTER:])
    cut = len(body) - len(tail.partition(b"\n")[2])
    names = [str(place) for place in range(width)]
    try:
        table = read_csv(
            pa.py_buffer(body[:cut]),
            ReadOptions(column_names=names, block_size=BLOCK),
            ParseOptions(delimiter=separator, ignore_empty_lines=False),
            ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        rest = _split(body[cut:], separator, name)
    except (pa.ArrowInvalid, csv.Error):
        return None
    if rest.shape[1] > width:
        return None
    rest = rest.reindex(columns=range(width), fill_value="").astype("str")
    return pd.concat([table.to_pandas().set_axis(range(width), axis=1), rest], ignore_index=True)
