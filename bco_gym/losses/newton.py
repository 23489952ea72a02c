"""Newton's method on an augmented Lagrangian, for totals that are not strongly convex.

First-order methods stall on such a total when it is nearly flat in some directions, as a table
with correlated columns is. This one only proposes points: `solvers.py` certifies them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bco_gym.arrays import Array, batch
from bco_gym.errors import InputError
from bco_gym.problem import Problem

MAX_DIM = 1000
"""The largest d that is solved, as one step costs d³."""


class SoftenedTotal(Protocol):
    """One episode's total, with any kink rounded off over a distance of `width`."""

    def gradient(self, x: Array, width: float) -> Array: ...

    def hessian(self, x: Array, width: float) -> Array: ...

    def settle(self, x: Array, width: float) -> None:
        """Take the slopes at `x` as the new multipliers."""


@dataclass(eq=False)
class Kinks:
    """Σ max(below·s, above·s), where s = ⟨normal, x⟩ - place."""

    normals: Array
    places: Array
    below: Array
    above: Array

    def __post_init__(self) -> None:
        self.slopes = (self.below + self.above) / 2
        self._rates = (self.above - self.below) / (np.linalg.norm(self.normals, axis=1) + 1e-150)

    def gradient(self, x: Array, width: float) -> Array:
        return self._slopes(x, width) @ self.normals

    def hessian(self, x: Array, width: float) -> Array:
        slopes = self._slopes(x, width)
        bent = (self.below < slopes) & (slopes < self.above)
        return np.asarray(self.normals[bent].T * (self._rates[bent] / width) @ self.normals[bent])

    def settle(self, x: Array, width: float) -> None:
        self.slopes = self._slopes(x, width)

    def _slopes(self, x: Array, width: float) -> Array:
        wanted = self.slopes + self._rates / width * (self.normals @ x - self.places)
        return np.asarray(np.minimum(np.maximum(wanted, self.below), self.above))


@dataclass(eq=False)
class SmoothTotal:
    """A smooth total, known by its gradients at a batch of points."""

    gradients: Callable[[Array], Array]
    spacing: float

    def gradient(self, x: Array, width: float) -> Array:
        return np.asarray(self.gradients(x[None])[0])

    def hessian(self, x: Array, width: float) -> Array:
        return _jacobian(self.gradients, x, self.spacing)

    def settle(self, x: Array, width: float) -> None:
        pass


def proposals(problem: Problem, rounds: int, total: SoftenedTotal, start: Array) -> Iterator[Array]:
    """Points of K that close in on the minimiser, as kinks and K's wall grow sharper."""
    if problem.dim > MAX_DIM:
        raise InputError(
            f"At μ = 0, the best point of losses with kinks is found only up to d = {MAX_DIM:,}. "
            "Raise --mu above 0, or choose a smooth loss."
        )
    radius, steepest = problem.domain.outer_radius, problem.lipschitz * rounds
    x, wall = start, np.zeros(problem.dim)
    for stage in range(60):
        width = radius * max(0.1 ** (stage + 1), 1e-4 if stage < 20 else 1e-6)
        firmness, pull = 1e-3 * steepest / width, 1e-3 * steepest * width / radius**2
        x = _Subproblem(problem, total, x, wall, width, firmness, pull).solve()
        total.settle(x, width)
        outside = x + wall / firmness
        point = problem.domain.project(outside)
        wall = firmness * (outside - point)
        yield point


@dataclass(eq=False)
class _Subproblem:
    """The softened total, a penalty on the distance from K, and a weak pull towards `pivot`."""

    problem: Problem
    total: SoftenedTotal
    pivot: Array
    wall: Array
    """The force with which K's wall pushed back in the last stage."""
    width: float
    firmness: float
    pull: float

    def solve(self) -> Array:
        from scipy.optimize import brentq

        x, gradient = self.pivot, self._gradient(self.pivot)
        for _ in range(50 + 2 * len(x)):
            bends, axes = np.linalg.eigh(self._hessian(x))
            step = -axes @ (gradient @ axes / (np.abs(bends) + self.pull))
            ahead, last = self._gradient(x + step), np.linalg.norm(step) <= 1e-4 * self.width
            if ahead @ step > -1e-3 * gradient @ step > 0:
                step *= brentq(self._rise, 0, 1, (x, step), xtol=1e-15, rtol=1e-3, disp=False)
                ahead = self._gradient(x + step)
            x, gradient = x + step, ahead
            if last or np.linalg.norm(gradient) <= self.pull * np.linalg.norm(x - self.pivot):
                break
        return x

    def _rise(self, share: float, x: Array, step: Array) -> float:
        return float(self._gradient(x + share * step) @ step)

    def _gradient(self, x: Array) -> Array:
        pushed = self.firmness * self._overshoots(x[None])[0] + self.pull * (x - self.pivot)
        return np.asarray(self.total.gradient(x, self.width) + pushed)

    def _hessian(self, x: Array) -> Array:
        wall = _jacobian(self._overshoots, x, 1e-4 * self.width)
        return self.total.hessian(x, self.width) + self.firmness * wall

    def _overshoots(self, points: Array) -> Array:
        shifted = batch(points + self.wall / self.firmness)
        return shifted - self.problem.domain.nearest(shifted)


def _jacobian(field: Callable[[Array], Array], x: Array, spacing: float) -> Array:
    """The Jacobian of a gradient field, by forward differences, and made symmetric."""
    values = field(batch(x + spacing * np.eye(len(x) + 1, len(x))))
    differences = (values[:-1] - values[-1]) / spacing
    return np.asarray((differences + differences.T) / 2)
