import math
from dataclasses import dataclass

import numpy as np

from bco_gym.agents.common import Descent, check_strongly_convex
from bco_gym.agents.probing import Probing
from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Points
from bco_gym.streams import Stream


@dataclass(frozen=True)
class AdxMultipoint(Probing, Learner[Descent]):
    """Agarwal, Dekel and Xiao (2010) with d + 1 queries. Its guarantee needs smooth losses.

    It takes forward differences, which a kink can bias. The step 1/(μt) and the radius log(T)/T
    are the project's choice, to match `adx`.
    """

    feedback = "multi-point"

    def noise_gain(self, dim: int) -> float:
        return math.sqrt(2 * dim)

    def start(self, problem: Problem, stream: Stream) -> Descent:
        check_strongly_convex(problem, "adx-multipoint")
        radius = self.strongly_convex_radius(problem, math.log(problem.horizon) / problem.horizon)
        return Descent.at_origin(problem, len(stream), radius, margin=radius)

    def probe(self, state: Descent, t: int, stream: Stream) -> Points:
        offsets = state.radius * np.eye(state.problem.dim)
        return Points([state.center, *(state.center + offset for offset in offsets)])

    def update(self, state: Descent, t: int, probe: Points, values: Array) -> Descent:
        gradient = (values[:, 1:] - values[:, :1]) / state.radius
        return state.moved_to(state.center - gradient / (state.problem.mu * t))
