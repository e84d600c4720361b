"""Frequencies, calendars, gaps and future times."""

import json
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.reading import read
from lagwise.data.writing import time_text


def frame(times, values=None):
    values = 100 + np.arange(len(times)) / 100 if values is None else values
    return pd.DataFrame({"time": times, "y": values})


def future(table):
    return time_text(table, np.arange(table.ends[0], table.starts[1])).tolist()


def missing(table):
    return int(np.isnan(table.values[: table.ends[0]]).sum())


def saved(layout):
    return Layout(**json.loads(json.dumps(asdict(layout))))


def opening_hours(days, *sessions, step="30min"):
    runs = [
        pd.date_range(f"{d:%F} {a}", f"{d:%F} {b}", freq=step) for d in days for a, b in sessions
    ]
    return runs[0].append(runs[1:])


SIX_DAYS = pd.offsets.CustomBusinessDay(weekmask="1111110")
RULES = [
    ("15min", 96), ("h", 24), ("6h", 4), ("D", 7), ("B", 5), (SIX_DAYS, 6), ("W-FRI", 52),
    ("2W", 1), ("28D", 1), ("MS", 12), ("ME", 12), ("BME", 12), ("BMS", 12), ("QS", 4), ("QE", 4),
    ("QE-JAN", 4), ("YS", 1), ("YE", 1), ("bh", 8), ("100ms", 864_000),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "season"), RULES, ids=str)
def test_future_times_follow_the_rule(rule, season):
    times = pd.date_range("2001-01-01", periods=75, freq=rule)
    table = read(frame(times[:60]), Layout(), ahead=15)
    np.testing.assert_array_equal(table.times, times)
    assert table.layout.season == season
    for rows in (1, 2):
        short = read(frame(times[60 - rows : 60]), saved(table.layout), ahead=15)
        np.testing.assert_array_equal(short.times, times[60 - rows :])
        assert short.layout == table.layout


@pytest.mark.parametrize("rule", ["h", "D", "B", "W", "MS"])
def test_absent_rows_stay_missing(rule):
    times = pd.date_range("2001-01-01", periods=60, freq=rule)
    table = read(frame(times).drop([9, 10, 23, 38]), Layout())
    np.testing.assert_array_equal(table.times, times)
    assert np.flatnonzero(np.isnan(table.values)).tolist() == [9, 10, 23, 38]
    assert any("4 of 60" in note for note in table.notes)


def test_default_stock_file():
    path = Path(find_spec("arch").origin).parent / "data/sp500/sp500.csv.gz"
    table = read(path, Layout(prices=True), ahead=1)
    assert future(table) == ["2019-01-02"]
    assert (table.layout.calendar, table.layout.season, missing(table)) == ("XNYS", 1, 0)
    assert any("Used Close, not Adj Close" in note for note in table.notes)


def test_exchange_is_found_or_set():
    closed = pd.date_range("2024-02-09", "2024-02-16").union(["2024-04-04", "2024-04-05"])
    days = pd.bdate_range("2024-01-02", "2024-04-30").difference(pd.to_datetime(closed))
    for prices in (True, False):
        table = read(frame(days), Layout(prices=prices), ahead=1)
        assert (table.layout.calendar, missing(table), future(table)) == ("XSHG", 0, ["2024-05-06"])
    assert future(read(frame(days[-1:]), saved(table.layout), 1)) == ["2024-05-06"]
    assert future(read(frame(days[-2:]), Layout(calendar="sse"), 1)) == ["2024-05-06"]
    assert missing(read(frame(days), Layout(calendar="none"))) == 8
    with pytest.raises(LagwiseError, match="Did you mean NYSE"):
        read(frame(days), Layout(calendar="NYSEE"))


def test_a_country_closes_an_office_but_not_a_power_grid():
    days = pd.date_range("2024-04-01", "2024-10-02")
    assert future(read(frame(days), Layout(calendar="DE"), 1)) == ["2024-10-03"]
    closed = pd.to_datetime(["2024-04-01", "2024-05-01", "2024-05-09", "2024-05-20"])
    table = read(frame(days[days.day_of_week < 5].difference(closed)), Layout(calendar="DE"), 1)
    assert (missing(table), future(table)) == (0, ["2024-10-04"])


@pytest.mark.parametrize("prices", [False, True])
def test_nights_and_lunch_breaks_are_not_gaps(prices):
    days = pd.bdate_range("2024-03-04", "2024-03-15")
    times = opening_hours(days, ("10:30", "11:30"), ("14:00", "15:00"), step="h")
    table = read(frame(times), Layout(prices=prices), ahead=3)
    assert (missing(table), table.layout.season) == (0, 4)
    assert [time[8:16] for time in future(table)] == ["18T10:30", "18T11:30", "18T14:00"]
    assert future(read(frame(times[-1:]), saved(table.layout), 3)) == future(table)


def test_an_early_close_is_not_a_gap():
    times = opening_hours(pd.bdate_range("2024-03-04", "2024-03-15"), ("09:30", "15:30"))
    times = times[(times.day != 8) | (times.hour < 13)]
    assert missing(read(frame(times), Layout(prices=True))) == 0


