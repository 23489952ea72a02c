"""Train an adversary with Stable-Baselines3, log it to TensorBoard, and play it."""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import bco_gym
from bco_gym.envs.sb3 import make_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
horizon, n_envs = 64, 64


def make(size, seed):
    """PPO learns far better from rewards of about unit size."""
    env = make_vec_env("bco_gym/Adversary-v1", size, seed, horizon=horizon)
    return VecNormalize(VecMonitor(env), gamma=1.0)


env, held_out = make(n_envs, 0), make(32, 1)

# Regret is undiscounted, so gamma is 1. A rollout spans whole episodes, as they run in step.
model = PPO(
    "MlpPolicy",
    env,
    n_steps=horizon,
    gamma=1.0,
    batch_size=1024,
    learning_rate=3e-3,
    seed=0,
    tensorboard_log="results/tensorboard",
)
evaluation = EvalCallback(held_out, n_eval_episodes=32, eval_freq=horizon, verbose=0)
model.learn(steps, callback=evaluation)

result = bco_gym.run(adversary=model, horizon=horizon, episodes=256, workers=1)
print(f"mean hindsight regret {result.regret.hindsight.mean:.1f}")
