import math
from dataclasses import dataclass

from bco_gym.agents.common import Descent
from bco_gym.agents.one_point import OnePoint, direction
from bco_gym.arrays import Array
from bco_gym.errors import count
from bco_gym.problem import Problem
from bco_gym.protocols import Points
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Fkm(OnePoint):
    """Flaxman, Kalai and McMahan (2005): one query a round, for losses no larger than `bound`.

    The parameters are those of their Theorem 2, for Lipschitz losses, with the radius capped at r.
    Their Theorem 1 is for losses that are only bounded. It needs T ≥ (3Dd/2r)², so on shorter
    horizons ξ is capped at 1 and the radius at ξr.
    """

    theorem: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        count("theorem", self.theorem, most=2)

    def start(self, problem: Problem, stream: Stream) -> Descent:
        inner, spread = problem.domain.inner_radius, problem.domain.outer_radius * problem.dim
        if self.theorem == 2 or self.radius:
            bound = self.largest_value(problem)
            square = spread * bound * inner / (3 * (problem.lipschitz * inner + bound))
            return self.at_origin(problem, stream, math.sqrt(square) / problem.horizon**0.25)
        shrink = min(1.0, (3 * spread / (2 * inner * math.sqrt(problem.horizon))) ** (1 / 3))
        radius = min(shrink * inner, (inner * spread**2 / (12 * problem.horizon)) ** (1 / 3))
        return Descent.at_origin(problem, len(stream), radius, margin=shrink * inner)

    def update(self, state: Descent, t: int, probe: Points, values: Array) -> Descent:
        problem = state.problem
        bound = self.largest_value(problem)
        step = problem.domain.outer_radius / (bound * math.sqrt(problem.horizon))
        return state.moved_to(state.center - step * values * direction(state, probe))
