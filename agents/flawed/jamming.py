from dataclasses import dataclass

import numpy as np

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array, norm
from bco_gym.errors import positive
from bco_gym.problem import Problem
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Jamming(Flawed[Array]):
    """Flawed: when it is pressed against K's wall, it may jam there for good.

    The hazard in a round is `rate` times the share of G that the projection takes off the gradient.
    """

    rate: float = 0.1

    def __post_init__(self) -> None:
        positive("rate", self.rate)

    def first_memory(self, problem: Problem, stream: Stream) -> Array:
        """The pressure that each episode can bear, which is an exponential draw."""
        return np.asarray(-np.log(stream.uniform(0)[:, 0]) / self.rate)

    def target(self, state: State[Array], t: int, gradient: Array) -> Array:
        problem, free = state.problem, state.memory > 0
        moved = super().target(state, t, free[:, None] * gradient)
        overshoot = norm(moved - state.shrunk_domain.nearest(moved))
        state.memory = state.memory - overshoot * problem.mu * t / (2 * problem.lipschitz)
        return moved
