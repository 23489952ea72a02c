"""Measures each task's `random` and `best` again, beside the figures that it was published with."""

import numpy as np
from measuring import main, row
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


if __name__ == "__main__":
    main([anchors])
