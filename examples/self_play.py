"""Self-play: the two seats train in turn, each against a pool of the other's snapshots."""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import bco_gym
from bco_gym.envs.sb3 import make_vec_env

generations = int(sys.argv[1]) if len(sys.argv) > 1 else 6
horizon, n_envs, steps = 64, 128, 24_576


def trainee(name, view):
    env = make_vec_env(name, n_envs, seed=0, horizon=horizon, view=view)
    # Regret is undiscounted. A learner cannot see the loss, so whole returns must guide it.
    options = {
        "gamma": 1.0,
        "gae_lambda": 1.0,
        "n_steps": horizon,
        "n_epochs": 4,
        "batch_size": 1024,
    }
    network = {"net_arch": [32], "log_std_init": -0.7}
    env = VecNormalize(env, gamma=1.0)
    return PPO("MlpPolicy", env, learning_rate=1e-2, policy_kwargs=network, seed=0, **options)


def train(model, pool):
    model.env.env_method("set_opponent", pool)
    model.learn(steps)


learner = trainee("bco_gym/Learner-v1", "step")
adversary = trainee("bco_gym/Adversary-v1", "invariant")
# A snapshot keeps the weights and statistics of the moment.
learners, attacks = [bco_gym.PolicyLearner(learner, name="learner 0")], []
for generation in range(1, generations + 1):
    train(adversary, learners)
    attacks.append(bco_gym.PolicyAdversary(adversary, name=f"adversary {generation}"))
    train(learner, ["leader", *attacks])
    learners.append(bco_gym.PolicyLearner(learner, name=f"learner {generation}"))


def worst_case(snapshot):
    """Over the attacks of `stress` and every adversary of the self-play."""
    options = {"horizon": horizon, "episodes": 256, "tune_rounds": 0, "workers": 1, "quiet": True}
    result = bco_gym.stress(learner=snapshot, adversary=attacks, out=False, **options)
    worst = result.worst_mean.hindsight
    return f"{worst.regret.hindsight.mean:.1f} (against {worst.adversary})"


print(f"The learner's worst mean regret went from {worst_case(learners[0])}", end=" ")
print(f"to {worst_case(learners[-1])}.")
