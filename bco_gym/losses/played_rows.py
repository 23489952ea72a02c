"""Hindsight over just the rows that each episode played, so that a table's size does not count."""

from collections.abc import Iterable, Iterator
from typing import Protocol, cast

import numpy as np

from bco_gym.arrays import Array, Indices, dot
from bco_gym.kernels import kernel
from bco_gym.problem import Problem

BLOCK = 32
"""The rows that are summed first, so that their arrays stay in the cache."""
_CACHED_NUMBERS = 2**19

Played = tuple[Indices, Array]
"""An episode's rows in rising order, and how often it played each."""


class RowLoss(Protocol):
    """What hindsight needs of a `RowFamily`."""

    targets: Array
    large: bool

    @property
    def features(self) -> Array: ...

    def value(self, predictions: Array, targets: Array) -> Array: ...

    def slope(self, predictions: Array, targets: Array) -> Array: ...

    def kinks(self) -> tuple[Array, Array, Array] | None: ...


def row_loss_of(problem: Problem) -> RowLoss:
    return cast(RowLoss, problem.family)


class PlayedRows:
    """The totals of a few episodes, with their rows end to end."""

    def __init__(self, problem: Problem, rounds: int, episodes: list[Played]) -> None:
        self.problem, self.rounds, self.episodes = problem, rounds, episodes
        rows, counts = zip(*episodes, strict=True)
        self.starts = np.cumsum([0, *map(len, rows)])
        self.rows, self.counts = np.concatenate(rows), np.concatenate(counts)
        row_loss = row_loss_of(problem)
        self.features, self.targets = row_loss.features[self.rows], row_loss.targets[self.rows]
        self.at_comparator = at_comparator(problem, self.features, self.targets)

    @classmethod
    def parts(
        cls, problem: Problem, rounds: int, episodes: Iterable[Played]
    ) -> Iterator[tuple[slice, "PlayedRows"]]:
        """The episodes, as many at a time as fit the cache."""
        part: list[Played] = []
        start = numbers = 0
        for played in episodes:
            part.append(played)
            if (numbers := numbers + len(played[0]) * problem.dim) >= _CACHED_NUMBERS:
                yield slice(start, start + len(part)), cls(problem, rounds, part)
                part, start, numbers = [], start + len(part), 0
        if part:
            yield slice(start, None), cls(problem, rounds, part)

    def take(self, indices: Indices) -> "PlayedRows | RepeatedEpisode":
        if len(indices) > len(self.episodes) == 1:
            return RepeatedEpisode(self)
        return PlayedRows(self.problem, self.rounds, [self.episodes[index] for index in indices])

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]:
        row_loss, points = row_loss_of(self.problem), np.asfortranarray(points)
        gain, gradients = quadratic_term(self.problem, self.rounds, points)
        predictions = _predict(self.starts, self.features, np.ascontiguousarray(points))
        gains = self.counts * (self.at_comparator - row_loss.value(predictions, self.targets))
        slopes = self.counts * row_loss.slope(predictions, self.targets)
        gradients, size = np.ascontiguousarray(gradients), len(row_loss.targets)
        _add_up(self.starts, self.rows, size, self.features, gains, slopes, gain, gradients)
        return gain, np.asfortranarray(gradients)


class RepeatedEpisode:
    """One episode's total for many points, without a copy of its rows for each."""

    def __init__(self, total: PlayedRows) -> None:
        self.total = total

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]:
        answers = [self.total.gain_and_gradients(point[None]) for point in points]
        gains, gradients = map(np.concatenate, zip(*answers, strict=True))
        return gains, np.asfortranarray(gradients)


def at_comparator(problem: Problem, features: Array, targets: Array) -> Array:
    """φ of each row at z."""
    predictions = np.zeros(len(targets))
    if problem.off_center:
        predictions = _predict(np.array([0, len(targets)]), features, problem.comparator[None])
    return row_loss_of(problem).value(predictions, targets)


def quadratic_term(problem: Problem, rounds: int, points: Array) -> tuple[Array, Array]:
    """The gain and the gradients of the term in μ."""
    strength, z = problem.mu * rounds, problem.comparator
    return strength / 2 * (z @ z - dot(points, points)), strength * points


@kernel
def _predict(starts: Indices, features: Array, points: Array) -> Array:
    """⟨a, x⟩ for each row and its episode's point, rounded as `multiply` rounds it."""
    predictions, dim = np.empty(len(features)), points.shape[1]
    for episode in range(len(points)):
        x = points[episode]
        for k in range(starts[episode], starts[episode + 1]):
            a, total = features[k], 0.0
            for four in range(dim // 4):
                j = 4 * four
                first = a[j] * x[j] + a[j + 1] * x[j + 1]
                total += first + (a[j + 2] * x[j + 2] + a[j + 3] * x[j + 3])
            for j in range(dim - dim % 4, dim):
                total += a[j] * x[j]
            predictions[k] = total
    return predictions


@kernel
def _add_up(
    starts: Indices,
    rows: Indices,
    size: int,
    features: Array,
    gains: Array,
    slopes: Array,
    gain: Array,
    gradients: Array,
) -> None:
    """Add the rows' terms as `RowCounts` does: by blocks, and in those by fours."""
    block_gain, block = 0.0, np.zeros(gradients.shape[1])
    weights, places = np.zeros(4), np.zeros(4, np.int64)
    for episode in range(len(gain)):
        k, stop, gradient = starts[episode], starts[episode + 1], gradients[episode]
        while k < stop:
            first = rows[k]
            end = first + 1 if first >= size - size % 4 else first - first % 4 + 4
            for slot in range(4):  # A row that was not played adds an exact zero.
                weights[slot], places[slot] = 0.0, k
            while k < stop and rows[k] < end:
                weights[rows[k] % 4], places[rows[k] % 4] = slopes[k], k
                block_gain += gains[k]
                k += 1
            a, b = features[places[0]], features[places[1]]
            c, d = features[places[2]], features[places[3]]
            p, q, r, s = weights[0], weights[1], weights[2], weights[3]
            for j in range(len(block)):
                block[j] += (p * a[j] + q * b[j]) + (r * c[j] + s * d[j])
            if k == stop or rows[k] // BLOCK != first // BLOCK:
                gain[episode], block_gain = gain[episode] + block_gain, 0.0
                for j in range(len(block)):
                    gradient[j], block[j] = gradient[j] + block[j], 0.0
