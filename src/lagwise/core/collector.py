"""Python's garbage collector, in a process that is ours."""

import atexit
import gc
from functools import cache


@cache
def spare_collector() -> None:
    """Importing torch makes a million lasting objects. Searching them for garbage again and again,
    and once more at the end, would take a fifth of a short command.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
