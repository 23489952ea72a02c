"""Tilted quadratics: ℓ(x) = ½·Σ h_j·x_j² + ⟨b, x⟩ with |b| ≤ β, where h is μ by default."""

from dataclasses import dataclass, field

import numpy as np

from bco_gym.arrays import Array, batch, dot, norm, zeros
from bco_gym.domains.base import TOLERANCE
from bco_gym.errors import InputError, positive
from bco_gym.kernels import kernel
from bco_gym.losses.base import Fault, Loss, Total
from bco_gym.losses.solvers import minimise_smooth
from bco_gym.problem import Family, Problem


class Quadratic(Family):
    """μ/2·|x|² plus a tilt ⟨b, x⟩ that the adversary picks. Some add a constant or a cone."""


class IllConditioned(Family):
    """Tilted quadratics whose curvature rises from μ to `condition`·μ across the axes."""

    def __init__(self, condition: float = 10.0) -> None:
        self.condition = positive("condition", condition)
        if not 1 <= self.condition <= 1e6:
            raise InputError(f"condition must lie between 1 and 1e6, not {condition:g}.")


@dataclass(eq=False)
class Tilt(Loss):
    tilts: Array
    tolerance: float = TOLERANCE

    def values(self, points: Array) -> Array:
        return _values(self.tilts, points, self.problem.curvature)

    def gradients(self, points: Array) -> Array:
        return self.tilts + self.problem.curvature * points

    def pair_values(self, centers: Array, directions: Array, radius: float) -> Array:
        return _pair_values(self.tilts, centers, directions, radius, self.problem.curvature)

    def fault(self, episodes: int, t: int) -> Fault | None:
        return tilt_fault(self.problem, self.tilts, episodes, self.tolerance)

    def span(self, episodes: int) -> tuple[Array, Array]:
        return lowest_value(self.problem, self.tilts), highest_value(self.problem, self.tilts)

    def new_total(self, episodes: int) -> "TiltTotal":
        return TiltTotal(self.problem, 0, zeros(episodes, self.problem.dim))


def lowest_value(problem: Problem, tilts: Array) -> Array:
    """Of these tilted quadratics on K. With uneven curvature it is a lower limit."""
    domain, mu = problem.domain, problem.mu
    points = domain.nearest(batch(tilts / -mu)) if mu else domain.lowest(tilts)
    return np.asarray(dot(tilts, points) + mu / 2 * dot(points, points))


def highest_value(problem: Problem, tilts: Array) -> Array:
    """It is an upper limit where the curvature is uneven, or K's corners differ in length."""
    bowl = problem.curvature[-1] * problem.domain.outer_radius**2 / 2
    return np.asarray(bowl + dot(tilts, problem.domain.lowest(batch(-tilts))))


def tilt_fault(problem: Problem, tilts: Array, episodes: int, tolerance: float) -> Fault | None:
    if tilts.shape != (episodes, problem.dim):
        return 0, f"its tilts have shape {tilts.shape}, not {(episodes, problem.dim)}."
    index = _first_beyond(tilts, problem.tilt_budget + tolerance * problem.lipschitz)
    if index < 0:
        return None
    if np.isnan(tilts[index]).any():
        return index, "its tilt holds a NaN. Guard any division by a length of zero."
    return index, (
        f"its tilt has length {norm(tilts)[index]:.14g}, over the budget β = G - μD = "
        f"{problem.tilt_budget:.14g}. Scale it to at most problem.tilt_budget."
    )


