"""What every domain offers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bco_gym.arrays import Array, Mask, Shared, batch, norm
from bco_gym.errors import InputError, count
from bco_gym.plumbing.tensors import to_numpy

DEFAULT_DIM = 8
MAX_DIM = 10_000
TOLERANCE = 1e-12
FLOAT32_TOLERANCE = 1e-6


def tolerance_for(values: Any) -> float:
    """The relative slack in feasibility that the precision of `values` calls for."""
    return FLOAT32_TOLERANCE if getattr(values, "dtype", None) == np.float32 else TOLERANCE


def unit(vectors: Array) -> Array:
    """Each row at length 1. A zero stays zero."""
    return vectors / np.maximum(norm(vectors), 1e-150)[:, None]


class Domain(Shared, ABC):
    """A compact convex set K in centred coordinates, where rB ⊆ K ⊆ DB.

    The origin is the anchor, the centre of the largest ball inside K. A subclass calls
    `__init__` and writes `nearest`; the other methods have defaults that it may speed up.
    """

    def __init__(
        self, dim: int, inner_radius: float, outer_radius: float, anchor: Array | None = None
    ) -> None:
        self.dim = dim
        self.inner_radius = float(inner_radius)
        self.outer_radius = float(outer_radius)
        self.anchor = np.zeros(dim) if anchor is None else anchor
        """The origin of the game, in the user's own coordinates."""

    @abstractmethod
    def nearest(self, points: Array) -> Array:
        """The Euclidean projection of each row of a batch."""

    def nearest_overwriting(self, points: Array) -> Array:
        """As `nearest`, for a batch that the caller has no more use for, which can save a copy."""
        return self.nearest(points)

    def inside(self, points: Array, tolerance: float) -> Mask:
        """Whether each row of a batch is in K. A NaN is not."""
        return norm(points - self.nearest(points)) <= tolerance * self.outer_radius

    def holds_pairs(self, centers: Array, directions: Array, radius: float) -> bool:
        """Whether every center ± radius * direction is in K."""
        offsets = radius * directions
        return all(self.inside(centers + side * offsets, TOLERANCE).all() for side in (1, -1))

    def lowest(self, slopes: Array) -> Array:
        """For each row, a point of K where ⟨slope, x⟩ is least, to within 4e-12·|slope|·D.

        If a projected step of length `reach` moves a point by m, what is left to gain is at most
        2D·|slope|·m/reach. So the steps grow until m is that small, which is soon at a corner.
        """
        downhill = -self.outer_radius * unit(slopes)
        points, active = self.nearest(100 * downhill), np.arange(len(slopes))
        for reach in (1e4, 1e6, 1e8, 1e10, 1e12):
            before = batch(points[active])
            points[active] = moved = self.nearest(before + reach * batch(downhill[active]))
            active = active[norm(moved - before) > 2e-12 * reach * self.outer_radius]
            if not len(active):
                break
        return self.nearest(points + downhill)  # A short step mends the long ones' rounding.

    def scaled(self, factor: float) -> "Domain":
        """factor * K, for a factor of 0 or more."""
        return Scaled(self, factor)

    def project(self, x: ArrayLike) -> Array:
        """The point of K nearest to `x`, which is one point or a batch of them."""
        points = self._points(x)
        return self.nearest(points[None])[0] if points.ndim == 1 else self.nearest(points)

    def contains(self, x: ArrayLike) -> Any:
        """Whether `x` is in K: a bool for one point, an array of them for a batch."""
        points = self._points(x)
        answers = self.inside(np.atleast_2d(points), tolerance_for(to_numpy(x)))
        return bool(answers[0]) if points.ndim == 1 else answers

    @property
    def blur(self) -> float:
        """How far rounding can move a point on its way to the user's coordinates and back."""
        grain = np.spacing(np.abs(self.anchor).max() + self.outer_radius)
        return float(2 * np.sqrt(self.dim) * grain)

    def to_user(self, points: Array) -> Array:
        return points + self.anchor

    def to_user_inside(self, points: Array) -> Array:
        """As `to_user`, for rows that are in K up to rounding, and must be in it exactly there.

        Those near the wall move inwards, by a little more than the change of coordinates can round.
        """
        shrink = 1 - (TOLERANCE * self.outer_radius + 2 * self.blur) / self.inner_radius
        clear = self.inside(batch(points / shrink), 0.0)
        return self.to_user(np.where(clear[:, None], points, shrink * self.nearest(batch(points))))

    def from_user(self, point: Array) -> Array:
        return point - self.anchor

    def _points(self, x: ArrayLike) -> Array:
        points = batch(x if type(x) is np.ndarray else to_numpy(x))
        if points.shape[-1] != self.dim or points.ndim > 2:
            raise InputError(f"A point of this domain has shape ({self.dim},), not {points.shape}.")
        return points


class ProjectsInPlace(Domain):
    """A domain whose projection works on the batch itself, so that `nearest` gives it a copy."""

    def nearest(self, points: Array) -> Array:
        return self.nearest_overwriting(np.array(points, np.float64, order="F"))

    @abstractmethod
    def nearest_overwriting(self, points: Array) -> Array: ...


class Scaled(Domain):
    def __init__(self, whole: Domain, factor: float) -> None:
        super().__init__(whole.dim, factor * whole.inner_radius, factor * whole.outer_radius)
        self.whole = whole
        self.factor = factor

    def nearest(self, points: Array) -> Array:
        if self.factor == 0:
            return np.zeros_like(points)
        return self.factor * self.whole.nearest_overwriting(points / self.factor)


def numbers(name: str, value: object, ndim: int = 1) -> Array:
    """A domain's option as an array of finite numbers."""
    try:
        array = np.array(value, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        array = np.array([])
    if array.ndim != ndim or not array.size or not (np.abs(array) < 1e30).all():
        example = "[0,1]" if ndim == 1 else "[[1,0],[0,1]]"
        raise InputError(f"{name} must be finite numbers, as in {name}={example}, not {value!r}.")
    return array


def dimension(dim: int | None, implied: int | None = None) -> int:
    """The dimension that was asked for, which must agree with the one that the options imply."""
    if dim is None:
        dim = implied or DEFAULT_DIM
    dim = count("dim", dim, most=MAX_DIM)
    if implied not in (None, dim):
        raise InputError(
            f"The domain's options have {implied} coordinates, but the problem has {dim}. "
            "Make them agree, or leave out --dim."
        )
    return dim
