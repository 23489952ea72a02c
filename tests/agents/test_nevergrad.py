import numpy as np
import pytest
from support import DOMAINS, HERE, match, regrets

import bco_gym
from bco_gym import InputError, check_learner


@pytest.mark.parametrize("optimizer", ["OnePlusOne", "SPSA", "CMA", "TwoPointsDE"])
def test_real_optimisers_repeat_and_beat_standing_still(optimizer):
    learner = f"nevergrad,optimizer={optimizer}"
    check_learner(learner, dim=2, horizon=32)
    own, idle = (regrets(name, "constant", 2, dim=2, horizon=400) for name in (learner, "idle"))
    assert own.mean() < 0.9 * idle.mean()


@pytest.mark.parametrize("domain", DOMAINS)
def test_queries_stay_inside_and_pairs_stay_symmetric(domain):
    for optimizer in ("SPSA", "OnePlusOne"):
        game = match(
            f"nevergrad,optimizer={optimizer},scale=1", "constant", 1, dim=3, domain=domain
        )
        for t in range(1, 65):
            points = np.concatenate(game.play(t).probe.points)
            assert game.problem.domain.contains(points).all()
            np.testing.assert_allclose(points.mean(axis=0), game.center[0], atol=1e-12)


def test_an_unknown_optimiser_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'OnePlusOne'"):
        match("nevergrad,optimizer=OnePlusOn")


@pytest.mark.parametrize("optimizer", ["Powell", "Cobyla", "CmaFmin2", "NGOpt", "MetaModel"])
def test_an_optimiser_that_cannot_repeat_an_episode_is_refused_by_name(optimizer):
    with pytest.raises(InputError, match=f"{optimizer} cannot play.*Choose another"):
        bco_gym.run(learner=f"nevergrad,optimizer={optimizer}", dim=2, horizon=200, **HERE)
