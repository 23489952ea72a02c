"""From columns to features: gaps are filled, categories encoded, and the rest is left out."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.errors import InputError
from bco_gym.tables import limits
from bco_gym.tables.levels import FALSE, TRUE, Levels, are_truths
from bco_gym.tables.table import DIGEST_PREFIX, Sum, pairwise_sum, standardise


@dataclass(frozen=True, eq=False)
class Numbers:
    name: str
    values: Array

    def names(self) -> list[str]:
        return [self.name]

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

    def expand(self) -> Iterator[Array]:
        for place in range(len(self.levels)):
            yield np.where(self.codes < 0, np.nan, self.codes == place)


Feature = Numbers | Categories


def from_numbers(name: str, values: Array) -> Numbers | str:
    """The feature, or the reason why there is none."""
    if np.isnan(values).all():
        return "empty"
    return "constant" if np.nanmin(values) == np.nanmax(values) else Numbers(name, values)


def from_levels(name: str, levels: Levels) -> Categories | str:
    """The same for categories."""
    names, codes = levels.names, levels.codes
    if are_truths(set(names)):
        false = np.array([value in FALSE for value in names], dtype=np.int64)
        truths = " or ".join(value for value in names if value in TRUE)
        return Categories(name, [truths], np.where(codes < 0, -1, false[codes]), boolean=True)
    if len(names) == 2:
        return Categories(name, names[1:], np.where(codes < 0, -1, 1 - codes))
    return Categories(name, names, codes) if len(names) > 2 else "constant" if names else "empty"


def counts_rows(values: Array) -> bool:
    """Whether it starts at 0 or 1 and goes up by one. Real ones skip a number, or start again."""
    steps, breaks = len(values) - 1, int((values[1:] != values[:-1] + 1).sum())
    return steps > 1 and values[0] in (0, 1) and breaks <= max(steps // 10, min(2, steps // 4))


def matrix(features: list[Feature], rows: int, total: Sum = pairwise_sum) -> Array:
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
    for place, values in enumerate(_columns(features)):
        if (gaps := np.isnan(values)).any():
            values = np.where(gaps, total(values[~gaps]) / (rows - gaps.sum()), values)
        result[:, place] = standardise(values, total)
    return result


def digest(features: list[Feature], target: Array) -> str:
    """Of the values before gaps are filled and columns standardised."""
    found = hashlib.sha256(str(len(target)).encode())
    for values in itertools.chain(_columns(features), [target]):
        # Zero and NaN each have several patterns of bits. No cell is infinite, so that marks a gap.
        found.update(np.where(np.isnan(values), np.inf, values + 0.0).astype("<f8").data)
    return DIGEST_PREFIX + found.hexdigest()


def _columns(features: list[Feature]) -> Iterator[Array]:
    return (column for feature in features for column in feature.expand())
