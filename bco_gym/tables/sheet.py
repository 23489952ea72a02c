"""What every format is read into: columns whose cells are not yet interpreted."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from bco_gym.arrays import Indices
from bco_gym.errors import unknown


@dataclass(frozen=True, eq=False)
class Sheet:
    names: list[str] | None
    """None where the table names no columns."""
    columns: list[pa.Array]
    """Numbers, text, or a dictionary of text where the format declares categories."""
    lines: Indices
    """Where each row stands in its source, counted from 1."""
    unit: str = "Row"
    """What `lines` count, as a message says it."""
    target: int | None = None
    """The column that the format itself marks as the target."""
    separator: str = ","
    """Between commas, a point is taken to be decimal. Elsewhere it may separate thousands."""
    notes: list[int] = field(default_factory=list)
    """The lines of titles and notes around the table."""
    problems: list[str] = field(default_factory=list)
    """What is wrong or ambiguous so far. The later steps add theirs, for one message."""
    last: int | None = None
    """The position that `last` stands for, if it is not that of the last column."""
    merged: bool = False
    """Whether cells that span several rows were repeated in each."""

    def name(self, index: int) -> str:
        return (self.names and self.names[index]) or f"column {index + 1}"

    def find(self, wanted: str) -> list[int]:
        """The columns of exactly that name, or else of that name, or else at that position."""
        key, width, alike = plain(wanted), len(self.columns), self.alike(wanted)
        if alike:
            return [i for i in alike if _spaced(self.name(i)) == _spaced(wanted)] or alike
        position = self.last or width if key == "last" else int(key) if key.isdecimal() else 0
        return [position - 1] if 1 <= position <= width else []

    def alike(self, wanted: str) -> list[int]:
        key = plain(wanted)
        return [index for index in range(len(self.columns)) if plain(self.name(index)) == key]

    def find_all(self, role: str, entries: Sequence[str]) -> set[int]:
        """The same for several entries, each of which may be a list with commas."""
        found: set[int] = set()
        for entry in entries:
            for wanted in [entry] if self.find(entry) else entry.split(","):
                found.update(columns := self.find(wanted))
                names = sorted({_spaced(self.name(index)) for index in columns})
                if not columns:
                    self.problems.append(self.no_such(role, wanted))
                elif len(names) > 1:
                    choices = " or ".join(map(repr, names))
                    self.problems.append(f"The {role} {wanted!r} may be {choices}. Spell it so.")
        return found

    def no_such(self, role: str, wanted: str) -> str:
        positions = f"a position from 1 to {len(self.columns)}, or last"
        if self.names is None:
            return f"Unknown {role} {wanted!r}: no row holds names. Give {positions}."
        return f"{unknown(role, wanted, filter(None, self.names))} Or give {positions}."

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"


def plain(name: str) -> str:
    """A name as it is compared: letter case and spacing do not count."""
    return _spaced(name).casefold()


def _spaced(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
