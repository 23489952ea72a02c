import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from bco_gym.arrays import Array, Mask, multiply
from bco_gym.domains.base import Domain, dimension, numbers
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
        return _project(points, self.normals, self.distances)

    def inside(self, points: Array, tolerance: float) -> Mask:
        limits = self.distances + tolerance * self.outer_radius
        return np.asarray((multiply(points, self.normals.T) <= limits).all(axis=1))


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
def _split(normal: Array, normals: Array, active: Array, size: int) -> tuple[Array, Array]:
    """`normal` as a combination of the active normals, and the part of it across them all."""
    basis, triangle = np.empty((size + 1, len(normal))), np.zeros((size + 1, size + 1))
    for k in range(size + 1):
        basis[k] = normals[int(active[k])] if k < size else normal
        for earlier in range(k):
            triangle[earlier, k] = (basis[earlier] * basis[k]).sum()
            basis[k] -= triangle[earlier, k] * basis[earlier]
        if k < size:
            triangle[k, k] = np.sqrt((basis[k] ** 2).sum())
            basis[k] /= triangle[k, k]
    shares = triangle[:size, size].copy()
    for k in range(size - 1, -1, -1):
        shares[k] = (shares[k] - (triangle[k, k + 1 : size] * shares[k + 1 :]).sum()) / triangle[
            k, k
        ]
    return shares, basis[size]


@kernel
def _furthest_face(x: Array, normals: Array, distances: Array) -> tuple[int, float]:
    """The face that `x` overshoots most, and the factor by which it does."""
    worst, gauge = 0, 0.0
    for face in range(len(distances)):
        height = 0.0
        for j in range(len(x)):
            height += normals[face, j] * x[j]
        if height > gauge * distances[face]:
            worst, gauge = face, height / distances[face]
    return worst, gauge


@kernel
def _project(points: Array, normals: Array, distances: Array) -> Array:
    """The dual active-set method of Goldfarb and Idnani, which ends at the exact projection."""
    episodes, dim = points.shape
    projected = np.empty((dim, episodes)).T
    x, active, multipliers = np.empty(dim), np.empty(dim + 1), np.empty(dim + 1)
    for i in range(episodes):
        x[:], size = points[i], 0
        for _ in range(100 * (dim + len(distances))):
            face, gauge = _furthest_face(x, normals, distances)
            if gauge <= 1 + 1e-11:
                break
            multiplier = 0.0
            while True:  # Raise this face's multiplier, and drop faces whose own reaches 0.
                shares, across = _split(normals[face], normals, active, size)
                room = (across**2).sum()
                overshoot = (normals[face] * x).sum() - distances[face]
                step, loose = overshoot / room if room > 1e-20 and size < dim else np.inf, -1
                for k in range(size):
                    if shares[k] > 0 and multipliers[k] < step * shares[k]:
                        step, loose = multipliers[k] / shares[k], k
                if not np.isfinite(step):
                    break
                x -= step * across
                multipliers[:size] -= step * shares
                multiplier += step
                if loose < 0:
                    active[size], multipliers[size] = face, multiplier
                    size += 1
                    break
                size -= 1
                active[loose], multipliers[loose] = active[size], multipliers[size]
        projected[i] = x / max(1.0, _furthest_face(x, normals, distances)[1])
    return projected
