"""The parameters that the sources give, those that follow the noise, and the old ones."""

import math

import numpy as np
import pytest
from support import match, regrets

from bco_gym import InputError
from bco_gym.agents.version_1 import as_it_played
from bco_gym.loading.registry import REGISTRY, built_in
from bco_gym.loading.spec import options_of

NOISY = ["adx", "shamir", "l1-two-point", "l2-two-point", "forward", "optimistic", "spsa"]
ONE_POINT = ["fkm", "adx-one-point", "residual"]


def reach(learner, t=1, order=2, **options):
    game = match(learner, "random", 1, **options).play(t)
    return np.linalg.norm(game.probe.points[-1][0] - game.center[0], order)


def test_the_radii_are_their_sources():
    options = {"dim": 8, "horizon": 4096}
    assert reach("fkm", **options) == pytest.approx(math.sqrt(8 * 4 / (3 * 8)) / 8)
    assert reach("l1-two-point", 9, 1, **options) == pytest.approx(3 * 9 / (400 * 3))
    assert reach("l2-two-point", 9, **options) == pytest.approx(1 / 3)
    cube = 64 * 16 * math.log(4096) / (8 * 4096)
    assert reach("adx-one-point", **options) == pytest.approx(cube ** (1 / 3))


@pytest.mark.parametrize("learner", [*NOISY, *ONE_POINT, "adx-multipoint", "ogd-two-point"])
def test_a_radius_is_used_and_must_fit(learner):
    order = 1 if learner == "l1-two-point" else 2
    assert reach(f"{learner},radius=0.3", order=order, noise=1) == pytest.approx(0.3)
    match(f"{learner},radius=0.3", "constant", domain="box").play()
    with pytest.raises(InputError, match="would leave K"):
        match(f"{learner},radius=0.6", domain="box").play(1)


@pytest.mark.parametrize("learner", NOISY)
def test_radii_that_follow_the_noise_beat_standing_still(learner):
    def worst(name):
        options = {"dim": 2, "horizon": 512, "noise": 1}
        return max(regrets(name, attack, **options).mean() for attack in ("constant", "leader"))

    assert worst(learner) < 0.6 * 2.5 * 512  # idle loses 2.5 a round to `constant`.
    assert worst(learner) < worst(f"{learner},assumed_noise=0")


def test_algorithm_one_keeps_the_papers_radius_under_noise():
    assert reach("ogd-two-point", noise=1) == pytest.approx(math.log(math.e * 64) / 64)


def test_residual_feedback_ignores_a_constant_in_the_losses():
    game = match("residual", "constant")
    learner, states = game.learner, []
    for constant in (0, 100):
        state = learner.start(game.problem, game.learner_stream)
        for t in range(1, 9):
            probe = learner.probe(state, t, game.learner_stream)
            state = learner.update(state, t, probe, probe.points[0][:, :1] + constant)
        states.append(state.center)
    assert states[0].any()
    np.testing.assert_allclose(*states, atol=1e-12)


def test_an_old_string_keeps_its_own_options_and_others_are_left_alone():
    assert as_it_played("fkm,bound=3") == "fkm,bound=3,theorem=1,assumed_noise=0"
    assert as_it_played("fkm.py:Mine,gain=2") == "fkm.py:Mine,gain=2"


WITH_RADIUS = [
    name for name in REGISTRY["learner"] if "radius" in options_of(built_in("learner", name))
]


@pytest.mark.parametrize(
    "learner",
    [
        *(f"{name},radius=1e-17" for name in WITH_RADIUS),
        "spsa,reach=1e-17",
        "spsa,radius=1.1e-11",  # It narrows with the rounds.
        "nevergrad,scale=1e-17",
        "nevergrad,optimizer=SPSA,scale=2e-11",
    ],
)
def test_queries_whose_values_would_cancel_are_refused(learner):
    with pytest.raises(InputError, match="would cancel"):
        match(learner)


@pytest.mark.parametrize("learner", ["hardened", "l1-two-point,probes=algorithm-1"])
def test_a_default_radius_has_the_same_limit(learner):
    thin = {"domain": "ellipsoid,axes=[1e6,0.1]", "mu": 1e-6, "horizon": 10**5}
    match("ogd-two-point", **thin)
    with pytest.raises(InputError, match="would cancel"):
        match(learner, **thin)


def test_the_least_radius_that_is_allowed_scores_as_a_wider_one():
    least, wider = (regrets(f"ogd-two-point,radius={r}", "random") for r in (1e-11, 1e-7))
    assert least == pytest.approx(wider, rel=1e-3)


def test_shamir_keeps_the_margin_that_it_is_given():
    game = match("shamir,margin=0.001", "constant", mu=0, dim=2).play()
    assert np.linalg.norm(game.center, axis=1) == pytest.approx(0.999)
    assert game.probe.radius == 0.001
    with pytest.raises(InputError, match="above the margin"):
        match("shamir,margin=0.001,radius=0.002")
