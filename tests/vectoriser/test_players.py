"""A vectorised player is the plain one, to the last bit, however its batch is made up."""

import copy
import functools
import pickle
import runpy
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DOMAINS, EXAMPLES, TABLE, match

import bco_gym
from bco_gym.vectoriser import vectorise

ZOO = runpy.run_path(str(Path(__file__).with_name("zoo.py")))
LEARNERS = [*ZOO["LEARNERS"], runpy.run_path(str(EXAMPLES / "my_learner.py"))["MyLearner"]]
ADVERSARIES = [*ZOO["ADVERSARIES"], f"{EXAMPLES}/my_adversary.py:MyAdversary"]


@functools.cache
def vectorised(given, role="learner"):
    plain = getattr(match(**{role: given}, episodes=1), role)
    player = vectorise(plain, bco_gym.make_problem(horizon=64))
    # Small batches would soon go over to plain objects, and then nothing would be tested.
    player.herd = type("Herd", (player.herd,), {"thrifty": False})
    return player


def history(game, rounds):
    """Every centre, query and value of the next rounds, with a row for each episode."""
    rows = []
    for _ in range(rounds):
        game.play_round()
        rows += [game.center, *game.probe.points, game.values]
    return np.hstack(rows)


def assert_same_play(player, role="learner", rounds=40, **options):
    ours, plain = (match(**{role: side}, **options) for side in (player, player.plain))
    np.testing.assert_array_equal(history(ours, rounds), history(plain, rounds))
    return getattr(ours, f"{role}_state")


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.__name__)
def test_a_learner_plays_as_its_plain_objects_do(learner):
    player = vectorised(learner)
    assert (player.batched, player.name) == (True, player.plain.name)
    herd = assert_same_play(player, episodes=24)
    assert len(herd.alone) <= 2


@pytest.mark.parametrize(
    "adversary", ADVERSARIES, ids=lambda kind: getattr(kind, "__name__", "file")
)
def test_an_adversary_plays_as_its_plain_objects_do(adversary):
    assert not assert_same_play(vectorised(adversary, "adversary"), "adversary", episodes=24).alone


def test_an_adversary_picks_rows():
    game = match(adversary=ZOO["RowPicker"], **TABLE)
    player = vectorise(game.adversary, game.problem)
    assert not assert_same_play(player, "adversary", rounds=10, episodes=32, **TABLE).alone


@given(
    learner=st.sampled_from(LEARNERS),
    episodes=st.lists(st.integers(0, 30), min_size=8, max_size=14),
    domain=st.sampled_from(
        [{"domain": name} for name in DOMAINS] + [{"dim": 2}, {"domain": "box", "dim": 21}]
    ),
    adversary=st.sampled_from(["greedy", "random", "constant"]),
    seed=st.integers(0, 99),
    noise=st.sampled_from([0.0, 0.01]),
)
def test_any_batch_on_any_problem_matches_plain_objects(learner, domain, **options):
    assert_same_play(vectorised(learner), rounds=20, horizon=500, **domain, **options)


def test_options_reach_the_learner():
    game = match(functools.partial(ZOO["Descent"], radius=0.25), episodes=8)
    ours = match(vectorise(game.learner, game.problem), episodes=8).play(1)
    assert np.linalg.norm(ours.probe.points[0], axis=1) == pytest.approx(0.25)


@pytest.mark.parametrize("name", ["Clipped", "Restarts", "RarelyOdd"])
def test_an_episode_is_the_same_alone_and_in_batches_of_any_size(name):
    player = vectorise(vectorised(ZOO[name]).plain, bco_gym.make_problem(horizon=64))
    whole = history(match(player, episodes=150), 64)
    for episodes in ([77], [3, 77, 3, 149, 0, 8, 9, 10, 11, 12]):
        np.testing.assert_array_equal(
            history(match(player, episodes=episodes), 64), whole[episodes]
        )


def test_episodes_that_left_for_a_rare_operation_come_back():
    game = match(vectorised(ZOO["RarelyOdd"]), episodes=256).play(15)
    assert 0 < len(game.learner_state.alone) < 32
    assert [len(cohort.places) for cohort in game.play(16).learner_state.cohorts] == [256]


@pytest.mark.parametrize("name", ["Adam", "Frames", "Restarts", "Aliases", "RarelyOdd"])
def test_twins_go_on_as_those_of_plain_objects_do(name):
    player = vectorised(ZOO[name])
    games = [match(side, episodes=12).play(13) for side in (player, player.plain)]
    for indices in np.random.default_rng(0).integers(12, size=(2, 12)):
        for game in games:
            game.resample(indices)
        ours, plain = (history(game, 8) for game in games)
        np.testing.assert_array_equal(ours, plain)
        assert len(np.unique(ours, axis=0)) == 12


@pytest.mark.parametrize("name", ["Restarts", "Differences", "OnePoint"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(cloudpickle.dumps(x))])
def test_a_game_can_be_copied_midway(name, clone):
    game = match(vectorised(ZOO[name]), episodes=12).play(10)
    copied = clone(game)
    assert not copied.learner_state.alone
    np.testing.assert_array_equal(history(copied, 10), history(game, 10))


def test_a_pool_may_hold_vectorised_learners():
    players = [vectorised(ZOO[name]) for name in ("Adam", "Clipped")]
    games = [match(pool, episodes=40) for pool in (players, [x.plain for x in players])]
    np.testing.assert_array_equal(*(history(game, 10) for game in games))


def test_the_growth_of_a_kept_past_is_measured():
    problem = bco_gym.make_problem(horizon=400)
    growth = [
        vectorise(vectorised(ZOO[name]).plain, problem).round_bytes
        for name in ("Window", "Shuffled")
    ]
    assert growth == [32, 0]
