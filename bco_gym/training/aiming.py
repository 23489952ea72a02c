"""Fits the target of `gambler` to one learner, by a short search."""

import math
from functools import partial
from typing import Any

import numpy as np

from bco_gym.adversaries.gambler import AimedGambler, safe_attack
from bco_gym.game.cost import is_quick, rough_seconds
from bco_gym.game.pilot import pilot
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.practice.fits import measure_par
from bco_gym.problem import REGRETS, PerRegret, Problem, Regret
from bco_gym.protocols import Learner
from bco_gym.runs.workers import Workers

_WORK = 32 * 10**6
"""Episodes × horizon × dim for each regret, with a batched learner: a few seconds."""
_TRIES = 5
_LEAST_WINS = 30


def aim_gamblers(
    problem: Problem, learner: Learner[Any], delta: float, workers: Workers
) -> PerRegret[str]:
    """For each regret, the name of a `gambler` with its options set for this learner and δ.

    Where the budget would show too few wins to search on, the target is the default above par.
    """
    work = _WORK if is_quick(problem, learner) else _WORK // 32
    episodes = min(work // (_TRIES * problem.horizon * max(problem.dim, 8)), 4096)
    pieces = [partial(_aim, problem, learner, regret, delta, episodes) for regret in REGRETS]
    seconds = rough_seconds(problem, 2 * _TRIES * episodes, learner, batches=2)
    return PerRegret(**dict(zip(REGRETS, workers.map(pieces, seconds), strict=True)))


def _aim(
    problem: Problem, learner: Learner[Any], regret: Regret, delta: float, episodes: int
) -> str:
    par = measure_par(problem, learner, safe_attack(regret), regret)
    target = GamblingView(regret, delta, par=par).aim(problem).target
    # Twice the chance that was asked for keeps the quantile clear of the losers.
    if episodes * (chance := min(2 * delta, 0.5)) >= _LEAST_WINS:
        reached, factor = {}, 2.0
        for _ in range(_TRIES):
            regrets = pilot(problem, learner, AimedGambler(regret, target, par), regret, episodes)
            reached[target] = level = float(np.quantile(regrets, 1 - chance))
            target = par + (target - par) * (factor if level > target else 1 / factor)
            factor = math.sqrt(factor)
        target = max(reached, key=reached.__getitem__)
    return f"gambler,regret={regret},target={target:.6g},par={par:.6g}"
