"""The search for a gambler's target."""

import math
from pathlib import Path

import numpy as np
import pytest
from support import Plain, regrets

from bco_gym import make_problem
from bco_gym.adversaries.gambler import safe_attack
from bco_gym.analysis.statistics import quantile
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.practice.fits import measure_par
from bco_gym.runs.runner import Runner
from bco_gym.runs.workers import Workers
from bco_gym.search.gamblers import aim_gambler
from bco_gym.vectoriser import vectorise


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


@pytest.mark.parametrize("regret", ["fixed", "hindsight"])
def test_a_vectorised_learner_has_the_par_that_the_gambler_would_measure(regret):
    problem = make_problem(dim=2, horizon=32)
    learner = vectorise(load_learner(Plain).player, problem)
    effort = {"episodes": 0, "rounds": 10**6, "known": 0.0, "name": ""}
    steps = aim_gambler(problem, learner, regret, 0.01, **effort)
    found = Runner(Path(), Workers(1)).drive(steps, "", 0).name
    assert found.endswith(f",par={measure_par(problem, learner, safe_attack(regret), regret):.6g}")
    assert len([*Path("cache").iterdir()]) == 2  # Both pars together, and then the target.
