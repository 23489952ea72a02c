"""Measures the anchors of the RL benchmark's tasks again, and the speed of their environments."""

import time

import gymnasium
import numpy as np
from measuring import main, row, seconds
from task_players import final_regrets

from bco_gym.analysis.statistics import standard_error
from bco_gym.tasks import TASKS
from bco_gym.tasks.experts import Expert

BATCHES, EPISODES = 16, 2048


def anchors():
    for task in TASKS.values():
        for name, act in (("random", None), ("best", Expert(task.id).act)):
            batches = [final_regrets(task, act, 100 + seed, EPISODES) for seed in range(BATCHES)]
            regrets, published = np.concatenate(batches), getattr(task, name)
            mean, error = regrets.mean(), standard_error(regrets)
            close = abs(mean - published) <= 3 * error + 0.05  # They are rounded to one decimal.
            row(f"{task.name}, {name}", f"{mean:.2f} ± {error:.2f}", published, close)


def speed():
    def stepping(name, size):
        envs = gymnasium.make_vec(name, size)
        envs.reset(seed=0)
        actions = envs.action_space.sample()

        def work():
            for _ in range(257):  # Whole episodes, so resets count too.
                envs.step(actions)

        return work

    for size in (1, 16, 256, 4096):
        works = [stepping(name, size) for name in ("bco_gym/Adversary-v1", *TASKS)]
        usual, *own = seconds(*works, clock=time.process_time)
        shares, slowest = usual / np.array(own), [*TASKS.values()][np.argmax(own)].name
        measured = f"{shares.min():.2f} ({slowest}) to {shares.max():.2f} of Adversary-v1's"
        row(f"the speed of {size:,} environments", measured, "1/3", shares.min() >= 1 / 3)


if __name__ == "__main__":
    main([anchors, speed])
