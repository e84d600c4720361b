"""The column names that mean something without being told. Earlier names are preferred."""

# ruff: noqa: SIM905 - words between spaces read better than a list with one a line

import re
import unicodedata
from collections.abc import Iterable

DATE = (
    "datetime timestamp date ds tradedate tradingdate tradetime tradingday observationdate dt "
    "opentime timeperiod datum zeitstempel fecha data 日期 交易日期 交易日 日期时间 交易时间 "
    "净值日期 日付 날짜"
).split()
CLOCK = "time zeit uhrzeit heure hora 时间 時間 时刻".split()
COUNTER = "t step timestep timeidx period".split()
PARTS = {
    "year": "year yr jahr 年 年份 年度".split(),
    "quarter": "quarter qtr quartal 季度".split(),
    "month": "month monat 月 月份".split(),
    "week": "week woche 周".split(),
    "day": "day tag 日".split(),
    "hour": "hour hr stunde 时 小时".split(),
    "minute": "minute 分 分钟".split(),
    "second": "second 秒".split(),
}
TIME = DATE + CLOCK + COUNTER + [name for names in PARTS.values() for name in names]

SERIES = "uniqueid seriesid series itemid".split()  # these are ids even if there is only one
ID = SERIES + "ticker symbol tscode code 股票代码 证券代码 代码 id".split()
ROW_NUMBER = "index no row rownames unnamed0 序号".split()

CLOSE = (
    "close closelast closeprice closingprice last lastprice pxlast 收盘 收盘价 收盤 收盤價 終値 "
    "종가 schlusskurs schluss zuletzt cierre clôture dernier último fechamento zamkniecie "
    "price kurs 单位净值 最新价"
).split()
ADJUSTED = "adjclose adjustedclose closeadj 复权收盘价".split()
VALUE = "y target value obsvalue ot".split()
BAR = "open high low volume 开盘 最高 最低 成交量".split()

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()

KNOWN = {*TIME, *ID, *CLOSE, *ADJUSTED, *VALUE, *BAR}


def folded(name: str) -> str:
    """A name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def meaning(name: str) -> str:
    """A name as the lists above spell it: `<Close>` and `Close (USD)` are `close`."""
    return re.sub(r"(?<=.)[(\[].*[)\]]|\W", "", folded(name))


def named(columns: Iterable[str], names: list[str]) -> list[str]:
    """The columns that go by one of `names`, the preferred first."""
    found = [column for column in columns if meaning(column) in names]
    return sorted(found, key=lambda column: names.index(meaning(column)))


def count_known(cells: Iterable[object]) -> int:
    """How many different known names there are among `cells`."""
    return len({meaning(str(cell)) for cell in cells} & KNOWN)
