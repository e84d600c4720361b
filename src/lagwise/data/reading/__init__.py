"""From a file as a vendor or a spreadsheet saved it to a `Table`.

`sources` and `sheet` give named columns of cells, `columns` gives each its role, `numbers` and
`dates` parse them, `records` orders the rows, `axis` lays them on a time axis, and `reader` runs
those steps.
"""

from lagwise.data.reading.reader import read
from lagwise.data.reading.text import read_text

__all__ = ["read", "read_text"]
