from dataclasses import replace

import numpy as np
import pytest
from support import regrets

from bco_gym import InputError, make_problem
from bco_gym.analysis.statistics import quantile
from bco_gym.loading.players import load_learner
from bco_gym.optimum import ceiling as module
from bco_gym.optimum.ceiling import ceiling, ceilings

OGD = "ogd-two-point"
DELTAS = [0.5, 0.1, 0.01, 0.002]


def computed(kind, deltas, learner=OGD, **options):
    return ceilings(make_problem(**options), load_learner(learner).player, kind, deltas)


def test_the_fixed_ceiling_matches_the_reference_and_its_attack_reaches_it():
    found = computed("fixed", [0.01, 1e-6, 1e-9], horizon=256)
    for value, reference in zip(found, [357.4, 441.7, 486.7], strict=True):
        assert reference <= value <= 1.015 * reference
    attack = "optimal,objective=tail,regret=fixed"
    low, high = quantile(regrets(OGD, attack, 32_768, kind="fixed", horizon=256), 0.01)[1]
    assert low <= found[0] <= 1.02 * high


def test_the_hindsight_attack_comes_near_its_ceiling_and_beats_the_mean_attack():
    size = {"dim": 2, "horizon": 24, "domain": "ball,radius=2", "mu": 0.5}
    tail, mean = (
        quantile(regrets(OGD, attack, 16_384, **size), 0.01)[1]
        for attack in ("optimal,objective=tail", "optimal")
    )
    assert mean[1] < tail[0]
    assert computed("hindsight", [0.01], **size)[0] <= 1.15 * tail[0]


@pytest.mark.parametrize(
    ("kind", "learner", "options"),
    [
        ("fixed", OGD, {"dim": 1, "horizon": 64}),
        ("fixed", OGD, {"dim": 8, "horizon": 64}),
        ("fixed", OGD, {"dim": 64, "horizon": 24}),
        ("fixed", OGD, {"dim": 2, "horizon": 48, "domain": "ball,radius=3", "mu": 0.5}),
        ("fixed", f"{OGD},step_scale=0.1", {"dim": 3, "horizon": 64}),
        ("fixed", f"{OGD},step_scale=0", {"dim": 3, "horizon": 16}),
        ("fixed", f"{OGD},step=0.02", {"dim": 5, "horizon": 48, "lipschitz": 1.5}),
        ("fixed", OGD, {"dim": 3, "horizon": 16, "lipschitz": 1}),
        ("hindsight", OGD, {"dim": 1, "horizon": 32}),
        ("hindsight", OGD, {"dim": 2, "horizon": 24, "domain": "ball,radius=2", "mu": 0.5}),
        ("hindsight", f"{OGD},step=0.05", {"dim": 3, "horizon": 16, "comparator": [0.3, 0, 0]}),
    ],
)
def test_no_attack_plays_a_quantile_above_the_ceiling(kind, learner, options):
    limits = computed(kind, DELTAS, learner, **options)
    assert limits == sorted(limits)
    aimed = [f"optimal,objective=tail,regret={kind},delta={delta}" for delta in DELTAS[1:]]
    for attack in *aimed, f"gambler,regret={kind}", "greedy", "leader", "constant", "switch":
        sample = regrets(learner, attack, 4096, kind=kind, **options)
        lows = [quantile(sample, delta)[1][0] for delta in DELTAS]
        assert np.less_equal(lows, limits).all(), (attack, lows, limits)


def test_a_ceiling_that_its_own_attack_refutes_is_withheld(monkeypatch):
    solve = module.worst_tail

    def too_low(*arguments):
        return replace(tail := solve(*arguments), regrets=0.9 * tail.regrets)

    monkeypatch.setattr(module, "worst_tail", too_low)
    assert computed("fixed", [0.01], dim=8, horizon=64) == [None]


def test_it_scales_with_the_losses():
    [unit], [scaled] = (
        computed("fixed", [0.01], horizon=64, lipschitz=4 * k, mu=k) for k in (1, 8)
    )
    assert scaled == pytest.approx(8 * unit)


@pytest.mark.parametrize(
    ("kind", "learner", "options", "delta"),
    [
        ("fixed", OGD, {"domain": "box"}, 0.01),
        ("fixed", OGD, {"loss": "kink"}, 0.01),
        ("fixed", OGD, {"noise": 0.1}, 0.01),
        ("fixed", OGD, {"dim": 2, "comparator": [0.5, 0]}, 0.01),
        ("fixed", OGD, {"horizon": 10**6}, 0.01),
        ("fixed", OGD, {}, 1e-13),
        ("fixed", "shamir", {}, 0.01),
        ("hindsight", OGD, {"horizon": 1025}, 0.01),
    ],
)
def test_it_is_none_where_it_would_be_wrong_or_slow(kind, learner, options, delta):
    assert ceiling(make_problem(**options), load_learner(learner).player, kind, delta) is None


def test_it_refuses_a_delta_that_is_no_probability():
    with pytest.raises(InputError, match="delta"):
        computed("fixed", [0], horizon=16)


def test_the_ceiling_of_fixed_regret_is_withheld_where_another_point_is_judged():
    problem, learner = make_problem(dim=2, horizon=16), load_learner(OGD).player
    judged = problem.judged_at(np.array([0.5, 0.0]))
    assert ceiling(problem, learner, "fixed", 0.01)
    assert ceiling(judged, learner, "fixed", 0.01) is None
