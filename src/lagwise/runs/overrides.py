"""Overrides as people type them, made safe for Hydra's grammar."""

import re
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

COLUMN_KEYS = {
    f"data.{key}" for key in ("time", "series", "target", "past", "future", "static", "categorical")
}
TEXT_KEYS = COLUMN_KEYS | {
    *(
        f"data.{key}"
        for key in ("path", "date_format", "encoding", "frequency", "calendar", "origin_time")
    ),
    *("run", "out", "dir", "resume", "hydra.run.dir", "hydra.sweep.dir"),
}
_ITEM = re.compile(r"""(?:\[[^]]*]|(?<![^,\s])'[^']*'|(?<![^,\s])"[^"]*"|[^,])+""")


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _as_text(key: str, value: str) -> str:
    if value == "null" or re.fullmatch(r"'.*'|\".*\"", value):
        return value
    if key in COLUMN_KEYS and re.fullmatch(r"\[.*]", value):
        return f"[{','.join(_as_text('', item.strip()) for item in _ITEM.findall(value[1:-1]))}]"
    if key.startswith("hydra."):  # these may use Hydra's own ${…}
        return QuotedString(value, Quote.single).with_quotes()
    return quoted(value)


def protect(override: str, sweep: bool = False) -> str:
    """Keep paths and column names as text: Hydra would refuse 收盘, and make 000001 a number."""
    key, equals, value = override.partition("=")
    name = key.lstrip("+")
    if not equals or name not in TEXT_KEYS:
        return override
    values = _ITEM.findall(value) if sweep and name.startswith("data.") else [value]
    return f"{key}={','.join(_as_text(name, each) for each in values)}"


def spell(value: Any) -> str:
    """A Python value as an override's."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spell, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, str | Path) and not re.fullmatch(r"[A-Za-z_]\w*", str(value), re.ASCII):
        return quoted(str(value))
    return str(value)
