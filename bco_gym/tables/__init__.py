"""A user's table, read into standardised features and a target.

`formats` turns any source into a `Sheet` of columns, and `reading` turns a sheet into a `Table`.
"""

from bco_gym.tables.facts import TableFacts
from bco_gym.tables.options import TableOptions, as_in_version_1
from bco_gym.tables.source import read_table
from bco_gym.tables.table import Table

__all__ = ["Table", "TableFacts", "TableOptions", "as_in_version_1", "read_table"]
