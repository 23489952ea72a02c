from dataclasses import dataclass

import numpy as np

from bco_gym.adversaries.leader import Leader
from bco_gym.losses import Tilt
from bco_gym.losses.raised import Raised, level_unit
from bco_gym.protocols import Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Levels(Leader):
    """Tilts as `leader` does, and adds GD or -GD to each loss at random.

    A constant changes no regret, but it misleads a learner that compares values across rounds.
    """

    def choose(self, state: None, situation: Situation, stream: Stream) -> Raised:
        tilt, problem = super().choose(state, situation, stream), situation.problem
        assert isinstance(tilt, Tilt)
        levels = np.copysign(level_unit(problem), stream.uniform(situation.t)[:, 0] - 0.5)
        return Raised(problem, tilt.tilts, levels=levels)
