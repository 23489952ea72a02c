"""The options that say how a table is read."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.errors import InputError, one_of

IN_MEMORY = "<in memory>"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_ONE_NUMBER = r"[^,]*|[-+−]?[\d. ]*,[\d.]+|[-+−]?\d{1,3}(,\d{3})+[\d.]*"


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    data: Any = None
    """A table whose rows are the losses: CSV or other text, LIBSVM, ARFF, Parquet, xlsx or npy."""
    target: object = None
    """The column to predict: its name, its position from 1, or last. LIBSVM needs none."""
    positive: object = None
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
    """More ways in which the table writes a missing value, such as -999."""
    case: str | None = None
    """For values that differ only in letter case and may not be one word: separate or merge."""
    decimal: str | None = None
    """The table's decimal mark, where its numbers do not tell: point or comma."""
    separator: str | None = None
    """What stands between columns, if that is misjudged: comma, semicolon, tab, bar or space."""
    encoding: str | None = None
    """The table's text encoding, if that is misjudged, as in cp1252."""
    sheet: str | None = None
    """The name of the workbook's sheet that holds the table."""

    def check_table_options(self) -> None:
        for field in fields(TableOptions) if self.data is None else ():
            if self.texts(field.name) and getattr(self, field.name) is not field.default:
                flag = "--" + field.name.replace("_", "-")
                raise InputError(f"{flag} describes a table. Give the table with --data.")
        if self.path == Path(IN_MEMORY):
            raise InputError(
                "The table was in memory, and no file holds it. Pass it again as data=."
            )
        if not isinstance(self.header, bool | None):
            raise InputError(f"header must be true or false, not {self.header!r}.")
        if self.case is not None:
            one_of("treatment of letter case", self.case, ["separate", "merge"])
        if self.decimal is not None:
            one_of("decimal mark", self.decimal, ["point", "comma"])
        if self.separator is not None:
            one_of("separator", self.separator, SEPARATORS)

    @property
    def path(self) -> Path | None:
        """None where there is no table, or one in memory: a DataFrame, a matrix or (X, y)."""
        return Path(self.data) if isinstance(self.data, str | os.PathLike) else None

    def shown(self, option: str) -> Any:
        """An option's value for a record or a command line, where no whole table belongs."""
        if option == "data" and self.data is not None and self.path is None:
            return IN_MEMORY
        return getattr(self, option)

    def texts(self, option: str) -> list[str]:
        """An option's values as text, whether it has none, one or several."""
        given = getattr(self, option)
        several = given if isinstance(given, list | tuple | np.ndarray) else [given]
        return [str(entry) for entry in several if entry is not None]

    def gaps(self) -> list[str]:
        """The entries of `missing`. As in `ignore`, one may be a list, such as `-999,-99`."""
        lists = [entry for entry in self.texts("missing") if not re.fullmatch(_ONE_NUMBER, entry)]
        return self.texts("missing") + [part for entry in lists for part in entry.split(",")]


def as_in_version_1(options: Mapping[str, Any]) -> dict[str, Any]:
    """A problem's stored options, with those that read its table as format version 1 did.

    That version took the first row as names, and played totals and counters. Whatever else is now
    filled, encoded or left out, it refused.
    """
    former = {"header": True, "keep_totals": True, "keep_counter": True}
    return {**options, **(former if options.get("data") is not None else {})}
