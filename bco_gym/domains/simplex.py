import math

import numpy as np

from bco_gym.arrays import Array, Mask, batch
from bco_gym.domains.base import TOLERANCE, Domain, dimension
from bco_gym.errors import InputError
from bco_gym.kernels import kernel


class Simplex(Domain):
    """The probability vectors with `dim` entries. The game is played in their dim - 1 dimensions.

    Its axes are the first dim - 1 of the user's, reflected so that the last axis turns into the
    simplex's normal. A reflection keeps lengths and costs O(dim), where a basis costs O(dim²).
    """

    def __init__(self, dim: int | None = None) -> None:
        entries = dimension(dim)
        if entries < 2:
            raise InputError("A simplex needs dim of 2 or more.")
        inner, outer = 1 / math.sqrt(entries * (entries - 1)), math.sqrt(1 - 1 / entries)
        super().__init__(entries - 1, inner, outer, np.full(entries, 1 / entries))
        self._root = math.sqrt(entries)

    def nearest(self, points: Array) -> Array:
        return _project(points, self._root)

    def inside(self, points: Array, tolerance: float) -> Mask:
        return np.asarray(_least_entries(points, self._root) >= -tolerance * self.outer_radius)

    def holds_pairs(self, centers: Array, directions: Array, radius: float) -> bool:
        return _holds_pairs(centers, directions, radius, self._root, -TOLERANCE * self.outer_radius)

    def to_user(self, points: Array) -> Array:
        rows = np.asfortranarray(points.reshape(-1, self.dim))
        return _lift(rows, self._root).reshape(*points.shape[:-1], self.dim + 1)

    def from_user(self, point: Array) -> Array:
        if abs(point.sum() - 1) > 1e-9:
            raise InputError(f"A point of the simplex sums to 1, not to {point.sum():.10g}.")
        return np.asarray(_flatten(batch(point[None]), self._root)[0])


@kernel
def _lift(points: Array, root: float) -> Array:
    """From the game's coordinates to the entries. `root` is that of their number."""
    episodes, dim = points.shape
    lifted, sums, anchor = np.empty((dim + 1, episodes)).T, np.zeros(episodes), 1 / (dim + 1)
    for j in range(dim):
        for i in range(episodes):
            sums[i] += points[i, j]
    for i in range(episodes):
        normal = sums[i] / root
        lifted[i, dim] = anchor - normal
        sums[i] = normal / (root + 1)
    for j in range(dim):
        for i in range(episodes):
            lifted[i, j] = points[i, j] - sums[i] + anchor
    return lifted


@kernel
def _flatten(lifted: Array, root: float) -> Array:
    episodes, dim = len(lifted), lifted.shape[1] - 1
    points, shifts, anchor = np.empty((dim, episodes)).T, np.empty(episodes), 1 / (dim + 1)
    for i in range(episodes):
        shifts[i] = (lifted[i, dim] - anchor) / (root + 1)
    for j in range(dim):
        for i in range(episodes):
            points[i, j] = lifted[i, j] - anchor - shifts[i]
    return points


@kernel
def _project(points: Array, root: float) -> Array:
    lifted = _lift(points, root)
    onto_simplex(lifted, 1.0)
    return _flatten(lifted, root)


@kernel
def _least_entries(points: Array, root: float) -> Array:
    """A NaN among a point's entries is its least."""
    lifted = _lift(points, root)
    least = np.full(len(points), np.inf)
    for j in range(lifted.shape[1]):
        for i in range(len(least)):
            least[i] = np.minimum(least[i], lifted[i, j])
    return least


@kernel
def _holds_pairs(
    centers: Array, directions: Array, radius: float, root: float, limit: float
) -> bool:
    """The lift is affine, so each entry of a pair is the centre's, plus or minus the offset's."""
    episodes, dim = centers.shape
    sums, spans = np.zeros(episodes), np.zeros(episodes)
    anchor, across, held = 1 / (dim + 1), 1 / (root * (root + 1)), 0
    for j in range(dim):
        for i in range(episodes):
            sums[i] += centers[i, j]
            spans[i] += directions[i, j]
    for i in range(episodes):
        held += anchor - (sums[i] + abs(radius * spans[i])) / root >= limit
    for j in range(dim):
        for i in range(episodes):
            entry = centers[i, j] - across * sums[i] + anchor
            held += entry - abs(radius * (directions[i, j] - across * spans[i])) >= limit
    return bool(held == episodes * (dim + 1))


@kernel
def onto_simplex(points: Array, total: float) -> None:
    """Project onto {x ≥ 0, Σx = total} in place: raise a level until the excess over it fits.

    All episodes take each step together. One whose level has stopped rising stays as it is.
    """
    episodes, dim = points.shape
    tops = np.full(episodes, -np.inf)
    for j in range(dim):
        for i in range(episodes):
            tops[i] = np.maximum(tops[i], points[i, j])
    for j in range(dim):
        for i in range(episodes):
            points[i, j] -= tops[i]  # Measuring from the top keeps the sum exact for far points.
    levels, above = np.full(episodes, -total), np.full(episodes, dim + 1.0)
    excess, kept, rising = np.empty(episodes), np.empty(episodes), episodes
    while rising:
        for i in range(episodes):
            excess[i], kept[i] = -total, 0.0
        for j in range(dim):
            for i in range(episodes):
                keeps = points[i, j] > levels[i]
                excess[i] += points[i, j] if keeps else 0.0
                kept[i] += 1.0 if keeps else 0.0
        rising = 0
        for i in range(episodes):
            rises, level = (kept[i] > 0) & (kept[i] < above[i]), levels[i]
            raised, fewer = excess[i] / kept[i], min(kept[i], above[i])
            levels[i], above[i] = raised if rises else level, fewer
            rising += rises
    for j in range(dim):
        for i in range(episodes):
            points[i, j] = np.maximum(points[i, j] - levels[i], 0.0)
