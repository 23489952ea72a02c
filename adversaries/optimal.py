import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.adversaries.dynamic_program import Solution, solve
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import add_scaled, along, dot, norm
from bco_gym.domains.ball import Ball
from bco_gym.errors import InputError, one_of
from bco_gym.losses import Tilt
from bco_gym.policies.views.invariant import tilt_sum
from bco_gym.problem import REGRETS, Problem
from bco_gym.protocols import Adversary, Learner, Situation
from bco_gym.streams import Stream

MAX_HORIZON = 2048


@dataclass(frozen=True)
class Optimal(Adversary):
    """The tilts that maximise ogd-two-point's mean `regret` on a ball, by dynamic programming."""

    regret: str = "hindsight"

    def __post_init__(self) -> None:
        one_of("regret", self.regret, REGRETS)

    def against(self, problem: Problem, learner: Learner[Any]) -> "SolvedOptimal":
        self.check_fits(problem)
        if reason := self._obstacle(problem, learner):
            raise InputError(
                f"optimal cannot be computed here: {reason}. Use `learned` or `train`."
            )
        assert isinstance(learner, OgdTwoPoint)
        radius = problem.domain.outer_radius
        # The program works with D = μ = 1, where a loss is μD² times smaller.
        solution = solve(
            problem.dim,
            problem.tilt_budget / (problem.mu * radius),
            problem.shrunk_domain.outer_radius / radius,
            tuple(problem.mu * learner.step_size(problem, t + 1) for t in range(problem.horizon)),
            self.regret == "hindsight",
        )
        probing = problem.horizon * problem.mu / 2 * problem.probe_radius**2
        return SolvedOptimal(
            solution, self.regret, problem.mu * radius**2 * solution.value + probing
        )

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        raise NotImplementedError("`against` gives the adversary that plays.")

    def _obstacle(self, problem: Problem, learner: Learner[Any]) -> str | None:
        if not isinstance(problem.domain, Ball) or problem.family.condition != 1:
            return "it needs the rotation symmetry of a ball with evenly curved losses"
        if not problem.mu:
            return "it needs μ > 0"
        if self.regret == "fixed" and problem.off_center:
            return "a comparator off the origin breaks the rotation symmetry"
        if type(learner) is not OgdTwoPoint or problem.noise:
            return "it knows only how ogd-two-point moves, on values without noise"
        if problem.horizon > MAX_HORIZON:
            return f"the horizon is past its limit of {MAX_HORIZON}"
        return None


@dataclass(frozen=True, eq=False)
class SolvedOptimal(Adversary):
    solution: Solution
    regret: str
    value: float
    """The program's own mean regret: a numerical optimum among tilts, and no certified bound."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        problem, sums = situation.problem, tilt_sum(situation)
        radius, first = problem.domain.outer_radius, along(situation.center, 1.0)
        ahead, size = dot(sums, first), norm(sums)
        rest = add_scaled(sums, -1.0, ahead, first)
        if (lined_up := norm(rest) <= 1e-9 * size).any():
            # Any direction across the centre will do: take the axis that it is least along.
            axes = np.zeros_like(first)
            axes[np.arange(len(first)), np.abs(first).argmin(axis=1)] = 1
            rest[lined_up] = add_scaled(axes, -1.0, dot(axes, first), first)[lined_up]
        cosines, sines = self.solution.tilt(
            situation.t,
            size / (max(situation.t - 1, 1) * problem.mu * radius),
            norm(situation.center) / radius,
            np.where(size > 0, ahead / np.maximum(size, math.ulp(0)), 1.0),
        )
        tilts = add_scaled(
            cosines[:, None] * first, float(problem.dim > 1), sines, along(rest, 1.0)
        )
        return Tilt(problem, along(tilts, problem.tilt_budget))
