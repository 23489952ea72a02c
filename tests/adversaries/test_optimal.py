import pickle

import numpy as np
import pytest
from support import match, regrets, standard_errors_from

from bco_gym import InputError
from bco_gym.game.match import Match

SMALL = {"dim": 4, "horizon": 128, "lipschitz": 3}


@pytest.mark.parametrize(("kind", "expected"), [("fixed", 76.57), ("hindsight", 93.58)])
def test_its_value_and_its_play_match_the_reference(kind, expected):
    game = match(adversary=f"optimal,regret={kind}", episodes=8192, **SMALL).play()
    assert game.adversary.value == pytest.approx(expected, rel=0.005)
    assert game.game.ledger.regret(kind).mean() == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("ogd-two-point", {"dim": 1}),
        ("ogd-two-point", {"dim": 2, "domain": "ball,radius=2", "mu": 0.5}),
        ("ogd-two-point,step=0.05", {"dim": 3}),
    ],
)
def test_it_is_never_behind_a_script(learner, options):
    best = regrets(learner, "optimal", 4096, horizon=24, **options)
    for script in ("greedy", "leader", "leader,weight=0.5"):
        lead = best - regrets(learner, script, 4096, horizon=24, **options)
        assert lead.mean() >= 0 or standard_errors_from(lead, 0) < 4


@pytest.mark.parametrize(
    ("learner", "options", "reason"),
    [
        ("ogd-two-point", {"domain": "box"}, "rotation symmetry"),
        ("shamir", {}, "only how ogd-two-point moves"),
        ("ogd-two-point", {"noise": 0.1}, "without noise"),
        ("ogd-two-point", {"horizon": 10_000}, "limit of 2048"),
    ],
)
def test_it_refuses_where_it_would_be_wrong(learner, options, reason):
    with pytest.raises(InputError, match=reason):
        match(learner, "optimal", **options)


TAIL = "optimal,objective=tail,regret=fixed"


def test_it_passes_a_threshold_more_often_than_when_it_aims_elsewhere():
    low, high = (
        regrets(adversary=f"{TAIL},threshold={x}", episodes=8192, kind="fixed", **SMALL)
        for x in (85, 100)
    )
    for threshold, aimed, other in (85, low, high), (100, high, low):
        lead = (aimed > threshold) * 1.0 - (other > threshold)
        assert lead.mean() > 0
        assert standard_errors_from(lead, 0) > 4


def test_a_rarer_delta_raises_its_target():
    targets = [
        match(adversary=f"{TAIL},delta={x}", **SMALL).adversary.target for x in (0.1, 1e-3, 1e-12)
    ]
    assert targets == sorted(set(targets))


def test_a_tail_episode_is_the_same_alone_and_from_a_pickle():
    batch = match(adversary=TAIL, episodes=16, **SMALL).play()
    packed = pickle.dumps(batch.adversary)
    alone = Match(batch.problem, batch.learner, pickle.loads(packed), 0, np.array([11])).play()
    assert alone.game.ledger.fixed[0] == batch.game.ledger.fixed[11]
    assert len(packed) < 2_000_000


@pytest.mark.parametrize(
    ("adversary", "reason"),
    [
        ("optimal,objective=tail", "limit of 1024"),
        ("optimal,objective=median", "Unknown objective"),
        ("optimal,threshold=3", "goes with objective=tail"),
        (f"{TAIL},threshold=high", "finite number"),
        (f"{TAIL},delta=1e-13", "below its limit"),
    ],
)
def test_it_refuses_a_tail_that_it_cannot_aim_at(adversary, reason):
    with pytest.raises(InputError, match=reason):
        match(adversary=adversary, horizon=2000)
