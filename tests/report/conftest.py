"""A few small runs, trained once and shared: the tests only read them."""

import numpy as np
import pandas as pd
import pytest

import lagwise
from lagwise.cli.main import main

BRIEF = "trainer.max_steps=10"


@pytest.fixture(scope="session")
def prices(tmp_path_factory):
    """Its file and its column have the worst names that they could have."""
    folder, name = tmp_path_factory.mktemp("prices"), "<script>alert(1)</script>"
    close = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 500).cumsum())
    frame = pd.DataFrame({"Date": pd.bdate_range("2020-01-01", periods=500), name: close})
    frame.to_csv(path := folder / "it's $HOME.csv", index=False)
    return lagwise.train(
        path, "data=stock", BRIEF, target=name, horizon=5, out=folder / "run", quiet=True
    )


@pytest.fixture(scope="session")
def panel(tmp_path_factory):
    noise = np.random.default_rng(0).normal
    times = pd.date_range("2024-03-25", periods=240, freq="h", tz="Europe/Berlin")
    wave = 50 + 10 * np.sin(np.arange(240) * np.pi / 12)
    names = [r"$\北京$", "=1+1", "<img src=x onerror=alert(1)>", *(f"s{n}" for n in range(17))]
    frame = pd.concat(
        pd.DataFrame({"time": times, "id": name, "负荷": wave + noise(size=240)}) for name in names
    )
    out = tmp_path_factory.mktemp("panel") / "run"
    return lagwise.train(frame, model="linear", horizon=16, out=out, quiet=True)


@pytest.fixture(scope="session")
def text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    (path := folder / "text.txt").write_text("今天 <b>天气</b> 很好。\n" * 200, "utf-8")
    settings = "data=text", "model=gru", "model.width=16", "data.lookback=16", BRIEF
    return lagwise.train(path, *settings, out=folder / "run", quiet=True)


@pytest.fixture(scope="session")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep") / "all"
    main(["train", "-m", "model=mlp,transformer", BRIEF, f"hydra.sweep.dir={folder}"])
    return folder
