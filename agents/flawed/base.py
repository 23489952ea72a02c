"""Algorithm 1 in parts, of which each flawed learner replaces one."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bco_gym.agents.common import check_strongly_convex, slope
from bco_gym.arrays import Array, zeros
from bco_gym.domains import Domain
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream

Memory = TypeVar("Memory")


@dataclass(eq=False)
class State(Generic[Memory]):
    problem: Problem
    shrunk_domain: Domain
    radius: float
    center: Array
    memory: Memory
    """What the learner keeps beside its centre. No adversary sees it."""


class Flawed(Learner[State[Memory]]):
    def start(self, problem: Problem, stream: Stream) -> State[Memory]:
        check_strongly_convex(problem, self.name.lower())
        # In a short game, Algorithm 1's wider probes would be a second flaw beside the one meant.
        radius = problem.domain.inner_radius / (2 * problem.horizon)
        origin, memory = zeros(len(stream), problem.dim), self.first_memory(problem, stream)
        return State(problem, problem.with_margin(radius), radius, origin, memory)

    def probe(self, state: State[Memory], t: int, stream: Stream) -> Pair:
        return Pair(state.center, self.direction(state, t, stream), state.radius)

    def update(self, state: State[Memory], t: int, probe: Pair, values: Array) -> State[Memory]:
        gradient = state.problem.dim * slope(probe, values)[:, None] * probe.direction
        state.center = state.shrunk_domain.nearest(self.target(state, t, gradient))
        return state

    def first_memory(self, problem: Problem, stream: Stream) -> Any:
        return None

    def direction(self, state: State[Memory], t: int, stream: Stream) -> Array:
        return stream.sphere(t, state.problem.dim)

    def target(self, state: State[Memory], t: int, gradient: Array) -> Array:
        """The next centre, before it is projected."""
        return state.center - 2 / (state.problem.mu * t) * gradient
