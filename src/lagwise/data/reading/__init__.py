"""From a file as a vendor or a spreadsheet saved it to a `Table`.

`reader` runs four steps. `sources` gives a sheet of named columns, `columns` gives each column its
role, `records` parses and orders the rows, and `spacing` finds the time axis that they lie on.
"""

from lagwise.data.reading.reader import read
from lagwise.data.reading.text import read_text

__all__ = ["read", "read_text"]
