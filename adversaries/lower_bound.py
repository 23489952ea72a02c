from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, add_scaled, along, dot, norm, zeros
from bco_gym.domains.base import unit
from bco_gym.errors import InputError, positive
from bco_gym.losses import Tilt
from bco_gym.losses.quadratic import TiltTotal
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream


@dataclass(frozen=True)
class LowerBound(Adversary):
    """Forces G_0²·H_T/(2μ), or G_0·r√T at μ = 0 (Abernethy, Bartlett, Rakhlin and Tewari, 2008).

    It plays ⟨v, x - x_t⟩ + μ/2·|x - x_t|², which up to a constant is the tilt v - μx_t. `slope`
    is G_0 = |v|, by default min(G - 2μD, μr). Where μ = 0, it is G by default, and v lies across
    the sum of the past tilts. In one dimension nothing does, so v has a random sign.
    """

    slope: float | None = None

    def check_fits(self, problem: Problem) -> None:
        super().check_fits(problem)
        if problem.family.condition != 1:
            raise InputError("lower-bound plays evenly curved quadratics. Drop --loss.")
        if self.slope is not None:
            positive("slope", self.slope)
        if not 0 < self._slope(problem) <= _room(problem):
            raise InputError(
                f"lower-bound needs a slope above 0 and at most G - 2μD = {_room(problem):.6g}. "
                "Raise --lipschitz."
            )

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        problem, center, total = situation.problem, situation.center, situation.total
        if not problem.mu:
            return Tilt(problem, along(_across_the_past(situation, stream), self._slope(problem)))
        away = center
        if isinstance(total, TiltTotal):
            away = center + total.tilt_sum / (problem.mu * total.rounds)
            # On a tie, any other rule lets the free leader drift out of K.
            tied = norm(away) <= 1e-9 * problem.domain.outer_radius
            away = np.asfortranarray(np.where(tied[:, None], center, away))
        return Tilt(problem, along(away, self._slope(problem)) - problem.mu * center)

    def _slope(self, problem: Problem) -> float:
        usual = problem.mu * problem.domain.inner_radius or problem.lipschitz
        return float(self.slope or min(_room(problem), usual))


def _across_the_past(situation: Situation, stream: Stream) -> Array:
    """Directions at a right angle to the sum of the tilts, that never pay the learner."""
    center, total, problem = situation.center, situation.total, situation.problem
    chance = stream.sphere(situation.t, problem.dim)
    if problem.dim == 1:
        return chance
    past = unit(total.tilt_sum) if isinstance(total, TiltTotal) else zeros(*center.shape)
    away = center + 1e-6 * problem.domain.outer_radius * chance  # It breaks ties.
    away = add_scaled(away, -1.0, dot(away, past), past)
    return np.asfortranarray(np.where(dot(away, center)[:, None] < 0, -away, away))


def _room(problem: Problem) -> float:
    return problem.lipschitz - 2 * problem.mu * problem.domain.outer_radius
