"""The largest inputs that lagwise accepts. Past them it refuses at once instead of swapping."""

from lagwise.core.errors import LagwiseError

MAX_BYTES = 4_000_000_000  # of one file, unpacked
MAX_ROWS = 100_000_000  # in the data, and on its time axis once gaps are laid out
MAX_COLUMNS = 20_000
MAX_SERIES = 1_000_000
MAX_LOOKBACK = 20_000
MAX_HORIZON = 10_000


def check_limit(count: int, limit: int, what: str, fix: str) -> None:
    """Refuse `count` of `what` if that is more than `limit`."""
    if count > limit:
        raise LagwiseError(f"{count:,} {what} are more than the limit of {limit:,}. {fix}")


def check_shape(rows: int, columns: int, name: str) -> None:
    check_limit(rows, MAX_ROWS, f"rows in {name}", "Set data.path to a part of the data.")
    check_limit(columns, MAX_COLUMNS, f"columns in {name}", "Give each time a row of its own.")
