from dataclasses import dataclass

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array, Indices
from bco_gym.errors import count
from bco_gym.problem import Problem
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Skipping(Flawed[Indices]):
    """Flawed: it learns only from every `period`-th round, and ignores the others.

    With `longest`, each episode draws its own period, from `period` to `longest`.
    """

    period: int = 4
    longest: int | None = None

    def __post_init__(self) -> None:
        count("period", self.period, most=10**9)
        if self.longest is not None:
            count("longest", self.longest, least=self.period, most=10**9)

    def first_memory(self, problem: Problem, stream: Stream) -> Indices:
        choices = int((self.longest or self.period) - self.period) + 1
        return int(self.period) + stream.integers(0, choices)

    def target(self, state: State[Indices], t: int, gradient: Array) -> Array:
        heeded = t % state.memory == 0
        return super().target(state, t, heeded[:, None] * gradient)
