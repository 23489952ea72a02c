from collections.abc import Sequence

import numpy as np

from bco_gym.arrays import Array, Mask
from bco_gym.domains.base import TOLERANCE, Domain, dimension, numbers
from bco_gym.errors import InputError, positive
from bco_gym.kernels import kernel


class Box(Domain):
    """A box: a cube of `half_width` (0.5 unless given), or the limits `low` and `high`."""

    def __init__(
        self,
        dim: int | None = None,
        half_width: float | None = None,
        low: float | Sequence[float] | None = None,
        high: float | Sequence[float] | None = None,
    ) -> None:
        if low is None and high is None:
            high = positive("half_width", 0.5 if half_width is None else half_width)
            low = -high
        elif low is None or high is None or half_width is not None:
            raise InputError("A box takes either half_width, or both low and high.")
        lows, highs = numbers("low", low), numbers("high", high)
        if np.ndim(low) and np.ndim(high) and len(lows) != len(highs):
            raise InputError(f"The box has {len(lows)} low limits but {len(highs)} high ones.")
        listed = np.ndim(low) or np.ndim(high)
        dim = dimension(dim, max(len(lows), len(highs)) if listed else None)
        if not (lows < highs).all():
            raise InputError("Each low limit of the box must be below its high limit.")
        self._limits = lows, highs
        self.half_widths = np.full(dim, (highs - lows) / 2)
        outer = float(np.linalg.norm(self.half_widths))
        super().__init__(dim, self.half_widths.min(), outer, np.full(dim, (lows + highs) / 2))

    def nearest(self, points: Array) -> Array:
        return _clip(points, self.half_widths)

    def inside(self, points: Array, tolerance: float) -> Mask:
        return np.asarray((np.abs(points) <= self.half_widths * (1 + tolerance)).all(axis=1))

    def holds_pairs(self, centers: Array, directions: Array, radius: float) -> bool:
        return _holds_pairs(centers, directions, radius, self.half_widths, 1 + TOLERANCE)

    def to_user_inside(self, points: Array) -> Array:
        return np.asarray(np.clip(self.to_user(points), *self._limits))

    def lowest(self, slopes: Array) -> Array:
        return np.asarray(-self.half_widths * np.sign(slopes))

    def scaled(self, factor: float) -> Domain:
        widths = factor * self.half_widths
        return Box(low=list(-widths), high=list(widths)) if factor else super().scaled(factor)


@kernel
def _clip(points: Array, half_widths: Array) -> Array:
    episodes, dim = points.shape
    clipped = np.empty((dim, episodes)).T
    for j in range(dim):
        wall = half_widths[j]
        for i in range(episodes):
            x = points[i, j]
            clipped[i, j] = wall if x > wall else -wall if x < -wall else x  # A NaN stays one.
    return clipped


@kernel
def _holds_pairs(
    centers: Array, directions: Array, radius: float, half_widths: Array, slack: float
) -> bool:
    episodes, dim = centers.shape
    held = 0
    for j in range(dim):
        wall = half_widths[j] * slack
        for i in range(episodes):
            held += abs(centers[i, j]) + abs(radius * directions[i, j]) <= wall
    return bool(held == episodes * dim)
