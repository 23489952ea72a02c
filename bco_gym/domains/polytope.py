import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from bco_gym.arrays import Array, Indices, Mask, batch, multiply
from bco_gym.domains.ball import pairs_within
from bco_gym.domains.base import TOLERANCE, Domain, dimension, numbers
from bco_gym.errors import InputError
from bco_gym.kernels import kernel

MAX_FACES = 2000
MAX_DIM = 100
_LARGE = 10_000
"""Past this many entries of A, a quicker method finds the anchor.

The method decides the anchor's last bits, so stored episodes depend on this number.
"""


class Polytope(Domain):
    """The points with Ax ≤ b, as in `polytope,A=[[-1,0],[0,-1],[1,1]],b=[0,0,1]`."""

    def __init__(
        self,
        dim: int | None = None,
        *,
        A: Sequence[Sequence[float]],
        b: Sequence[float],
    ) -> None:
        normals, limits = numbers("A", A, ndim=2), numbers("b", b)
        if len(normals) != len(limits):
            raise InputError(f"A has {len(normals)} rows but b has {len(limits)} entries.")
        dim = dimension(dim, normals.shape[1])
        if len(limits) > MAX_FACES or dim > MAX_DIM:
            raise InputError(f"A polytope's limits are {MAX_FACES} rows and {MAX_DIM} columns.")
        lengths = np.linalg.norm(normals, axis=1)
        if not lengths.all():
            raise InputError(f"Row {lengths.argmin() + 1} of A is zero. Remove it.")
        self.normals = np.ascontiguousarray(normals / lengths[:, None])
        anchor = _anchor(self.normals, limits / lengths)
        self.distances = limits / lengths - self.normals @ anchor
        outer = _outer_radius(self.normals, self.distances)
        if self.distances.min() <= 1e-9 * outer:
            raise InputError("The polytope has no interior. Remove the direction that it fixes.")
        super().__init__(dim, self.distances.min(), outer, anchor)

    def nearest(self, points: Array) -> Array:
        rows = np.array(points, np.float64, order="C")  # It works on one point at a time.
        _project(rows, self.normals, self.distances)
        return batch(rows)

    def inside(self, points: Array, tolerance: float) -> Mask:
        limits = self.distances + tolerance * self.outer_radius
        return np.asarray((multiply(points, self.normals.T) <= limits).all(axis=1))

    def holds_pairs(self, centers: Array, directions: Array, radius: float) -> bool:
        if pairs_within(centers, directions, radius, self.inner_radius):
            return True
        heights, spans = (multiply(vectors, self.normals.T) for vectors in (centers, directions))
        return _are_below(heights, spans, radius, self.distances + TOLERANCE * self.outer_radius)


def _maximise(objective: Array, normals: Array, limits: Array) -> Array:
    from scipy.optimize import linprog

    if large := normals.size > _LARGE:  # The dual has far fewer rows, and is six times as quick.
        solution = linprog(limits, A_eq=normals.T, b_eq=objective, options={"presolve": False})
    else:
        solution = linprog(-objective, A_ub=normals, b_ub=limits, bounds=(None, None))
    if solution.status != 0:
        raise InputError("Ax ≤ b is empty or unbounded. It must enclose a bounded region.")
    return np.asarray(solution.eqlin.marginals if large else solution.x)


def _extremes(normals: Array, limits: Array) -> Array:
    """The furthest point along each axis, in both senses."""
    axes = np.eye(normals.shape[1])
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        furthest = partial(_maximise, normals=normals, limits=limits)
        return np.array(list(threads.map(furthest, (*axes, *-axes))))


def _anchor(normals: Array, limits: Array) -> Array:
    """The centre of the largest inner ball. Where that ball can slide, the middle of its range."""
    from scipy.optimize import nnls

    with_radius = np.column_stack([normals, np.ones(len(limits))])
    upwards = np.eye(with_radius.shape[1])[-1]
    ball = _maximise(upwards, with_radius, limits)
    if (radius := ball[-1]) < 0:
        raise InputError("Ax ≤ b is empty: no point meets every row.")
    if normals.size > _LARGE:  # The ball cannot slide if d + 1 faces all press on it.
        touching = with_radius[limits - with_radius @ ball <= 1e-9 * radius]
        if len(touching) and (nnls(touching.T, upwards)[0] > 1e-9).sum() == len(ball):
            return ball[:-1]
    return np.asarray(_extremes(normals, limits - radius * (1 - 1e-12)).mean(axis=0))


