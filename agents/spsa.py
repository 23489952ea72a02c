import math
from dataclasses import dataclass

import numpy as np

from bco_gym.agents.common import Descent, slope
from bco_gym.agents.probing import Probing, checked_radius
from bco_gym.arrays import Array, add_scaled
from bco_gym.errors import InputError, positive
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream


@dataclass(frozen=True)
class Spsa(Probing, Learner[Descent]):
    """Spall's SPSA: random signs, a step ∝ (t + T/10)^-0.602 and a radius ∝ t^-0.101.

    Spall leaves the two scales to the user, so the defaults are the project's choice. The first
    step is `gain`·D/(G√d), and the first queries lie `reach`·r from the centre: r/100 by default,
    and further where there is noise.
    """

    gain: float = 0.05
    reach: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        positive("gain", self.gain)
        if self.reach is not None and (positive("reach", self.reach) > 1 or self.radius):
            raise InputError("Give either a radius, or a reach of at most 1.")

    def start(self, problem: Problem, stream: Stream) -> Descent:
        margin = (self.reach or 0.01) * problem.domain.inner_radius
        if self.reach is None:
            margin = self.convex_radius(problem, margin, problem.horizon)
        checked_radius(margin * problem.horizon**-0.101, problem)  # The last round's is least.
        return Descent.at_origin(problem, len(stream), margin / math.sqrt(problem.dim), margin)

    def probe(self, state: Descent, t: int, stream: Stream) -> Pair:
        signs = np.sign(stream.uniform(t, state.problem.dim) - 0.5)
        return Pair(state.center, signs, state.radius * t**-0.101)

    def update(self, state: Descent, t: int, probe: Pair, values: Array) -> Descent:
        problem, delay = state.problem, state.problem.horizon / 10
        steepness = self.steepness(problem, state.radius * problem.dim**0.5)
        first = self.gain * problem.domain.outer_radius / (steepness * problem.dim**0.5)
        step = first * ((1 + delay) / (t + delay)) ** 0.602
        return state.moved_to(
            add_scaled(state.center, -step, slope(probe, values), probe.direction)
        )
