"""Losses from the rows of a table: ℓ(x) = φ(⟨a, x⟩, y) + μ/2·|x|²."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from bco_gym.arrays import Array, Indices, dot, multiply, repeat, row_sums, zeros
from bco_gym.errors import InputError
from bco_gym.kernels import kernel
from bco_gym.losses.base import Fault, Loss, Total
from bco_gym.losses.custom import spot_check
from bco_gym.losses.solvers import minimise_kinked, minimise_smooth
from bco_gym.problem import Family, Problem
from bco_gym.tables.table import Table, standardise


class RowFamily(Family, ABC):
    """A convex φ(prediction, y) on a table. A subclass writes φ, φ′ and a bound on |φ′|."""

    default_attack, steady_attack, random_attack = "data-hardest", "data-order", "data-shuffle"
    attacks = scripts = (steady_attack, random_attack, default_attack)
    tail_attacks = ()
    views = ("rows",)
    classifies: ClassVar[bool] = False
    """Whether y is ±1. Otherwise it is the standardised target."""

    def __init__(self, table: Table) -> None:
        if self.classifies and table.classes is None:
            raise InputError(
                f"This loss needs a target with two values, and {table.target_name!r} has more. "
                "Use --loss ridge or --loss absolute."
            )
        self.table = table
        self.cost = max(2.0, len(table.target) / 40)
        self.features = np.ascontiguousarray(table.features)
        signs = np.where(table.target == table.target.max(), 1.0, -1.0)
        self.targets = signs if self.classifies else standardise(table.target)
        self.lengths = np.linalg.norm(self.features, axis=1)

    @abstractmethod
    def value(self, predictions: Array, targets: Array) -> Array: ...

    @abstractmethod
    def slope(self, predictions: Array, targets: Array) -> Array: ...

    def steepest(self, reach: Array) -> Array | float:
        """For each row, a bound on |φ′| where the prediction is at most `reach` in size."""
        return 1.0

    def kinks(self) -> tuple[Array, Array, Array] | None:
        """Where φ is piecewise linear: each row's kink, and the slopes below and above it."""
        return None

    def lipschitz(self, mu: float, radius: float) -> float:
        return float((self.lengths * self.steepest(self.lengths * radius)).max() + mu * radius)

    def hardest(self, points: Array, comparator: Array) -> Indices:
        """For each point, the row with the largest ℓ(x) - ℓ(z)."""
        predictions = points @ self.features.T
        if self.classifies and not comparator.any():  # All rows then cost z the same.
            predictions *= self.targets
            return np.asarray(predictions.argmin(axis=1))
        excess = self.value(predictions, self.targets)
        excess -= self.value(self.features @ comparator, self.targets)
        return np.asarray(excess.argmax(axis=1))


def family_of(problem: Problem) -> RowFamily:
    return cast(RowFamily, problem.family)


@dataclass(eq=False)
class Rows(Loss):
    rows: Indices

    def values(self, points: Array) -> Array:
        return np.asarray(self.pair_values(points, points, 0.0)[:, 0])

    def pair_values(self, centers: Array, directions: Array, radius: float) -> Array:
        family = family_of(self.problem)
        predictions, squares = _pairs(family.features, self.rows, centers, directions, radius)
        fits = family.value(predictions, family.targets[self.rows])
        return (fits + self.problem.mu / 2 * squares).T

    def gradients(self, points: Array) -> Array:
        family = family_of(self.problem)
        features = np.asfortranarray(family.features[self.rows])
        slopes = family.slope(dot(features, points), family.targets[self.rows])
        return slopes[:, None] * features + self.problem.mu * points

    def fault(self, episodes: int, t: int) -> Fault | None:
        rows, size = self.rows, len(family_of(self.problem).targets)
        if rows.shape != (episodes,) or rows.dtype.kind not in "iu":
            return 0, "it must pick one row of the table, as a whole number."
        if rows.min() < 0 or rows.max() >= size:
            index = int(((rows < 0) | (rows >= size)).argmax())
            return index, f"it picked row {rows[index]}, but rows run from 0 to {size - 1}."
        return None if self.problem.family.certified else spot_check(self, episodes, t)

    def new_total(self, episodes: int) -> "RowTotal":
        return RowTotal(self.problem, 0, zeros(episodes, len(family_of(self.problem).targets)))


