"""The game's own numbers in `info`, from which a user's wrapper can build a view of its own.

Environments and matches both take them from here, so a model sees in play what it saw in training.
"""

from collections.abc import Callable

import numpy as np

from bco_gym.arrays import Array
from bco_gym.problem import Problem, Regret, regret_key
from bco_gym.protocols import Feedback, Probe, queries_per_round

Info = dict[str, Array]
"""Each entry has a row for each episode, and shares no memory with the game."""


def round_info(probe: Probe, values: Array) -> Info:
    return {"queries": np.array(probe.points).swapaxes(0, 1), "values": np.array(values)}


def blank_info(problem: Problem, episodes: int, feedback: Feedback = "two-point") -> Info:
    """Zeros for before round 1, as tools need every `info` to have one shape."""
    queries = queries_per_round(feedback, problem.dim)
    return {
        "center": np.zeros((episodes, problem.dim)),
        "queries": np.zeros((episodes, queries, problem.dim)),
        "values": np.zeros((episodes, problem.dim if feedback == "gradient" else queries)),
    }


def regret_info(problem: Problem, regret_so_far: Callable[[Regret], Array]) -> Info:
    return {regret_key(kind): regret_so_far(kind) for kind in problem.regrets}


def one_episode(info: Info, place: int) -> dict[str, float | Array]:
    return {name: rows[place] if rows.ndim > 1 else rows.item(place) for name, rows in info.items()}
