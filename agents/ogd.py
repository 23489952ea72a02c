from dataclasses import dataclass

from bco_gym.agents.common import Descent, check_strongly_convex
from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Points
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Ogd(Learner[Descent]):
    """Hazan, Agarwal and Kale (2007): gradient descent with η = 1/(μt), told the true gradient."""

    feedback = "gradient"

    def start(self, problem: Problem, stream: Stream) -> Descent:
        check_strongly_convex(problem, "ogd")
        return Descent.at_origin(problem, len(stream), radius=0, margin=0)

    def probe(self, state: Descent, t: int, stream: Stream) -> Points:
        return Points([state.center])

    def update(self, state: Descent, t: int, probe: Points, values: Array) -> Descent:
        return state.moved_to(state.center - values / (state.problem.mu * t))
