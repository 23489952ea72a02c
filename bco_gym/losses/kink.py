"""Non-smooth losses: ℓ(x) = μ/2·|x|² + |⟨b, x⟩ - c|, with |b| ≤ β and any offset c."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from bco_gym.arrays import Array, batch, dot, repeat
from bco_gym.domains.base import TOLERANCE
from bco_gym.errors import InputError
from bco_gym.kernels import kernel
from bco_gym.losses.base import Fault, Loss, Total
from bco_gym.losses.quadratic import Tilt, TiltTotal, highest_value, lowest_value, tilt_fault
from bco_gym.losses.raised import add_levels, are_within, highest_level, level_fault
from bco_gym.losses.solvers import minimise_kinked
from bco_gym.problem import Family, Problem

_ROUGH_STEPS = 24
_GROWTH = 8


class Kinked(Family):
    """μ/2·|x|² + |⟨b, x⟩ - c|: the adversary also places the kink. Tilts are among them."""

    default_attack = "kink"
    attacks = (*Family.scripts, "kink", "kink,gap=100", "learned")
    extra_actions = 1
    cost = 5.0

    def check_assumptions(self, problem: Problem) -> None:
        super().check_assumptions(problem)
        if problem.keeps_variation:
            raise InputError("The gradient variation V is not computed for kinks. Drop --loss.")

    def shape(self, tilt: Tilt, centers: Array, action: Array) -> Loss:
        """At 0 or below the kink lies outside K. Towards 1 it closes in on the centre."""
        if tilt.problem.smooth_only:
            return tilt
        span = 2 * tilt.problem.domain.outer_radius
        gaps = span * (tilt.problem.probe_radius / (10 * span)) ** np.maximum(action, 0)
        return Kink.behind(tilt.problem, tilt.tilts, centers, gaps)


@dataclass(eq=False)
class Kink(Loss):
    tilts: Array
    offsets: Array
    levels: Array | None = None
    """Constants that are added to the losses."""

    @classmethod
    def behind(cls, problem: Problem, tilts: Array, centers: Array, gaps: Array | float) -> "Kink":
        """Losses that rise along the tilts, with the kink a distance `gaps` behind the centres."""
        return cls(problem, tilts, dot(tilts, centers) - gaps * problem.tilt_budget)

    def values(self, points: Array) -> Array:
        return self.pair_values(points, points, 0.0)[:, 0]

    def pair_values(self, centers: Array, directions: Array, radius: float) -> Array:
        parts = self.tilts, self.offsets, self.problem.mu
        values = _pair_values(*parts, centers, directions, radius)
        if self.levels is not None:
            add_levels(values, self.levels)
        return values

    def gradients(self, points: Array) -> Array:
        sides = np.sign(dot(self.tilts, points) - self.offsets)
        return self.problem.mu * points + sides[:, None] * self.tilts

    def fault(self, episodes: int, t: int) -> Fault | None:
        if self.offsets.shape != (episodes,) or not are_within(self.offsets, sys.float_info.max):
            return 0, f"the offsets of its kinks must be {episodes} finite numbers."
        fault = tilt_fault(self.problem, self.tilts, episodes, TOLERANCE)
        if self.levels is None or fault:
            return fault
        return level_fault(self.levels, episodes, highest_level(self.problem))

    def span(self, episodes: int) -> tuple[Array, Array]:
        """The loss is the larger of two tilted quadratics, and never below its level."""
        sides = [(batch(sign * self.tilts), sign * self.offsets) for sign in (1, -1)]
        low = np.max([lowest_value(self.problem, b) - c for b, c in sides], axis=0, initial=0.0)
        high = np.max([highest_value(self.problem, b) - c for b, c in sides], axis=0)
        return (low, high) if self.levels is None else (low + self.levels, high + self.levels)

    def rough_place(self, centers: Array, t: int) -> int | None:
        return 0

    def new_total(self, episodes: int) -> "KinkTotal":
        dim = self.problem.dim
        slopes = TiltTotal(self.problem, 0, np.zeros((episodes, dim), order="F"))
        return KinkTotal(self.problem, 0, np.zeros((episodes, dim + 1, 1), order="F"), slopes)


@dataclass(eq=False)
class KinkTotal(Total):
    history: Array
    """Shape (episodes, dim + 1, capacity): every b and c so far. Hindsight needs them all."""
    slopes: TiltTotal
    """The sum of the linear pieces on which the running leader lay: a closed-form stand-in."""

    def add(self, loss: Loss) -> Array:
        assert isinstance(loss, Kink)
        episodes, width, capacity = self.history.shape
        if self.rounds == capacity:
            room = self.problem.horizon
            while room // _GROWTH > capacity:
                room //= _GROWTH
            grown = np.zeros((episodes, width, room), order="F")
            grown[:, :, :capacity] = self.history
            self.history = grown
        self.history[:, :-1, self.rounds] = loss.tilts
        self.history[:, -1, self.rounds] = loss.offsets
        self.rounds += 1
        heights = dot(loss.tilts, self.slopes.leader())
        _add_pieces(self.slopes.tilt_sum, loss.tilts, heights, loss.offsets)
        self.slopes.rounds += 1
        return loss.values(repeat(self.problem.comparator, episodes))

    def footprint(self) -> int:
        """While the history grows to its full length, the shorter one is held too."""
        horizon = self.problem.horizon
        return 8 * (self.problem.dim + 1) * (horizon + horizon // _GROWTH)

    def leader(self) -> Array:
        return self.slopes.leader()

    def leader_gain(self) -> Array:
        return self.slopes.leader_gain()

    def gain(self, points: Array) -> Array:
        comparators = repeat(self.problem.comparator, len(points))
        return self._values_and_heights(comparators)[0] - self._values_and_heights(points)[0]

    def _values_and_heights(self, points: Array) -> tuple[Array, Array]:
        """The sum without its levels, and ⟨b, x⟩ - c for each round."""
        normals, places = self.history[:, :-1, : self.rounds], self.history[:, -1, : self.rounds]
        heights = np.einsum("edt,ed->et", normals, points) - places
        bowls = self.problem.mu * self.rounds / 2 * dot(points, points)
        return bowls + np.abs(heights).sum(axis=1), heights

    def rough_gain(self) -> Array:
        """The gain of a good point, by conditional gradient steps on the dual of each sum."""
        values_and_heights, episodes = self._values_and_heights, len(self.history)
        linear, normals = self.slopes, self.history[:, :-1, : self.rounds]
        least = at_comparator = values_and_heights(repeat(self.problem.comparator, episodes))[0]
        mean = linear.leader()
        for step in range(1, _ROUGH_STEPS + 1):
            point, share = linear.leader(), 2 / (step + 2)
            values, heights = values_and_heights(point)
            slopes = np.einsum("edt,et->ed", normals, np.sign(heights))  # Without the bowl's.
            tilt_sum = batch(linear.tilt_sum + share * (slopes - linear.tilt_sum))
            linear = replace(linear, tilt_sum=tilt_sum)
            mean, least = mean + share * (point - mean), np.minimum(least, values)
        return np.asarray(at_comparator - np.minimum(least, values_and_heights(mean)[0]))

    def minimise(self, fixed: Array) -> tuple[Array, Array]:
        ones = np.ones(self.rounds)
        solutions = [
            minimise_kinked(
                self.problem,
                self.rounds,
                np.ascontiguousarray(kinks[:-1, : self.rounds].T),
                kinks[-1, : self.rounds].copy(),
                -ones,
                ones,
                regret,
            )
            for kinks, regret in zip(self.history, fixed, strict=True)
        ]
        points, gains = zip(*solutions, strict=True)
        return np.asfortranarray(points), np.array(gains)


@kernel
def _pair_values(
    tilts: Array, offsets: Array, mu: float, centers: Array, directions: Array, radius: float
) -> Array:
    episodes, dim = centers.shape
    values, squares = np.zeros((2, episodes)), np.zeros((2, episodes))
    for side in range(2):
        reach = -radius if side else radius
        for j in range(dim):
            for i in range(episodes):
                x = centers[i, j] + reach * directions[i, j]
                values[side, i] += tilts[i, j] * x
                squares[side, i] += x * x
        for i in range(episodes):
            values[side, i] = mu / 2 * squares[side, i] + abs(values[side, i] - offsets[i])
    return values.T


@kernel
def _add_pieces(tilt_sum: Array, tilts: Array, heights: Array, offsets: Array) -> None:
    """Add each tilt, or its opposite where the height ⟨b, x⟩ is below the kink's offset."""
    for j in range(tilts.shape[1]):
        for i in range(len(tilts)):
            tilt = tilts[i, j]
            tilt_sum[i, j] += -tilt if heights[i] < offsets[i] else tilt
