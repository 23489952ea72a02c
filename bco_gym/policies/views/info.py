"""The game's own numbers, from which a user's wrapper can build a view of its own."""

import numpy as np

from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.protocols import Feedback, Probe, queries_per_round

Info = dict[str, Array]
"""Each entry has a row for each episode, and shares no memory with the game."""


def round_info(probe: Probe, values: Array) -> Info:
    return {"queries": np.array(probe.points).swapaxes(0, 1), "values": np.array(values)}


def first_info(problem: Problem, feedback: Feedback, episodes: int) -> Info:
    """Zeros before round 1, since some tools need every `info` to have the same shapes."""
    queries = queries_per_round(feedback, problem.dim)
    values = problem.dim if feedback == "gradient" else queries
    return {
        "queries": np.zeros((episodes, queries, problem.dim)),
        "values": np.zeros((episodes, values)),
    }
