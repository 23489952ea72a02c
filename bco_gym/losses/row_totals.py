"""The sum of the rows played so far: counts for a small table, and a list for a large one.

Both add their terms in the same order, so which one a game uses never changes its result.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from bco_gym.arrays import Array, Indices, multiply, repeat, row_sums, zeros
from bco_gym.kernels import kernel
from bco_gym.losses.base import Loss, Total
from bco_gym.losses.played_rows import (
    BLOCK,
    Played,
    PlayedRows,
    RowLoss,
    at_comparator,
    quadratic_term,
    row_loss_of,
)
from bco_gym.losses.solvers import Smooth, minimise_kinked, minimise_smooth
from bco_gym.problem import Problem


def empty_total(problem: Problem, episodes: int) -> "RowTotal":
    row_loss = row_loss_of(problem)
    if row_loss.large and problem.horizon < 8 * len(row_loss.targets):
        return RowList(problem, 0, np.empty((episodes, problem.horizon), np.int32, order="F"))
    return RowCounts(problem, 0, zeros(episodes, len(row_loss.targets)))


@dataclass(eq=False)
class RowTotal(Total):
    """What does not depend on how the rows are kept."""

    @property
    def row_loss(self) -> RowLoss:
        return row_loss_of(self.problem)

    @abstractmethod
    def record(self, rows: Indices) -> Array:
        """Add one row to each episode, and return its φ at z."""

    @abstractmethod
    def played(self) -> Iterator[Played]: ...

    def add(self, loss: Loss) -> Array:
        fits, z = self.record(cast(Any, loss).rows), self.problem.comparator
        self.rounds += 1
        return np.asarray(fits + self.problem.mu / 2 * (z @ z))

    def minimise(self, fixed: Array) -> tuple[Array, Array]:
        kinks = self.row_loss.kinks()
        points, gains = repeat(self.problem.comparator, len(fixed)), np.empty(len(fixed))
        if kinks is None:
            for part, total in self.smooth_parts():
                start = np.asfortranarray(points[part])
                points[part], gains[part] = minimise_smooth(total, fixed[part], start)
            return points, gains
        for index, (rows, counts) in enumerate(self.played()):
            places, below, above = (column[rows] for column in kinks)
            terms = self.row_loss.features[rows], places, counts * below, counts * above
            points[index], gains[index] = minimise_kinked(
                self.problem, self.rounds, *terms, fixed[index]
            )
        return points, gains

    def gain(self, points: Array) -> Array:
        gains = [total.gain_and_gradients(points[part])[0] for part, total in self.smooth_parts()]
        return np.concatenate(gains)

    def smooth_parts(self) -> Iterable[tuple[slice, Smooth]]:
        """The batch, in the parts that are solved together."""
        return PlayedRows.parts(self.problem, self.rounds, self.played())

    @classmethod
    def from_summary(cls, problem: Problem, summary: Any) -> "RowTotal":
        if not row_loss_of(problem).large:
            return RowCounts(problem, problem.horizon, summary)
        from scipy.sparse import csr_array

        return RowMeans(problem, problem.horizon, csr_array(summary))


@dataclass(eq=False)
class RowCounts(RowTotal):
    counts: Array
    """Shape (episodes, rows): how often each row was played."""

    def __post_init__(self) -> None:
        # Not a field, so that `take` leaves it whole.
        self._at_comparator = at_comparator(
            self.problem, self.row_loss.features, self.row_loss.targets
        )

    def record(self, rows: Indices) -> Array:
        _count(self.counts, rows)
        return self._at_comparator[rows]

    def played(self) -> Iterator[Played]:
        return ((np.flatnonzero(counts), counts[counts != 0]) for counts in self.counts)

    def smooth_parts(self) -> Iterable[tuple[slice, Smooth]]:
        return [(slice(None), self)]

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]:
        row_loss, (gain, gradients) = (
            self.row_loss,
            quadratic_term(self.problem, self.rounds, points),
        )
        for start in range(0, len(row_loss.targets), BLOCK):
            block = slice(start, start + BLOCK)
            features, counts = row_loss.features[block], self.counts[:, block]
            if counts.any():
                predictions = multiply(points, features.T)
                values = row_loss.value(predictions, row_loss.targets[block])
                slopes = row_loss.slope(predictions, row_loss.targets[block])
                gain += row_sums(counts * (self._at_comparator[block] - values))
                gradients += multiply(counts * slopes, features)
        return gain, gradients

    def footprint(self) -> int:
        return 32 * int(self.counts.shape[1])  # The adversary and the solver have arrays as large.

    def summary(self) -> Array:
        return self.counts


@dataclass(eq=False)
class RowList(RowTotal):
    rows: Any
    """Shape (episodes, horizon): the row of each round so far."""

    def record(self, rows: Indices) -> Array:
        self.rows[:, self.rounds] = rows
        return at_comparator(
            self.problem, self.row_loss.features[rows], self.row_loss.targets[rows]
        )

    def played(self) -> Iterator[Played]:
        for rows in self.rows[:, : self.rounds]:
            distinct, counts = np.unique(rows, return_counts=True)
            yield distinct.astype(np.int64), counts.astype(np.float64)

    def footprint(self) -> int:
        return int(self.rows.itemsize * self.problem.horizon)

    def summary(self) -> Any:
        """The counts, as a sparse matrix."""
        from scipy.sparse import csr_array

        rows, counts = zip(*self.played(), strict=True)
        starts = np.cumsum([0, *map(len, rows)])
        shape = len(rows), len(self.row_loss.targets)
        return csr_array((np.concatenate(counts), np.concatenate(rows), starts), shape)


@dataclass(eq=False)
class RowMeans(RowTotal):
    """The mean counts of groups of finished episodes, as a sparse matrix."""

    counts: Any

    def record(self, rows: Indices) -> Array:
        raise NotImplementedError("These episodes are over.")

    def played(self) -> Iterator[Played]:
        self.counts.sort_indices()
        ends = self.counts.indptr[1:-1]
        rows = np.split(self.counts.indices.astype(np.int64), ends)
        return zip(rows, np.split(self.counts.data, ends), strict=True)

    def summary(self) -> Any:
        return self.counts


@kernel
def _count(counts: Array, rows: Indices) -> None:
    for i in range(len(rows)):
        counts[i, rows[i]] += 1
