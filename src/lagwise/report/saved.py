"""Reading from a run folder the little that is drawn, however large its backtest is."""

import csv
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from lagwise.data.writing import FORMULA

NAMES = ("series", "target")
MOST_ROWS = 300_000  # of one track's backtest, beyond which no further row group is read

Track = dict[str, str]
"""One target of one series: its value in each column of `NAMES` that the run has."""


def _own(table: pa.Table, track: Track) -> pa.Table:
    for column, name in track.items():
        table = table.filter(pc.equal(table[column], name))
    return table


def _read_csv(path: Path) -> pa.Table:
    """With names and times as text, and without the quote that guards a spreadsheet."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        header = next(csv.reader(file))
    types = {n: pa.string() if n in (*NAMES, "origin", "time") else pa.float64() for n in header}
    table = arrow_csv.read_csv(
        path,
        parse_options=arrow_csv.ParseOptions(newlines_in_values=True),
        convert_options=arrow_csv.ConvertOptions(column_types=types),
    )
    for column in (name for name in NAMES if name in header):
        names = table[column].combine_chunks().dictionary_encode()
        known = names.dictionary.to_pylist()
        plain = [n[1:] if n[:1] == "'" and FORMULA.match(n[1:]) else n for n in known]
        restored = pa.array(plain, pa.string()).take(names.indices)
        table = table.set_column(header.index(column), column, restored)
    return table


@dataclass
class Saved:
    """A table that the run does not have is read as an empty one."""

    folder: Path
    metrics: dict[str, Any]
    record: dict[str, Any]
    _groups: dict[int, pa.Table] = field(default_factory=dict)

    @property
    def is_text(self) -> bool:
        return self.record["kind"] == "text"

    @property
    def prices(self) -> bool:
        return self.record.get("prices", False)

    def _open(self, name: str) -> pq.ParquetFile | None:
        if not (path := self.folder / name).exists():
            return None
        names = [column for column in NAMES if column in pq.read_schema(path).names]
        return pq.ParquetFile(path, read_dictionary=names)

    @cached_property
    def _backtest(self) -> pq.ParquetFile | None:
        return self._open("backtest.parquet")

    @cached_property
    def _history(self) -> pa.Table:
        file = self._open("history.parquet")
        assert file, "every run on numbers has a history"
        return file.read()

    @cached_property
    def forecasts(self) -> pa.Table | None:
        return _read_csv(path) if (path := self.folder / "forecast.csv").exists() else None

    @cached_property
    def series(self) -> pd.DataFrame:
        """The test scores of each track, worst first."""
        path = self.folder / "series.csv"
        return _read_csv(path).to_pandas() if path.exists() else pd.DataFrame()

    @cached_property
    def free_run(self) -> pd.DataFrame:
        file = self._open("free_run.parquet")
        return file.read().to_pandas() if file else pd.DataFrame()

    @cached_property
    def lead(self) -> Track:
        """The track that the figures show: the first that was tested, or else the first."""
        rows = self.free_run if len(self.free_run) else self._history.slice(0, 1).to_pandas()
        return {column: rows[column].iloc[0] for column in NAMES if column in rows}

    @cached_property
    def lead_backtest(self) -> pd.DataFrame:
        return self.backtest(self.lead, MOST_ROWS)

    def history(self, track: Track) -> pd.DataFrame:
        return _own(self._history, track).select(["time", "actual"]).to_pandas()

    def forecast(self, track: Track) -> pd.DataFrame:
        """With times like those of the other tables: on the file's own clock, without offsets."""
        if self.forecasts is None:
            return pd.DataFrame()
        rows = _own(self.forecasts, track).to_pandas()
        if pa.types.is_integer(self._history.schema.field("time").type):
            return rows.astype({"time": np.int64})
        clock = rows["time"].str.replace(r"[+-]\d\d:\d\d$", "", regex=True)
        return rows.assign(time=np.array(clock.tolist(), dtype="M8[us]"))

    def backtest(self, track: Track, enough: int) -> pd.DataFrame:
        """A track's rows from the last row groups that hold it, until `enough` rows were read."""
        if (file := self._backtest) is None:
            return pd.DataFrame()
        parts, read = [], 0
        for group in reversed(range(file.num_row_groups)):
            if read < enough and self._holds(file, group, track):
                if group not in self._groups:  # neighbours in a panel share a group
                    self._groups[group] = file.read_row_group(group, use_threads=False)
                parts.append(_own(self._groups[group], track).drop_columns(list(track)))
                read += len(self._groups[group])
        return pa.concat_tables(parts[::-1]).to_pandas() if parts else pd.DataFrame()

    def _holds(self, file: pq.ParquetFile, group: int, track: Track) -> bool:
        """The footer's least and greatest names rule out nearly every group without reading it."""
        footer = file.metadata.row_group(group)
        for place, name in enumerate(track.values()):  # the names are the first columns
            known = footer.column(place).statistics
            if known and known.has_min_max and not known.min <= name <= known.max:
                return False
        return len(_own(file.read_row_group(group, list(track), use_threads=False), track)) > 0
