"""Barely trained models under many wrappers, and what they score in their own environments."""

import functools
import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np
import torch
from gymnasium import wrappers
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, PPO, SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import bco_gym  # noqa: F401  (registers the environments)

HORIZON, SEED, EPISODES = 12, 5, 3
PLAY = {"horizon": HORIZON, "seed": SEED, "episodes": EPISODES}


class Smoothed(gymnasium.Wrapper):
    """Changes actions and observations in `step` itself, from its own memory."""

    def reset(self, **options):
        self.last = np.zeros(self.action_space.shape, np.float32)
        return self.env.reset(**options)

    def step(self, action):
        self.last = (self.last + action) / 2
        observation, *rest = self.env.step(self.last)
        return observation * (1 - self.last[0] ** 2), *rest


class ShowsReward(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        observation[-1] = np.tanh(reward)
        return observation, reward, *rest


class Counts(gymnasium.ObservationWrapper):
    """Overwrites the space of what it wraps, as the RL Zoo's wrappers do."""

    def __init__(self, env):
        env.observation_space = gymnasium.spaces.Box(-1, 1, (env.observation_space.shape[0] + 1,))
        super().__init__(env)

    def observation(self, seen):
        return np.append(seen, np.mean(seen > 0))


class Changes(wrappers.TransformObservation):
    """Its memory is reached through a closure."""

    def __init__(self, env):
        super().__init__(env, lambda seen: self.change(seen), env.observation_space)

    def reset(self, **options):
        self.last = 0
        return super().reset(**options)

    def change(self, seen):
        change, self.last = (seen - self.last) / 2, seen
        return change


def plain(env):
    return env


def rescaled(env):
    return wrappers.RescaleAction(Counts(env), np.float32(0), np.float32(4))


def mirrored(env):
    env = wrappers.TransformObservation(env, lambda seen: -seen, env.observation_space)
    return wrappers.TransformAction(env, lambda action: action[::-1], env.action_space)


def stacked(env):
    return wrappers.FlattenObservation(wrappers.FrameStackObservation(env, 3))


def timed(env):
    return wrappers.TimeAwareObservation(env, flatten=False, normalize_time=True)


def normalised(env):
    env = wrappers.NormalizeReward(wrappers.NormalizeObservation(env))
    if (saved := Path("obs_rms.pkl")).exists():
        env.env.obs_rms = pickle.loads(saved.read_bytes())
    return env


def remembering(env):
    return Changes(Smoothed(env))


def rewarded(env):
    return Counts(ShowsReward(env))


def frames(env):
    return VecFrameStack(env, 3)


def timed_frames(env):
    return frames(DummyVecEnv([lambda: timed(env)]))


@dataclass(frozen=True)
class Case:
    algorithm: type
    seat: str
    view: str
    single: object = plain
    vectorised: tuple = ()
    wrap: object = None
    """The function that names its wrappers for a file."""

    def __str__(self):
        layers = (layer.__name__ for layer in (self.single, *self.vectorised))
        return "-".join([self.algorithm.__name__, self.seat, *layers])


CASES = [
    Case(PPO, "adversary", "invariant"),
    Case(PPO, "adversary", "raw", vectorised=(VecNormalize,)),
    Case(PPO, "learner", "step", rescaled, wrap=rescaled),
    Case(PPO, "adversary", "extended", normalised, wrap=normalised),
    Case(PPO, "learner", "step", timed, (VecNormalize, frames), timed_frames),
    Case(A2C, "learner", "raw", vectorised=(frames, VecNormalize), wrap=frames),
    Case(A2C, "adversary", "invariant", remembering, wrap=remembering),
    Case(A2C, "learner", "step", rewarded, wrap=rewarded),
    Case(SAC, "learner", "step"),
    Case(SAC, "adversary", "invariant", vectorised=(VecNormalize,)),
    Case(SAC, "adversary", "invariant", mirrored, wrap=mirrored),
    Case(RecurrentPPO, "adversary", "invariant", vectorised=(VecNormalize,)),
    Case(RecurrentPPO, "learner", "step", stacked, (VecNormalize,), stacked),
]
_FOLDER = tempfile.TemporaryDirectory()


def case(name):
    return next(case for case in CASES if str(case).startswith(name))


@dataclass(frozen=True)
class Trained:
    model: object
    scores: np.ndarray
    """The regrets of `PLAY`'s episodes, by `evaluate_policy`."""
    folder: Path
    spec: str


def environment(case, **options):
    options |= {"adversary": "greedy"} if case.seat == "learner" else {}
    name = f"bco_gym/{case.seat.title()}-v1"
    make = functools.partial(gymnasium.make, name, horizon=HORIZON, view=case.view, **options)
    env = DummyVecEnv([lambda: case.single(Monitor(make()))])
    return functools.reduce(lambda inner, layer: layer(inner), case.vectorised, env)


def untrained(case, env):
    options = {"net_arch": [8]} | (
        {"lstm_hidden_size": 8} if case.algorithm is RecurrentPPO else {}
    )
    rollout = {"n_steps": 16, "batch_size": 16, "n_epochs": 1}
    sizes = {A2C: {}, SAC: {"buffer_size": 64, "learning_starts": 28, "batch_size": 8}}
    kind = "MultiInput" if isinstance(env.observation_space, gymnasium.spaces.Dict) else "Mlp"
    kind += "LstmPolicy" if case.algorithm is RecurrentPPO else "Policy"
    sizes = sizes.get(case.algorithm, rollout)
    return case.algorithm(kind, env, policy_kwargs=options, seed=0, **sizes)


@functools.cache
def trained(case):
    env = environment(case)
    model = untrained(case, env).learn(32)
    with torch.no_grad():  # So short a training leaves a policy that hardly heeds what it sees.
        for weights in model.policy.parameters():
            weights += 0.3 * torch.randn_like(weights)
    folder = Path(tempfile.mkdtemp(dir=_FOLDER.name))
    model.save(folder / "model.zip")
    spec = f"{folder}/model.zip" + (f",wrap={__file__}:{case.wrap.__name__}" if case.wrap else "")
    if statistics := model.get_vec_normalize_env():
        statistics.save(folder / "statistics.pkl")
        spec += f",normalize={folder}/statistics.pkl"
        statistics.training = False
    elif case.algorithm is SAC and case.wrap:  # The wrapper hides the clock that would tell.
        spec += ",normalize=false"
    if case.single is normalised:
        (folder / "obs_rms.pkl").write_bytes(pickle.dumps(env.get_attr("obs_rms")[0]))
        env.envs[0].env.update_running_mean = False
    env.seed(SEED)
    returns, _ = evaluate_policy(model, env, EPISODES, return_episode_rewards=True)
    return Trained(model, np.array(returns) * (1 if case.seat == "adversary" else -1), folder, spec)
