"""Tilted quadratics with a constant added: ℓ(x) + c, which changes no regret."""

import sys
from dataclasses import dataclass

from bco_gym.arrays import Array
from bco_gym.kernels import kernel
from bco_gym.losses.base import Fault
from bco_gym.losses.quadratic import Tilt
from bco_gym.problem import Problem


def level_unit(problem: Problem) -> float:
    """GD, the most by which a loss can rise from the origin."""
    return problem.lipschitz * problem.domain.outer_radius


def highest_level(problem: Problem, feedback: str = "two-point") -> float:
    """The theorem allows any level, but float64 must still give Algorithm 1 its slope to 1e-4·G.

    A learner with one query assumes bounded losses, so its levels stay within GD, unless the
    problem states the bound. No level past M + 4GD leaves a loss within that.
    """
    resolved = 1e-4 * problem.lipschitz * 2 * problem.probe_radius / sys.float_info.epsilon
    if problem.loss_bound:
        return min(problem.loss_bound + 4 * level_unit(problem), max(level_unit(problem), resolved))
    return level_unit(problem) if feedback == "one-point" else max(level_unit(problem), resolved)


def level_fault(levels: Array, episodes: int, most: float) -> Fault | None:
    if levels.shape != (episodes,) or not are_within(levels, most):
        return 0, f"its levels must be one number for each episode, of size at most {most:.10g}."
    return None


@dataclass(eq=False, kw_only=True)
class Raised(Tilt):
    levels: Array

    def values(self, points: Array) -> Array:
        return super().values(points) + self.levels

    def pair_values(self, centers: Array, directions: Array, radius: float) -> Array:
        values = super().pair_values(centers, directions, radius)
        add_levels(values, self.levels)
        return values

    def span(self, episodes: int) -> tuple[Array, Array]:
        low, high = super().span(episodes)
        return low + self.levels, high + self.levels

    def fault(self, episodes: int, t: int) -> Fault | None:
        most = highest_level(self.problem)
        return level_fault(self.levels, episodes, most) or super().fault(episodes, t)


@kernel
def are_within(numbers: Array, most: float) -> bool:
    """Whether none is larger in size than `most`, or is a NaN."""
    within = 0
    for i in range(len(numbers)):
        within += abs(numbers[i]) <= most
    return bool(within == len(numbers))


@kernel
def add_levels(values: Array, levels: Array) -> None:
    for k in range(values.shape[1]):
        for i in range(len(levels)):
            values[i, k] += levels[i]
