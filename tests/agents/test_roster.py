import functools
import math

import numpy as np
import pytest
from support import DOMAINS, Plain, match, regrets

from bco_gym import check_learner
from bco_gym.analysis.bounds import sharp
from bco_gym.loading.registry import REGISTRY

ROSTER = [name for name in REGISTRY["learner"] if name != "nevergrad"]


@pytest.mark.parametrize("dim", [1, 8])
def test_algorithm_one_is_the_papers(dim):
    game, x = match(adversary="random", episodes=1, dim=dim, mu=0.5), np.zeros(dim)
    alpha = math.log(math.e * 64) / 64
    for t in range(1, 65):
        np.testing.assert_allclose(game.commit().center[0], x, atol=1e-10)
        u, b = game.play(t).probe.direction[0], game.loss.tilts[0]
        plus, minus = (0.25 * q @ q + b @ q for q in (x + alpha * u, x - alpha * u))
        x = x - 2 / (0.5 * t) * dim * (plus - minus) / (2 * alpha) * u
        x *= min(1, (1 - 2 * alpha) / np.linalg.norm(x))


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("learner", [*ROSTER, Plain])
def test_every_learner_stays_in_every_domain(learner, domain):
    for attack in ("constant", "greedy"):
        game = match(learner, attack, 4, dim=3, domain=domain, horizon=100)
        for t in range(1, 101):
            for points in game.play(t).probe.points:
                np.testing.assert_allclose(game.problem.domain.project(points), points, atol=1e-10)


@pytest.mark.parametrize("learner", ROSTER)
def test_every_learner_keeps_the_contract_and_learns(learner):
    check_learner(learner, dim=1, horizon=6)
    own, idle = (
        regrets(name, "constant", dim=2, horizon=4000).mean() for name in (learner, "idle")
    )
    assert own == idle if learner == "idle" else own < 0.8 * idle


def test_ogd_meets_the_lower_bound():
    for dim in (1, 2, 8):
        assert regrets("ogd", "lower-bound", 1, dim=dim, horizon=1000)[0] == pytest.approx(3.742735)


D, T, G = 4, 2000, 4
# Each at D = r = μ = 1. Shrinking K to keep the queries inside costs at most 5G·log(eT) more.
# The orders are the sources'. Only ogd's constant was checked against its source.
SHRINKING = 5 * G * (1 + math.log(T))
PUBLISHED = {
    "ogd": G**2 * (1 + math.log(T)) / 2,
    "adx": G * math.log(T) * (D**2 * G + 4),
    "adx-multipoint": G * math.log(T) * (D * G + 4),
    "shamir": G * math.sqrt(D * T) + SHRINKING,
}


@functools.cache
def worst_mean(learner):
    attacks = ("constant", "switch", "random", "greedy", "leader", "lower-bound")
    options = {"dim": D, "horizon": T, "comparator": "-1,0,0,0"}
    return max(regrets(learner, name, 32, kind="fixed", **options).mean() for name in attacks)


@pytest.mark.parametrize("learner", [*PUBLISHED, "ogd-two-point"])
def test_learners_stay_below_a_bound_that_standing_still_breaks(learner):
    bound = PUBLISHED.get(learner) or sharp(match(dim=D, horizon=T).problem, 1.0).fixed
    assert worst_mean(learner) < bound < worst_mean("idle")


@pytest.mark.parametrize(
    ("learner", "horizon", "bound"),
    [
        ("l1-two-point", 40_000, 110.53 * G * 40_000**0.5),
        ("fkm", 20_000, 3 * G * 20_000 ** (5 / 6)),
    ],
)
def test_loose_bounds_hold_where_standing_still_first_breaks_them(learner, horizon, bound):
    options = {"dim": 1, "horizon": horizon, "comparator": [-1], "kind": "fixed"}
    own, idle = (regrets(name, "constant", **options).mean() for name in (learner, "idle"))
    assert own < bound < idle


@pytest.mark.parametrize(
    ("learner", "width"), [("fkm", 1), ("spsa", 2), ("adx-multipoint", 6), ("ogd", 5)]
)
def test_a_learner_gets_only_its_own_feedback(learner, width):
    assert match(learner, dim=5).play(1).values.shape == (8, width)
