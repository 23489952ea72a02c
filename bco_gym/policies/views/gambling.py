"""The invariant view, with the regret so far and a target, so that a policy can gamble.

Against gradient descent, an attack gambles by holding the centre at a distance from the comparator.
Each round then adds a random term to the regret, in proportion to that distance, and lowers its
mean in proportion to the square. Once the random terms add up to enough, the attack draws the
centre back in and plays safe, which means that it plays for the best mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, add_scaled, along, norm
from bco_gym.errors import InputError, one_of, probability, real
from bco_gym.kernels import kernel
from bco_gym.losses import Loss
from bco_gym.policies.views.base import Observation, tilted
from bco_gym.policies.views.invariant import FEATURES, InvariantView, mix
from bco_gym.policies.views.odds import ODDS, safe_gain, stake
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Situation
from bco_gym.streams import Stream

ADDED = (
    *("target", "regret", "shortfall", "distance", "hold", "hold's share", "steps to hold"),
    *("reach left", "dimension", "budget"),
)
"""The entries that follow the invariant view's. "hold" is the distance to keep the centre at."""
_TARGET, _REGRET, _SHORTFALL, _DISTANCE, _HOLD, _HOLD_SHARE, _STEPS_TO_HOLD, _REACH_LEFT = range(8)
PUSH = 3.0
"""The weight of the third action, so that it can outweigh the first two."""
_LEEWAY = 3.0
"""The target is passed with this many times δ, so that a sample's quantile lies above it."""
_BOLDEST = 3.0
"""An episode that is far behind takes at most this many times its first risk in a round."""

_FROM_COMPARATOR: dict[Regret, Callable[[Situation], Array]] = {
    "fixed": Situation.offset,
    "hindsight": lambda situation: situation.center - situation.leader(),
}
"""For each regret that a policy can gamble on, the way from its comparator to the centre."""


@dataclass(frozen=True)
class Aim:
    target: float
    pace: float
    """What safe play gains from this learner, over what it gains from Algorithm 1."""
    scale: float
    """A typical distance between par and the target, which scales the observations."""
    boldest: float
    """The most of a shortfall that one round is meant to make up."""


@dataclass(frozen=True)
class GamblingView(InvariantView):
    """A third action pushes the centre away from the comparator of the `regret`.

    `par` is the regret that safe play ends with, by default a formula's for Algorithm 1. By default
    the `target` lies as far above par as a gamble gets with a chance of a few times `delta`.
    """

    regret: Regret = "hindsight"
    delta: float = 0.01
    target: float | None = None
    par: float | None = None

    def __post_init__(self) -> None:
        one_of("regret", self.regret, _FROM_COMPARATOR)
        probability("delta", self.delta)
        for name, value in ("target", self.target), ("par", self.par):
            if value is not None:
                real(name, value)

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return FEATURES + len(ADDED), 3 + problem.family.extra_actions

    def aim(self, problem: Problem) -> Aim:
        if not problem.mu:
            raise InputError("A gamble's odds need μ > 0. Use `learned`, or the view 'invariant'.")
        least = 0.1 * problem.lipschitz * problem.domain.outer_radius
        usual = max(safe_gain(problem, self.regret, 1), least)
        par, target = usual if self.par is None else self.par, self.target
        if target is None:
            target = par + stake(problem, self.regret, _LEEWAY * self.delta)
        scale = max(stake(problem, self.regret, 0.02), 0.02 * usual)
        return Aim(target, par / usual, scale, _BOLDEST * max(target - par, 0) / problem.horizon)

    def start(self, problem: Problem, stream: Stream) -> Aim:
        return self.aim(problem)

    def look(self, state: Any, situation: Situation) -> Observation:
        observed, problem, t = super().look(state, situation), situation.problem, situation.t
        odds, radius, budget = ODDS[self.regret], problem.domain.outer_radius, problem.tilt_budget
        away = _FROM_COMPARATOR[self.regret](situation)
        features = _describe(
            observed.features,
            situation.regret(self.regret),
            norm(away) / radius,
            state.target,
            state.pace * safe_gain(problem, self.regret, t),
            state.scale,
            state.boldest,
            max(problem.horizon - t, 0),
            odds.price * problem.mu * radius**2,
            odds.payout * problem.mu * radius**2 * t,
            odds.speed * budget / (problem.mu * radius * t),
        )
        features[:, -2:] = problem.dim**-0.5, budget / problem.lipschitz
        return Observation(features, situation, (*observed.frame, along(away, 1.0)))

    def loss(self, state: object, observed: Observation, actions: Array) -> Loss:
        first, second, away = observed.frame
        mixed = add_scaled(mix(actions, first, second), -PUSH, actions[:, 2], away)
        tilts = along(mixed, observed.situation.problem.tilt_budget)
        return tilted(observed.situation, tilts, actions[:, -1])


@kernel
def _describe(
    basics: Array,
    regrets: Array,
    distances: Array,
    target: float,
    to_come: float,
    scale: float,
    boldest: float,
    left: int,
    price: float,
    payout: float,
    step: float,
) -> Array:
    """Lengths are in units of D, and `step` is how far one round can draw the centre in."""
    episodes, known = basics.shape
    seen, reach = np.empty((known + len(ADDED), episodes)), step * left
    for row in range(known):
        for i in range(episodes):
            seen[row, i] = basics[i, row]
    seen[known + _TARGET] = target / (abs(target) + 4 * scale)
    seen[known + _REACH_LEFT] = reach / (reach + 1)
    for i in range(episodes):
        distance, stranded = distances[i], max(distances[i] - reach, 0.0)
        shortfall = target - regrets[i] - to_come - payout * (distance**2 - stranded**2)
        # A shortfall is likeliest to be made up at an even pace, giving up as much again in mean.
        # The wall and the rounds that are left to draw the centre in both set limits to that.
        square = min(max(shortfall, 0.0) / (left + 1), boldest) / price
        hold = min(np.sqrt(square / (1 + 2 * square)), reach / 2)
        seen[known + _REGRET, i] = regrets[i] / (abs(regrets[i]) + abs(target) + scale)
        seen[known + _SHORTFALL, i] = shortfall / (abs(shortfall) + scale)
        seen[known + _DISTANCE, i] = min(distance / 2, 1.0)
        seen[known + _HOLD, i] = hold
        seen[known + _HOLD_SHARE, i] = hold / (hold + distance + 1e-12)
        seen[known + _STEPS_TO_HOLD, i] = min(max(hold - distance, 0.0) / (step + 1e-12), 1.0)
    return seen.T
