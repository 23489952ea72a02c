"""What other libraries ask of an environment, so that none of them need be installed."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers

from bco_gym import InputError
from bco_gym.envs import pettingzoo

each_seat = pytest.mark.parametrize("name", ["bco_gym/Adversary-v1", "bco_gym/Learner-v1"])


@each_seat
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_torchrl_offers_frameskip_and_drops_it_on_pythons_usual_error(name, make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        make(name, frameskip=1)
    with pytest.raises(InputError, match="Did you mean 'horizon'"):
        make(name, horizn=8)


@each_seat
def test_skrl_finds_gymnasium_among_the_direct_bases_and_renders_by_call(name):
    envs = gymnasium.make_vec(name, 2, horizon=8, render_mode="rgb_array")
    for env in (gymnasium.make(name).unwrapped, envs):
        assert any(base.__module__.startswith("gymnasium.") for base in type(env).__bases__)
    envs.reset(seed=0)
    assert [frame.shape for frame in envs.call("render")] == [(400, 400, 3)] * 2


@each_seat
def test_minari_gets_infos_of_one_shape_and_a_spec_in_json(name):
    env = gymnasium.make(name, horizon=8)
    infos = [env.reset(seed=0)[1], *(env.step(env.action_space.sample())[4] for _ in range(8))]
    shapes = [{key: getattr(v, "shape", type(v)) for key, v in info.items()} for info in infos]
    numbers = {"center": (8,), "queries": (2, 8), "values": (2,)}
    assert shapes == [{"regret_fixed": float, "regret_hindsight": float} | numbers] * 9
    spec = gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json())
    assert json.loads(env.spec.to_json())["max_episode_steps"] == 8
    assert gymnasium.make(spec).unwrapped.problem.horizon == 8
    assert gymnasium.make_vec(spec, 2).problem.horizon == 8


def test_tianshou_gets_the_same_spaces_for_both_agents_and_padding_changes_no_move():
    games = [pettingzoo.env(horizon=8, padded=padded) for padded in (True, False)]
    padded, plain = games
    for space in (padded.observation_space, padded.action_space):
        assert space("learner") == space("adversary")
    for game in games:
        game.reset(seed=0)
    for action in np.random.default_rng(0).uniform(-1, 1, (16, 8)):
        agent = plain.agent_selection
        seen, own = padded.last(padded)[0], plain.observe(agent)
        assert padded.observation_space(agent).contains(seen)
        assert seen.tolist() == [*own, *[0] * (len(seen) - len(own))]
        padded.step(action)
        plain.step(action[: plain.action_space(agent).shape[0]])
    assert padded.infos == plain.infos != {"learner": {}, "adversary": {}}


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize("name", ["bco_gym/Adversary-v0", "bco_gym/Learner-v1"])
def test_time_aware_observation_finds_the_horizon(name):
    env = wrappers.TimeAwareObservation(gymnasium.make(name, horizon=8), normalize_time=True)
    env.reset(seed=0)
    steps = [env.step(env.action_space.sample()) for _ in range(8)]
    assert [step[0][-1] for step in steps] == pytest.approx(np.arange(1, 9) / 8)
    assert steps[-1][2:4] == (True, False)
