import math
from dataclasses import dataclass

from bco_gym.agents.common import Descent, check_strongly_convex
from bco_gym.agents.one_point import OnePoint, direction
from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.protocols import Points
from bco_gym.streams import Stream


@dataclass(frozen=True)
class AdxOnePoint(OnePoint):
    """Agarwal, Dekel and Xiao (2010) with one query, for strongly convex losses: η = 1/(μt).

    The radius, (d²C²·log T / ((G + C/r)μT))^(1/3), has the order of theirs. Its constant was not
    checked against that paper.
    """

    def start(self, problem: Problem, stream: Stream) -> Descent:
        check_strongly_convex(problem, "adx-one-point")
        bound, rounds = self.largest_value(problem), problem.horizon
        wall = problem.lipschitz + bound / problem.domain.inner_radius
        cube = (problem.dim * bound) ** 2 * math.log(rounds) / (wall * problem.mu * rounds)
        return self.at_origin(problem, stream, cube ** (1 / 3))

    def update(self, state: Descent, t: int, probe: Points, values: Array) -> Descent:
        gradient = state.problem.dim / state.radius * values * direction(state, probe)
        return state.moved_to(state.center - gradient / (state.problem.mu * t))
