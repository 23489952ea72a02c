import math

import numpy as np
import pytest
from support import HERE, match

import bco_gym
from bco_gym.game.ledger import _charge


def test_all_three_regrets_match_their_definitions():
    options = {"dim": 3, "horizon": 50, "comparator": "0.2,0,-0.3"}
    game, charges, tilts = match(adversary="leader,weight=0.3", episodes=40, **options), 0, 0
    for t in range(1, 51):
        loss = game.play(t).loss
        charges += sum((q * q).sum(1) / 2 + (q * loss.tilts).sum(1) for q in game.probe.points) / 2
        tilts = tilts + loss.tilts

    def total(points):
        return 25 * (points * points).sum(-1) + (tilts * points).sum(-1)

    def best(sums):
        return -sums / np.maximum(50, np.linalg.norm(sums, axis=-1, keepdims=True))

    found = bco_gym.run(adversary="leader,weight=0.3", episodes=40, **options, **HERE).regret
    assert found.fixed.mean == pytest.approx((charges - total(np.array([0.2, 0, -0.3]))).mean())
    assert found.hindsight.max == pytest.approx((charges - total(best(tilts))).max())
    assert found.pseudo.mean == pytest.approx((charges - total(best(tilts.mean(axis=0)))).mean())


def test_a_constant_in_every_loss_changes_nothing():
    def attack(height):
        class Lifted:
            def __init__(self, problem, rng):
                pass

            def choose(self, t, x):
                return self

            def value(self, x):
                return height + x @ x / 2 + x[0] / 2

            def gradient(self, x):
                return x + np.array([0.5, 0])

        return match("ogd", Lifted, 1, dim=2, horizon=300).play().game.ledger

    plain, lifted = attack(0), attack(1e6)
    for kind in ("fixed", "hindsight"):
        assert lifted.regret(kind) == pytest.approx(plain.regret(kind), abs=1e-6)


def test_small_charges_are_not_lost_beside_a_large_sum():
    fixed, carry = np.array([1e9]), np.zeros(1)
    for _ in range(1000):
        _charge(fixed, carry, np.zeros(1), np.array([[1e-8]]), np.zeros(1))
    assert fixed[0] == math.fsum([1e9, *[1e-8] * 1000])


def test_the_leader_follows_each_round_and_each_copy_whatever_is_done_to_an_earlier_one():
    game = match(adversary="random", episodes=4, dim=3)
    for t in (1, 2, 3):
        game.play(t).game.ledger.total.leader()[:] = np.nan
        game.resample(np.array([3, 0, 0, 1]))
        total = game.game.ledger.total
        assert total.leader() == pytest.approx(game.problem.domain.project(-total.tilt_sum / t))
