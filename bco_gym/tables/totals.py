"""Rows that sum up the others. Arithmetic finds them, as their label may be any word or none."""

from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, Mask
from bco_gym.tables.columns import Column
from bco_gym.tables.numerals import Notation
from bco_gym.tables.sheet import Sheet, plain

_CLAIMS = {"total", "totals", "grand total", "sum", "mean", "average", "median"}
"""A last row with such a label is no data, whatever its numbers."""
_LABELS = _CLAIMS | {
    *("avg", "sd", "std", "stdev", "variance", "count", "min", "max", "minimum", "maximum"),
    *("mittelwert", "durchschnitt", "moyenne", "media", "média", "promedio", "gemiddelde"),
    *("średnia", "среднее", "平均", "평균"),
}
"""Some of the further ones are names too, so they need the support of arithmetic."""
_LAST_ROWS = 3
_ROUNDING = 0.005
"""How far a printed total may be from the sum of the printed rows, as a share of it."""
_NEAR_MEAN = 0.05
"""The same for a mean, in deviations."""


def find(sheet: Sheet, columns: list[Column], notation: Notation) -> Mask:
    """The summaries among the rows. One that only says so is a problem of the sheet."""
    size, first = len(sheet.lines), Column.of(sheet.columns[0])
    numeric = [column for column in columns if column.mostly_numbers()]
    # A word where numbers belong marks a row as no ordinary one.
    marked = first.words & (first.numerals.sum() > size / 2)
    for column in numeric:
        marked |= column.words
    labels = _labels(first, size)
    claims = [row for row, label in labels.items() if label in _CLAIMS]
    marked[list(labels)] = True
    found = np.zeros(size, dtype=bool)
    if numeric:
        with np.errstate(all="ignore"):  # Numbers past the limit are reported later.
            numbers = [column.numbers(notation) for column in numeric]
            found[_summaries(numbers, marked, set(labels))] = True
    for row in claims:
        if not found[row]:
            found[row] = True
            sheet.problems.append(
                f"{sheet.place(row)} is labelled {first.text(row)!r}, but is no summary of the "
                "rows above that arithmetic confirms. Remove it, or play it with --keep-totals."
            )
    return found


def _labels(first: Column, size: int) -> dict[int, str]:
    """The last rows, as far up as each names a statistic that no row above it does."""
    labels = {}
    for row in range(size - 1, 0, -1):
        text = first.text(row)
        label = plain(text).rstrip(":.")
        if label not in _LABELS or first.cells.index(text).as_py() < row:
            break
        labels[row] = label
    return labels


@dataclass(frozen=True, eq=False)
class Block:
    """Rows that another may sum up. Each array has one entry for each column."""

    rows: int
    sums: Array
    means: Array
    deviations: Array
    peaks: Array

    @classmethod
    def of(cls, columns: list[Array]) -> "Block":
        filled = (column[~np.isnan(column)] for column in columns)
        figures = [
            (x.sum(), x.mean(), x.std(), np.abs(x).max()) if len(x) else (0, 0, 0, 0)
            for x in filled
        ]
        return cls(len(columns[0]), *np.array(figures, dtype=np.float64).T)

    def has_total(self, row: Array, marked: bool) -> bool:
        judged, errors = self._judged(row), np.abs(row - self.sums)
        summed = judged & (errors <= _ROUNDING * np.abs(row))
        # Small whole numbers of either sign add up to one of themselves by chance.
        exact = (errors <= 1e-9 * np.abs(row)) & (row != row.round())
        telling = int((summed & (exact | (np.abs(row) > self.peaks))).sum())
        # Rates and prices get their mean in a row of totals.
        share = (summed | judged & self._near_mean(row, _NEAR_MEAN)).sum() / max(1, judged.sum())
        if marked:
            return bool(telling and share >= 0.5)
        return bool(
            share > 0.5
            and (self.rows >= 3 if telling > 1 else telling and share == 1 and self.rows >= 8)
        )

    def has_mean(self, row: Array, marked: bool) -> bool:
        """A real row can be near the mean too, so an unmarked one must be right to many digits."""
        judged = self._judged(row) & (self.deviations > 0)
        if not marked and (judged.sum() < 3 or (row == row.round(2))[judged].all()):
            return False
        near = self._near_mean(row, _NEAR_MEAN if marked else 1e-4)
        return bool(judged.sum() > 1 and near[judged].all())

    def _judged(self, row: Array) -> Mask:
        return ~np.isnan(row) & (self.peaks > 0)

    def _near_mean(self, row: Array, deviations: float) -> Mask:
        return np.abs(row - self.means) < deviations * self.deviations


def _summaries(columns: list[Array], marked: Mask, labelled: set[int]) -> list[int]:
    """Totals and means at the end of the table, totals at its top, or the totals of its groups."""
    size = len(marked)
    for end in range(max(2, size - max(_LAST_ROWS, len(labelled))), size):
        block = Block.of([column[:end] for column in columns])
        rows = [(_row(columns, index), bool(marked[index])) for index in range(end, size)]
        totals = [block.has_total(*row) for row in rows]
        means = [block.has_mean(row, mark or any(totals)) for row, mark in rows]
        sure = np.logical_or(totals, means)
        # Other statistics, and notes, often stand beside them.
        beside = [end + k in labelled or np.isnan(row).all() for k, (row, _) in enumerate(rows)]
        if sure.any() and (sure | beside).all() and (sure[0] or end in labelled):
            return list(range(end, size))
    below = Block.of([column[1:] for column in columns])
    if size > 2 and below.has_total(_row(columns, 0), bool(marked[0])):
        return [0]
    return _subtotals(columns)


def _subtotals(columns: list[Array]) -> list[int]:
    """Two or more groups that each end in their total, and perhaps the total of those."""
    size, ends = len(columns[0]), list[int]()
    start = 0
    while length := _group_length([column[start:] for column in columns]):
        start += length
        ends.append(start - 1)
    if len(ends) < 2 or start < size - 1:
        return []
    groups = Block.of([column[ends] for column in columns])
    return [*ends, start] if start < size and groups.has_total(_row(columns, start), True) else ends


def _group_length(columns: list[Array]) -> int:
    """The rows up to the first that is the sum of those before it in most columns, or else 0."""
    for reach in (64, 4096, None):  # Most groups are short.
        votes = sum(_sums_up(np.nan_to_num(column[:reach])) for column in columns)
        if len(ends := np.flatnonzero(np.asarray(votes)[2:] > max(1, len(columns) / 2))):
            return int(ends[0]) + 3
    return 0


def _sums_up(column: Array) -> Mask:
    """The numbers that are the sum of those before them, and larger than any of those."""
    sizes = np.abs(column)
    larger = sizes > np.maximum.accumulate(np.append(0, sizes))[:-1]
    return np.asarray(larger & (np.abs(2 * column - column.cumsum()) < _ROUNDING * sizes))


def _row(columns: list[Array], index: int) -> Array:
    return np.array([column[index] for column in columns])
