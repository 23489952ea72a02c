from dataclasses import dataclass

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array, zeros
from bco_gym.problem import Problem
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Windup(Flawed[Array]):
    """Flawed: it projects only the point that it plays, so its iterate winds up far outside K."""

    def first_memory(self, problem: Problem, stream: Stream) -> Array:
        return zeros(len(stream), problem.dim)

    def target(self, state: State[Array], t: int, gradient: Array) -> Array:
        state.memory = state.memory - 2 / (state.problem.mu * t) * gradient
        return state.memory.copy(order="F")
