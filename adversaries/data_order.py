from dataclasses import dataclass

import numpy as np

from bco_gym.losses import Rows
from bco_gym.losses.rows import family_of
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class DataOrder(Adversary):
    """The table's rows in the order of the file, over and over."""

    plays_rows = True

    def choose(self, state: None, situation: Situation, stream: Stream) -> Rows:
        row = (situation.t - 1) % len(family_of(situation.problem).targets)
        return Rows(situation.problem, np.full(len(stream), row))
