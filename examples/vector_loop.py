"""1,024 episodes at once, with a hand-written policy in the adversary's seat."""

import gymnasium
import numpy as np

import bco_gym  # noqa: F401  (registers the environments)

envs = gymnasium.make_vec("bco_gym/Adversary-v1", num_envs=1024, dim=8)
observations, info = envs.reset(seed=0)
returns = np.zeros(envs.num_envs)
for _ in range(256):
    elapsed, size, ahead, across = observations[:, [0, 2, 3, 4]].T
    # Along x - w·leader, with w rising from 0 to 1 over the episode.
    actions = np.column_stack([size - elapsed * ahead, -elapsed * across]) / 2
    observations, rewards, terminated, truncated, info = envs.step(actions)
    returns += rewards

assert np.allclose(returns, info["regret_hindsight"])
print(f"mean hindsight regret {returns.mean():.1f}")
