import math
from dataclasses import dataclass

import numpy as np

from bco_gym.agents.common import slope
from bco_gym.agents.probing import Probing
from bco_gym.arrays import Array, add_scaled, zeros
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    problem: Problem
    gradient_sum: Array
    energy: Array
    """Σ|g|²."""
    center: Array


@dataclass(frozen=True)
class L2TwoPoint(Probing, Learner[State]):
    """Akhavan, Chzhen, Pontil and Tsybakov (2022): adaptive dual averaging, with ℓ2 directions.

    The radius is D/√t and the step D/√(2.75·Σ|g|²). Their queries may leave K. Here the centre
    keeps the next round's radius from the wall.
    """

    def start(self, problem: Problem, stream: Stream) -> State:
        self.reach(problem, problem.horizon)  # The last is least, and may be refused as too small.
        origin = zeros(len(stream), problem.dim)
        return State(problem, origin, np.zeros(len(stream)), origin)

    def probe(self, state: State, t: int, stream: Stream) -> Pair:
        problem = state.problem
        return Pair(state.center, self.direction(problem, t, stream), self.reach(problem, t))

    def update(self, state: State, t: int, probe: Pair, values: Array) -> State:
        problem, slopes = state.problem, slope(probe, values)
        normals, square = self.normals(problem, probe.direction)
        gradient_sum = add_scaled(state.gradient_sum, float(problem.dim), slopes, normals)
        energy = state.energy + problem.dim**2 * square * slopes**2
        step = problem.domain.outer_radius / np.sqrt(2.75 * energy + 1e-300)
        room = problem.with_margin(self.margin(problem, t + 1))
        return State(problem, gradient_sum, energy, room.nearest(-step[:, None] * gradient_sum))

    def direction(self, problem: Problem, t: int, stream: Stream) -> Array:
        return stream.sphere(t, problem.dim)

    def normals(self, problem: Problem, directions: Array) -> tuple[Array, int]:
        """The sphere's normals, along which the gradient is estimated, and their squared length."""
        return directions, 1

    def first_radius(self, problem: Problem) -> float:
        return problem.domain.outer_radius

    def reach(self, problem: Problem, t: int) -> float:
        return self.convex_radius(problem, self.first_radius(problem) / math.sqrt(t), t)

    def margin(self, problem: Problem, t: int) -> float:
        return self.reach(problem, t)
