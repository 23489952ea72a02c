from dataclasses import dataclass

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array
from bco_gym.errors import count
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Repeating(Flawed[None]):
    """Flawed: it keeps each direction for `rounds` rounds, and shares one step among them."""

    rounds: int = 4

    def __post_init__(self) -> None:
        count("rounds", self.rounds)

    def direction(self, state: State[None], t: int, stream: Stream) -> Array:
        return super().direction(state, t - (t - 1) % int(self.rounds), stream)

    def target(self, state: State[None], t: int, gradient: Array) -> Array:
        return super().target(state, t, gradient / self.rounds)
