import numpy as np
from support import regrets

from bco_gym import make_problem
from bco_gym.analysis.statistics import quantile
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.runs.workers import Workers
from bco_gym.training import aiming


def aimed(learner, delta, **options):
    problem, player = make_problem(**options), load_learner(learner).player
    return aiming.aim_gamblers(problem, player, delta, Workers(1))


def test_an_aimed_gambler_beats_the_default_one_where_that_aims_too_high(monkeypatch):
    monkeypatch.setattr(aiming, "_WORK", 5 * 10**6)
    learner, size = "ogd-two-point", {"horizon": 64}
    default, fitted = (
        quantile(regrets(learner, attack, 4096, kind="fixed", **size), 0.01)[1]
        for attack in ("gambler,regret=fixed", aimed(learner, 0.01, **size).fixed)
    )
    assert fitted[0] > default[1]


def test_beyond_sampling_it_measures_par_and_keeps_the_default_stake():
    rare, rarer = (
        load_adversary(aimed("ogd-two-point", delta, horizon=256).fixed).player.aimed
        for delta in (1e-4, 1e-8)
    )
    np.testing.assert_allclose([rare.par, rarer.par], 294.52, atol=1)
    assert rare.par < rare.target < rarer.target
