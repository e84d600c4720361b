"""The holidays of exchanges and countries. `holidays` is slow to import, so it is loaded on use."""

from functools import cache

import numpy as np

from lagwise.core.errors import LagwiseError, suggest

LIKELIEST = ("XNYS", "XSHG")  # these win ties, and need less evidence


@cache
def exchanges() -> dict[str, str]:
    """Every name of an exchange, such as NYSE, with its one code, such as XNYS."""
    from holidays.registry import FINANCIAL

    return {name.upper(): names[1] for names in FINANCIAL.values() for name in names[1:]}


def calendar_code(name: str) -> str:
    """The code of an exchange, a country or a region (DE-BY), however the user spelled it."""
    from holidays.registry import COUNTRIES

    countries = {alias.upper(): names[1] for names in COUNTRIES.values() for alias in names}
    typed = name.upper().replace(" ", "")
    if typed in exchanges():
        return exchanges()[typed]
    country, dash, region = typed.partition("-")
    if country not in countries:
        raise LagwiseError(
            f"data.calendar={name} is neither an exchange (NYSE, SSE, LSE) nor a country "
            f"(US, CN, DE-BY). {suggest(name, [*exchanges(), *countries])}"
        )
    code = countries[country] + dash + region
    _holidays(code, 2000, 2000)  # refuses an unknown region
    return code


def holidays_between(code: str, first: np.datetime64, last: np.datetime64) -> np.ndarray:
    """The calendar's holidays from one day to another, both included."""
    first, last = first.astype("M8[D]"), last.astype("M8[D]")
    years = np.array([first, last]).astype("M8[Y]").astype(int) + 1970
    days = _holidays(code, *years.clip(1, 9998).tolist())
    return days[(days >= first) & (days <= last)]


@cache
def _holidays(code: str, first_year: int, last_year: int) -> np.ndarray:
    import holidays

    years = range(first_year, last_year + 1)
    if code in exchanges():
        found = holidays.financial_holidays(code, years=years)
    else:
        country, _, region = code.partition("-")
        try:
            found = holidays.country_holidays(country, subdiv=region or None, years=years)
        except NotImplementedError:
            regions = [f"{country}-{r}" for r in holidays.country_holidays(country).subdivisions]
            raise LagwiseError(
                f"data.calendar={code} names no known region. {suggest(code, [country, *regions])}"
            ) from None
    return np.array(sorted(found), dtype="M8[D]")


def attendance(code: str, days: np.ndarray, weekmask: np.ndarray) -> tuple[int, int]:
    """Of the holidays that fall on working weekdays, how many `days` lacks and how many it has."""
    closed = holidays_between(code, days[0], days[-1])
    closed = closed[np.is_busday(closed, weekmask)]
    present = int(np.isin(closed, days).sum())
    return len(closed) - present, present


def fitting_exchange(days: np.ndarray, weekmask: np.ndarray, prices: bool) -> str | None:
    """The exchange whose holidays best explain the working days that are absent from `days`."""
    absent = (
        np.busday_count(days[0], days[-1] + np.timedelta64(1, "D"), weekmask)
        - np.is_busday(days, weekmask).sum()
    )
    if not absent:
        return None
    best, best_score = None, 0
    for code in dict.fromkeys([*LIKELIEST, *exchanges().values()]):
        explained, contradicted = attendance(code, days, weekmask)
        if (explained, contradicted) == (absent, 0) and code in LIKELIEST and prices:
            return code
        # Some vendors repeat the last price on holidays, so prices may contradict a few.
        fits = explained >= max(3, contradicted * (2.5 if prices else 10))
        if fits and explained - contradicted > best_score:
            best, best_score = code, explained - contradicted
    return best