def test_weekly_bars_keep_their_dates_around_holidays():
    weeks = pd.date_range("2024-03-01", periods=10, freq="W-FRI")
    weeks = weeks.where(weeks != "2024-03-29", pd.Timestamp("2024-03-28"))
    table = read(frame(weeks), Layout(prices=True), ahead=1)
    np.testing.assert_array_equal(table.times[:-1], weeks)
    assert (table.layout.frequency, future(table)) == ("W", ["2024-05-10"])


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Sydney"])
def test_clock_changes(zone):
    hours = pd.date_range("2023-01-01", "2023-12-31", freq="h", tz=zone)
    table = read(frame(hours), Layout(), ahead=1)
    assert (table.layout.frequency, missing(table), table.ends[0]) == ("h", 0, len(hours))
    assert future(table) == [(hours[-1] + pd.Timedelta("1h")).isoformat()]
    naive = read(frame(hours.tz_localize(None)), Layout())
    assert (naive.layout.frequency, missing(naive)) == ("h", 1)
    days = pd.date_range("2023-01-01", "2023-12-31", tz=zone)
    daily = read(frame(days.astype(str)), Layout())
    np.testing.assert_array_equal(daily.times, days.tz_localize(None))


def test_a_logger_that_is_seconds_off_is_still_hourly():
    late = pd.to_timedelta(np.random.default_rng(0).integers(-20, 20, 200), "s")
    table = read(frame(pd.date_range("2024-01-01", periods=200, freq="h") + late), Layout(), 1)
    assert (table.layout.frequency, future(table)) == ("h", ["2024-01-09T08:00:00"])


def test_irregular_times_are_steps():
    seconds = np.random.default_rng(0).integers(1, 100_000, 100).cumsum()
    table = read(frame(pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")), Layout(), 2)
    assert (table.layout.frequency, len(table.times), missing(table)) == ("irregular", 102, 0)
    assert (np.diff(table.times) > np.timedelta64(0, "s")).all()
    assert any("irregular" in note for note in table.notes)


def test_counted_times_stay_integers():
    table = read(pd.DataFrame({"ds": np.arange(1, 2001), "y": 1.0}), Layout(frequency="h"), 2)
    assert (table.times.dtype, table.times[-1], table.layout.season) == (np.int64, 2002, 24)
    short = read(pd.DataFrame({"ds": [1999, 2000], "y": 1.0}), saved(table.layout), 1)
    assert short.times.tolist() == [1999, 2000, 2001]


def test_day_and_month_are_settled_by_the_whole_column():
    months = pd.date_range("2020-01-01", periods=30, freq="MS")
    for form in ("%d/%m/%Y", "%m/%d/%Y"):
        table = read(frame(months.strftime(form)), Layout())
        np.testing.assert_array_equal(table.times, months)
        for spelling in (form, "%Y-%m-%d"):
            short = read(frame(months[1:3].strftime(spelling)), saved(table.layout))
            np.testing.assert_array_equal(short.times, months[1:3])
    with pytest.raises(LagwiseError, match="not a date like the others"):
        read(frame(["13/01/2024", "14/01/2024", "01/15/2024"]), Layout())
    with pytest.raises(LagwiseError, match="does not fit"):
        read(frame(["13/01/2024", "14/01/2024"]), Layout(date_format="%m/%d/%Y"))


@pytest.mark.parametrize("year", [1024, 2042, 2204])
def test_a_mistyped_year_is_named(year):
    times = pd.date_range("2024-01-01", periods=5000, freq="h").astype(str).tolist()
    times[100] = f"{year}{times[100][4:]}"
    with pytest.raises(LagwiseError, match=f"{year}.* row 101"):
        read(frame(times), Layout())


@pytest.mark.parametrize("rule", ["h", "W-FRI", "MS", "D"])
def test_another_frequency_is_refused(rule):
    layout = read(frame(pd.bdate_range("2024-01-01", periods=40)), Layout()).layout
    with pytest.raises(LagwiseError, match="trained on rows that are daily"):
        read(frame(pd.date_range("2024-03-01", periods=40, freq=rule)), layout)


def test_prices():
    days = pd.bdate_range("2024-03-04", periods=6)
    table = read(frame(days, [100, 101, 0, 102, 51, 52]), Layout(prices=True))
    assert np.flatnonzero(np.isnan(table.values)).tolist() == [2]
    assert any("102 to 51 on 2024-03-08" in note for note in table.notes)
    assert missing(read(frame(days, [-2, -1, 0, 1, 2, 3]), Layout(prices=True))) == 0


def test_one_row_off_the_grid_is_named():
    months = pd.date_range("2020-01-01", periods=30, freq="MS").append(
        pd.to_datetime(["2022-06-17"])
    )
    assert any("row 31" in note for note in read(frame(months), Layout()).notes)


def test_chance_gaps_are_not_opening_hours():
    hours = pd.date_range("2024-01-01", periods=800, freq="h")
    kept = hours[np.random.default_rng(0).random(800) < 0.5]
    assert read(frame(kept), Layout()).layout.sessions == []
