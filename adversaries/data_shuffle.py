from dataclasses import dataclass

from bco_gym.losses import Rows
from bco_gym.losses.rows import family_of
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class DataShuffle(Adversary):
    """A random row every round."""

    plays_rows = True

    def choose(self, state: None, situation: Situation, stream: Stream) -> Rows:
        size = len(family_of(situation.problem).targets)
        return Rows(situation.problem, stream.integers(situation.t, size))
