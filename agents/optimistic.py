from dataclasses import dataclass

import numpy as np

from bco_gym.agents.common import check_strongly_convex, slope
from bco_gym.arrays import Array, add_scaled, dot, zeros
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    problem: Problem
    base: Array
    guess: Array
    """ĝ: the latest slope seen along each axis."""
    center: Array


@dataclass(frozen=True)
class Optimistic(Learner[State]):
    """Chiang, Lee and Lu (2013): one random axis a round, and a step ahead on the last gradient.

    Algorithm 1's η_t = 2/(μt), radius and shrunk K are the project's choices.
    """

    def start(self, problem: Problem, stream: Stream) -> State:
        check_strongly_convex(problem, "optimistic")
        origin = zeros(len(stream), problem.dim)
        return State(problem, origin, origin, origin)

    def probe(self, state: State, t: int, stream: Stream) -> Pair:
        axes = zeros(len(stream), state.problem.dim)
        axes[np.arange(len(stream)), stream.integers(t, state.problem.dim)] = 1
        return Pair(state.center, axes, state.problem.probe_radius)

    def update(self, state: State, t: int, probe: Pair, values: Array) -> State:
        problem, axis = state.problem, probe.direction
        surprise = slope(probe, values) - dot(state.guess, axis)
        gradient = add_scaled(state.guess, float(problem.dim), surprise, axis)
        guess = add_scaled(state.guess, 1.0, surprise, axis)
        base = problem.shrunk_domain.nearest(state.base - 2 / (problem.mu * t) * gradient)
        center = problem.shrunk_domain.nearest(base - 2 / (problem.mu * (t + 1)) * guess)
        return State(problem, base, guess, center)
