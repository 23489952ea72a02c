import math

import numpy as np

from bco_gym.arrays import Array, Mask, batch, row_sums
from bco_gym.domains.base import TOLERANCE, ProjectsInPlace, dimension
from bco_gym.domains.simplex import onto_simplex
from bco_gym.errors import positive
from bco_gym.kernels import kernel


class L1Ball(ProjectsInPlace):
    """The points whose absolute coordinates sum to at most `radius`."""

    def __init__(self, dim: int | None = None, radius: float = 1.0) -> None:
        self.radius = positive("radius", radius)
        dim = dimension(dim)
        super().__init__(dim, self.radius / math.sqrt(dim), self.radius)

    def nearest_overwriting(self, points: Array) -> Array:
        points = batch(points)
        sizes = np.abs(points)
        if (lengths := row_sums(sizes)).max(initial=0.0) <= self.radius:
            return points
        onto_simplex(sizes, self.radius)
        _resize(points, sizes, lengths, self.radius)
        return points

    def inside(self, points: Array, tolerance: float) -> Mask:
        return row_sums(np.abs(points)) <= self.radius * (1 + tolerance)

    def holds_pairs(self, centers: Array, directions: Array, radius: float) -> bool:
        return _holds_pairs(centers, directions, radius, self.radius * (1 + TOLERANCE))


@kernel
def _resize(points: Array, sizes: Array, lengths: Array, radius: float) -> None:
    """The points that are too long take these sizes, and keep their signs."""
    for j in range(points.shape[1]):
        for i in range(points.shape[0]):
            x, size = points[i, j], sizes[i, j]
            points[i, j] = np.copysign(size, x) if lengths[i] > radius else x


@kernel
def _holds_pairs(centers: Array, directions: Array, radius: float, limit: float) -> bool:
    episodes, dim = centers.shape
    plus, minus, held = np.zeros(episodes), np.zeros(episodes), 0
    for j in range(dim):
        for i in range(episodes):
            plus[i] += abs(centers[i, j] + radius * directions[i, j])
            minus[i] += abs(centers[i, j] - radius * directions[i, j])
    for i in range(episodes):
        held += (plus[i] <= limit) & (minus[i] <= limit)
    return bool(held == episodes)
