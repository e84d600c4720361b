"""Measure lagwise against published records and its peers, and write the tables and a plot.

    python scripts/benchmark.py [suite ...] [--data FOLDER] [--only TEXT] [--device cuda]

Each measurement is added to results.jsonl as it ends, and none is repeated: an interrupted
benchmark goes on where it stopped. The suites `steps`, `race` and `business` need the peers, which
`pip install ".[benchmark]"` brings.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

SUITES = ("accuracy", "business", "steps", "race", "scale")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}, tables; by default all")
    parser.add_argument("--data", type=Path, help="a folder with the files; else they are fetched")
    parser.add_argument("--out", type=Path, default=Path("outputs/benchmark"))
    parser.add_argument("--only", default="", help="a regular expression for 'task/entrant/seed'")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1, help="for every entrant alike")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="to train on")
    given = parser.parse_args()
    if unknown := set(given.suites) - {*SUITES, "tables"}:
        parser.error(f"there is no suite {unknown.pop()}")
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(given.threads)

    from benchmarks.ledger import Bench
    from benchmarks.tables import write_tables

    bench = Bench(given.out, given.data, given.only, given.seeds, given.threads, given.device)
    for suite in given.suites or SUITES:
        if suite != "tables":
            import_module(f"benchmarks.{suite}").run(bench)
    write_tables(bench)


if __name__ == "__main__":
    main()
