from dataclasses import dataclass

from bco_gym.adversaries.constant import along_first_axis
from bco_gym.losses import Tilt
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Alternating(Adversary):
    """A tilt that flips its sign every round."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        return along_first_axis(situation, 1 if situation.t % 2 else -1)
