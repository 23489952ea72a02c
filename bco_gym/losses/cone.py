"""Losses that are not smooth: a raised tilt plus s·|x - p|, where |b| + s ≤ β.

The tip p stays put for a whole episode, so the losses add up to a cone, with no history.
"""

from dataclasses import dataclass, field

import numpy as np

from bco_gym.arrays import Array, batch, dot, norm, repeat, zeros
from bco_gym.errors import InputError
from bco_gym.kernels import kernel
from bco_gym.losses.base import Fault, Loss
from bco_gym.losses.quadratic import TiltTotal, highest_value, lowest_value
from bco_gym.losses.raised import Raised
from bco_gym.problem import Problem

_HALVINGS = 56


@dataclass(eq=False, kw_only=True)
class Cone(Raised):
    slopes: Array
    tips: Array

    def values(self, points: Array) -> Array:
        return super().values(points) + _rise(self.slopes, self.tips, points)

    def pair_values(self, centers: Array, directions: Array, radius: float) -> Array:
        values = super().pair_values(centers, directions, radius)
        _add_rises(values, self.slopes, self.tips, centers, directions, radius)
        return values

    def gradients(self, points: Array) -> Array:
        away = points - self.tips
        return super().gradients(points) + self.slopes[:, None] * (
            away / (norm(away)[:, None] + 1e-300)
        )

    def fault(self, episodes: int, t: int) -> Fault | None:
        if fault := super().fault(episodes, t):
            return fault
        if self.slopes.shape != (episodes,) or self.tips.shape != self.tilts.shape:
            return 0, "its cones need one slope and one tip for each episode."
        if not _are_finite(self.tips):
            return int(np.isfinite(self.tips).all(axis=1).argmin()), "its cone's tip is not finite."
        room = self.problem.tilt_budget + self.tolerance * self.problem.lipschitz
        if (index := _first_too_steep(self.slopes, self.tilts, room)) >= 0:
            return index, "its cone's slope must lie between 0 and β - |tilt|."
        return None

    def span(self, episodes: int) -> tuple[Array, Array]:
        """The cone lies above ⟨v, x - p⟩ for any |v| ≤ s. Here v opposes the slope at the tip."""
        problem, at_tips = self.problem, self.tilts + self.problem.curvature * self.tips
        pull = batch(-at_tips * np.minimum(1, self.slopes / (norm(at_tips) + 1e-300))[:, None])
        low = lowest_value(problem, batch(self.tilts + pull)) - dot(pull, self.tips)
        reach = problem.domain.outer_radius + norm(self.tips)
        high = highest_value(problem, self.tilts) + self.slopes * reach
        return low + self.levels, high + self.levels

    def rough_place(self, centers: Array, t: int) -> int | None:
        return int(self.slopes.argmax()) if self.slopes.any() else None

    def new_total(self, episodes: int) -> "ConeTotal":
        tilt_sum = zeros(episodes, self.problem.dim)
        return ConeTotal(self.problem, 0, tilt_sum, np.zeros(episodes), self.tips.copy(order="F"))


@dataclass(eq=False, kw_only=True)
class OptionalCone(Cone):
    """What a short-form adversary's dict stands for. It is often flat, and so no cone at all."""


