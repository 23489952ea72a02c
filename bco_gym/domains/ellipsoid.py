from collections.abc import Sequence

import numpy as np

from bco_gym.arrays import Array, Mask, batch, norm
from bco_gym.domains.base import TOLERANCE, ProjectsInPlace, dimension, numbers
from bco_gym.errors import InputError
from bco_gym.kernels import kernel


class Ellipsoid(ProjectsInPlace):
    """An ellipsoid with the semi-axes `axes`, which run from 1 down to 0.5 unless given."""

    def __init__(self, dim: int | None = None, axes: Sequence[float] | None = None) -> None:
        self.axes = np.linspace(1, 0.5, dimension(dim)) if axes is None else numbers("axes", axes)
        if self.axes.min() <= 0:
            raise InputError("Each semi-axis of the ellipsoid must be above 0.")
        super().__init__(dimension(dim, len(self.axes)), self.axes.min(), self.axes.max())

    def nearest_overwriting(self, points: Array) -> Array:
        points = batch(points)
        _project(points, self.axes)
        return points

    def inside(self, points: Array, tolerance: float) -> Mask:
        return norm(points / self.axes) <= 1 + tolerance

    def holds_pairs(self, centers: Array, directions: Array, radius: float) -> bool:
        return _holds_pairs(centers, directions, radius, self.axes, 1 + TOLERANCE)


@kernel
def _project(points: Array, axes: Array) -> None:
    """In place. The projection is x * a² / (a² + λ), with the λ that puts it on the surface."""
    episodes, dim = points.shape
    squares, gauges = axes * axes, np.zeros(episodes)
    for j in range(dim):
        inverse = 1 / squares[j]
        for i in range(episodes):
            gauges[i] += inverse * points[i, j] ** 2
    places, count = np.empty(episodes, np.uint64), 0
    for i in range(episodes):
        places[count] = i
        count += not gauges[i] < 1 - 1e-9  # The others are inside, whatever the rounding.
    if not count:
        return
    outer = np.empty((dim, count)).T
    for j in range(dim):
        for i in range(count):
            outer[i, j] = points[places[i], j]
    multipliers = _multipliers(outer, squares)
    for j in range(dim):
        square = squares[j]
        for i in range(count):
            outer[i, j] *= square / (square + multipliers[i])
        for i in range(count):
            points[places[i], j] = outer[i, j]


@kernel
def _multipliers(points: Array, squares: Array) -> Array:
    """Newton's method on 1/gauge - 1, which is concave in λ, climbs to its root from below.

    All episodes take each step together. One that has reached its root stays there.
    """
    episodes, dim = points.shape
    multipliers, gauges, declines = np.zeros(episodes), np.empty(episodes), np.empty(episodes)
    for _ in range(100):
        for i in range(episodes):
            gauges[i], declines[i] = 0.0, 0.0
        for j in range(dim):
            square = squares[j]
            for i in range(episodes):
                term = square * (points[i, j] / (square + multipliers[i])) ** 2
                gauges[i] += term
                declines[i] += term / (square + multipliers[i])
        climbing = 0
        for i in range(episodes):
            step = (np.sqrt(gauges[i]) - 1) * gauges[i] / declines[i]
            multipliers[i] += step if gauges[i] > 1 + 1e-14 else 0.0
            climbing += gauges[i] > 1 + 1e-14
        if not climbing:
            break
    return multipliers


@kernel
def _holds_pairs(
    centers: Array, directions: Array, radius: float, axes: Array, limit: float
) -> bool:
    episodes, dim = centers.shape
    plus, minus, held = np.zeros(episodes), np.zeros(episodes), 0
    for j in range(dim):
        inverse = 1 / axes[j] ** 2
        for i in range(episodes):
            plus[i] += inverse * (centers[i, j] + radius * directions[i, j]) ** 2
            minus[i] += inverse * (centers[i, j] - radius * directions[i, j]) ** 2
    for i in range(episodes):
        held += (plus[i] <= limit * limit) & (minus[i] <= limit * limit)
    return bool(held == episodes)
