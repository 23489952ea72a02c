"""Adversaries that play the moves of a solved program."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from bco_gym.arrays import Array, add_scaled, along, dot, norm
from bco_gym.losses import Tilt
from bco_gym.optimum.dynamic_program import Solution, UnitGame, solve
from bco_gym.optimum.fixed_tail import solve_fixed_tail
from bco_gym.optimum.hindsight_tail import solve_hindsight_tail
from bco_gym.optimum.tail_plan import TailPlan, WorstTail
from bco_gym.optimum.units import from_units, probing_cost, unit_game, unit_of_regret
from bco_gym.policies.views.invariant import tilt_sum
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Adversary, Learner, Situation
from bco_gym.streams import Stream

_TAIL_PROGRAMS = {"fixed": solve_fixed_tail, "hindsight": solve_hindsight_tail}


@lru_cache(maxsize=4)
def worst_tail(game: UnitGame, regret: Regret) -> WorstTail:
    return _TAIL_PROGRAMS[regret](game)


@dataclass(frozen=True, eq=False)
class BestForMean(Adversary):
    """The tilts with the largest mean regret."""

    game: UnitGame
    solution: Solution
    regret: Regret
    value: float
    """The program's own mean regret: a numerical optimum among tilts, and no certified bound."""

    @classmethod
    def solved(cls, problem: Problem, learner: Learner[Any], regret: Regret) -> "BestForMean":
        game = unit_game(problem, learner)
        solution = solve(game, regret)
        return cls(game, solution, regret, from_units(problem, solution.value))

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        plane = _Plane.of(self.game, situation)
        return plane.tilt(*self.solution.move(situation.t, plane.places))


@dataclass(frozen=True, eq=False)
class BestForTail(Adversary):
    """The tilts with the largest chance of passing the `target`."""

    game: UnitGame
    plan: TailPlan
    regret: Regret
    target: float

    @classmethod
    def solved(
        cls,
        problem: Problem,
        learner: Learner[Any],
        regret: Regret,
        delta: float,
        target: float | None = None,
    ) -> "BestForTail":
        """By default, the target is one that it passes with a chance a little above δ."""
        game = unit_game(problem, learner)
        tail = worst_tail(game, regret)
        if target is None:
            target = from_units(problem, tail.target(delta))
        return cls(game, tail.plan, regret, target)

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        problem, t, plane = situation.problem, situation.t, _Plane.of(self.game, situation)
        sure = situation.regret(self.regret) + probing_cost(problem, problem.horizon - t + 1)
        needed = (self.target - sure) / unit_of_regret(problem)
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
