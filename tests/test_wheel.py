"""The built package, outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder


def test_the_wheel_trains_in_an_empty_folder(tmp_path):
    wheel = next(WheelBuilder(str(Path(__file__).parents[1])).build(directory=str(tmp_path)))
    site, empty = tmp_path / "site", tmp_path / "empty"
    zipfile.ZipFile(wheel).extractall(site)
    empty.mkdir()
    code = "import sys, lagwise.cli.main as m; print(m.__file__); m.main(sys.argv[1:])"
    done = subprocess.run(
        [sys.executable, "-c", code, "train", "model=lstm", "data=stock", "trainer.max_steps=5"],
        cwd=empty,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout.startswith(str(site)) and (done.returncode, done.stderr) == (0, "")
    (run,) = (empty / "outputs").iterdir()
    names = {"metrics.json", "backtest.parquet", "forecast.csv", "report.html", "figures"}
    assert names <= {path.name for path in run.iterdir()} and (site / "lagwise/py.typed").exists()
