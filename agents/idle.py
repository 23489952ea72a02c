from dataclasses import dataclass, field

from bco_gym.agents.common import Descent
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import Array
from bco_gym.protocols import Pair


@dataclass(frozen=True)
class Idle(OgdTwoPoint):
    """Probes as Algorithm 1 does, and never moves. It is the baseline that a learner must beat."""

    step_scale: float = field(default=1.0, init=False)
    step: float | None = field(default=0.0, init=False)

    def update(self, state: Descent, t: int, probe: Pair, values: Array) -> Descent:
        return state
