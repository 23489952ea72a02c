"""The players of the RL benchmark. Each takes a task and a seed, and gives a record of regrets."""

import gymnasium
import numpy as np
import torch
import yaml
from measuring import call
from sb3_contrib import RecurrentPPO
from sb3_contrib.ppo_recurrent import MlpLstmPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize

from bco_gym.envs.sb3 import make_vec_env
from bco_gym.tasks import ZOO_FILES

EPISODES = 1024
CURVE_POINTS, CURVE_EPISODES = 12, 128
HELD_OUT = 1000
"""Seed s is scored on the episodes of seed HELD_OUT + s, on which nothing was trained."""


class QuickLstmPolicy(MlpLstmPolicy):
    """The same policy, which hands whole sequences to the LSTM instead of looping over them.

    The library loops whenever an episode begins in a batch, even at the head of a sequence.
    """

    @staticmethod
    def _process_sequence(features, lstm_states, episode_starts, lstm):
        starts = episode_starts.reshape(lstm_states[0].shape[1], -1)
        if not starts[:, 1:].any():
            lstm_states = tuple((1 - starts[:, :1]) * state for state in lstm_states)
            episode_starts = torch.zeros_like(episode_starts)
        return MlpLstmPolicy._process_sequence(features, lstm_states, episode_starts, lstm)


ALGORITHMS = {"ppo": (PPO, None), "ppo_lstm": (RecurrentPPO, QuickLstmPolicy)}


def final_regrets(task, act, seed, episodes=EPISODES):
    """Without `act`, the actions are uniformly random."""
    envs = gymnasium.make_vec(task.id, episodes, running_info=False)
    observations, _ = envs.reset(seed=HELD_OUT + seed)
    envs.action_space.seed(seed)
    for _ in range(task.options["horizon"]):
        actions = act(observations) if act else envs.action_space.sample()
        observations, _, _, _, info = envs.step(actions)
    return info["regret_hindsight"]


def random_play(task, seed):
    return {"regret": final_regrets(task, None, seed).mean()}


def greedy(task, seed):
    result = call(
        "run", **task.options, adversary="greedy", episodes=EPISODES, seed=HELD_OUT + seed
    )
    return {"regret": result.regret.hindsight.mean}


def search(task, seed):
    """`compare` scores the worst attack that it finds on fresh episodes."""
    [row] = call("compare", **task.options, episodes=EPISODES, seed=seed, workers=1).leaderboard
    return {"regret": row.score, "rounds": row.search.rounds}


def zoo_settings(task, algorithm):
    return yaml.safe_load((ZOO_FILES / f"{algorithm}.yml").read_text("utf-8"))[task.id]


def trained(task, seed, algorithm, settings):
    """The last policy is scored, with its mean action. No checkpoint is chosen."""
    torch.set_num_threads(1)
    kind, quick_policy = ALGORITHMS[algorithm]
    options = dict(settings)
    steps, policy = options.pop("n_timesteps"), options.pop("policy")
    env = make_vec_env(task.id, options.pop("n_envs"), **options.pop("env_kwargs"))
    if normalize := options.pop("normalize"):
        env = VecNormalize(env, gamma=options["gamma"], **({} if normalize is True else normalize))
    first_rate = float(options.pop("learning_rate").removeprefix("lin_"))
    options["learning_rate"] = LinearSchedule(first_rate, 0, 1)
    model = kind(quick_policy or policy, env, seed=seed, device="cpu", **options)
    curve = []

    def measure(*_):
        if model.num_timesteps >= len(curve) * steps / CURVE_POINTS and len(curve) < CURVE_POINTS:
            regret = final_regrets(task, _acting(model), seed, CURVE_EPISODES).mean()
            curve.append([model.num_timesteps, regret])
        return True

    model.learn(steps, callback=measure)
    regret = final_regrets(task, _acting(model), seed).mean()
    return {"regret": regret, "curve": [*curve, [model.num_timesteps, regret]]}


def _acting(model):
    """The model's policy for one batch of episodes."""
    scaler, hidden = model.get_vec_normalize_env(), None

    def act(observations):
        nonlocal hidden
        seen = scaler.normalize_obs(observations) if scaler else observations
        actions, hidden = model.predict(seen, hidden, np.zeros(len(seen)), deterministic=True)
        return actions

    return act
