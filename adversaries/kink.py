from dataclasses import dataclass

from bco_gym.adversaries.leader import Leader
from bco_gym.errors import InputError, positive
from bco_gym.losses import Kink, Tilt
from bco_gym.problem import Problem
from bco_gym.protocols import Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class PlacedKink(Leader):
    """Tilts as `leader` does, with a kink `gap` probe radii behind the learner.

    Below a gap of 1 the queries can straddle the kink, which blurs the slope that they measure.
    """

    weight: float = 0.5
    gap: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        positive("gap", self.gap, or_zero=True)

    def check_fits(self, problem: Problem) -> None:
        super().check_fits(problem)
        check_takes_kinks(problem)

    def choose(self, state: None, situation: Situation, stream: Stream) -> Kink:
        tilt, problem = super().choose(state, situation, stream), situation.problem
        assert isinstance(tilt, Tilt)
        return Kink.behind(problem, tilt.tilts, situation.center, self.gap * problem.probe_radius)


def check_takes_kinks(problem: Problem) -> None:
    if problem.family.condition != 1:
        raise InputError("Kinks do not go with ill-conditioned losses. Use --loss kink.")
