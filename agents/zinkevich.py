import math
from dataclasses import dataclass

from bco_gym.agents.common import Descent
from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Points
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Zinkevich(Learner[Descent]):
    """Zinkevich (2003): gradient descent for losses that are merely convex, told the true gradient.

    His step is 1/√t. The scale √2·D/G minimises his bound for a set of diameter 2D.
    """

    feedback = "gradient"

    def start(self, problem: Problem, stream: Stream) -> Descent:
        return Descent.at_origin(problem, len(stream), radius=0, margin=0)

    def probe(self, state: Descent, t: int, stream: Stream) -> Points:
        return Points([state.center])

    def update(self, state: Descent, t: int, probe: Points, values: Array) -> Descent:
        problem = state.problem
        step = problem.domain.outer_radius / problem.lipschitz * math.sqrt(2 / t)
        return state.moved_to(state.center - step * values)