@dataclass(eq=False)
class RowTotal(Total):
    counts: Array
    """Shape (episodes, rows): how often each row was played."""

    def __post_init__(self) -> None:
        family, z = family_of(self.problem), self.problem.comparator
        # Not a field, so that `take` leaves it whole.
        self._fit_at_comparator = family.value(
            multiply(z[None], family.features.T)[0], family.targets
        )

    def add(self, loss: Loss) -> Array:
        assert isinstance(loss, Rows)
        self.rounds += 1
        _count(self.counts, loss.rows)
        z = self.problem.comparator
        return np.asarray(self._fit_at_comparator[loss.rows] + self.problem.mu / 2 * (z @ z))

    def minimise(self, fixed: Array) -> tuple[Array, Array]:
        family = family_of(self.problem)
        kinks = family.kinks()
        if kinks is None:
            return minimise_smooth(self, fixed, repeat(self.problem.comparator, len(fixed)))
        places, below, above = kinks
        solutions = []
        for counts, regret in zip(self.counts, fixed, strict=True):
            used = np.flatnonzero(counts)
            limits = counts[used] * below[used], counts[used] * above[used]
            solutions.append(
                minimise_kinked(
                    self.problem, self.rounds, family.features[used], places[used], *limits, regret
                )
            )
        points, gains = zip(*solutions, strict=True)
        return np.asfortranarray(points), np.array(gains)

    def gain(self, points: Array) -> Array:
        return self.gain_and_gradients(points)[0]

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]:
        family, z = family_of(self.problem), self.problem.comparator
        strength = self.problem.mu * self.rounds
        gain, gradients = strength / 2 * (z @ z - dot(points, points)), strength * points
        for start in range(0, len(family.targets), 32):  # A block's arrays stay in the cache.
            block = slice(start, start + 32)
            features, counts = family.features[block], self.counts[:, block]
            if counts.any():
                predictions = multiply(points, features.T)
                values = family.value(predictions, family.targets[block])
                slopes = family.slope(predictions, family.targets[block])
                gain += row_sums(counts * (self._fit_at_comparator[block] - values))
                gradients += multiply(counts * slopes, features)
        return gain, gradients

    def footprint(self) -> int:
        return 32 * int(self.counts.shape[1])  # The adversary and the solver have arrays as large.

    def summary(self) -> Array:
        return self.counts

    @classmethod
    def from_summary(cls, problem: Problem, summary: Array) -> "RowTotal":
        return cls(problem, problem.horizon, summary)


@kernel
def _count(counts: Array, rows: Indices) -> None:
    for i in range(len(rows)):
        counts[i, rows[i]] += 1


@kernel
def _pairs(
    features: Array, rows: Indices, centers: Array, directions: Array, radius: float
) -> tuple[Array, Array]:
    """⟨a, x⟩ and |x|² at center ± radius * direction, each of shape (2, episodes)."""
    episodes, dim = centers.shape
    predictions, squares = np.zeros((2, episodes)), np.zeros((2, episodes))
    column = np.empty(episodes)
    for j in range(dim):
        for i in range(episodes):
            column[i] = features[np.uint64(rows[i]), j]
        for i in range(episodes):
            plus = centers[i, j] + radius * directions[i, j]
            minus = centers[i, j] - radius * directions[i, j]
            predictions[0, i] += column[i] * plus
            predictions[1, i] += column[i] * minus
            squares[0, i] += plus * plus
            squares[1, i] += minus * minus
    return predictions, squares
