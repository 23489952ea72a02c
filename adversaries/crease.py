from dataclasses import dataclass

import numpy as np

from bco_gym.adversaries.kink import check_takes_kinks
from bco_gym.arrays import repeat
from bco_gym.errors import count
from bco_gym.losses import Kink
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Crease(Adversary):
    """Lays a kink through the centre, which a difference to one side takes for a slope.

    The kink runs along the diagonal, so a step along any axis goes uphill. One round in `every`
    tilts the other way, and rewards the far end of the diagonal.
    """

    every: int = 4

    def __post_init__(self) -> None:
        count("every", self.every)

    def check_fits(self, problem: Problem) -> None:
        super().check_fits(problem)
        check_takes_kinks(problem)

    def choose(self, state: None, situation: Situation, stream: Stream) -> Kink:
        problem, center = situation.problem, situation.center
        if situation.t % self.every:
            signs = np.resize([1.0, -1.0], problem.dim)
            normal, gap = signs - (signs.mean() if problem.dim > 1 else 0), 0.0
        else:
            normal, gap = -np.ones(problem.dim), 2 * problem.domain.outer_radius
        tilt = problem.tilt_budget * normal / np.sqrt((normal**2).sum())
        return Kink.behind(problem, repeat(tilt, len(center)), center, gap)
