"""A call that is like an earlier one skips the plain call, and still does what plain objects do."""

import math

import numpy as np
import pytest
from support import EXAMPLES, Plain, match

from bco_gym import PlayerError
from bco_gym.vectoriser import arithmetic, calls
from bco_gym.vectoriser.players import VectorisedLearner

pytestmark = pytest.mark.usefixtures("_stopped_clock")


def batched(learner):
    """Without the trial, which refuses a function that must be called for each episode."""
    player = VectorisedLearner(match(learner).learner)
    player.lookback = {}
    return player


def test_only_the_first_rounds_call_functions_on_plain_values(monkeypatch):
    game, plain_calls = match(batched(f"{EXAMPLES}/my_learner.py:MyLearner"), episodes=32), []
    answer = calls.Arguments.answer
    monkeypatch.setattr(calls.Arguments, "answer", lambda *a: plain_calls.append(a) or answer(*a))
    game.play(20)
    assert plain_calls
    plain_calls.clear()
    assert game.play().check_plainly() >= 2
    assert not plain_calls


class Changing(Plain):
    """Each call meets other constants, shapes, layouts and types as the rounds go by."""

    def tell(self, values):
        super().tell(values)
        square = np.outer(self.u, self.u + self.center)
        square = square.T if self.t % 2 else square
        part = square[: 2 + self.t % 3].sum(axis=self.t // 7 % 2)
        part = part.astype(np.float32) if self.t % 5 == 0 else part
        total = np.sum(np.abs(part) ** (2, 0.5, 2.0)[self.t // 11 % 3])
        kept = np.clip(self.center, -1e9, 1e9)
        kept *= 0  # This must not reach the centre.
        self.center = self.center / (1 + math.sqrt(total) / 100) + kept


class Contracting(Plain):
    """NumPy sums over these indices in an order that depends on the other axes."""

    def tell(self, values):
        super().tell(values)
        square = np.outer(self.u, np.exp(self.center)) * float(self.t > 20)
        total = np.einsum("ij,jk->i", square, square + 1) + np.einsum("ij,jk->", square, square)
        self.center = self.center / (1 + np.abs(total))


@pytest.mark.parametrize("learner", [Changing, Contracting])
def test_calls_that_differ_in_any_way_keep_to_the_plain_objects(learner):
    player = batched(learner)
    ours, plain = (match(each, episodes=32, horizon=200).play() for each in (player, learner))
    assert ours.learner_state.groups
    np.testing.assert_array_equal(ours.center, plain.center)


def test_an_error_in_the_first_episode_is_raised_though_the_call_has_a_precedent():
    class Learner(Plain):
        def tell(self, values):
            super().tell(values)
            math.sqrt(self.u[0] ** 2 - 9 * (self.t == 40))

    with pytest.raises(PlayerError, match=r"math domain error|nonnegative"):
        match(batched(Learner), episodes=32).play()


def test_a_draw_whose_weights_stop_fitting_is_refused():
    class Learner(Plain):
        def tell(self, values):
            super().tell(values)
            count = 3 + np.int64((self.t == 40) & (self.u[0] > 0.5))
            self.rng.choice(count, size=2, p=np.array([0.2, 0.3, 0.5]))

    with pytest.raises(PlayerError, match="same size"):
        match(batched(Learner), episodes=32).play()


def test_a_rule_that_once_rounds_otherwise_sets_no_precedent(monkeypatch):
    calls_made = []

    def rule(function, x):
        calls_made.append(x)
        return arithmetic.mapped(function, x) * (1 + 4e-16 * (len(calls_made) % 10 == 0))

    class Learner(Plain):
        def tell(self, values):
            super().tell(values)
            self.center = self.center * math.exp(-abs(self.u[0]))

    monkeypatch.setitem(arithmetic.NUMBER_RULES, math.exp, rule)
    ours, plain = (match(each, episodes=32).play() for each in (batched(Learner), Learner))
    assert len(calls_made) == 64
    np.testing.assert_array_equal(ours.center, plain.center)
