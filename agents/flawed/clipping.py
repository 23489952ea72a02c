from dataclasses import dataclass

import numpy as np

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array, norm
from bco_gym.errors import count
from bco_gym.problem import Problem
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Clipping(Flawed[Array]):
    """Flawed: after a `warm_up`, it clips its gradients at half of their mean length in it."""

    warm_up: int = 8

    def __post_init__(self) -> None:
        count("warm_up", self.warm_up)

    def first_memory(self, problem: Problem, stream: Stream) -> Array:
        return np.full(len(stream), 1e-6 * problem.lipschitz)

    def target(self, state: State[Array], t: int, gradient: Array) -> Array:
        lengths = norm(gradient)
        if t <= self.warm_up:
            state.memory = state.memory + lengths / (2 * self.warm_up)
            return super().target(state, t, gradient)
        kept = state.memory / np.maximum(state.memory, lengths)
        return super().target(state, t, kept[:, None] * gradient)
