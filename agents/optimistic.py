from dataclasses import dataclass, replace

import numpy as np

from bco_gym.agents.common import check_strongly_convex, slope
from bco_gym.agents.probing import Probing
from bco_gym.arrays import Array, add_scaled, dot, zeros
from bco_gym.domains import Domain
from bco_gym.errors import positive
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    problem: Problem
    shrunk_domain: Domain
    radius: float
    base: Array
    guess: Array
    """ĝ: the latest slope seen along each axis."""
    center: Array


@dataclass(frozen=True)
class Optimistic(Probing, Learner[State]):
    """Chiang, Lee and Lu (2013): one random axis a round, and a step ahead on the last gradient.

    The step is `step_scale`·2/(μt), which this project tuned, as it could not check the paper's.
    Algorithm 1's radius and shrunk K are the project's choices too.
    """

    step_scale: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        positive("step_scale", self.step_scale)

    def start(self, problem: Problem, stream: Stream) -> State:
        check_strongly_convex(problem, "optimistic")
        radius = self.strongly_convex_radius(problem, problem.probe_radius)
        room = problem.with_margin(max(radius, 2 * problem.probe_radius))
        origin = zeros(len(stream), problem.dim)
        return State(problem, room, radius, origin, origin, origin)

    def probe(self, state: State, t: int, stream: Stream) -> Pair:
        axes = zeros(len(stream), state.problem.dim)
        axes[np.arange(len(stream)), stream.integers(t, state.problem.dim)] = 1
        return Pair(state.center, axes, state.radius)

    def update(self, state: State, t: int, probe: Pair, values: Array) -> State:
        problem, axis, gain = state.problem, probe.direction, 2 * self.step_scale
        surprise = slope(probe, values) - dot(state.guess, axis)
        gradient = add_scaled(state.guess, float(problem.dim), surprise, axis)
        guess = add_scaled(state.guess, 1.0, surprise, axis)
        base = state.shrunk_domain.nearest(state.base - gain / (problem.mu * t) * gradient)
        center = state.shrunk_domain.nearest(base - gain / (problem.mu * (t + 1)) * guess)
        return replace(state, base=base, guess=guess, center=center)
