"""Rough figures for Algorithm 1, from which `gambler` gets its default target.

The forms follow from the analysis of gradient descent. The numbers marked as fitted come from the
dynamic programs of `optimal`, which the formulas meet to within about 5% of the regret.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

from bco_gym.problem import PerRegret, Problem, Regret


@dataclass(frozen=True)
class Odds:
    """How the centre's distance e from the comparator turns into regret."""

    price: float
    """Holding it there costs this many μe² a round."""
    payout: float
    """Drawing it in from round t gains this many μte²."""
    speed: float
    """A round draws it in by this many β/(μt)."""
    room: float
    """A fitted factor on the variance that a round can add while the centre stays in K."""


ODDS = PerRegret(fixed=Odds(0.25, 0.25, 2.0, 0.6), hindsight=Odds(1.0, 0.5, 1.0, 1.4))


def safe_gain(problem: Problem, regret: Regret, t: int) -> float:
    """What the attack with the best mean gains from round t on, besides its payout."""
    end, rate, free = problem.horizon + 1, _noise_rate(problem), _free_from(problem)
    gain = 0.0
    if t < free:
        payout = 0.25 * problem.mu * problem.domain.outer_radius**2 * free * (1 - free / end)
        gain += (free - t) * (_wall_gain(problem) + payout / free)
    if (start := max(t, free)) < end:
        gain += rate * math.log((end - _lag(problem)) / (start - _lag(problem)))
    if regret == "hindsight" and (rate := 0.66 * rate * (1 - 1 / problem.dim)):  # Fitted.
        delay = 4 * rate / (problem.tilt_budget * problem.domain.outer_radius)
        gain += rate * math.log((end + delay) / (t + delay))
    return gain


def stake(problem: Problem, regret: Regret, chance: float) -> float:
    """How far above the best mean regret a risky attack can end, with this probability."""
    chance = min(chance, 0.5)
    variance = 2 * (problem.dim - 1) / (problem.dim + 2) * problem.tilt_budget**2
    rounds = problem.horizon * (1 - _free_from(problem) / (problem.horizon + 1)) ** 3
    spread = problem.domain.outer_radius * math.sqrt(variance * ODDS[regret].room * rounds)
    # The tail is exponential in a long game, and Gaussian in a short one.
    exponential = -2 * math.log(chance) * variance / problem.mu
    gaussian = -NormalDist().inv_cdf(chance) * spread
    return exponential * gaussian / (math.hypot(exponential, gaussian) or 1.0)


def _noise_rate(problem: Problem) -> float:
    """Away from the wall, the noise in round t's step costs the learner this much, divided by t."""
    return problem.dim * problem.tilt_budget**2 / problem.mu


def _wall_gain(problem: Problem) -> float:
    reach = problem.shrunk_domain.outer_radius
    return problem.tilt_budget * reach + problem.mu * reach**2 / 2


def _lag(problem: Problem) -> float:
    return 1.7 * problem.dim  # Fitted.


def _free_from(problem: Problem) -> float:
    """The round from which steps are too short to throw the centre against K's wall."""
    rounds = _noise_rate(problem) / (_wall_gain(problem) or 1.0)
    return min(_lag(problem) + max(rounds, 1), problem.horizon + 1)
