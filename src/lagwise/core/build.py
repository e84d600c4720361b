"""Objects from plain settings. `_target_` is the only registry."""

import inspect
from pkgutil import resolve_name
from typing import Any

from lagwise.core.errors import LagwiseError

Settings = dict[str, Any]


def build(settings: Settings, *args: Any, **offered: Any) -> Any:
    """Call `settings["_target_"]` with the other settings, and with what it wants of `offered`."""
    name = settings["_target_"]
    try:
        target = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise LagwiseError(
            f"Cannot import {name} ({error}). Check _target_, and work in the folder of its module."
        ) from error
    wanted = inspect.signature(target).parameters
    arguments = {key: value for key, value in offered.items() if key in wanted}
    arguments |= {key: value for key, value in settings.items() if key != "_target_"}
    try:
        return target(*args, **arguments)
    except (TypeError, ValueError) as error:
        raise LagwiseError(f"The settings of {name} do not fit: {error}") from error
