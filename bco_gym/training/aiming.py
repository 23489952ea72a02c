"""Fits the target of `gambler` to one learner, from a few pilot episodes."""

import math
from functools import partial
from typing import Any

import numpy as np

from bco_gym.adversaries.gambler import Gambler
from bco_gym.adversaries.greedy import Greedy
from bco_gym.adversaries.learned import Learned
from bco_gym.arrays import Array
from bco_gym.game.cost import is_quick, rough_seconds
from bco_gym.game.match import Match, dry_run
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.problem import REGRETS, PerRegret, Problem, Regret
from bco_gym.protocols import Adversary, Learner
from bco_gym.runs.workers import Workers

_WORK = 32 * 10**6
"""Episodes × horizon × dim for each regret, with a batched learner: a few seconds."""
_TRIES = 5
_LEAST_WINS = 30


def aim_gamblers(
    problem: Problem, learner: Learner[Any], delta: float, seed: int, workers: Workers
) -> PerRegret[str]:
    """For each regret, the name of a `gambler` with its options set for this learner and δ."""
    pieces = [partial(_aim, problem, learner, regret, delta, seed) for regret in REGRETS]
    seconds = 2 * rough_seconds(problem, _affordable(problem, learner), learner)
    return PerRegret(*workers.map(pieces, seconds))


def _affordable(problem: Problem, learner: Learner[Any]) -> int:
    work = _WORK if is_quick(problem, learner) else _WORK // 32
    return work // (problem.horizon * max(problem.dim, 8))


def _aim(problem: Problem, learner: Learner[Any], regret: Regret, delta: float, seed: int) -> str:
    def play(adversary: Adversary, episodes: int) -> Array:
        batches = -(-episodes // dry_run(problem, learner, adversary).batch_size())
        parts = np.array_split(np.arange(episodes), batches)
        matches = (Match(problem, learner, adversary, seed, part, "aim") for part in parts)
        return np.concatenate([match.play().game.ledger.regret(regret) for match in matches])

    affordable = _affordable(problem, learner)
    safe = play(Greedy() if regret == "fixed" else Learned(), min(max(affordable, 8), 128))
    par = float(safe.mean())
    # Where safe play varies by itself, as against a learner with rare failures, that is a stake.
    target = max(GamblingView(regret, delta, par=par).aim(problem).target, par + safe.std())
    # Twice the chance that was asked for keeps the quantile clear of the losers.
    chance, episodes = min(2 * delta, 0.5), min(affordable // _TRIES, 4096)
    if episodes * chance >= _LEAST_WINS:
        reached, factor = {}, 2.0
        for _ in range(_TRIES):
            regrets = play(Gambler(regret, delta, target, par), episodes)
            reached[target] = level = float(np.quantile(regrets, 1 - chance))
            target = par + (target - par) * (factor if level > target else 1 / factor)
            factor = math.sqrt(factor)
        target = max(reached, key=reached.__getitem__)
    return f"gambler,regret={regret},target={target:.6g},par={par:.6g}"