@dataclass(eq=False)
class TiltTotal(Total):
    tilt_sum: Array
    """It may change only together with `rounds`."""
    _known_leader: tuple[int, Array] | None = field(default=None, init=False, repr=False)
    """With the `rounds` at which it was found. Views and accounts ask several times a round."""

    def add(self, loss: Loss) -> Array:
        """The comparator pays each level too, so no regret depends on them."""
        assert isinstance(loss, Tilt)
        self.rounds += 1
        values = _add(self.tilt_sum, loss.tilts, self.problem.comparator, self.problem.curvature)
        levels = getattr(loss, "levels", None)
        return values if levels is None else values + levels

    def leader(self) -> Array:
        """The free minimiser, projected: the minimiser over K, unless curvature is uneven."""
        return self._leader().copy(order="K")

    def leader_gain(self) -> Array:
        return self.gain(self._leader())

    def _leader(self) -> Array:
        if self._known_leader is None or self._known_leader[0] != self.rounds:
            problem = self.problem
            if problem.mu:
                free = _free_minimiser(self.tilt_sum, max(self.rounds, 1), problem.curvature)
                self._known_leader = self.rounds, problem.domain.nearest_overwriting(free)
            else:
                self._known_leader = self.rounds, problem.domain.lowest(self.tilt_sum)
        return self._known_leader[1]

    def minimise(self, fixed: Array) -> tuple[Array, Array]:
        leader = self.leader()
        if self.problem.family.condition == 1 or not self.problem.mu:
            return leader, self.gain(leader)
        return minimise_smooth(self, fixed, leader)

    def gain(self, points: Array) -> Array:
        curvature = self.rounds * self.problem.curvature
        return _gain(self.tilt_sum, points, self.problem.comparator, curvature)

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]:
        return self.gain(points), self.tilt_sum + self.rounds * self.problem.curvature * points

    def summary(self) -> Array:
        return self.tilt_sum

    @classmethod
    def from_summary(cls, problem: Problem, summary: Array) -> "TiltTotal | None":
        return cls(problem, problem.horizon, summary)


@kernel
def _values(tilts: Array, points: Array, curvature: Array) -> Array:
    episodes, dim = points.shape
    values = np.zeros(episodes)
    for j in range(dim):
        half = curvature[j] / 2
        for i in range(episodes):
            values[i] += (half * points[i, j] + tilts[i, j]) * points[i, j]
    return values


@kernel
def _pair_values(
    tilts: Array, centers: Array, directions: Array, radius: float, curvature: Array
) -> Array:
    episodes, dim = centers.shape
    values, whole = np.zeros((2, episodes)), dim - dim % 4
    for j in range(0, whole, 4):  # Four terms a pass, as in `dot`.
        halves = curvature[j] / 2, curvature[j + 1] / 2, curvature[j + 2] / 2, curvature[j + 3] / 2
        for i in range(episodes):
            above, below = values[0, i], values[1, i]
            for k in range(4):
                plus = centers[i, j + k] + radius * directions[i, j + k]
                minus = centers[i, j + k] - radius * directions[i, j + k]
                above += (halves[k] * plus + tilts[i, j + k]) * plus
                below += (halves[k] * minus + tilts[i, j + k]) * minus
            values[0, i], values[1, i] = above, below
    for j in range(whole, dim):
        half = curvature[j] / 2
        for i in range(episodes):
            plus = centers[i, j] + radius * directions[i, j]
            minus = centers[i, j] - radius * directions[i, j]
            values[0, i] += (half * plus + tilts[i, j]) * plus
            values[1, i] += (half * minus + tilts[i, j]) * minus
    return values.T


@kernel
def _first_beyond(tilts: Array, limit: float) -> int:
    episodes, dim = tilts.shape
    squares = np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            squares[i] += tilts[i, j] * tilts[i, j]
    within = 0
    for i in range(episodes):
        within += squares[i] <= limit * limit
    first = 0
    while within < episodes and squares[first] <= limit * limit:
        first += 1
    return first if within < episodes else -1


@kernel
def _add(tilt_sum: Array, tilts: Array, comparator: Array, curvature: Array) -> Array:
    episodes, dim = tilts.shape
    values = np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            tilt_sum[i, j] += tilts[i, j]
        z, half = comparator[j], curvature[j] / 2
        if z != 0:
            for i in range(episodes):
                values[i] += (half * z + tilts[i, j]) * z
    return values


@kernel
def _gain(tilt_sum: Array, points: Array, comparator: Array, curvature: Array) -> Array:
    episodes, dim = points.shape
    gain = np.zeros(episodes)
    for j in range(dim):
        z, half = comparator[j], curvature[j] / 2
        for i in range(episodes):
            gain[i] += (half * (z + points[i, j]) + tilt_sum[i, j]) * (z - points[i, j])
    return gain


@kernel
def _free_minimiser(tilt_sum: Array, rounds: int, curvature: Array) -> Array:
    episodes, dim = tilt_sum.shape
    points = np.empty((dim, episodes)).T
    for j in range(dim):
        factor = -1 / (rounds * curvature[j])
        for i in range(episodes):
            points[i, j] = factor * tilt_sum[i, j]
    return points
