"""From a path to text."""

from pathlib import Path

import chardet
import pyarrow as pa

from lagwise.core.errors import LagwiseError
from lagwise.data.limits import MAX_BYTES, check_limit

# Left to choose among all encodings, detectors garble short tables.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
BLOCK = 1 << 22


def local_file(path: str | Path) -> Path:
    """The file that `data.path` names, if it is on this machine and of a size to read."""
    if "://" in str(path):
        raise LagwiseError(f"{path} is a URL. Download it, and set data.path to the file.")
    file = Path(path).expanduser()
    if file.is_dir():
        raise LagwiseError(f"{file} is a folder. Set data.path to a file, or to {file / '*.csv'}.")
    if not file.is_file():
        raise LagwiseError(f"The file {file} does not exist. Check data.path.")
    _check_size(file.stat().st_size, file)
    return file


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The text of a file, gzipped or not, with `\\n` ending every line."""
    file = local_file(path)
    text = decode(read_utf8(file, encoding), "utf-8", file.name)
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_utf8(file: Path, encoding: str | None) -> memoryview:
    """The text of a file as UTF-8. One that is UTF-8 already is mapped, and never copied."""
    data = _read_bytes(file)
    encoding = (
        encoding or chardet.detect(bytes(data[:BLOCK]), include_encodings=ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise LagwiseError(
            f"{file.name} is not text. Set data.path to a text, CSV, xlsx or Parquet file, "
            "or name its encoding in data.encoding."
        )
    if encoding.lower() not in ("ascii", "utf-8", "utf-8-sig"):
        data = memoryview(decode(data, encoding, file.name).encode())
    return data[3:] if bytes(data[:3]) == "\ufeff".encode() else data


def decode(data: memoryview, encoding: str, name: str) -> str:
    try:
        return str(data, encoding)
    except (UnicodeError, LookupError) as error:
        raise LagwiseError(
            f"{name} cannot be read as {encoding} ({error}). Set data.encoding to the file's "
            "encoding, such as utf-8, gb18030 or cp1252."
        ) from None


def _read_bytes(file: Path) -> memoryview:
    try:
        with pa.memory_map(str(file)) as mapped:
            stored = mapped.read_buffer()
        if stored[:2].to_pybytes() != b"\x1f\x8b":
            return memoryview(stored).cast("B")
        data = bytearray()
        with pa.input_stream(stored, compression="gzip") as stream:
            while block := stream.read(BLOCK):
                data += block
                _check_size(len(data), file)
        return memoryview(data)
    except OSError as error:
        raise LagwiseError(f"Cannot read {file}: {error}. Check data.path.") from None


def _check_size(size: int, file: Path) -> None:
    check_limit(size, MAX_BYTES, f"bytes in {file.name}", "Set data.path to a part of the data.")
