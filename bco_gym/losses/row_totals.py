"""The sum of the rows played so far: counts for a small table, and a list for a large one.

Both add their terms in the same order, so which one a game uses never changes its result.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, cast

import numpy as np

from bco_gym.arrays import Array, Indices, dot, multiply, repeat, row_sums, zeros
from bco_gym.kernels import kernel
from bco_gym.losses.base import Loss, Total
from bco_gym.losses.solvers import minimise_kinked, minimise_smooth
from bco_gym.problem import Problem

_BLOCK = 32
"""The rows that are summed first, so that their arrays stay in the cache."""


class Fit(Protocol):
    """What a total needs of a `RowFamily`."""

    targets: Array
    large: bool

    @property
    def features(self) -> Array: ...

    def value(self, predictions: Array, targets: Array) -> Array: ...

    def slope(self, predictions: Array, targets: Array) -> Array: ...

    def kinks(self) -> tuple[Array, Array, Array] | None: ...


def empty_total(problem: Problem, episodes: int) -> "RowTotal":
    fit = cast(Fit, problem.family)
    if fit.large and problem.horizon < 8 * len(fit.targets):
        return RowList(problem, 0, np.empty((episodes, problem.horizon), np.int32, order="F"))
    return RowCounts(problem, 0, zeros(episodes, len(fit.targets)))


@dataclass(eq=False)
class RowTotal(Total):
    """What does not depend on how the rows are kept: one episode is solved at a time."""

    @property
    def fit(self) -> Fit:
        return cast(Fit, self.problem.family)

    @abstractmethod
    def record(self, rows: Indices) -> Array:
        """Add one row to each episode, and return its φ at z."""

    @abstractmethod
    def played(self) -> Iterator[tuple[Indices, Array]]:
        """For each episode, its rows in rising order, and how often each was played."""

    def add(self, loss: Loss) -> Array:
        fits, z = self.record(cast(Any, loss).rows), self.problem.comparator
        self.rounds += 1
        return np.asarray(fits + self.problem.mu / 2 * (z @ z))

    def minimise(self, fixed: Array) -> tuple[Array, Array]:
        kinks = self.fit.kinks()
        solutions = [
            Episode(self.problem, self.rounds, *played).minimise(regret, kinks)
            for played, regret in zip(self.played(), fixed, strict=True)
        ]
        points, gains = zip(*solutions, strict=True)
        return np.asfortranarray(points), np.array(gains)

    def gain(self, points: Array) -> Array:
        episodes = (Episode(self.problem, self.rounds, *played) for played in self.played())
        pairs = zip(episodes, points, strict=True)
        return np.concatenate([e.gain_and_gradients(repeat(point, 1))[0] for e, point in pairs])

    @classmethod
    def from_summary(cls, problem: Problem, summary: Any) -> "RowTotal":
        if not cast(Fit, problem.family).large:
            return RowCounts(problem, problem.horizon, summary)
        from scipy.sparse import csr_array

        return RowMeans(problem, problem.horizon, csr_array(summary))


@dataclass(eq=False)
class RowCounts(RowTotal):
    counts: Array
    """Shape (episodes, rows): how often each row was played."""

    def __post_init__(self) -> None:
        # Not a field, so that `take` leaves it whole.
        self._at_comparator = _at_comparator(self.problem, self.fit.features, self.fit.targets)

    def record(self, rows: Indices) -> Array:
        _count(self.counts, rows)
        return self._at_comparator[rows]

    def played(self) -> Iterator[tuple[Indices, Array]]:
        return ((np.flatnonzero(counts), counts[counts != 0]) for counts in self.counts)

    def minimise(self, fixed: Array) -> tuple[Array, Array]:
        if self.fit.kinks() is not None:
            return super().minimise(fixed)
        return minimise_smooth(self, fixed, repeat(self.problem.comparator, len(fixed)))

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]:
        fit, (gain, gradients) = self.fit, _quadratic(self.problem, self.rounds, points)
        for start in range(0, len(fit.targets), _BLOCK):
            block = slice(start, start + _BLOCK)
            features, counts = fit.features[block], self.counts[:, block]
            if counts.any():
                predictions = multiply(points, features.T)
                values = fit.value(predictions, fit.targets[block])
                slopes = fit.slope(predictions, fit.targets[block])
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
        if not self.problem.off_center:
            return self.fit.value(np.zeros(len(rows)), self.fit.targets[rows])
        return _at_comparator(self.problem, self.fit.features[rows], self.fit.targets[rows])

    def played(self) -> Iterator[tuple[Indices, Array]]:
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
        shape = len(rows), len(self.fit.targets)
        return csr_array((np.concatenate(counts), np.concatenate(rows), starts), shape)


@dataclass(eq=False)
class RowMeans(RowTotal):
    """The mean counts of groups of finished episodes, as a sparse matrix."""

    counts: Any

    def record(self, rows: Indices) -> Array:
        raise NotImplementedError("These episodes are over.")

    def played(self) -> Iterator[tuple[Indices, Array]]:
        self.counts.sort_indices()
        ends = self.counts.indptr[1:-1]
        rows = np.split(self.counts.indices.astype(np.int64), ends)
        return zip(rows, np.split(self.counts.data, ends), strict=True)

    def summary(self) -> Any:
        return self.counts


@dataclass(eq=False)
class Episode:
    """One episode's total, over just the rows that it played."""

    problem: Problem
    rounds: int
    rows: Indices
    counts: Array

    def __post_init__(self) -> None:
        self.fit = cast(Fit, self.problem.family)
        self.features, self.targets = self.fit.features[self.rows], self.fit.targets[self.rows]

    def minimise(self, fixed: float, kinks: tuple[Array, Array, Array] | None) -> tuple[Array, float]:
        if kinks is None:
            start = repeat(self.problem.comparator, 1)
            points, gains = minimise_smooth(self, np.array([fixed]), start)
            return points[0], float(gains[0])
        places, below, above = (part[self.rows] for part in kinks)
        limits = self.counts * below, self.counts * above
        return minimise_kinked(self.problem, self.rounds, self.features, places, *limits, fixed)

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]:
        gain, gradients = _quadratic(self.problem, self.rounds, points)
        predictions = _predict(self.features, np.ascontiguousarray(points[0]))
        gains = self.counts * (self._at_comparator - self.fit.value(predictions, self.targets))
        slopes = self.counts * self.fit.slope(predictions, self.targets)
        size = len(self.fit.targets)
        _add_blocks(self.rows, size, self.features, gains, slopes, gain, gradients.reshape(-1))
        return gain, gradients

    @cached_property
    def _at_comparator(self) -> Array:
        return _at_comparator(self.problem, self.features, self.targets)


