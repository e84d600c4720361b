"""The error that users see as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LagwiseError(Exception):
    """A mistake in a file or a setting. The message names the cause and the fix."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the names."""
    names = {name.casefold(): name for name in known}
    if close := get_close_matches(typed.casefold(), names, n=1):
        return f"Did you mean {names[close[0]]}?"
    shown = list(names.values())
    return f"Choose from: {', '.join(shown[:20])}{', …' if len(shown) > 20 else ''}."