def _outer_radius(normals: Array, distances: Array) -> float:
    """The furthest vertex, or the bounding box's corner where vertices are too many to list."""
    from scipy.spatial import HalfspaceIntersection

    faces, dim = normals.shape
    corner = float(np.linalg.norm(np.abs(_extremes(normals, distances)).max(axis=0)))
    listable = faces ** (dim // 2) <= 1e8 or faces <= 24
    if dim == 1 or not listable or distances.min() <= 1e-9 * corner:
        return corner
    hull = HalfspaceIntersection(np.column_stack([normals, -distances]), np.zeros(dim))
    return float(np.linalg.norm(hull.intersections, axis=1).max())


@kernel
def _are_below(heights: Array, spans: Array, radius: float, limits: Array) -> bool:
    """Whether every height ± radius * span is at most its face's limit."""
    below = 0
    for face in range(len(limits)):
        for i in range(len(heights)):
            below += heights[i, face] + abs(radius * spans[i, face]) <= limits[face]
    return bool(below == heights.size)


@kernel
def _orthogonalise(
    basis: Array, triangle: Array, normals: Array, faces: Indices, start: int, size: int
) -> None:
    """Gram and Schmidt's method on the normals of faces[: size + 1], done so far up to `start`.

    The last keeps its length, so that it is the part of its normal across all the others.
    """
    dim = normals.shape[1]
    for k in range(start, size + 1):
        for j in range(dim):
            basis[k, j] = normals[faces[k], j]
        for earlier in range(k):
            triangle[earlier, k] = share = _product(basis, earlier, basis, k)
            for j in range(dim):
                basis[k, j] -= share * basis[earlier, j]
        if k < size:
            triangle[k, k] = length = np.sqrt(_product(basis, k, basis, k))
            for j in range(dim):
                basis[k, j] /= length


@kernel
def _solve(shares: Array, triangle: Array, size: int) -> None:
    """The shares with which the other normals make up the last, but for its part across them."""
    for k in range(size - 1, -1, -1):
        known = 0.0
        for later in range(k + 1, size):
            known += triangle[k, later] * shares[later]
        shares[k] = (triangle[k, size] - known) / triangle[k, k]


@kernel
def _product(left: Array, i: int, right: Array, k: int) -> float:
    """Of row i of `left` and row k of `right`."""
    product = 0.0
    for j in range(left.shape[1]):
        product += left[i, j] * right[k, j]
    return product


@kernel
def _furthest_face(points: Array, i: int, normals: Array, distances: Array) -> tuple[int, float]:
    """The face that point i overshoots most, and the factor by which it does."""
    worst, gauge = 0, 0.0
    for face in range(len(distances)):
        height = _product(normals, face, points, i)
        if height > gauge * distances[face]:
            worst, gauge = face, height / distances[face]
    return worst, gauge


@kernel
def _project(x: Array, normals: Array, distances: Array) -> None:
    """The dual active-set method of Goldfarb and Idnani, which ends at the exact projection."""
    episodes, dim = x.shape
    surely_inside = (1 - 1e-9) * distances.min() ** 2
    faces, multipliers, shares = np.empty(dim + 1, np.int64), np.empty(dim), np.empty(dim)
    basis, triangle = np.empty((dim + 1, dim)), np.empty((dim + 1, dim + 1))
    for i in range(episodes):
        if _product(x, i, x, i) < surely_inside:
            continue
        size = unchanged = 0  # The first `size` of `faces` are active.
        face, gauge = _furthest_face(x, i, normals, distances)
        for _ in range(100 * (dim + len(distances))):
            if gauge <= 1 + 1e-11:
                break
            multiplier = 0.0
            while True:  # Raise this face's multiplier, and drop faces whose own reaches 0.
                faces[size] = face
                _orthogonalise(basis, triangle, normals, faces, unchanged, size)
                _solve(shares, triangle, size)
                room, unchanged = _product(basis, size, basis, size), size
                overshoot = _product(normals, face, x, i) - distances[face]
                step, loose = overshoot / room if room > 1e-20 and size < dim else np.inf, -1
                for k in range(size):
                    if shares[k] > 0 and multipliers[k] < step * shares[k]:
                        step, loose = multipliers[k] / shares[k], k
                if not np.isfinite(step):
                    break
                for j in range(dim):
                    x[i, j] -= step * basis[size, j]
                for k in range(size):
                    multipliers[k] -= step * shares[k]
                multiplier += step
                if loose < 0:
                    multipliers[size] = multiplier
                    size += 1
                    break
                size, unchanged = size - 1, loose
                faces[loose], multipliers[loose] = faces[size], multipliers[size]
            face, gauge = _furthest_face(x, i, normals, distances)
        if gauge > 1:
            for j in range(dim):
                x[i, j] /= gauge
