from dataclasses import dataclass

from bco_gym.arrays import zeros
from bco_gym.losses import Tilt
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Constant(Adversary):
    """The same tilt every round."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        return along_first_axis(situation, 1)


def along_first_axis(situation: Situation, share: float) -> Tilt:
    """The tilt share·β·e_1, for every episode."""
    tilts = zeros(*situation.center.shape)
    tilts[:, 0] = share * situation.problem.tilt_budget
    return Tilt(situation.problem, tilts)
