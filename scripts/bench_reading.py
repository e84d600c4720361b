"""Time the reader against pandas.read_csv, and show how it grows with the rows.

python scripts/bench_reading.py [--rows 5000000] [--series 10000]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lagwise.core.table import Layout
from lagwise.data.reading import read

READERS = {
    "pandas": lambda path: pd.read_csv(path, parse_dates=["time"]),
    "lagwise": lambda path: read(path, Layout(), ahead=24),
}


def write(path: Path, series: int, rows: int) -> None:
    """A clean long table with one row a minute."""
    times = np.datetime64("2015-01-01T00:00:00") + np.arange(rows) * np.timedelta64(60, "s")
    values = np.random.default_rng(0).normal(100, 10, series * rows).round(3)
    columns = {"time": np.tile(times, series), "load": values}
    if series > 1:
        columns["unique_id"] = np.repeat(np.arange(series), rows)
    pyarrow.csv.write_csv(pa.table(columns), path)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def in_new_process(*arguments: object) -> bytes:
    """Each step gets its own process, so that none inherits another's peak memory."""
    return subprocess.check_output([sys.executable, __file__, *map(str, arguments)])


def measure(reader: str, path: Path) -> dict[str, float]:
    """The fastest of three readings."""
    results = []
    for _ in range(3):
        start = time.perf_counter()
        result = json.loads(in_new_process("--read", reader, path))
        results.append({**result, "process": time.perf_counter() - start})
    return min(results, key=lambda result: result["seconds"])


def report(rows: int, series: int) -> None:
    shapes = [(1, 10_000), (1, rows // 10), (1, rows), (series // 10, 1000), (series, 1000)]
    print("series       rows  pandas s  lagwise s  ratio  whole process s  added MB  peak MB")
    results: list[dict[str, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for count, length in shapes:
            in_new_process("--write", path, count, length)
            theirs, ours = measure("pandas", path), measure("lagwise", path)
            results.append(ours)
            print(
                f"{count:6,} {count * length:10,} {theirs['seconds']:9.2f} {ours['seconds']:10.2f} "
                f"{ours['seconds'] / theirs['seconds']:6.2f} {ours['process']:16.2f} "
                f"{ours['added']:9.0f} {ours['peak']:8.0f}"
            )
    for what, (small, large) in {"rows": results[1:3], "series": results[3:5]}.items():
        print(
            f"Ten times the {what}: {large['seconds'] / small['seconds']:.1f} times the time, "
            f"{large['added'] / max(small['added'], 1):.1f} times the memory."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--series", type=int, default=10_000)
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write(Path(options.write[0]), *map(int, options.write[1:]))
    elif options.read:
        before, start = peak_megabytes(), time.perf_counter()
        READERS[options.read[0]](options.read[1])
        seconds, peak = time.perf_counter() - start, peak_megabytes()
        print(json.dumps({"seconds": seconds, "peak": peak, "added": peak - before}))
    else:
        report(options.rows, options.series)


if __name__ == "__main__":
    main()
