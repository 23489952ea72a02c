from dataclasses import replace

import cvxpy
import numpy as np
import pytest
from oracle import minimum
from support import DOMAINS, HERE, match, regrets

import bco_gym
from bco_gym import InputError
from bco_gym.losses.custom import spot_check
from bco_gym.losses.raised import highest_level

MIXED = "phases,aim=2,push=[1,-0.2],shake=0.3,cone=[0.1,{}],tip=0.6,turn=0.5,flicker=0.5"


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("cone", [0.1, 0.9])
def test_hindsight_agrees_with_cvxpy(domain, cone):
    game = match(adversary=MIXED.format(cone), episodes=1, dim=3, domain=domain)
    tilt = slope = paid = 0
    while not game.game.over:
        game.play_round()
        tilt, slope = tilt + game.loss.tilts[0], slope + game.loss.slopes[0]
        paid += game.values.mean() - game.loss.levels[0]
    region, x = game.problem.domain, cvxpy.Variable(3)
    origin = region.to_user(np.zeros(region.dim))
    basis = np.array([region.to_user(axis) - origin for axis in np.eye(region.dim)])
    y = basis @ (x - origin)
    total = 32 * cvxpy.sum_squares(y) + tilt @ y + slope * cvxpy.norm(y - game.loss.tips[0])
    expected = paid - minimum(total, domain, x)
    assert game.game.ledger.regret("hindsight")[0] == pytest.approx(expected, rel=1e-6)


def test_cones_and_levels_keep_to_g_and_mu():
    game = match(adversary=MIXED.format(1), episodes=64, dim=3)
    assert not any(spot_check(game.play(t).loss, 64, t) for t in (1, 2, 40, 64))
    game.loss.slopes[3] *= 1.01
    assert game.loss.fault(64, 1)[0] == 3
    game.loss.levels[0] = 1.01 * highest_level(game.problem)
    assert "its levels must be" in game.loss.fault(64, 1)[1]


@pytest.mark.parametrize("options", [{}, {"loss": "ill-conditioned,condition=2"}])
def test_the_cone_charges_for_the_probe_radius(options):
    result = bco_gym.run(adversary="cone", horizon=64, dim=1, episodes=4, **options, **HERE)
    problem = bco_gym.make_problem(horizon=64, dim=1, **options)
    radius = problem.probe_radius
    for regret in (*result.regret.values(), result.regret.pseudo):
        assert regret.mean == pytest.approx(64 * radius * (problem.tilt_budget + radius / 2))


def test_levels_change_no_regret_but_mislead_a_learner_with_one_point():
    assert regrets(adversary="levels") == pytest.approx(regrets(adversary="leader"))
    plain, raised = (match("fkm", attack).play(1) for attack in ("leader", "levels"))
    assert set(np.round(raised.values - plain.values, 9).ravel()) == {-4, 4}


def test_a_tilted_cone_on_uneven_curvature_is_refused():
    with pytest.raises(InputError, match="must have no tilt"):
        regrets(adversary="phases,push=1,cone=0.1", loss="ill-conditioned,condition=2")


def test_a_cone_with_a_bad_tip_or_the_wrong_shape_is_refused():
    loss = match(adversary=MIXED.format(1), episodes=4, dim=3).play(1).loss
    assert "one slope and one tip" in replace(loss, slopes=loss.slopes[:1]).fault(4, 1)[1]
    assert "one slope and one tip" in replace(loss, tips=loss.tips[:1]).fault(4, 1)[1]
    loss.tips[2, 1] = np.nan
    assert loss.fault(4, 1) == (2, "its cone's tip is not finite.")
