"""The search for a gambler's target."""

import math
from pathlib import Path

import numpy as np
from support import regrets

from bco_gym import make_problem
from bco_gym.analysis.statistics import quantile
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.runs.runner import Runner
from bco_gym.runs.workers import Workers
from bco_gym.search.gamblers import aim_gambler


def aimed(learner, regret, delta, **options):
    problem, player = make_problem(**options), load_learner(learner).player
    effort = {"episodes": 4096, "rounds": 10**7, "known": -math.inf, "name": str(delta)}
    steps = aim_gambler(problem, player, regret, delta, **effort)
    return Runner(Path(), Workers(1)).drive(steps, "", 0).name


def test_the_search_lowers_a_target_that_is_too_high_for_the_learner():
    found = aimed("shamir", "hindsight", 0.01, dim=4, horizon=64)
    unsearched = f"gambler,par={load_adversary(found).player.par}"
    before, after = (
        quantile(regrets("shamir", attack, 1024, dim=4), 0.01)[1] for attack in (unsearched, found)
    )
    assert before[1] < after[0]


def test_beyond_sampling_it_measures_par_and_keeps_the_default_target():
    rare, rarer = (
        load_adversary(aimed("ogd-two-point", "fixed", delta, horizon=256)).player
        for delta in (1e-4, 1e-8)
    )
    np.testing.assert_allclose([rare.par, rarer.par], 294.52, atol=1)
    assert rare.par < rare.target < rarer.target
