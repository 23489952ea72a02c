from dataclasses import dataclass

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array, zeros
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Cyclic(Flawed[None]):
    """Flawed: it probes the axes in turn, so every direction is known beforehand."""

    def direction(self, state: State[None], t: int, stream: Stream) -> Array:
        axis = zeros(len(stream), state.problem.dim)
        axis[:, (t - 1) % state.problem.dim] = 1.0
        return axis
