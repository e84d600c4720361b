"""A saved run, used again on another day and in another place."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from frames import daily, noise, panel, prices, weekly

import lagwise
from lagwise import LagwiseError

QUICK = "trainer.max_steps=15 model.base=none "
RELEASED = Path(__file__).parent / "released"


@pytest.fixture(scope="module")
def shops(train):
    frame = panel([300, 200, 250])
    frame["x"] = noise(len(frame))
    return frame, train(frame, QUICK, target="y", past="x", horizon=4)


def test_a_moved_run_forecasts_without_its_training_file(train, cli, here):
    prices(500).to_csv("old.csv", index=False)
    trained = train("old.csv", QUICK + "data=stock", horizon=3)
    written = (trained.path / "forecast.csv").read_text()
    shutil.move(trained.path, "moved")
    Path("old.csv").rename("new.csv")
    assert cli("predict", "run=moved", "data.path=new.csv", "out=f.csv").returncode == 0
    assert Path("f.csv").read_text() == written
    assert "old.csv" in cli("predict", "run=moved").stderr


def test_columns_and_series_are_matched_by_name(shops):
    frame, run = shops
    shuffled = run.predict(frame.sample(frac=1, random_state=0)[["x", "y", "date", "id"]])
    order = ["series", "step"]
    pd.testing.assert_frame_equal(
        shuffled.sort_values(order, ignore_index=True), run.predict(frame).sort_values(order)
    )


def test_a_new_series_is_scaled_by_its_own_rows(shops):
    frame, run = shops
    new = frame[frame.id == "s0"].assign(id="new")
    small, large = (run.predict(new.assign(y=new.y * k + 5 * k)) for k in (1, 1000))
    np.testing.assert_allclose(1000 * small.forecast, large.forecast, rtol=1e-4)


def test_a_missing_column_is_named(shops):
    frame, run = shops
    with pytest.raises(LagwiseError, match="no column x"):
        run.predict(frame.drop(columns="x"))


@pytest.mark.parametrize("horizon", [1, 4, 7, 30])
def test_any_horizon_gives_exactly_that_many_steps(shops, horizon):
    frame, run = shops
    forecast = run.predict(frame, horizon=horizon)
    assert forecast.step.tolist() == [*range(1, horizon + 1)] * 3
    assert forecast.forecast.notna().all()
    first = run.predict(frame).query("step == 1").forecast
    np.testing.assert_allclose(forecast.query("step == 1").forecast, first, atol=1e-6)


def test_a_known_future_must_reach_the_horizon(train):
    frame = daily(weekly(300), heat=noise(300))
    run = train(frame, QUICK, target="y", future="heat", horizon=2)
    assert run.metrics["test"] and not (run.path / "forecast.csv").exists()
    with pytest.raises(LagwiseError, match=r"heat .* 2020-10-27 to 2020-10-28"):
        run.predict(frame)
    frame.loc[298:, "y"] = np.nan
    assert run.predict(frame).time.tolist() == frame.date[298:].tolist()


def test_a_very_short_series_still_gets_a_forecast(train):
    run = train(panel([300, 2, 1]), QUICK, horizon=3)
    assert run.forecast.groupby("series").forecast.count().tolist() == [3, 3, 3]


def test_the_stock_forecast_starts_on_the_next_trading_day(train):
    run = train(None, "data=stock model=naive", horizon=4)
    assert run.forecast.time.tolist() == ["2019-01-02", "2019-01-03", "2019-01-04", "2019-01-07"]
    assert run.forecast.forecast.tolist() == pytest.approx([2506.85] * 4, abs=0.01)


def test_prices_below_zero_are_modelled_as_differences(train):
    frame = prices(400)
    run = train(frame.assign(Close=frame.Close - frame.Close[:50].mean()), QUICK + "data=stock")
    assert any("differences" in note for note in run.record["notes"])
    assert run.metrics["test"]["rmse"] < 1.1 * run.metrics["baselines"]["naive"]["rmse"]


def test_names_stay_text_in_a_spreadsheet(train):
    frame = panel([60, 60]).replace({"s0": "=1+1"}).rename(columns={"y": "@SUM(A1)"})
    run = train(frame, model="naive")
    for name in ("forecast.csv", "series.csv"):
        cells = pd.read_csv(run.path / name, dtype=str)
        assert set(cells.series) == {"'=1+1", "s1"} and set(cells.target) == {"'@SUM(A1)"}
    assert set(run.backtest.series) == {"=1+1", "s1"}


def test_evaluate_repeats_the_backtest_and_then_goes_on(shops, here):
    frame, run = shops
    again = run.evaluate(frame)
    pd.testing.assert_frame_equal(again.backtest, run.backtest)
    assert again.metrics["test"] == pytest.approx(run.metrics["test"])
    later = frame.assign(date=frame.date + pd.Timedelta(days=30))
    assert run.evaluate(later).backtest.time.min() == run.backtest.time.min()


def test_refit_sees_every_row_so_none_is_left_to_evaluate(train, here):
    frame = daily(np.r_[weekly(240), 5 + weekly(60)])
    plain, refitted = (train(frame, model="mean", refit=refit) for refit in (False, True))
    assert plain.forecast.forecast[0] == pytest.approx(frame.y[:210].mean())
    assert refitted.forecast.forecast[0] == pytest.approx(frame.y.mean())
    assert refitted.metrics["test"] == plain.metrics["test"]
    assert any("have seen 2020-01-01 to 2020-07-28" in note for note in plain.record["notes"])
    with pytest.raises(LagwiseError, match="nothing to score"):
        refitted.evaluate(frame)


def test_an_ensemble_is_saved_and_loaded_as_one_run(train):
    frame = daily(weekly(300))
    run = train(frame, QUICK + "ensemble=3 vary.model=[mlp,gru] vary.lookback=[7,14,21]", horizon=2)
    networks = lagwise.load(run.path).model.networks
    assert [(type(n.head).__name__, n.blueprint.lookback) for n in networks] == [
        ("MLP", 7),
        ("GRU", 14),
        ("MLP", 21),
    ]
    np.testing.assert_allclose(
        lagwise.load(run.path).predict(frame).forecast, run.forecast.forecast
    )


@pytest.mark.parametrize("base", ["smoothing", "blend"])
def test_each_base_is_saved_whole(train, base):
    frame = daily(30 + weekly(200))
    run = train(frame, f"model.base={base} trainer.max_steps=10 refit=true", horizon=2, log=True)
    np.testing.assert_allclose(
        lagwise.load(run.path).predict(frame).forecast, run.forecast.forecast
    )


def test_a_stranger_cannot_name_code_or_read_the_environment(shops, here, monkeypatch):
    frame, run = shops
    folder = Path(shutil.copytree(run.path, "theirs"))
    monkeypatch.setenv("SECRET", "hunter2")
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("path: null", "path: ${oc.env:SECRET}"))
    assert lagwise.load(folder).settings["data"]["path"] == "${oc.env:SECRET}"
    model = json.loads((folder / "model.json").read_text())
    model["networks"][0]["head"] = {"_target_": "os.mkdir", "path": "ran"}
    (folder / "model.json").write_text(json.dumps(model))
    with pytest.raises(LagwiseError, match="trust=true"):
        lagwise.load(folder).predict(frame)
    assert not Path("ran").exists()


def test_a_damaged_or_newer_folder_says_so(shops, here):
    frame, run = shops
    folder = Path(shutil.copytree(run.path, "copy"))
    (folder / "model.safetensors").write_bytes(b"half")
    with pytest.raises(LagwiseError, match="damaged"):
        lagwise.load(folder).predict(frame)
    (folder / "model.json").write_text('{"format": 99}')
    with pytest.raises(LagwiseError, match="format 99"):
        lagwise.load(folder).predict(frame)


@pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("*/numbers-*")), ids=lambda f: f"{f.parent.name}-{f.name}"
)
def test_released_runs_on_numbers_open_whole(folder, here):
    run, data = lagwise.load(folder), folder.parent / f"{folder.name[8:]}.csv"
    values = run.forecast.columns[-5:]
    np.testing.assert_allclose(run.predict(data)[values], run.forecast[values], rtol=1e-4)
    assert run.evaluate(data).metrics["test"] == pytest.approx(run.metrics["test"], rel=1e-3)
    assert run.plot().axes


def test_a_run_cut_off_in_an_earlier_format_resumes_from_its_start(cli, here):
    old = RELEASED / "1/numbers-prices"
    Path("cut/checkpoints").mkdir(parents=True)
    shutil.copy(old / "config.yaml", "cut")
    shutil.copy(old.parent / "prices.csv", ".")
    shutil.copy(old / "model.safetensors", "cut/checkpoints/lstm.safetensors")
    assert cli("train", "resume=cut").returncode == 0
    assert len(lagwise.load("cut").backtest) == len(lagwise.load(old).backtest)
    assert Path("cut/checkpoints/lstm.safetensors").exists()


@pytest.mark.parametrize("folder", sorted(RELEASED.glob("*/text")), ids=lambda f: f.parent.name)
def test_released_runs_on_text_open_whole(folder):
    assert lagwise.load(folder).generate("今天天气", length=2, temperature=0) == "今天天气真好"
