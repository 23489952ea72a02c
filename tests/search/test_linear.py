import numpy as np
import pytest

import bco_gym
from bco_gym.adversaries.policy import PolicyAdversary
from bco_gym.game.match import Match
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.search.linear import LinearPolicies

PROBLEMS = [
    {},
    {"dim": 1},
    {"mu": 0},
    {"noise": 0.1},
    {"domain": "simplex"},
    {"domain": "box", "comparator": "0.3,-0.2,0"},
    {"loss": "ill-conditioned"},
    {"smooth_only": True},
    {"variation_bound": 20},
    {"regret": "switching", "switches": 2},
]


@pytest.mark.parametrize("options", PROBLEMS, ids=str)
@pytest.mark.parametrize("kind", ["fixed", "hindsight"])
def test_an_untrained_policy_plays_as_the_attack_that_it_names(kind, options):
    """Only then may the screening leave it out."""
    problem = bco_gym.make_problem(**{"dim": 3, "horizon": 24} | options)
    family, learner = LinearPolicies.of(problem, None), load_learner("shamir").player
    weights = family.usual(kind)
    named = load_adversary(family.usual_name(weights, problem)).player
    own, theirs = (
        Match(problem, learner, attack, 0, np.arange(4)).play().game.ledger.regret(kind)
        for attack in (PolicyAdversary(family.policy(weights[None])), named)
    )
    np.testing.assert_allclose(own, theirs, rtol=1e-6)
    weights[0] += 1e-3
    assert family.usual_name(weights, problem) is None
