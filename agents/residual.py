from dataclasses import dataclass, field

from bco_gym.agents.common import Descent
from bco_gym.agents.fkm import Fkm
from bco_gym.arrays import Array
from bco_gym.errors import positive
from bco_gym.protocols import Points


@dataclass(eq=False, slots=True)
class State(Descent):
    last_values: Array


@dataclass(frozen=True)
class Residual(Fkm):
    """Zhang, Zhou, Ji and Zavlanos (2024): one query a round, less the last round's value.

    The parameters are the project's choice: `fkm`'s radius, and `gain` times its step. A
    difference of two values can be twice as large as one, and an adversary can make it so.
    """

    theorem: int = field(default=2, init=False)
    gain: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        positive("gain", self.gain)

    def update(self, state: Descent, t: int, probe: Points, values: Array) -> State:
        last = state.last_values if isinstance(state, State) else values
        moved = super().update(state, t, probe, self.gain * (values - last))
        return State(moved.problem, moved.shrunk_domain, moved.radius, moved.center, values)
