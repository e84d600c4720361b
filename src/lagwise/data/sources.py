"""Where a run's data comes from: the user's file or frame, a generator, or an example."""

import hashlib
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from lagwise.core.build import Settings, build
from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout, Table
from lagwise.data.reading import read, read_text

Source: TypeAlias = str | Path | pd.DataFrame
_COLUMN_LISTS = ("time", "target", "past", "future", "static", "categorical")


def layout_from(data: Settings) -> Layout:
    given = {f.name: data[f.name] for f in fields(Layout) if data.get(f.name) is not None}
    for key in given.keys() & _COLUMN_LISTS:
        names = given[key] if isinstance(given[key], list) else [given[key]]
        given[key] = [str(name) for name in names]
    return Layout(**given)


def default_source(data: Settings) -> Source:
    if data["path"] is not None:
        return str(data["path"])
    if "generator" in data:
        return pd.DataFrame({"x": build({"_target_": data["generator"]}, **data)})
    if data["name"] != "stock":
        raise LagwiseError("data.path is needed: add data.path=FILE")
    arch = find_spec("arch")  # importing it would take a second
    assert arch and arch.origin
    return Path(arch.origin).parent / "data" / "sp500" / "sp500.csv.gz"


def load_table(data: Settings, source: Source | None = None) -> Table:
    source = default_source(data) if source is None else source
    return read(source, layout_from(data), data["horizon"])


def load_text(data: Settings) -> str:
    if data["path"] is None:
        from pydoc_data.topics import topics

        return "\n".join(topics.values())
    return read_text(data["path"], data["encoding"])


def fingerprint(data: Table | str) -> str:
    """Of what was read, so that the same numbers in another dialect have the same one."""
    if isinstance(data, str):
        return hashlib.sha256(data.encode()).hexdigest()
    digest, observed = hashlib.sha256(repr(data.ids).encode()), ~pd.isna(data.values).all(1)
    digest.update(data.values[observed].tobytes())
    digest.update(data.times[observed].tobytes())
    return digest.hexdigest()
