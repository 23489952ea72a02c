from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import zeros
from bco_gym.losses.cone import Cone
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class SteepCone(Adversary):
    """μ/2·|x|² + β|x| in every round, on which a query at distance α from 0 costs βα."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Cone:
        problem, origin = situation.problem, zeros(*situation.center.shape)
        slopes = np.full(len(stream), problem.tilt_budget)
        return Cone(problem, origin, levels=np.zeros(len(stream)), slopes=slopes, tips=origin)
