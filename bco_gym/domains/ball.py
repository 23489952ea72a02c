import numpy as np

from bco_gym.arrays import Array, Mask, batch, norm
from bco_gym.domains.base import TOLERANCE, Domain, ProjectsInPlace, dimension, unit
from bco_gym.errors import positive
from bco_gym.kernels import kernel


class Ball(ProjectsInPlace):
    """The Euclidean ball."""

    def __init__(self, dim: int | None = None, radius: float = 1.0) -> None:
        self.radius = positive("radius", radius)
        super().__init__(dimension(dim), self.radius, self.radius)

    def nearest_overwriting(self, points: Array) -> Array:
        points = batch(points)
        _project(points, self.radius)
        return points

    def inside(self, points: Array, tolerance: float) -> Mask:
        return norm(points) <= self.radius * (1 + tolerance)

    def holds_pairs(self, centers: Array, directions: Array, radius: float) -> bool:
        return pairs_within(centers, directions, radius, self.radius * (1 + TOLERANCE))

    def lowest(self, slopes: Array) -> Array:
        return -self.radius * unit(slopes)

    def scaled(self, factor: float) -> Domain:
        return Ball(self.dim, factor * self.radius) if factor else super().scaled(factor)


@kernel
def _project(points: Array, radius: float) -> None:
    episodes, dim = points.shape
    squares, outside = np.zeros(episodes), 0
    for j in range(dim):
        for i in range(episodes):
            squares[i] += points[i, j] * points[i, j]
    for i in range(episodes):
        outside += not squares[i] <= radius * radius
    if not outside:  # As in most rounds, and a root is slow.
        return
    for i in range(episodes):
        squares[i] = 1.0 if squares[i] <= radius * radius else radius / np.sqrt(squares[i])
    for j in range(dim):
        for i in range(episodes):
            points[i, j] *= squares[i]


@kernel
def pairs_within(centers: Array, directions: Array, radius: float, limit: float) -> bool:
    """Whether no center ± radius * direction is longer than `limit`, or holds a NaN."""
    episodes, dim = centers.shape
    plus, minus, whole = np.zeros(episodes), np.zeros(episodes), dim - dim % 4
    for j in range(0, whole, 4):  # Four terms a pass, as in `dot`.
        for i in range(episodes):
            above, below = plus[i], minus[i]
            for k in range(4):
                above += (centers[i, j + k] + radius * directions[i, j + k]) ** 2
                below += (centers[i, j + k] - radius * directions[i, j + k]) ** 2
            plus[i], minus[i] = above, below
    for j in range(whole, dim):
        for i in range(episodes):
            plus[i] += (centers[i, j] + radius * directions[i, j]) ** 2
            minus[i] += (centers[i, j] - radius * directions[i, j]) ** 2
    held = 0
    for i in range(episodes):
        held += (plus[i] <= limit * limit) & (minus[i] <= limit * limit)
    return bool(held == episodes)
