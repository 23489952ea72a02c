"""From columns to features: gaps are filled, categories encoded, and the rest is left out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.errors import InputError
from bco_gym.tables import limits
from bco_gym.tables.columns import Column
from bco_gym.tables.numerals import matches
from bco_gym.tables.table import standardise

MAX_LEVELS = 64
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T]\d.*)?"
_TRUE = {"true", "yes", "t", "y", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí"}
_FALSE = {"false", "no", "f", "n", "0", "falsch", "nein", "faux", "non", "falso"}


@dataclass(frozen=True, eq=False)
class Numbers:
    name: str
    values: Array

    def names(self) -> list[str]:
        return [self.name]

    def gaps(self) -> int:
        return int(np.isnan(self.values).sum())

    def expand(self) -> Iterator[Array]:
        yield self.values


@dataclass(frozen=True, eq=False)
class Categories:
    name: str
    levels: list[str]
    """Those that get a feature. Of just two, one says it all."""
    codes: Indices
    """Each row's place in `levels`, a larger number for another value, or -1 for a gap."""
    boolean: bool = False

    def names(self) -> list[str]:
        return [self.name] if self.boolean else [f"{self.name}={level}" for level in self.levels]

    def gaps(self) -> int:
        return int((self.codes < 0).sum())

    def expand(self) -> Iterator[Array]:
        for place in range(len(self.levels)):
            yield np.where(self.codes < 0, np.nan, self.codes == place)


Feature = Numbers | Categories


def from_numbers(name: str, values: Array) -> Numbers | str:
    """The feature, or the reason why there is none."""
    if np.isnan(values).all():
        return "empty"
    return "constant" if np.nanmin(values) == np.nanmax(values) else Numbers(name, values)


def from_text(name: str, column: Column, kept: bool) -> Categories | str:
    """The same for text, which is a category if it has few values that come again and again."""
    filled = int((~column.gaps).sum())
    if not kept and filled and matches(column.cells.filter(~column.gaps), _DATE).all():
        return "dates"
    few = MAX_LEVELS if column.declared else min(MAX_LEVELS, max(2, filled // 2))
    found = column.levels(limits.MAX_COLUMNS if kept else few)
    if found is None:
        if kept:
            raise InputError(
                f"Column {name!r} has too many values to encode. Take it out of --keep."
            )
        return "text with many values"
    levels, codes = found
    if set(levels) <= _TRUE | _FALSE and set(levels) & _TRUE and set(levels) & _FALSE:
        truths = [level for level in levels if level in _TRUE]
        # Letters such as f, n and t may be anything, unless there are just two.
        if len(levels) == 2 or all(len(level) > 1 or level.isdigit() for level in levels):
            false = np.array([level in _FALSE for level in levels], dtype=np.int64)
            return Categories(
                name, [" or ".join(truths)], np.where(codes < 0, -1, false[codes]), True
            )
    if len(levels) == 2:
        return Categories(name, levels[1:], np.where(codes < 0, -1, 1 - codes))
    return Categories(name, levels, codes) if len(levels) > 2 else "constant" if levels else "empty"


def counts_rows(values: Array) -> bool:
    """Whether it starts at 0 or 1 and goes up by one. Real ones skip a number, or start again."""
    steps, breaks = len(values) - 1, int((values[1:] != values[:-1] + 1).sum())
    return steps > 1 and values[0] in (0, 1) and breaks <= max(steps // 10, min(2, steps // 4))


def matrix(features: list[Feature], rows: int) -> Array:
    """Standardised, with the mean in each gap."""
    width = sum(len(feature.names()) for feature in features)
    if rows * width > limits.MAX_CELLS or width > limits.MAX_COLUMNS:
        widest = max(features, key=lambda feature: len(feature.names()))
        raise InputError(
            f"With its categories encoded it has {rows:,} rows of {width:,} columns, past the "
            f"limit of {limits.MAX_CELLS:,} cells or {limits.MAX_COLUMNS:,} columns. "
            f"{len(widest.names()):,} come from {widest.name!r}: leave some out with --ignore."
        )
    result = np.empty((rows, width))
    for index, values in enumerate(column for feature in features for column in feature.expand()):
        gaps = np.isnan(values)
        result[:, index] = standardise(np.where(gaps, values[~gaps].mean(), values))
    return result
