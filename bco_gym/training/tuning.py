"""A short search that adapts the shipped attack to one learner.

It learns, for each direction of the extended view, a weight that is linear in time. That is few
enough numbers to fit from a thousand episodes, so it can afford all or most of the horizon,
where flaws such as rare restarts show.
"""

import dataclasses
from pathlib import Path
from typing import Any

from bco_gym.adversaries.learned import Learned
from bco_gym.policies.saved import Policy
from bco_gym.problem import Problem, Regret, least_horizon
from bco_gym.protocols import Learner
from bco_gym.runs.workers import Workers
from bco_gym.training.loop import optimise
from bco_gym.training.search import Effort, Search
from bco_gym.training.task import Task

_GENERATIONS = 24
_LEAST_EPISODES = 1500


def default_rounds(problem: Problem, learner: Learner[Any]) -> int:
    most, episodes = (5 * 10**7, 1024) if learner.batched else (8 * 10**6, 128)
    most = min(most, 4 * 10**8 // problem.dim, round(5e7 / problem.family.cost))
    return min(most, problem.horizon * _GENERATIONS * episodes)


def tune(
    problem: Problem,
    learner: Learner[Any],
    rounds: int,
    seed: int,
    workers: Workers,
    regret: Regret = "hindsight",
    folder: Path | None = None,
    quiet: bool = True,
) -> Policy:
    """A policy that was tuned within `rounds` rounds. Checkpoints go to `folder`."""
    shortest = least_horizon(problem.domain.inner_radius)
    horizon = min(problem.horizon, max(shortest, rounds // _LEAST_EPISODES))
    episodes = rounds // horizon
    generations = min(_GENERATIONS, episodes // 12)
    each = episodes // max(generations, 1)
    population = max(4, min(64, each) // 4 * 4)
    if "extended" in problem.family.views:
        start, spread = dataclasses.replace(Learned().actor.policy, view="extended"), 0.1
    else:
        start, spread = Policy("adversary", problem.family.views[0], ()), 0.4
    task = Task(start, (dataclasses.replace(problem, horizon=horizon),), learner, seed, regret)
    search = Search(
        task, Effort(generations, population, each // population, spread), 1, 0, workers
    )
    label = "Tuning an attack against the learner"
    return optimise(search, folder, 0, workers, label, quiet).policy
