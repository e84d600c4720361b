import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from matplotlib import dates

import lagwise
from lagwise.core.errors import LagwiseError
from lagwise.report.chart import Chart, mark
from lagwise.report.figures import save_figures
from lagwise.report.saved import Saved

TESTED = {"backtest", "free_run", "error_by_step", "calibration"}


def drawn(folder):
    return {path.stem for path in (folder / "figures").glob("*.svg")}


def words(path):
    return [each.text for each in ElementTree.parse(path).findall(".//{*}text")]


def lines(figure):
    return {line.get_label(): line.get_data() for line in figure.axes[0].lines}


def test_each_kind_of_run_has_its_figures(prices, panel, text, sweep):
    common = TESTED | {"forecast", "k_step", "lookback"}
    assert drawn(prices.path) == common | {"changes", "learning"}
    assert drawn(panel.path) == common
    assert drawn(text.path) == {"surprise", "learning", "lookback"}
    assert {"mlp", "transformer"} <= set(words(sweep / "figures/leaderboard.svg"))


def test_the_backtest_figure_plots_the_backtest(prices):
    rows, figure = prices.backtest.query("step == 1"), prices.plot("backtest")
    for name in ("actual", "forecast"):
        x, y = lines(figure)[name]
        np.testing.assert_array_equal(x, dates.date2num(rows["time"]))
        np.testing.assert_array_equal(y, rows[name])
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*rows["lower_95"], *rows["upper_95"]}


def test_k_step_forecasts_stand_at_the_time_that_they_forecast(panel):
    plotted = lines(panel.plot("k_step"))
    assert list(plotted) == ["actual", "1-step", "4-step", "16-step"]
    rows = panel.backtest
    rows = rows[(rows["series"] == rows["series"].iloc[0]) & (rows["step"] == 16)]
    np.testing.assert_array_equal(plotted["16-step"][0], dates.date2num(rows["time"]))
    np.testing.assert_array_equal(plotted["16-step"][1], rows["forecast"])


def test_error_by_step_is_that_of_the_backtest(prices):
    rows, plotted = prices.backtest, lines(prices.plot("error_by_step"))
    errors = ((rows["actual"] - rows["forecast"]) ** 2).groupby(rows["step"]).mean()
    np.testing.assert_allclose(plotted["mlp"][1], errors**0.5)
    assert "naive" in plotted


def test_changes_are_measured_from_the_origin(prices):
    rows = prices.backtest.query("step == 1")
    moved, called = lines(prices.plot("changes"))["one step"]
    np.testing.assert_allclose(moved[1:], rows["actual"].diff()[1:])
    np.testing.assert_allclose(called[1:], (rows["forecast"] - rows["actual"].shift())[1:])


def test_the_default_plot_is_the_forecast_and_shows_in_a_notebook(prices):
    figure = prices.plot()
    np.testing.assert_allclose(lines(figure)["forecast"][1][1:], prices.forecast["forecast"])
    assert "<svg" in figure._repr_svg_()
    with pytest.raises(LagwiseError, match="It has: forecast, backtest"):
        prices.plot("nothing")


def test_names_stay_text(prices, panel):
    assert "<script>alert(1)</script>" in words(prices.path / "figures/forecast.svg")
    assert r"$\北京$ · 负荷" in words(panel.path / "figures/forecast.svg")


@pytest.mark.filterwarnings("error")
def test_no_name_or_range_makes_matplotlib_complain(tmp_path, caplog):
    day = np.array(["2024-01-01"], "M8[us]")
    ticks = np.arange(3).astype("m8[us]")
    times = {"one": day, "fine": day + ticks, "ages": day + ticks * 4 * 10**15}
    charts = {
        name: Chart("", "", [mark("line", "", "red", x, [1e9] * len(x))], y_label="收盘 देव 🙂 $^$")
        for name, x in times.items()
    }
    assert list(save_figures(charts, tmp_path)) == list(times)
    assert not caplog.records


def test_a_figure_owes_nothing_to_the_one_before(tmp_path):
    plain = Chart("plain", "", [mark("line", "a", "red", [1.0, 2.0], [3, 4])])
    rows = Chart("rows", "", [mark("dots", "", "red", [8, 64], [0, 1])], log_x=True, rows="ab")
    alone = save_figures({"plain": plain}, tmp_path)["plain"]
    assert save_figures({"rows": rows, "plain": plain}, tmp_path)["plain"] == alone


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(
    ("settings", "figures"),
    [
        ("data.split=[1.0,0,0]", {"forecast"}),
        ("data.split=[0.8,0,0.2] data.horizon=2", TESTED | {"forecast", "k_step"}),
        ("data.split=[110,3,7]", {"forecast", "backtest"}),  # too few errors for a band
        ("data.future=x", TESTED),
        ("data.target=all folds=2", TESTED | {"forecast"}),
    ],
)
def test_a_run_that_lacks_a_part_draws_the_rest(here, settings, figures):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2)), columns=["y", "x"])
    run = lagwise.train(frame, "model=linear", "data.target=y", *settings.split(), quiet=True)
    assert figures <= drawn(run.path)
    assert ("forecast" in drawn(run.path)) == (run.path / "forecast.csv").exists()
    assert (run.path / "report.html").exists()


def test_origins_a_horizon_apart_give_one_unbroken_forecast(here):
    run = lagwise.train(None, model="naive", horizon=8, stride=8, quiet=True)
    x, y = lines(run.plot("backtest"))["forecast"]
    np.testing.assert_array_equal(x, run.backtest["time"])
    np.testing.assert_array_equal(y, run.backtest["forecast"])


def test_an_evaluation_is_published(prices, text, here):
    assert drawn(prices.evaluate(out="numbers").path) >= TESTED | {"changes"}
    assert "surprise" in drawn(text.evaluate(out="text").path)
    assert "lagwise evaluate run=" in (here / "numbers/report.html").read_text("utf-8")


def test_only_the_row_groups_that_are_drawn_are_read(panel, tmp_path, monkeypatch):
    folder = shutil.copytree(panel.path, tmp_path / "run")
    panel.backtest.to_parquet(folder / "backtest.parquet", row_group_size=160)
    read, groups = pq.ParquetFile.read_row_group, set()

    def counted(file, group, *columns, **options):
        groups.add(group)
        return read(file, group, *columns, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_group", counted)
    saved = Saved(folder, panel.metrics, json.loads((folder / "run.json").read_text("utf-8")))
    rows = saved.backtest({"series": "=1+1", "target": "负荷"}, enough=320)
    expected = panel.backtest.query("series == '=1+1'")["forecast"].tail(len(rows))
    assert len(rows) > 160
    np.testing.assert_array_equal(rows["forecast"], expected)
    assert len(groups) == 2
