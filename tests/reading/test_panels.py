"""Many series, covariates, and what is written out."""

import numpy as np
import pandas as pd
import pytest

from lagwise.core.errors import LagwiseError
from lagwise.core.files import atomic
from lagwise.core.table import Layout
from lagwise.data.calendar_features import cycle_features, cycles, holiday_flags
from lagwise.data.reading import read
from lagwise.data.writing import clean_frame, time_column, write_csv

SHOPS = """shop,date,sales,promo,visits,region
b,2024-03-02,5,no,50,south
a,2024-03-01,1,yes,10,north
a,2024-03-03,3,no,30,
a,2024-03-02,2,no,20,north
a,2024-03-04,,yes,99,north
b,2024-03-01,,no,40,south
c,2024-03-01,,no,40,south
"""
LAYOUT = Layout(series="shop", past=["visits"], future=["promo"], static=["region"])


def test_each_series_has_its_own_future(file):
    table = read(file(SHOPS), LAYOUT, ahead=2)
    assert (table.ids, table.starts.tolist(), table.ends.tolist()) == (
        ["a", "b"],
        [0, 5, 8],
        [3, 6],
    )
    assert pd.DatetimeIndex(time_column(table, np.arange(8))).day.tolist() == [
        1,
        2,
        3,
        4,
        5,
        2,
        3,
        4,
    ]
    shown = table.covariates.astype(object).fillna("")
    assert shown["promo"].tolist() == ["yes", "no", "no", "yes", "", "no", "", ""]
    assert shown["visits"].tolist() == [10, 20, 30, "", "", 50, "", ""]
    assert shown["region"].tolist() == ["north"] * 5 + ["south"] * 3
    assert list(clean_frame(table)) == ["time", "series", "sales"]


def test_a_newer_file_is_read_the_same_way(file):
    layout = read(file(SHOPS), LAYOUT).layout
    newer = "REGION;Visits;Promo;Sales;Date;Shop;other\n7;1;;2,5;13.04.2024;z;3\n"
    table = read(file(newer, encoding="utf-16"), layout, ahead=1)
    assert (table.ids, table.layout.target, table.values[0, 0]) == (["z"], ["sales"], 2.5)
    assert table.covariates.dtypes.astype(str).tolist() == ["float64", "category", "category"]


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        (Layout(target=["sales"]), r"data\.series=shop"),
        (Layout(series="shop", target=["sales"], static=["visits"]), "changes within the series a"),
        (Layout(series="shop", target=["sales"], past=["sales"]), "both"),
        (Layout(series="shpo"), "Did you mean shop"),
    ],
)
def test_mistakes(file, layout, words):
    with pytest.raises(LagwiseError, match=words):
        read(file(SHOPS.replace("b,2024-03-01,,", "b,2024-03-01,4,")), layout)


def test_all_targets_leave_out_covariates_and_counters():
    frame = pd.DataFrame({"No": [1, 2], "a": [1.0, 2], "b": [3.0, None], "x": [0, 1], "s": "text"})
    assert read(frame, Layout(target=["all"], past=["x"])).layout.target == ["a", "b"]


def test_series_keep_their_own_weekday():
    weeks = [pd.date_range("2024-01-01", periods=6, freq=f"W-{day}") for day in ("MON", "SAT")]
    frame = pd.DataFrame({"id": np.repeat([1, 2], 5), "ds": [*weeks[0][:5], *weeks[1][:5]], "y": 1})
    np.testing.assert_array_equal(read(frame, Layout(), 1).times, weeks[0].append(weeks[1]))


def table_of(rule, periods, **settings):
    times = pd.date_range("2021-01-01", periods=periods, freq=rule)
    return read(pd.DataFrame({"time": times, "y": 1.0}), Layout(**settings), ahead=2)


def test_calendar_features():
    assert cycles(table_of("h", 71)) == []
    assert cycles(table_of("h", 24 * 21)) == ["time of day", "day of week"]
    assert cycles(table_of("MS", 40)) == ["time of year"]
    assert cycles(read(pd.DataFrame({"y": np.ones(99)}), Layout())) == []
    table = table_of("D", 1100, calendar="US")
    assert cycles(table) == ["day of week", "time of year"]
    week = cycle_features(table, ["day of week"])
    assert (week.dtype, np.linalg.matrix_rank(week[:7])) == (np.float32, 6)
    np.testing.assert_array_equal(week[:7], week[7:14])
    assert holiday_flags(table)[:2, 0].tolist() == [1, 0]
    assert holiday_flags(table_of("B", 30, calendar="NYSE")).shape[1] == 0


def test_csv_holds_no_formula(tmp_path):
    ids = pd.Categorical(["=1+1", "-5", "茅台", "@x"])
    path = tmp_path / "new" / "out.csv"
    write_csv(pd.DataFrame({"series": ids, "=cmd": [-1.5, 2, 3, 4]}), path)
    assert path.read_bytes().startswith("\ufeffseries,'=cmd\n'=1+1,-1.5\n-5,2.0\n".encode())
    assert list(pd.read_csv(path)) == ["series", "'=cmd"]
    assert read(path, Layout()).ids == sorted(ids)


def test_a_failed_write_leaves_the_old_file(file):
    path = file("old")
    with pytest.raises(RuntimeError), atomic(path) as temporary:
        temporary.write_text("half")
        raise RuntimeError
    assert [p.read_text() for p in path.parent.iterdir()] == ["old"]
