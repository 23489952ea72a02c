import math
from dataclasses import dataclass, field

from bco_gym.agents.common import Descent, check_strongly_convex
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.agents.probing import Probing
from bco_gym.problem import Problem
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Adx(Probing, OgdTwoPoint):
    """After Agarwal, Dekel and Xiao (2010): Algorithm 1 with α = log(T)/T, ξ = α/r, η = 1/(μt).

    These parameters were not checked against that paper, so they count as the project's choice.
    """

    step_scale: float = field(default=0.5, init=False)
    step: float | None = field(default=None, init=False)

    def start(self, problem: Problem, stream: Stream) -> Descent:
        check_strongly_convex(problem, "adx")
        radius = self.strongly_convex_radius(problem, math.log(problem.horizon) / problem.horizon)
        return Descent.at_origin(problem, len(stream), radius, margin=radius)
