import pandas as pd
import pytest

import lagwise
from lagwise.runs.config import compose
from lagwise.runs.overrides import protect

NAMES = [
    "收盘",
    "Adj Close",
    "it's",
    'a "b"',
    "000001",
    "1e3",
    "true",
    "a (1)",
    "a=b",
    "${x}",
    "a\\",
]


def write(path, *targets):
    path.parent.mkdir(exist_ok=True)
    columns = {name: [i * i % 11 + n for i in range(40)] for n, name in enumerate(targets)}
    pd.DataFrame({"日期": pd.date_range("2024-01-01", periods=40)} | columns).to_csv(
        path, index=False
    )


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_as_typed(here, name):
    typed = [f"data.target={name}", f"data.path={name}", f"data.past=[{name}, other]"]
    data = compose([protect(each) for each in typed])["data"]
    assert (data["target"], data["path"], data["past"]) == (name, name, [name, "other"])


@pytest.mark.parametrize("sweep", [False, True])
def test_a_comma_can_be_the_decimal_mark(here, sweep):
    assert compose([protect("data.decimal=,", sweep)])["data"]["decimal"] == ","


def test_a_run_with_awkward_names(cli, here, monkeypatch):
    monkeypatch.setenv("HOME", str(here / "home"))
    write(here / "home/it's 行情 (1).csv", "000001", "other")
    data = ("data=csv", "data.path=~/it's 行情 (1).csv", "data.time=日期", "data.target=000001")
    done = cli("train", "model=naive", *data, "hydra.run.dir=~/我的 run")
    assert done.returncode == 0, done.stderr
    assert cli("predict", "run=~/我的 run", "out=~/预测 1.csv").returncode == 0
    assert list(pd.read_csv(here / "home/预测 1.csv", dtype=str)["target"]) == ["000001"]
    assert [path.name for path in here.iterdir()] == ["home"]


def test_a_sweep_over_awkward_names(cli, here):
    write(here / "行情 (1).csv", "收盘", "it's", "000001")
    data = ("data=csv", "data.path=行情 (1).csv", "data.target=收盘,it's,[000001,收盘]")
    done = cli("train", "model=naive", "-m", *data, "hydra.sweep.dir=扫 描")
    assert done.returncode == 0, done.stdout + done.stderr
    targets = [lagwise.load(f"扫 描/{trial}").settings["data"]["target"] for trial in range(3)]
    assert targets == ["收盘", "it's", ["000001", "收盘"]]
    assert cli("train", "resume=扫 描").returncode == 0
