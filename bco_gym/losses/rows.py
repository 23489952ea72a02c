"""Losses from the rows of a table: ℓ(x) = φ(⟨a, x⟩, y) + μ/2·|x|²."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from bco_gym.arrays import Array, Indices, Shared, batch, dot
from bco_gym.errors import InputError
from bco_gym.kernels import kernel
from bco_gym.losses.base import Fault, Loss, Total
from bco_gym.losses.custom import spot_check
from bco_gym.losses.row_totals import empty_total
from bco_gym.problem import Family, Problem
from bco_gym.streams import Stream, derive
from bco_gym.tables.table import Table, standardise

SAMPLE = 256
"""The rows that the default attacks choose among on a large table."""
_SAMPLING_KEY = derive("candidates")
_SCORES_AT_ONCE, _CACHED_SCORES = 2**23, 2**15


class RowFamily(Family, ABC):
    """A convex φ(prediction, y) on a table. A subclass writes φ, φ′ and a bound on |φ′|."""

    steady_attack, random_attack = "data-order", "data-shuffle"
    tail_attacks = ()
    classifies: ClassVar[bool] = False
    """Whether y is ±1. Otherwise it is the standardised target."""

    def __init__(self, table: Table) -> None:
        if self.classifies and table.facts.classes is None:
            raise InputError(
                f"This loss needs a target with two values, and {table.facts.target!r} has more. "
                "Give --positive, or use --loss ridge or --loss absolute."
            )
        self.table: Table = table
        signs = np.where(table.target == table.target.max(), 1.0, -1.0)
        self.targets = signs if self.classifies else standardise(table.target)
        rows, columns = self.features.shape
        parts = np.array_split(self.features, 1 + rows * columns // _SCORES_AT_ONCE)
        self.lengths = np.concatenate([np.linalg.norm(part, axis=1) for part in parts])
        # Where scanning every row in every round would take most of the time.
        self.large = rows > 4 * SAMPLE and rows * max(columns, 16) > 100_000
        self.default_attack = f"data-hardest,among={SAMPLE}" if self.large else "data-hardest"
        self.attacks = self.scripts = (self.steady_attack, self.random_attack, self.default_attack)
        rows_views = ("sampled-rows", "rows") if self.large else ("rows", "sampled-rows")
        self.views = (*rows_views, "full")
        self.cost = max(2.0, (SAMPLE if self.large else rows) / 40)

    @property
    def features(self) -> Array:
        return self.table.features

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

    def check_assumptions(self, problem: Problem) -> None:
        """Every row may be played, so all of them must keep to the assumptions."""
        if problem.keeps_variation:
            raise InputError("The gradient variation V is not computed for a table's losses.")
        if problem.smooth_only and self.kinks() is not None:
            raise InputError("No loss of this problem is smooth. Drop --smooth-only.")
        if problem.loss_bound:
            radius, shares = problem.domain.outer_radius, np.linspace(-1, 1, 33)
            fits = (self.value(share * radius * self.lengths, self.targets) for share in shares)
            most = max(float(np.abs(fit).max()) for fit in fits) + problem.mu * radius**2 / 2
            if most > problem.loss_bound:
                raise InputError(
                    f"This table's losses can reach {most:.6g} within D of the anchor, so "
                    f"--loss-bound must be at least {most * (1 + 1e-5):.6g}."
                )

    def lipschitz(self, mu: float, radius: float) -> float:
        return float((self.lengths * self.steepest(self.lengths * radius)).max() + mu * radius)

    def candidates(self, comparator: Array, t: int, among: int | None) -> "Candidates":
        """Every row, or `among` of them: half are the steepest, and half are drawn for round t.

        The draw is the same for every seed, like the file's order. So episodes stay independent,
        and a batch still shares one product of matrices.
        """
        if among is None or among >= len(self.targets):
            return Candidates(self, comparator, None)
        steepest = self._steepest_first[: among // 2]
        drawn = Stream(_SAMPLING_KEY, np.arange(among - among // 2)).integers(t, len(self.targets))
        return Candidates(self, comparator, np.concatenate([steepest, drawn]))

    @cached_property
    def sample(self) -> tuple[Indices, Array]:
        """The rows that stand in for tilts, and the gradient of each one's loss at the origin."""
        some = self.candidates(np.zeros(self.features.shape[1]), 0, SAMPLE)
        rows = np.asarray(some.rows(np.arange(len(some.targets))), np.int64)
        slopes = self.slope(np.zeros(len(rows)), self.targets[rows])
        return rows, batch(slopes[:, None] * self.features[rows])

    @cached_property
    def _steepest_first(self) -> Indices:
        return np.argsort(-self.lengths * self.steepest(self.lengths), kind="stable")


class Candidates(Shared):
    """The rows that an attack chooses among."""

    def __init__(self, family: RowFamily, comparator: Array, sample: Indices | None) -> None:
        self.family, self.comparator, self.sample = family, comparator, sample
        self.features, self.targets, self.lengths = (
            column if sample is None else column[sample]
            for column in (family.features, family.targets, family.lengths)
        )

    @cached_property
    def at_comparator(self) -> Array:
        return self.family.value(self.features @ self.comparator, self.targets)

    def predict(self, points: Array) -> Array:
        if self.sample is None:
            return points @ self.features.T
        return _coarse(points) @ self._coarse_features.T

    @cached_property
    def _coarse_features(self) -> Array:
        return _coarse(self.features)

    def fits(self, points: Array) -> Array:
        """Shape (points, candidates): φ."""
        return self.family.value(self.predict(points), self.targets)

    def rows(self, places: Indices) -> Indices:
        return places if self.sample is None else self.sample[places]

    def parts(self, episodes: int) -> list[slice]:
        """The batch, in parts whose scores stay in the cache, where the candidates do too."""
        cached = self.features.size <= 4 * _CACHED_SCORES
        run = max(1, (_CACHED_SCORES if cached else _SCORES_AT_ONCE) // len(self.targets))
        return [slice(start, start + run) for start in range(0, episodes, run)]

    def hardest(self, points: Array) -> Indices:
        """For each point, the row with the largest ℓ(x) - ℓ(z)."""
        return self.rows(
            np.concatenate([self._hardest(points[r]) for r in self.parts(len(points))])
        )

    def _hardest(self, points: Array) -> Indices:
        if self.family.classifies and not self.comparator.any():  # All rows then cost z the same.
            margins = self.predict(points)
            margins *= self.targets
            return np.asarray(margins.argmin(axis=1))
        return np.asarray((self.fits(points) - self.at_comparator).argmax(axis=1))


def _coarse(vectors: Array) -> Array:
    """Rounded to about seven digits, so that the product of two such vectors is exact.

    BLAS adds in an order that depends on the batch, which then cannot change a choice.
    """
    bits = (53 - vectors.shape[1].bit_length()) // 2
    sizes = np.frexp(np.abs(vectors).max(axis=1, keepdims=True))[1]
    rounder = np.ldexp(1.5, sizes + 52 - bits)
    return np.asarray(vectors + rounder - rounder)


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

    def span(self, episodes: int) -> tuple[Array, Array]:
        """The family has held every row to the problem's bound."""
        most = np.full(episodes, self.problem.loss_bound or np.inf)
        return -most, most

    def new_total(self, episodes: int) -> Total:
        return empty_total(self.problem, episodes)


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
