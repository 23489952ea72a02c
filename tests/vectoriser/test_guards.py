"""The guards catch faults that are put in on purpose, and a slow batch gives up in time."""

import itertools
import math

import numpy as np
import pytest
from support import Plain, match

from bco_gym.analysis.splitting import Experiment, Selection, populate
from bco_gym.vectoriser import NotVectorisable, arithmetic, pace, packing, vectorise
from bco_gym.vectoriser.batched import Batched
from bco_gym.vectoriser.guards import chosen_for_check

pytestmark = pytest.mark.usefixtures("_stopped_clock")


def shrinking(when):
    class Learner(Plain):
        def tell(self, values):
            super().tell(values)
            if when(self):
                self.center = self.center * math.exp(-abs(self.u[0]))

    game = match(Learner, horizon=16)
    return vectorise(game.learner, game.problem)


def spoil_exp(monkeypatch):
    """The last bits are wrong in every episode but a group's first, which a new call checks."""

    def rule(function, x):
        answers = arithmetic.mapped(function, x)
        answers[1:] *= 1 - 4e-16
        return answers

    monkeypatch.setitem(arithmetic.NUMBER_RULES, math.exp, rule)


def test_a_sample_catches_an_error_in_the_last_bits(monkeypatch):
    player = shrinking(lambda self: self.t == 30)
    assert match(player, episodes=800, horizon=40).play().check_plainly() == 4
    spoil_exp(monkeypatch)
    game = match(player, episodes=800, horizon=40).play()  # Without the check, nothing is paid.
    with pytest.raises(NotVectorisable, match=r"a plain object plays episode \d+ differently"):
        game.check_plainly()


def test_splitting_is_checked_too(monkeypatch):
    game = match(shrinking(lambda self: self.t == 30), horizon=40)
    experiment = Experiment(game.problem, game.learner, game.adversary, "fixed", 0, 256)
    assert len(populate(experiment, Selection(), "test")["regrets"]) == 256
    spoil_exp(monkeypatch)
    with pytest.raises(NotVectorisable, match="differently"):
        populate(experiment, Selection(), "test")


def test_a_rare_branch_is_caught_though_the_batch_erased_its_effect(monkeypatch):
    class Learner(Plain):
        stuck = 0

        def tell(self, values):
            self.stuck = 1 if self.t == 20 and self.rng.random() < 0.003 else self.stuck
            before = self.center
            super().tell(values)
            self.center = np.where(self.stuck, before, self.center)

    def forgetful(states, sizes, joined=packing.joined):
        state = joined(states, sizes)
        flags = [type(x) is Batched and x.stacked.dtype == int for x in state.numbers]
        state.numbers = [0 if flag else x for flag, x in zip(flags, state.numbers, strict=True)]
        return state

    game = match(Learner, horizon=16)
    player = vectorise(game.learner, game.problem)
    monkeypatch.setattr(packing, "joined", forgetful)
    game = match(player, episodes=1000, horizon=40).play()
    with pytest.raises(NotVectorisable, match="differently"):
        game.check_plainly()
    game.learner_state.sides.clear()  # The random sample alone misses it.
    assert game.check_plainly() == 4


def test_each_side_that_was_taken_gets_an_episode_among_the_places_that_are_asked_for():
    stream, places = match(episodes=200).learner_stream, np.arange(100, 200)
    sides = [
        np.isin(np.arange(200), takers) for takers in ([3, 150], [120], [7], [120, 199], [101])
    ]
    chosen = set(chosen_for_check(stream, places, sides))
    assert {101, 120, 150} < chosen <= set(places)
    assert len(chosen) == 4


def time_against_plain_objects(costs):
    """For a batch whose rounds take these shares of the time of a round of plain objects."""
    horizon = len(costs)
    timer = pace.Pace(1.0, horizon, 1)
    for t, cost in enumerate(costs, 1):
        timer.this_round += cost
        if timer.is_losing(t, 1):
            return timer.spent / horizon + 1
    return timer.spent / horizon


@pytest.mark.parametrize("horizon", [100, 1000, 10_000])
def test_a_batch_gives_up_before_it_costs_much_more_than_plain_objects(horizon):
    when = np.arange(horizon) / horizon
    for level, growth, start in itertools.product([0.02, 0.2, 0.4, 3], [0, 0.5, 2, 50], [0, 0.5]):
        ratio = time_against_plain_objects(level + growth * np.maximum(0, when - start))
        assert ratio <= 1.3, (level, growth, start)
        assert ratio < 0.3 or level > 0.3 or growth


def test_a_batch_that_gives_up_goes_on_with_the_same_numbers(monkeypatch):
    player = shrinking(lambda self: self.u[0] > 0)
    games = [match(side, episodes=64).play(20) for side in (player, player.plain)]
    assert games[0].learner_state.groups
    monkeypatch.setattr(pace, "clock", itertools.count().__next__)
    np.testing.assert_array_equal(*(game.play().center for game in games))
    assert not games[0].learner_state.groups
