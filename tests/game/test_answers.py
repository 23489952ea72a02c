"""A short-form adversary may answer with a dict, which is certified and plays as a batch."""

import numpy as np
import pytest
from support import HERE, match, regrets

import bco_gym
from bco_gym import InputError
from bco_gym.vectoriser import vectorise

SMALL = {"dim": 2, "horizon": 40}


def answering(answer):
    class Answers:
        def __init__(self, problem, rng):
            self.east = np.array([1.0, 0.0])

        def choose(self, t, x):
            return answer(t, self.east)

    return Answers


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (lambda t, east: {"tilt": 3 * east}, "constant"),
        (lambda t, east: {"tilt": 3 * east, "level": 100.0 * t}, "constant"),
        (lambda t, east: {"tilt": 3 * east, "level": t} if t > 9 else 3 * east, "constant"),
        (lambda t, east: {"tilt": [0, 0], "cone": 3}, "cone"),
    ],
)
def test_it_plays_what_the_named_attack_plays(answer, named):
    played = regrets(adversary=answering(answer), **SMALL)
    assert played == pytest.approx(regrets(adversary=named, **SMALL))


def test_it_is_certified_and_a_batch_equals_its_plain_objects():
    attack = answering(lambda t, east: {"tilt": east, "level": t, "cone": t % 3, "tip": east / 2})
    batch, plain = (
        bco_gym.run(adversary=attack, episodes=300, vectorise=batched, **SMALL, **HERE)
        for batched in (True, False)
    )
    assert (batch.certified, batch.vectorised, plain.vectorised) == (True, True, False)
    assert batch.regret == plain.regret


def test_a_long_trial_does_not_read_the_places_that_it_has_stopped_playing():
    game = match(
        adversary=answering(lambda t, east: {"tilt": east, "kink": 0.1}), horizon=600, dim=2
    )
    assert vectorise(game.adversary, game.problem).batched


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda t, east: {"tilt": east, "levle": 1}, "may have only"),
        (lambda t, east: {"level": 1}, "must be numbers"),
        (lambda t, east: {"tilt": east, "level": "1"}, "one number each"),
        (lambda t, east: {"tilt": east, "level": east}, "one number each"),
        (lambda t, east: {"tilt": east, "level": np.nan}, "levels must be"),
        (lambda t, east: {"tilt": east, "level": 1e30}, "levels must be"),
        (lambda t, east: {"tilt": 2 * east, "cone": 2}, "cone"),
        (lambda t, east: {"tilt": east, "cone": -1}, "cone"),
        (lambda t, east: {"tilt": east, "cone": 1, "tip": [0, 0, 0]}, "2 entries"),
        (lambda t, east: {"tilt": east, "cone": 1, "tip": east / t}, "stay in one place"),
        (lambda t, east: {"tilt": east, "cone": 1} if t > 1 else east, "round 1 with a dict"),
        (lambda t, east: {"tilt": east, "kink": 0} if t > 1 else east, "in every round"),
        (lambda t, east: {"tilt": east, "kink": -1}, "0 or more"),
    ],
)
def test_an_illegal_answer_is_refused(answer, message):
    with pytest.raises(InputError, match=message):
        regrets(adversary=answering(answer), **SMALL)


def test_under_uneven_curvature_a_level_plays_and_a_tilted_cone_is_refused():
    options = SMALL | {"loss": "ill-conditioned", "lipschitz": 30}
    raised, bare = (
        regrets(adversary=answering(answer), **options)
        for answer in (lambda t, east: {"tilt": east, "level": 5}, lambda t, east: east)
    )
    assert raised == pytest.approx(bare)
    with pytest.raises(InputError, match="ill-conditioned"):
        regrets(adversary=answering(lambda t, east: {"tilt": east, "cone": 0.1}), **options)
