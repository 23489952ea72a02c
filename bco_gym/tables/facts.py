"""What was made of a table, for the JSON, the terminal and the report."""

from collections.abc import Iterable
from dataclasses import dataclass, field

LISTED_LINES = 20
_SHOWN = 60


@dataclass(frozen=True)
class RowsLeftOut:
    reason: str
    """Why these rows are not played."""
    count: int
    """How many there are."""
    lines: list[int]
    """Where the first 20 stand: a line of a text file, or else a row, counted from 1."""

    def __str__(self) -> str:
        more = ", ..." if self.count > len(self.lines) else ""
        return f"{self.count:,} {self.reason} (at {', '.join(map(str, self.lines))}{more})"


@dataclass(frozen=True)
class TableFacts:
    rows: int
    """The number of rows that are played."""
    columns: list[str]
    """The features, in the order of the game's coordinates."""
    left_out: dict[str, str]
    """The reason for each column that is not used."""
    target: str
    """The name of the target column."""
    classes: tuple[str, str] | None
    """What stands for -1 and for +1, where the target has two classes."""
    header: bool = True
    """False where the table names no columns."""
    filled: dict[str, int] = field(default_factory=dict)
    """For each column, how many missing values were filled with its mean."""
    encoded: dict[str, list[str]] = field(default_factory=dict)
    """For each column of text, the values that became a feature of 0 and 1."""
    rows_left_out: list[RowsLeftOut] = field(default_factory=list)
    """The rows that are not played, grouped by the reason."""
    merged: dict[str, list[list[str]]] = field(default_factory=dict)
    """For each column of text, the groups of spellings that were read as one value."""

    def sentences(self) -> list[str]:
        """What was used, filled, encoded and left out."""
        classes = " ({!r} is -1, {!r} is +1)".format(*self.classes) if self.classes else ""
        lists = {
            f"{len(self.columns):,} column{'s' * (len(self.columns) != 1)} used": self.columns,
            "Encoded as 0 and 1": [f"{n} ({_listed(v)})" for n, v in self.encoded.items()],
            "Spellings read as one value": [
                f"{name} ({_listed(map(' = '.join, groups))})"
                for name, groups in self.merged.items()
            ],
            "Gaps filled with the column's mean": [f"{n} ({k:,})" for n, k in self.filled.items()],
            "Columns left out": [f"{name} ({reason})" for name, reason in self.left_out.items()],
            "Rows left out": [str(rows) for rows in self.rows_left_out],
        }
        sentences = [
            f"{self.rows:,} rows{'' if self.header else ', with no header'}.",
            f"Target: {self.target}{classes}.",
            *(f"{title}: {_listed(entries)}." for title, entries in lists.items() if entries),
        ]
        # A table's own text must not steer a terminal.
        return ["".join(c if c.isprintable() else " " for c in text) for text in sentences]


def _listed(entries: Iterable[str]) -> str:
    names = list(entries)
    more = f" and {len(names) - _SHOWN:,} more, which the JSON lists" if names[_SHOWN:] else ""
    return ", ".join(names[:_SHOWN]) + more
