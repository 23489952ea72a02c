"""Rewards for the tail, and the game's own numbers in `info`."""

from dataclasses import dataclass
from functools import partial

import gymnasium
import numpy as np
import pytest
from support import regrets

import bco_gym
from bco_gym import InputError
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.envs.sb3 import make_vec_env

SEATS = {"bco_gym/Adversary-v1": 1, "bco_gym/Learner-v1": -1}


def episode(envs, horizon=16):
    envs.reset(seed=0)
    steps = [envs.step(np.full(envs.action_space.shape, 0.3)) for _ in range(horizon)]
    return np.array([step[1] for step in steps]), steps[-1][-1]


@pytest.mark.parametrize("name", SEATS)
@pytest.mark.parametrize("regret", ["fixed", "hindsight"])
def test_the_return_is_the_chance_or_the_amount_of_an_excess(name, regret):
    def make(**options):
        return gymnasium.make_vec(name, 16, horizon=16, regret=regret, **options)

    final = episode(make())[1][f"regret_{regret}"]
    for threshold in (np.sort(final)[7], -1000):
        wanted = {"exceeds": final > threshold, "excess": np.maximum(final - threshold, 0)}
        for reward, expected in wanted.items():
            rewards, _ = episode(make(reward=reward, threshold=threshold))
            assert not rewards[:-1].any()
            assert rewards[-1].tolist() == (SEATS[name] * expected).tolist()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("wrapper_class", [None, gymnasium.wrappers.ClipAction])
@pytest.mark.parametrize("by_method", [False, True])
def test_a_new_threshold_counts_from_the_next_episode(wrapper_class, by_method):
    options = {"horizon": 16, "reward": "exceeds", "threshold": 0, "wrapper_class": wrapper_class}
    envs = make_vec_env("bco_gym/Adversary-v1", 2, **options)
    envs.reset()
    change = partial(envs.env_method, "set_wrapper_attr") if by_method else envs.set_attr
    change("threshold", np.float32(1e6))
    rewards = [envs.step(np.tile([1.0, 0], (2, 1)))[1][0] for _ in range(32)]
    assert (sum(rewards[:16]), sum(rewards[16:]), envs.get_attr("threshold")) == (1, 0, [1e6] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reward": "exceeds"}, "needs threshold="),
        ({"threshold": 3}, "goes with reward="),
        ({"reward": "exceed", "threshold": 3}, "Did you mean 'exceeds'"),
        ({"reward": "excess", "threshold": float("nan")}, "finite number"),
        ({"target": 300}, 'reward="exceeds"'),
    ],
)
def test_a_reward_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make("bco_gym/Adversary-v1", **options)


@dataclass(frozen=True)
class InPlace(OgdTwoPoint):
    """It spoils the round's arrays once it has used them, as a user's learner may."""

    def update(self, state, t, probe, values):
        moved = super().update(state, t, probe, values)
        probe.direction[:], values[:] = 0, 0
        return moved


@pytest.mark.parametrize("learner", ["ogd-two-point", InPlace(), "fkm", "adx-multipoint"])
def test_info_has_the_centre_to_attack_and_the_last_rounds_queries_and_values(learner):
    env = gymnasium.make("bco_gym/Adversary-v1", learner=learner, view="raw", dim=3, horizon=64)
    tilt, (_, info) = np.array([0.5, 0, -0.5]), env.reset(seed=0)
    shapes = {name: np.shape(value) for name, value in info.items()}
    for _ in range(8):
        attacked = info["center"].copy()
        info["center"][:] = 9  # It is the wrapper's own.
        observation, *_, info = env.step(tilt)
        queries = info["queries"]
        assert {name: np.shape(value) for name, value in info.items()} == shapes
        assert info["center"] == pytest.approx(observation[1:4], abs=1e-6)
        assert info["values"] == pytest.approx((queries**2).sum(axis=1) / 2 + queries @ (3 * tilt))
        assert 0 < np.linalg.norm(queries - attacked, axis=1).max() < 1
        if len(queries) == 2:
            assert queries.mean(axis=0) == pytest.approx(attacked)


def test_an_oblivious_adversary_learns_nothing_from_info():
    envs = gymnasium.make_vec("bco_gym/Adversary-v1", 2, oblivious=True, horizon=16)
    envs.reset(seed=0)
    for _ in range(16):
        info = envs.step(np.ones(envs.action_space.shape))[-1]
        assert not info.keys() & {"center", "queries", "values"}


class OwnView(gymnasium.Wrapper):
    def __init__(self, env, keys):
        super().__init__(env)
        self.keys, self.observation_space = keys, gymnasium.spaces.Box(-1, 1, (2,), np.float64)

    def reset(self, **options):
        _, info = self.env.reset(**options)
        return self.view(info), info

    def step(self, action):
        _, *rest, info = self.env.step(action)
        return self.view(info), *rest, info

    def view(self, info):
        numbers = np.concatenate([np.ravel(info[key]) for key in self.keys])
        return np.sin(numbers.cumsum()[-2:] + numbers @ np.arange(len(numbers)) / 8 + 1)


@pytest.mark.parametrize(
    ("seat", "opponent"),
    [("adversary", "ogd-two-point"), ("adversary", "adx-multipoint"), ("learner", "greedy")],
)
def test_a_view_built_from_info_plays_in_a_match_as_in_the_environment(seat, opponent):
    attacks = seat == "adversary"
    keys = ["center", "queries", "values", *["regret_hindsight"] * attacks]
    other = {"learner" if attacks else "adversary": opponent}
    game = gymnasium.make(f"bco_gym/{seat.title()}-v1", dim=2, horizon=16, view="raw", **other)
    env = OwnView(game, keys)
    observation, _ = env.reset(seed=0)
    for _ in range(16):
        observation, *_, info = env.step(observation)
    kind = bco_gym.PolicyAdversary if attacks else bco_gym.PolicyLearner
    for player in (
        kind(lambda seen: seen, env=env),
        kind(lambda seen: seen, view="raw", wrap=lambda game: OwnView(game, keys)),
    ):
        player.fingerprint()
        [played] = regrets(**{seat: player}, **other, episodes=1, dim=2, horizon=16)
        assert played == pytest.approx(info["regret_hindsight"], rel=1e-9)