@dataclass(eq=False)
class ConeTotal(TiltTotal):
    slope_sum: Array
    tips: Array
    _distances: Array = field(init=False, repr=False)
    """From the tips to the fixed comparator."""

    def __post_init__(self) -> None:
        self._measure_tips()

    def add(self, loss: Loss) -> Array:
        assert isinstance(loss, Cone)
        if not _are_equal(loss.tips, self.tips):
            # A flat cone has no tip, so the first one with a slope puts it in its place.
            flat_so_far, sloped = self.slope_sum == 0, loss.slopes > 0
            self.tips[flat_so_far] = loss.tips[flat_so_far]
            self._measure_tips()
            if not np.array_equal(loss.tips[sloped], self.tips[sloped]):
                raise InputError("The tip of a cone must stay in one place for a whole episode.")
        self.slope_sum += loss.slopes
        return super().add(loss) + loss.slopes * self._distances

    def gain(self, points: Array) -> Array:
        rise = _rise(self.slope_sum, self.tips, points)
        return super().gain(points) + self.slope_sum * self._distances - rise

    def minimise(self, fixed: Array) -> tuple[Array, Array]:
        at_tips = self.tilt_sum + self.rounds * self.problem.curvature * self.tips
        held = (norm(at_tips) <= self.slope_sum) & self.problem.domain.contains(self.tips)
        points, flat = self.tips, self.slope_sum == 0
        if not (held | flat).all():
            points = batch(np.where(held[:, None], points, self._off_the_tips()))
        if flat.any():  # These episodes get the very numbers that they would among plain tilts.
            smooth, _ = TiltTotal(self.problem, self.rounds, self.tilt_sum).minimise(fixed)
            points = batch(np.where(flat[:, None], smooth, points))
        return points, self.gain(points)

    def summary(self) -> Array:
        """With the tips' first two moments, by which a mean shows whether they were all one."""
        moments = np.column_stack([np.ones(len(self.tips)), norm(self.tips) ** 2, self.tips])
        return np.column_stack([self.tilt_sum, self.slope_sum[:, None] * moments])

    @classmethod
    def from_summary(cls, problem: Problem, summary: Array) -> "ConeTotal | None":
        dim = problem.dim
        slopes, whole = summary[:, dim].copy(), summary[:, dim:].sum(axis=0)
        square, tip = whole[1] / (whole[0] + 1e-300), whole[2:] / (whole[0] + 1e-300)
        if square - tip @ tip > 1e-9 * square:  # Cones at different tips add up to no one cone.
            return None
        tips = repeat(tip, len(slopes))
        return cls(problem, problem.horizon, batch(summary[:, :dim]), slopes, tips)

    def _measure_tips(self) -> None:
        self._distances = norm(batch(self.problem.comparator - self.tips))

    def _off_the_tips(self) -> Array:
        """|x - p| is the least of |x - p|²/2ρ + ρ/2 over ρ, and the whole is jointly convex.

        For each ρ the best x is a projection, so bisection finds the ρ that equals |x - p|.
        """
        problem = self.problem
        if problem.family.condition != 1:
            raise InputError("On ill-conditioned losses a cone must have no tilt and its tip at 0.")
        reach = problem.domain.outer_radius
        low, high = np.zeros(len(self.tips)), reach + norm(self.tips)
        # Without any curvature, the free minimiser is put far outside K and not at infinity.
        bend = np.maximum(problem.mu * self.rounds, 1e-8 * norm(self.tilt_sum) / reach + 1e-300)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            pull = (self.slope_sum / middle)[:, None]
            free = (pull * self.tips - self.tilt_sum) / (pull + bend[:, None])
            points = problem.domain.nearest(batch(free))
            beyond = norm(points - self.tips) > middle
            low, high = np.where(beyond, middle, low), np.where(beyond, high, middle)
        return points


@kernel
def _rise(slopes: Array, tips: Array, points: Array) -> Array:
    """s·|x - p|."""
    episodes, dim = tips.shape
    rise = np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            rise[i] += (points[i, j] - tips[i, j]) ** 2
    for i in range(episodes):
        rise[i] = slopes[i] * np.sqrt(rise[i])
    return rise


@kernel
def _add_rises(
    values: Array, slopes: Array, tips: Array, centers: Array, directions: Array, radius: float
) -> None:
    """Add s·|x - p| at x = center ± radius * direction to the two columns of `values`."""
    episodes, dim = tips.shape
    plus, minus = np.zeros(episodes), np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            offset = radius * directions[i, j]
            plus[i] += (centers[i, j] + offset - tips[i, j]) ** 2
            minus[i] += (centers[i, j] - offset - tips[i, j]) ** 2
    for i in range(episodes):
        values[i, 0] += slopes[i] * np.sqrt(plus[i])
    for i in range(episodes):
        values[i, 1] += slopes[i] * np.sqrt(minus[i])


@kernel
def _first_too_steep(slopes: Array, tilts: Array, room: float) -> int:
    """The first cone whose slope is not between 0 and room - |tilt|, or -1."""
    episodes, dim = tilts.shape
    squares, legal = np.zeros(episodes), np.empty(episodes, np.bool_)
    for j in range(dim):
        for i in range(episodes):
            squares[i] += tilts[i, j] * tilts[i, j]
    for i in range(episodes):
        legal[i] = (slopes[i] >= 0) & (slopes[i] + np.sqrt(squares[i]) <= room)
    for i in range(episodes):
        if not legal[i]:
            return i
    return -1


@kernel
def _are_finite(tips: Array) -> bool:
    finite = 0
    for j in range(tips.shape[1]):
        for i in range(tips.shape[0]):
            finite += abs(tips[i, j]) < np.inf
    return bool(finite == tips.size)


@kernel
def _are_equal(tips: Array, others: Array) -> bool:
    equal = 0
    for j in range(tips.shape[1]):
        for i in range(tips.shape[0]):
            equal += tips[i, j] == others[i, j]
    return bool(equal == tips.size)
