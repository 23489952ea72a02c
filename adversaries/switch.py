from dataclasses import dataclass

from bco_gym.adversaries.constant import along_first_axis
from bco_gym.losses import Tilt
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Switch(Adversary):
    """One tilt for the first quarter of the game, then half of its opposite."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        early = situation.t <= situation.problem.horizon // 4
        return along_first_axis(situation, 1 if early else -0.5)