def _at_comparator(problem: Problem, features: Array, targets: Array) -> Array:
    return cast(Fit, problem.family).value(_predict(features, problem.comparator), targets)


def _quadratic(problem: Problem, rounds: int, points: Array) -> tuple[Array, Array]:
    """The gain and the gradients of the term in μ."""
    strength, z = problem.mu * rounds, problem.comparator
    return strength / 2 * (z @ z - dot(points, points)), strength * points


@kernel
def _count(counts: Array, rows: Indices) -> None:
    for i in range(len(rows)):
        counts[i, rows[i]] += 1


@kernel
def _predict(features: Array, x: Array) -> Array:
    """features @ x, rounded as `multiply` rounds it."""
    predictions, whole = np.empty(len(features)), len(x) - len(x) % 4
    for k in range(len(features)):
        a, total = features[k], 0.0
        for quad in range(whole // 4):
            j = 4 * quad
            total += (a[j] * x[j] + a[j + 1] * x[j + 1]) + (a[j + 2] * x[j + 2] + a[j + 3] * x[j + 3])
        for j in range(whole, len(x)):
            total += a[j] * x[j]
        predictions[k] = total
    return predictions


@kernel
def _add_blocks(
    rows: Indices, size: int, features: Array, gains: Array, slopes: Array, gain: Array, gradient: Array
) -> None:
    """Add the rows' terms as `RowCounts` does: by blocks, and in a block by fours, with zeros."""
    block_gain, block = 0.0, np.zeros(len(gradient))
    weights, places, k = np.zeros(4), np.zeros(4, np.int64), 0
    while k < len(rows):
        first = rows[k]
        end = first + 1 if first >= size - size % 4 else first - first % 4 + 4
        for slot in range(4):
            weights[slot], places[slot] = 0.0, k
        while k < len(rows) and rows[k] < end:
            weights[rows[k] % 4], places[rows[k] % 4] = slopes[k], k
            block_gain += gains[k]
            k += 1
        a, b, c, d = features[places[0]], features[places[1]], features[places[2]], features[places[3]]
        p, q, r, s = weights[0], weights[1], weights[2], weights[3]
        for j in range(len(block)):
            block[j] += (p * a[j] + q * b[j]) + (r * c[j] + s * d[j])
        if k == len(rows) or rows[k] // _BLOCK != first // _BLOCK:
            gain[0], block_gain = gain[0] + block_gain, 0.0
            for j in range(len(block)):
                gradient[j], block[j] = gradient[j] + block[j], 0.0
