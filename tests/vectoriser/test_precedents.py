"""A call that is like an earlier one skips the plain call, and still does what plain objects do."""

import math

import numpy as np
import pytest
from support import EXAMPLES, Plain, match

from bco_gym import PlayerError
from bco_gym.vectoriser import calls, vectorise
from bco_gym.vectoriser.pace import Costs

pytestmark = pytest.mark.usefixtures("_stopped_clock")


def batched(learner):
    game = match(learner, horizon=16)
    player = vectorise(game.learner, game.problem)
    player.costs = Costs()
    return player


def test_only_the_first_rounds_call_functions_on_plain_values(monkeypatch):
    game, plain_calls = match(batched(f"{EXAMPLES}/my_learner.py:MyLearner"), episodes=32), []
    answer = calls.Arguments.answer
    monkeypatch.setattr(calls.Arguments, "answer", lambda *a: plain_calls.append(a) or answer(*a))
    game.play(4)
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


def test_calls_that_differ_in_any_way_keep_to_the_plain_objects():
    ours, plain = (match(each, episodes=32).play() for each in (batched(Changing), Changing))
    assert ours.learner_state.groups
    np.testing.assert_array_equal(ours.center, plain.center)


def test_an_error_in_the_first_episode_is_raised_though_the_call_has_a_precedent():
    class Learner(Plain):
        def tell(self, values):
            super().tell(values)
            math.sqrt(self.u[0] ** 2 - 9 * (self.t == 40))

    with pytest.raises(PlayerError, match=r"math domain error|nonnegative"):
        match(batched(Learner), episodes=32).play()
