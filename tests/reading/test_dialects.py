"""One table gives one result, however it was saved."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.reading import read, read_text
from lagwise.data.writing import clean_frame

DAYS = pd.bdate_range("2024-02-05", periods=25)
DATES = ["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%b-%y", "%B %d, %Y"]
DATES += ["%Y/%m/%d 00:00", "%a %d %b %Y", "%Y-%m-%dT00:00:00-05:00"]
NUMBERS = [
    "{:.2f}".format,
    "{:,.2f}".format,
    "${:,.2f}".format,
    "{:.8e}".format,
    lambda x: f"{x:.2f}".replace(".", ","),
    lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
    lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\xa0,")),
]


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    cents=st.lists(st.integers(1, 10**8), min_size=len(DAYS), max_size=len(DAYS)),
    gap=st.integers(1, len(DAYS) - 2),
    missing=st.sampled_from(["", "NA", "null", ".", "-", "#N/A"]),
    date=st.sampled_from(DATES),
    number=st.sampled_from(NUMBERS),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    header=st.sampled_from(
        [["Date", "Close", "Note"], [" DATE ", "close", "x"], ["日期", "收盘", "注"]]
    ),
    title=st.sampled_from([[], [["Prices 2024"], []], [["Symbol", "X"], ["Saved", "2024-03-28"]]]),
    footer=st.sampled_from([[], [[], ["Source: an exchange"]], [["", "", ""]]]),
    rows=st.permutations(range(len(DAYS))),
    columns=st.permutations(range(3)),
    zipped=st.booleans(),
)
def test_dialects(tmp_path_factory, cents, gap, missing, date, number, **how):
    values = np.array(cents) / 100
    cells = [[day.strftime(date), number(x), "ok"] for day, x in zip(DAYS, values, strict=True)]
    cells[gap][1], values[gap] = missing, np.nan
    body = [
        [row[i] for i in how["columns"]] for row in [how["header"], *np.take(cells, how["rows"], 0)]
    ]
    text = io.StringIO()
    dialect = {"delimiter": how["separator"], "quoting": how["quoting"]}
    csv.writer(text, lineterminator=how["newline"], **dialect).writerows(
        how["title"] + body + how["footer"]
    )
    data = text.getvalue().encode(how["encoding"])
    path = tmp_path_factory.getbasetemp() / ("dialect.csv.gz" if how["zipped"] else "dialect.csv")
    path.write_bytes(gzip.compress(data) if how["zipped"] else data)

    table = read(path, Layout(prices=True))
    np.testing.assert_array_equal(table.times, DAYS)
    np.testing.assert_array_equal(table.values[:, 0], values)


VENDORS = {
    "baostock": (
        "date,time,code,open,close\n2024-03-04,20240304093500000,sh.600000,7.1,7.2\n"
        "2024-03-04,20240304094000000,sh.600000,7.2,7.3\n",
        "2024-03-04T09:35:00",
    ),
    "tongdaxin": (
        "600000 浦发银行 日线 前复权\n      日期\t    开盘\t    收盘\n2024/03/04,7.1,7.2\n"
        "2024/03/05,7.2,7.3\n数据来源:通达信\n",
        "2024-03-04",
    ),
    "tongdaxin minutes": (
        "日期\t时间\t收盘\n2024/03/04\t0935\t7.2\n2024/03/04\t0940\t7.3\n#数据来源:通达信\n",
        "2024-03-04T09:35:00",
    ),
    "tonghuashun": (
        "时间\t收盘\t涨幅\t\n2024-03-04,一\t7.2\t--\t\n2024-03-05,二\t7.3\t+1.39%\t\n",
        "2024-03-04",
    ),
    "binance": (
        "1709510400000,7.1,7.4,7.0,7.2,10,1709513999999\n"
        "1709514000000000,7.2,7.5,7.1,7.3,12,1709517599999999\n",
        "2024-03-04T00:00:00",
    ),
    "stooq": (
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<CLOSE>\nX.US,5,20240304,153500,7.1,7.2\n"
        "X.US,5,20240304,154000,7.2,7.3\n",
        "2024-03-04T15:35:00",
    ),
    "yfinance": (
        "Price,Close,Open\nTicker,SPY,SPY\nDate,,\n2024-03-04,7.2,7.1\n2024-03-05,7.3,7.2\n",
        "2024-03-04",
    ),
    "date and clock": (
        "Date,Time,Close\n3/14/2024,11:00 PM,7.2\n3/15/2024,12:00 AM,7.3\n",
        "2024-03-14T23:00:00",
    ),
    "metadata block": (
        "latitude,longitude,elevation\n52.5,13.4,38\n\ntime,rain (mm)\n2024-03-04T01:00,7.2\n"
        "2024-03-04T02:00,7.3\n",
        "2024-03-04T01:00:00",
    ),
    "aligned": ("Date        Close\n2024-03-04    7.2\n2024-03-05    7.3\n", "2024-03-04"),
    "joined": (
        "Date,Close\n2024-03-04,7.2\nDate,Close\n2024-03-05,7.3\nTotal,14.5\n",
        "2024-03-04",
    ),
    "serial days": ("Date,Close\n45355,7.2\n45356,7.3\n", "2024-03-04"),
    "chinese days": ("日期,收盘\n2024年3月4日,7.2\n2024年3月5日,7.3\n", "2024-03-04"),
    "quarters": ("period,gdp\n2023Q4,7.2\n2024Q1,7.3\n", "2023-10-01"),
    "chinese quarters": ("季度,gdp\n2023年第4季度,7.2\n2024年第1季度,7.3\n", "2023-10-01"),
    "old months": ("Month,Sales\nDec-49,7.2\nJan-50,7.3\n", "1949-12-01"),
    "compact months": ("month,sales\n202312,7.2\n202401,7.3\n", "2023-12-01"),
    "iso weeks": ("week,sales\n2024-W10,7.2\n2024-W11,7.3\n", "2024-03-04"),
    "years": ("Year,Sales\n2023,7.2\n2024,7.3\n", "2023-01-01"),
    "parts": ("Year,Month,Sales\n2023,Dec,7.2\n2024,Jan,7.3\n", "2023-12-01"),
    "one column": ("Wert\n7,2\n7,3\n", "1"),
    "default names": (",0\n0,7.2\n1,7.3\n", "1"),
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_vendor_layouts(file, vendor):
    text, first = VENDORS[vendor]
    frame = clean_frame(read(file(text, encoding="gb18030"), Layout(prices=True), ahead=2))
    assert frame["time"][0] == first
    assert frame.iloc[:, -1].tolist() == [7.2, 7.3]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.1K", "2.5M", "3B", "40"], [1100, 2.5e6, 3e9, 40]),
        (["1.1万", "2.5亿", "１２"], [11_000, 2.5e8, 12]),
        (["-0.16%", "+1.5 %"], [-0.16, 1.5]),
        (["(1,200.50)", "−3", "-$4", "5-"], [-1200.5, -3, -4, -5]),
        (["1'200.5", "12,34,567.5"], [1200.5, 1_234_567.5]),
        (["20.5 kWh", "21 kWh"], [20.5, 21]),
    ],
)
def test_number_spellings(cells, values):
    assert read(pd.DataFrame({"y": cells}), Layout()).values[:, 0].tolist() == values


def test_a_mark_before_three_digits_is_never_guessed(file):
    path = file("t;y\n1;1.234\n2;2.345\n")
    with pytest.raises(LagwiseError, match=r"data\.decimal"):
        read(path, Layout())
    assert read(path, Layout(decimal="comma")).values[0, 0] == 1234
    assert read(file("t;y;x\n1;1.234;0,5\n2;2.345;1,5\n"), Layout()).values[0, 0] == 1234


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no rows"),
        ("Date,Close\n", "no rows"),
        ("Date,Close\n2024-03-04,\n2024-03-05,\n", "holds no values|no column of numbers"),
        ("Date,Close\n2024-03-04,999.5\n2024-03-05,1,203.11\n", "Line 3 .* more cells"),
        ("Date,y\n2024-03-04,1\n2024-02-30,2\n2024-03-06,3\n", "2024-02-30"),
        ("Date,y\n2024-03-04,1\n,2\n2024-03-06,3\n", "no Date in line 3"),
        ("Date,y\n2024-03-04,1\n2024-03-05,12O\n2024-03-06,3\n", "12O"),
        ('Date,y\n2024-03-04,1\n2024-03-05,"2\n2024-03-06,3\n', "quote|not a number"),
        ("Date,a,b\n2024-03-04,1,2\n2024-03-05,3,4\n", r"data\.target"),
        ("Month,Sales\n1-01,266\n1-02,145\n", r"data\.time=none"),
    ],
)
def test_refusals(file, text, words):
    with pytest.raises(LagwiseError, match=words):
        read(file(text), Layout())


def test_settings_that_the_refusals_name_work(file):
    path = file("Month,Sales\n1-01,266\n1-02,145\n")
    assert read(path, Layout(time=["none"])).times.tolist() == [1, 2]
    assert read(path, Layout(date_format="%y-%m")).layout.frequency == "MS"


def test_paths(file, tmp_path, monkeypatch):
    file("Date,Close\n2024-03-04,1\n2024-03-05,2\n", "b [1].csv")
    file("close;date\n3;2024-03-04\n4;2024-03-05\n", "a.csv")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert read("~/b [1].csv", Layout()).ids is None
    table = read("~/*.csv", Layout())
    assert table.ids == ["a", "b [1]"]
    assert table.values[:, 0].tolist() == [3, 4, 1, 2]
    assert read(tmp_path / "a.csv", table.layout).ids == ["a"]
    for path in ["https://example.invalid/a.csv?x=1", "~/none*.csv", "~/c.csv", tmp_path]:
        with pytest.raises(LagwiseError, match=r"data\.path"):
            read(path, Layout())


def test_frames_and_their_files_agree(tmp_path):
    columns = pd.MultiIndex.from_product(
        [["Close", "Open"], ["MSFT", "AAPL"]], names=["Price", "Ticker"]
    )
    frame = pd.DataFrame(np.arange(100.0).reshape(25, 4) + 100, DAYS.rename("Date"), columns)
    before = frame.copy()
    frame.to_csv(tmp_path / "a.csv")
    frame.swaplevel(axis=1).to_csv(tmp_path / "b.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    for source in [frame, *tmp_path.iterdir()]:
        table = read(source, Layout(prices=True))
        assert table.ids == ["AAPL", "MSFT"]
        assert table.values[[0, 25], 0].tolist() == [101, 100]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "index", [DAYS, DAYS.tz_localize("Asia/Tokyo"), DAYS.date, DAYS.to_period("D")]
)
def test_an_index_of_dates_is_the_time(index):
    table = read(pd.DataFrame({0: np.arange(25.0)}, index), Layout())
    np.testing.assert_array_equal(table.times, DAYS)
    assert table.layout.target == ["0"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_read_text(file, encoding):
    assert (
        read_text(file("学而时习之，\r\n不亦说乎\n", "a.txt", encoding), None)
        == "学而时习之，\n不亦说乎\n"
    )


def test_a_wrong_encoding_is_named(file):
    with pytest.raises(LagwiseError, match=r"data\.encoding"):
        read(file("日期,y\n2024-03-04,1\n", encoding="gb18030"), Layout(encoding="utf-8"))


def test_limits(file):
    with pytest.raises(LagwiseError, match="limit of 20,000"):
        read(file("1," * 30_000 + "\n"), Layout())
    with pytest.raises(LagwiseError, match=r"data\.horizon"):
        read(file("1\n2\n"), Layout(), ahead=10**9)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_long_file_is_read_like_a_short_one(file, newline):
    rows = ["Saved today", "t,y,note", *(f" {t} ,{t}.5,a" for t in range(1, 5001)), "", "Source: x"]
    rows[100:100] = ["", ",,"]
    table = read(file(newline.join(rows)), Layout())
    np.testing.assert_array_equal(table.values[:, 0], np.arange(1, 5001) + 0.5)
    for row, words in [("48,4B.5,a", "line 50 "), ('48,48.5,"a', "quote")]:
        with pytest.raises(LagwiseError, match=words):
            read(file(newline.join([*rows[:49], row, *rows[50:]])), Layout())


def test_a_zero_price_leaves_the_callers_frame_alone():
    frame = pd.DataFrame({"Close": [1.0, 0.0, 1.1]}, DAYS[:3])
    table = read(frame, Layout(prices=True))
    assert np.isnan(table.values[1, 0])
    assert frame["Close"].tolist() == [1.0, 0.0, 1.1]
