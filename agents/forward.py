import math
from dataclasses import dataclass

from bco_gym.agents.common import Descent
from bco_gym.agents.probing import Probing
from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Points
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Forward(Probing, Learner[Descent]):
    """Nesterov and Spokoiny (2017), and Duchi, Jordan, Wainwright and Wibisono (2015): forward
    differences, from the centre to one random point.

    The step D/(G√(dt)) has the order of theirs. Its constant and the radius are the project's
    choice. The directions lie on the sphere, as Gaussian ones could leave K.
    """

    def noise_gain(self, dim: int) -> float:
        return dim * math.sqrt(2)

    def start(self, problem: Problem, stream: Stream) -> Descent:
        radius = self.convex_radius(problem, problem.probe_radius, problem.horizon)
        return Descent.at_origin(problem, len(stream), radius, margin=radius)

    def probe(self, state: Descent, t: int, stream: Stream) -> Points:
        offset = state.radius * stream.sphere(t, state.problem.dim)
        return Points([state.center, state.center + offset])

    def update(self, state: Descent, t: int, probe: Points, values: Array) -> Descent:
        problem, offset = state.problem, probe.points[1] - state.center
        gradient = problem.dim / state.radius**2 * (values[:, 1:] - values[:, :1]) * offset
        stiffness = self.steepness(problem, state.radius) * math.sqrt(problem.dim * t)
        return state.moved_to(state.center - problem.domain.outer_radius / stiffness * gradient)
