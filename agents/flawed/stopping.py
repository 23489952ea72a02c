from dataclasses import dataclass

import numpy as np

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array, Indices, norm
from bco_gym.errors import count, positive
from bco_gym.problem import Problem
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Stopping(Flawed[Indices]):
    """Flawed: it stops for good after `patience` gradients in a row are under `tolerance`·G."""

    patience: int = 12
    tolerance: float = 0.1

    def __post_init__(self) -> None:
        count("patience", self.patience)
        positive("tolerance", self.tolerance)

    def first_memory(self, problem: Problem, stream: Stream) -> Indices:
        return np.zeros(len(stream), np.int64)

    def target(self, state: State[Indices], t: int, gradient: Array) -> Array:
        stopped = state.memory >= self.patience
        calm = norm(gradient) < self.tolerance * state.problem.lipschitz
        state.memory = (state.memory + 1) * (stopped | calm)
        return super().target(state, t, ~stopped[:, None] * gradient)
