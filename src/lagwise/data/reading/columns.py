"""Which column plays which role."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError, suggest
from lagwise.core.table import Layout
from lagwise.data.reading import names
from lagwise.data.reading.names import folded, named
from lagwise.data.reading.numbers import is_numeric
from lagwise.data.reading.sheet import Sheet
from lagwise.data.reading.times import find_time

COVARIATES = ("past", "future", "static")


@dataclass(frozen=True)
class Roles:
    layout: Layout  # with its columns named as results will name them
    column: dict[str, str]  # from those names to the sheet's, which a newer file may spell anew


def assign_roles(sheet: Sheet, layout: Layout) -> Roles:
    """Match the columns that the layout names, and find those that it leaves open."""
    column: dict[str, str] = {}
    taken: dict[str, str] = {}

    def claim(setting: str, wanted: list[str]) -> list[str]:
        for name in wanted:
            found = _match(sheet, name) or _stand_in(sheet, name, layout)
            if found is None:
                raise _absent(sheet, name, setting, layout)
            if taken.setdefault(found, setting) != setting:
                raise LagwiseError(
                    f"The column {found} is in both data.{taken[found]} and data.{setting}. "
                    "Keep it in one."
                )
            column[name if layout.settled else found] = found
        return list(dict.fromkeys(n if layout.settled else str(_match(sheet, n)) for n in wanted))

    def free() -> list[str]:
        return [name for name in sheet.frame if name not in taken and name != sheet.series]

    def present(wanted: list[str]) -> bool:
        """A newer file may call its time and id columns something else, or have no ids."""
        return bool(wanted) and (not layout.settled or all(_match(sheet, n) for n in wanted))

    everything = _is_keyword(sheet, layout.target, "all")
    numbered = _is_keyword(sheet, layout.time, "none") or (layout.settled and not layout.time)
    target = [] if everything else claim("target", layout.target)
    ids = [layout.series] if layout.series else []
    series = claim("series", ids) if present(ids) else []
    time = claim("time", layout.time) if not numbered and present(layout.time) else []
    if not time and not numbered:
        declared = {_match(sheet, name) for role in COVARIATES for name in getattr(layout, role)}
        declared -= {name for part in names.PARTS.values() for name in named(free(), part)}
        time = claim("time", find_time(sheet, [name for name in free() if name not in declared]))
        if layout.settled and not time:
            raise _absent(sheet, layout.time[0], "time", layout)
    if not series:
        series = claim("series", _find_series(sheet, free(), [column[name] for name in time]))

    # An id or a part of the time, such as the hour, can be a covariate too.
    keys = {name: taken.pop(name) for name in list(taken) if taken[name] != "target"}
    rest = [role for role in COVARIATES if _is_keyword(sheet, getattr(layout, role), "rest")]
    roles = {role: claim(role, getattr(layout, role)) for role in COVARIATES if role not in rest}
    taken = keys | taken
    if not target:
        target = claim("target", _find_targets(sheet, free(), layout.prices, everything))
    for role in reversed(rest):
        roles[role] = claim(role, [name for name in free() if not _is_label(sheet, name)])

    past, future, static = (roles[role] for role in COVARIATES)
    covariates = past + future + static
    labels = {_match(sheet, name) or name for name in layout.categorical}
    if stray := labels - {column[name] for name in covariates}:
        raise LagwiseError(
            f"data.categorical names {stray.pop()}, which is not a covariate. Add it to data.past, "
            "data.future or data.static."
        )
    if not layout.settled:
        filled = [name for name in covariates if len(sheet.sample(name))]
        labels |= {name for name in filled if name in series or not is_numeric(sheet, name)}
    chosen = replace(
        layout,
        time=time,
        series=series[0] if series else None,
        target=target,
        past=past,
        future=future,
        static=static,
        categorical=[name for name in covariates if column[name] in labels],
    )
    return Roles(chosen, column)


def _is_keyword(sheet: Sheet, wanted: list[str], keyword: str) -> bool:
    return [name.lower() for name in wanted] == [keyword] and wanted[0] not in sheet.frame


def _match(sheet: Sheet, name: str) -> str | None:
    if name in sheet.frame:
        return name
    alike = [column for column in sheet.frame if folded(column) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def _stand_in(sheet: Sheet, name: str, layout: Layout) -> str | None:
    """A run that learned from one vendor's close can forecast from another's."""
    if layout.settled and layout.prices and names.meaning(name) in names.CLOSE:
        return next(iter(named(sheet.frame, names.CLOSE)), None)
    return None


def _absent(sheet: Sheet, name: str, setting: str, layout: Layout) -> LagwiseError:
    origin = f"the run's data.{setting}" if layout.settled else f"data.{setting}"
    return LagwiseError(
        f"There is no column {name} in {sheet.name}, which {origin} names. "
        + suggest(name, sheet.frame.columns)
    )


def _find_series(sheet: Sheet, free: list[str], time: list[str]) -> list[str]:
    if sheet.series:
        return [sheet.series]
    frame = sheet.frame
    for name in named(free, names.ID):
        if names.meaning(name) in names.SERIES:
            return [name]
        count = frame[name].nunique()
        # A code may be a status, and an id may count the rows.
        sure = names.meaning(name) != "code" and 2 * count <= len(frame)
        if 1 < count < len(frame) and (sure or (time and frame.duplicated(time).any())):
            return [name]
    return []


def _find_targets(sheet: Sheet, free: list[str], prices: bool, everything: bool) -> list[str]:
    numeric = [name for name in free if is_numeric(sheet, name)]
    numeric = [name for name in numeric if not _is_label(sheet, name)] or numeric
    if numeric and (everything or len(numeric) == 1):
        return numeric
    closes = named(free, names.CLOSE + names.ADJUSTED)
    if prices and (closes := closes or _unnamed_close(sheet, numeric)):
        return closes[:1]
    # Outside price files a column called Price is as likely to be a covariate.
    closes = closes if named(numeric, names.BAR) else []
    if found := named(numeric, names.VALUE) or closes:
        return found[:1]
    if not numeric:
        raise LagwiseError(
            f"There is no column of numbers to forecast in {sheet.name}, among "
            f"{', '.join(sheet.frame.columns[:20])}. Name one in data.target."
        )
    raise LagwiseError(
        f"Several columns of {sheet.name} could be forecast: {', '.join(numeric[:20])}"
        f"{', …' * (len(numeric) > 20)}. Choose with data.target={numeric[-1]}, or data.target=all."
    )


def _is_label(sheet: Sheet, name: str) -> bool:
    """Whether a column of numbers only names or counts the rows."""
    if names.meaning(name) in names.ID + names.ROW_NUMBER:
        return True
    if name != "column_1":
        return False
    numbers = pd.to_numeric(sheet.frame[name], errors="coerce")
    return bool(
        (numbers % 1 == 0).all() and numbers.min() <= 1 and numbers.max() < 2 * len(numbers)
    )


def _unnamed_close(sheet: Sheet, numeric: list[str]) -> list[str]:
    """With no header, the fourth of four columns that behave as open, high, low and close."""
    if len(numeric) < 4 or not all(name.startswith("column_") for name in numeric):
        return []
    bars = sheet.frame[numeric[:4]].apply(pd.to_numeric, errors="coerce").to_numpy()
    fits = np.array_equal(bars[:, 1], bars.max(axis=1)) and np.array_equal(bars[:, 2], bars.min(1))
    return [numeric[3]] if fits else []
