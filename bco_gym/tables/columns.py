"""What each cell of a column is: a number, a gap or a word."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bco_gym.arrays import Array, Mask
from bco_gym.tables import numerals
from bco_gym.tables.numerals import COMMA, POINT, Notation, holds, matches

Kind = Literal["numbers", "strays", "text"]
"""Numbers alone, numbers with stray words among them, or text."""
MAX_LEVELS = 64
_SOME = 10
_ELEMENTS = ("Li", "K", "Ca", "Mg", "Cl", "Fe")
"""Beside any of these, `Na` is sodium and no gap."""
_LIKE_A_NUMBER = rf"[^\pL0-9]*(?:{numerals.NUMERAL}|(?i:inf|infinity))[^\pL0-9]*"


@dataclass(frozen=True, eq=False)
class Column:
    cells: pa.Array
    """As the source has them: text, or numbers."""
    with_point: Array
    """The cells as read with a decimal point. NaN where that gives no number."""
    amounts: pa.Array | None
    """The text without a unit such as %. None where no mark in it could be read in two ways."""
    numerals: Mask
    words: Mask
    gaps: Mask
    """A dash or the like is in none of the three. It is a gap among numbers, and else a value."""
    declared: bool = False
    """Whether the source says that the column holds categories."""
    unit: str | None = None
    """The sign or the unit that its numbers go without."""

    @classmethod
    def of(cls, cells: pa.Array) -> "Column":
        if pa.types.is_floating(cells.type) or pa.types.is_null(cells.type):
            numbers = np.asarray(cells.cast(pa.float64()))
            gaps = np.isnan(numbers)
            return cls(cells, numbers, None, ~gaps, np.zeros_like(gaps), gaps)
        declared = pa.types.is_dictionary(cells.type)
        cells = amounts = cells.dictionary_decode() if declared else cells
        numbers = POINT.read(cells)
        unread = cells.filter(np.isnan(numbers))
        if unit := _sign(unread) or (None if declared else _unit(unread)):
            # A sign may follow a minus. Letters must be all that stands before or after a number.
            place = rf"\Q{unit}\E" if unit in numerals.UNITS else rf"(?:^\Q{unit}\E|\Q{unit}\E$)"
            amounts = pc.replace_substring_regex(cells, rf"[\s\p{{Zs}}]*{place}[\s\p{{Zs}}]*", "")
            numbers = POINT.read(amounts)
        others = np.isnan(numbers)
        found, gaps, words = ~others, np.zeros_like(others), np.zeros_like(others)
        lowered = pc.utf8_lower(cells.filter(others))
        found[others] = matches(amounts.filter(others), COMMA.pattern)
        gaps[others] = _among(lowered, numerals.GAPS)
        if gaps.any() and _among(cells, _ELEMENTS).any():
            gaps &= ~_among(cells, ["Na"])
        words[others] = ~found[others] & ~_among(lowered, numerals.GAPS_AMONG_NUMBERS)
        marked = amounts if holds(amounts, ".") or holds(amounts, ",") else None
        return cls(cells, numbers, marked, found, words, gaps, declared, unit)

    def with_gaps(self, missing: list[str], notation: Notation) -> "Column":
        """With the gaps that the user named. A number matches however the table spells it."""
        if not missing:
            return self
        sentinels = np.array([notation.number(entry) for entry in missing])
        if pa.types.is_float32(self.cells.type):
            sentinels = np.asarray(pa.array(sentinels).cast(pa.float32()))
        other = COMMA if notation is POINT else POINT
        numbers = np.where(self.misfits(notation), self.numbers(other), self.numbers(notation))
        gaps = self.gaps | self.spelt_as(missing) | np.isin(numbers, sentinels)
        return replace(
            self,
            with_point=_without(gaps, self.with_point),
            numerals=self.numerals & ~gaps,
            words=self.words & ~gaps,
            gaps=gaps,
        )

    def spelt_as(self, words: list[str]) -> Mask:
        if pa.types.is_floating(self.cells.type):
            return np.zeros_like(self.gaps)
        # Case carries the meaning of a short code, so one that is there as it is spelt wins.
        words = [word.strip() for word in words]
        codes = [word for word in words if len(word) < 3 and _among(self.cells, [word]).any()]
        others = [word.lower() for word in words if word not in codes]
        return _among(self.cells, codes) | _among(pc.utf8_lower(self.cells), others)

    @cached_property
    def with_comma(self) -> Array:
        if self.amounts is None:
            return self.with_point
        return _without(self.gaps, COMMA.read(self.amounts))

    def numbers(self, notation: Notation) -> Array:
        return self.with_point if notation is POINT else self.with_comma

    def misfits(self, notation: Notation) -> Mask:
        """The numerals that cannot be read in this notation."""
        return self.numerals & np.isnan(self.numbers(notation))

    def only(self, rows: Mask) -> "Column":
        cells = self.cells.filter(rows)
        shared = self.amounts is self.cells
        amounts = None if self.amounts is None else cells if shared else self.amounts.filter(rows)
        masks = self.numerals[rows], self.words[rows], self.gaps[rows]
        return Column(cells, self.with_point[rows], amounts, *masks, self.declared, self.unit)

    def text(self, row: int) -> str:
        cell = self.cells[int(row)].as_py()
        return cell if isinstance(cell, str) else "" if cell is None else numerals.spell(cell)

    def mostly_numbers(self) -> bool:
        return bool(self.numerals.sum() > self.words.sum())

    def bare(self) -> Mask:
        """Numbers whose scale is in doubt: 0.05 among percentages, or 300 among `1.5 km`."""
        if self.unit is None or (self.unit != "%" and self.unit in numerals.UNITS):
            return np.zeros_like(self.gaps)
        without = ~np.array(pc.match_substring(self.cells, self.unit))
        doubtful = r"[-+−]?0?[.,]0*[1-9]\d*" if self.unit == "%" else ".*[1-9].*"
        return np.asarray(self.numerals & without & matches(self.cells, doubtful))

    def is_numeric(self, kept: bool) -> bool:
        return not self.declared and self.kind() in (["numbers"] if kept else ["numbers", "strays"])

    def kind(self) -> Kind:
        numbers, words = int(self.numerals.sum()), int(self.words.sum())
        if not words:
            return "numbers" if numbers else "text"
        distinct = self.cells.filter(self.words).unique()
        damaged = matches(distinct, _LIKE_A_NUMBER)  # Such as <0.5 or (12).
        common = words >= max(5, (numbers + words) / 10)
        few_numbers = len(self.cells.filter(self.numerals).unique()) <= _SOME
        categories = few_numbers and (common or numbers < words) and damaged.sum() <= 2
        codes = common and (~damaged).sum() > _SOME
        return "text" if not numbers or categories or codes else "strays"


def _without(gaps: Mask, numbers: Array) -> Array:
    return np.where(gaps, np.nan, numbers) if gaps.any() else numbers


def _among(cells: pa.Array, values: Iterable[str]) -> Mask:
    return np.array(pc.is_in(cells, pa.array(list(values), cells.type)))


def _sign(cells: pa.Array) -> str | None:
    """The currency or per cent sign of the first cells, if they have one and no other."""
    top = "".join(cell for cell in cells[:100].to_pylist() if numerals.is_amount(cell))
    units = set(top) & set(numerals.UNITS)
    return units.pop() if len(units) == 1 else None


def _unit(cells: pa.Array) -> str | None:
    """The one unit of all the cells. A few values with one, such as doses, are categories."""
    cells = cells.filter(~_among(pc.utf8_lower(cells), numerals.GAPS_AMONG_NUMBERS))
    found = [numerals.MEASUREMENT.fullmatch(cell) for cell in cells[:100].to_pylist()]
    units = {match["before"] or match["after"] for match in found if match}
    if len(units) != 1 or found.count(None) > len(found) / 10:
        return None
    return str(units.pop()) if len(cells.unique()) > most_levels(len(cells)) else None


def most_levels(rows: int) -> int:
    """Text is a category if it has few values, which come again and again."""
    return min(MAX_LEVELS, max(2, rows // 2))
