import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from bco_gym.adversaries.dynamic_program import Solution, UnitGame, solve
from bco_gym.adversaries.fixed_tail import solve_fixed_tail
from bco_gym.adversaries.hindsight_tail import solve_hindsight_tail
from bco_gym.adversaries.tail_plan import LEAST_DELTA, TailPlan, WorstTail
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import Array, add_scaled, along, dot, norm
from bco_gym.domains.ball import Ball
from bco_gym.errors import InputError, one_of, probability, real
from bco_gym.losses import Tilt
from bco_gym.policies.views.invariant import tilt_sum
from bco_gym.problem import REGRETS, Problem, Regret
from bco_gym.protocols import Adversary, Learner, Situation
from bco_gym.streams import Stream

MAX_HORIZON = {
    "mean": {"fixed": 2048, "hindsight": 2048},
    "tail": {"fixed": 20_000, "hindsight": 1024},
}


@dataclass(frozen=True)
class Optimal(Adversary):
    """The best tilts against ogd-two-point on a ball, by dynamic programming.

    They maximise the `mean` of the `regret`, or with the objective `tail` its (1 - δ)-quantile.
    Given a `threshold`, they maximise the chance of passing that instead.
    """

    regret: Regret = "hindsight"
    objective: str = "mean"
    delta: float = 0.01
    threshold: float | None = None

    def __post_init__(self) -> None:
        one_of("regret", self.regret, REGRETS)
        one_of("objective", self.objective, MAX_HORIZON)
        probability("delta", self.delta)
        if self.threshold is not None:
            real("threshold", self.threshold)
            if self.objective != "tail":
                raise InputError("A threshold goes with objective=tail.")

    @property
    def aims_at_delta(self) -> bool:
        return self.objective == "tail" and self.threshold is None

    def against(self, problem: Problem, learner: Learner[Any]) -> "SolvedOptimal | SolvedTail":
        self.check_fits(problem)
        if reason := self.obstacle(problem, learner):
            others = "`learned`" if self.objective == "mean" else "`gambler`"
            raise InputError(f"optimal cannot be computed here: {reason}. Use {others} or `train`.")
        game = unit_game(problem, learner)
        if self.objective == "mean":
            solution = solve(game, self.regret == "hindsight")
            return SolvedOptimal(game, solution, from_units(problem, solution.value))
        tail, target = worst_tail(game, self.regret), self.threshold
        if target is None:
            target = from_units(problem, tail.target(self.delta))
        return SolvedTail(game, tail.plan, self.regret, target)

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        raise NotImplementedError("`against` gives the adversary that plays.")

    def obstacle(self, problem: Problem, learner: Learner[Any]) -> str | None:
        """Why this attack cannot be computed, or None if it can."""
        if not isinstance(problem.domain, Ball) or problem.family.condition != 1:
            return "it needs the rotation symmetry of a ball with evenly curved losses"
        if not problem.mu:
            return "it needs μ > 0"
        if self.regret == "fixed" and problem.off_center:
            return "a comparator off the origin breaks the rotation symmetry"
        if type(learner) is not OgdTwoPoint or problem.noise:
            return "it knows only how ogd-two-point moves, on values without noise"
        if learner.radius:
            return "it knows only the paper's probe radius"
        if problem.horizon > (limit := MAX_HORIZON[self.objective][self.regret]):
            return f"the horizon is past its limit of {limit}"
        if self.aims_at_delta and self.delta < LEAST_DELTA:
            return f"δ is below its limit of {LEAST_DELTA:g}"
        return None


@dataclass(frozen=True, eq=False)
class SolvedOptimal(Adversary):
    game: UnitGame
    solution: Solution
    value: float
    """The program's own mean regret: a numerical optimum among tilts, and no certified bound."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        plane = _Plane.of(self.game, situation)
        return plane.tilt(*self.solution.move(situation.t, plane.places))


@dataclass(frozen=True, eq=False)
class SolvedTail(Adversary):
    game: UnitGame
    plan: TailPlan
    regret: Regret
    target: float
    """The regret that it tries to pass."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        problem, t, plane = situation.problem, situation.t, _Plane.of(self.game, situation)
        sure = situation.regret(self.regret) + _probing(problem, problem.horizon - t + 1)
        needed = (self.target - sure) / _unit(problem)
        return plane.tilt(*self.plan.move(t, plane.places, needed))


@dataclass(frozen=True, eq=False)
class _Plane:
    """The plane of the centre and the sum of the tilts, in which every move lies."""

    problem: Problem
    first: Array
    second: Array
    places: Array

    @classmethod
    def of(cls, game: UnitGame, situation: Situation) -> "_Plane":
        problem, sums = situation.problem, tilt_sum(situation)
        radius, first = problem.domain.outer_radius, along(situation.center, 1.0)
        ahead, size = dot(sums, first), norm(sums)
        rest = add_scaled(sums, -1.0, ahead, first)
        if (lined_up := norm(rest) <= 1e-9 * size).any():
            # Any direction across the centre will do: take the axis that it is least along.
            axes = np.zeros_like(first)
            axes[np.arange(len(first)), np.abs(first).argmin(axis=1)] = 1
            rest[lined_up] = add_scaled(axes, -1.0, dot(axes, first), first)[lined_up]
        places = game.places(
            size / (max(situation.t - 1, 1) * problem.mu * radius),
            norm(situation.center) / radius,
            np.where(size > 0, ahead / np.maximum(size, math.ulp(0)), 1.0),
        )
        return cls(problem, first, along(rest, 1.0), places)

    def tilt(self, cosines: Array, sines: Array) -> Tilt:
        problem = self.problem
        tilts = add_scaled(
            cosines[:, None] * self.first, float(problem.dim > 1), sines, self.second
        )
        return Tilt(problem, along(tilts, problem.tilt_budget))


def unit_game(problem: Problem, learner: Learner[Any]) -> UnitGame:
    assert isinstance(learner, OgdTwoPoint)
    radius = problem.domain.outer_radius
    return UnitGame(
        problem.dim,
        problem.tilt_budget / (problem.mu * radius),
        problem.shrunk_domain.outer_radius / radius,
        tuple(problem.mu * learner.step_size(problem, t + 1) for t in range(problem.horizon)),
    )


@lru_cache(maxsize=4)
def worst_tail(game: UnitGame, regret: Regret) -> WorstTail:
    return solve_fixed_tail(game) if regret == "fixed" else solve_hindsight_tail(game)


def from_units(problem: Problem, regret: float) -> float:
    """A program's regret as the problem's, which also charges for the width of the probes."""
    return _unit(problem) * regret + _probing(problem, problem.horizon)


def _unit(problem: Problem) -> float:
    return problem.mu * problem.domain.outer_radius**2


def _probing(problem: Problem, rounds: int) -> float:
    return rounds * problem.mu / 2 * problem.probe_radius**2
