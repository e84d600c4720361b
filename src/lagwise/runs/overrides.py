"""Overrides as people type them, made safe for Hydra's grammar."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

COLUMN_KEYS = {
    f"data.{key}" for key in ("time", "series", "target", "past", "future", "static", "categorical")
}
_READING = ("path", "decimal", "date_format", "encoding", "frequency", "calendar", "origin_time")
TEXT_KEYS = COLUMN_KEYS | {
    *(f"data.{key}" for key in _READING),
    *("run", "out", "dir", "resume", "hydra.run.dir", "hydra.sweep.dir"),
}
_ITEM = re.compile(r"""(?:\[[^]]*]|(?<![^,\s])'[^']*'|(?<![^,\s])"[^"]*"|[^,])+""")
_QUOTED = re.compile(r"'.*'|\".*\"")
_HARMLESS_HYDRA = re.compile(
    r"hydra/(launcher|sweeper|sweeper/sampler)=\w+|hydra\.mode=MULTIRUN"
    r"|hydra\.(launcher|sweeper)\.[a-z][\w.]*=-?[\d.]+"
)


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _as_text(key: str, value: str) -> str:
    if value == "null" or _QUOTED.fullmatch(value):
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
    values = _ITEM.findall(value) if sweep and name.startswith("data.") else []
    return f"{key}={','.join(_as_text(name, each) for each in values or [value])}"


def value_of(key: str, overrides: Sequence[str]) -> str | None:
    """What the last override of `key` says, as it was typed but for its quotes."""
    values = [each.partition("=")[2] for each in overrides if each.startswith(f"{key}=")]
    if not values or values[-1] in ("", "null"):
        return None
    return values[-1][1:-1] if _QUOTED.fullmatch(values[-1]) else values[-1]


def without(overrides: Sequence[str], *keys: str) -> list[str]:
    return [each for each in overrides if each.partition("=")[0] not in keys]


def harmless(override: str) -> bool:
    """Whether a stranger's override can neither import code nor read the environment or a config
    from elsewhere.
    """
    key, _, value = override.lstrip("+~").partition("=")
    if "hydra" in key:
        return bool(_HARMLESS_HYDRA.fullmatch(override))
    if not re.fullmatch(r"\w+(\.\w+)*", key) or re.search(r"\$|_target_|generator", override):
        return False
    return "." in key or not re.search(r"[/\\]", value)  # a group's option is a file's name


def spell(value: Any) -> str:
    """A Python value as an override's."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spell, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, str | Path) and not re.fullmatch(r"[A-Za-z_]\w*", str(value), re.ASCII):
        return quoted(str(value))
    return str(value)
