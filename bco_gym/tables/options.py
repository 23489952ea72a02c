"""The options that say how a table is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from bco_gym.errors import InputError, one_of
from bco_gym.tables.table import Table

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    data: Any = None
    """A table whose rows are the losses: CSV or other text, LIBSVM, ARFF, Parquet, xlsx or npy."""
    target: str | int | None = None
    """The column to predict: its name, its position from 1, or last. LIBSVM needs none."""
    positive: str | float | None = None
    """The class of the target to tell from all the others."""
    ignore: Sequence[str | int] = ()
    """Columns of the table to leave out, by name or position."""
    keep: Sequence[str | int] = ()
    """Columns to use that would be left out. One that holds any text is one-hot encoded."""
    header: bool | None = None
    """Whether the table's first row holds names. By default, the rows below it tell."""
    keep_totals: bool = False
    """Play a row that sums up the others."""
    keep_counter: bool = False
    """Use a first column that counts the rows."""
    missing: Sequence[str | float] = ()
    """More ways in which the table writes a gap, such as -999."""
    decimal: str | None = None
    """The table's decimal mark, where its numbers do not tell: point or comma."""
    separator: str | None = None
    """What stands between columns, if that is misjudged: comma, semicolon, tab, bar or space."""
    encoding: str | None = None
    """The table's text encoding, if that is misjudged, as in cp1252."""
    sheet: str | None = None
    """The name of the workbook's sheet that holds the table."""

    def table(self) -> Table | None:
        if self.data is None:
            for field in fields(TableOptions):
                if self.texts(field.name) and getattr(self, field.name) is not field.default:
                    flag = "--" + field.name.replace("_", "-")
                    raise InputError(f"{flag} describes a table. Give the table with --data.")
            return None
        if not isinstance(self.header, bool | None):
            raise InputError(f"header must be true or false, not {self.header!r}.")
        if self.decimal is not None:
            one_of("decimal mark", self.decimal, ["point", "comma"])
        if self.separator is not None:
            one_of("separator", self.separator, SEPARATORS)
        from bco_gym.tables.reading import read_table

        return read_table(self)

    def texts(self, option: str) -> list[str]:
        """An option's values as text, whether it has none, one or several."""
        given = getattr(self, option)
        several = given if isinstance(given, list | tuple | np.ndarray) else [given]
        return [str(entry) for entry in several if entry is not None]


def as_in_version_1(options: Mapping[str, Any]) -> dict[str, Any]:
    """A problem's stored options, with those that read its table as format version 1 did.

    That version took the first row as names, and played totals and counters. Whatever else is now
    filled, encoded or left out, it refused.
    """
    former = {"header": True, "keep_totals": True, "keep_counter": True}
    return {**options, **(former if options.get("data") is not None else {})}
