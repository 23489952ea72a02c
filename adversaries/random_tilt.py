from dataclasses import dataclass

from bco_gym.losses import Tilt
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Random(Adversary):
    """A tilt in a fresh random direction every round."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        problem = situation.problem
        return Tilt(problem, problem.tilt_budget * stream.sphere(situation.t, problem.dim))
