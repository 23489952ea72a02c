"""Which problems the programs cover, and how to scale one to their units, where D = μ = 1."""

from typing import Any

from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.domains.ball import Ball
from bco_gym.optimum.dynamic_program import UnitGame
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Learner

MAX_HORIZON = {
    "mean": {"fixed": 2048, "hindsight": 2048},
    "tail": {"fixed": 20_000, "hindsight": 1024},
}
"""For each objective, the regrets that have a program, and the longest game that it solves."""


def obstacle(problem: Problem, learner: Learner[Any], regret: Regret, objective: str) -> str | None:
    """Why no program covers this case, or None if one does."""
    if regret not in MAX_HORIZON[objective]:
        return f"it has no program for {regret} regret"
    if not isinstance(problem.domain, Ball) or problem.family.condition != 1:
        return "it needs the rotation symmetry of a ball with evenly curved losses"
    if not problem.mu:
        return "it needs μ > 0"
    if problem.assumptions.keys() - {"smooth_only"}:
        return "it knows only an adaptive adversary that may play any tilt"
    judged = problem.comparator if problem.judged_point is None else problem.judged_point
    if regret == "fixed" and (problem.off_center or judged.any()):
        return "a comparator off the origin breaks the rotation symmetry"
    if type(learner) is not OgdTwoPoint or problem.noise:
        return "it knows only how ogd-two-point moves, on values without noise"
    if learner.radius:
        return "it knows only the paper's probe radius"
    if problem.horizon > (limit := MAX_HORIZON[objective][regret]):
        return f"the horizon is past its limit of {limit}"
    return None


def unit_game(problem: Problem, learner: Learner[Any]) -> UnitGame:
    assert isinstance(learner, OgdTwoPoint)
    radius = problem.domain.outer_radius
    return UnitGame(
        problem.dim,
        problem.tilt_budget / (problem.mu * radius),
        problem.shrunk_domain.outer_radius / radius,
        tuple(problem.mu * learner.step_size(problem, t + 1) for t in range(problem.horizon)),
    )


def from_units(problem: Problem, regret: float) -> float:
    """A program's regret as the problem's, which also charges for the width of the probes."""
    return unit_of_regret(problem) * regret + probing_cost(problem, problem.horizon)


def unit_of_regret(problem: Problem) -> float:
    return problem.mu * problem.domain.outer_radius**2


def probing_cost(problem: Problem, rounds: int) -> float:
    """What the learner pays in so many rounds for querying at the distance α from its centre."""
    return rounds * problem.mu / 2 * problem.probe_radius**2
