"""Gradient-free policy search with CMA-ES. It needs only whole episodes' regrets, and no torch."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.policies.saved import Network, Policy
from bco_gym.runs.workers import Workers
from bco_gym.streams import derive
from bco_gym.training.task import Task

_IN_THE_PLANE = ("invariant", "extended", "gambling", "full")


@dataclass(frozen=True)
class Effort:
    generations: int
    population: int
    episodes: int
    """For each candidate. A generation's candidates all meet the same ones."""
    spread: float


class Search:
    """Adds a linear map of the first `inputs` observations, and a layer of `hidden` units."""

    def __init__(
        self, task: Task, effort: Effort, inputs: int, hidden: int, workers: Workers
    ) -> None:
        from cmaes import CMA, SepCMA

        self.task, self.effort, self.workers = task, effort, workers
        self.steps, outputs = effort.generations, task.sizes[1]
        self.shapes = [[(inputs + 1, outputs)]]
        if hidden:
            self.shapes.append([(inputs + 1, hidden), (hidden + 1, outputs)])
        mean = np.zeros(sum(math.prod(shape) for network in self.shapes for shape in network))
        if not task.start.networks and task.start.view.startswith(_IN_THE_PLANE):
            mean[inputs * outputs] = 0.5  # An action of 0 has no direction, so begin as `greedy`.
        seed = derive(task.seed, "search") % 2**32
        # The view `full` has so many weights that their covariances would cost more than the games.
        kind = SepCMA if task.start.view == "full" else CMA
        self.strategy = kind(mean, effort.spread, population_size=effort.population, seed=seed)
        self.history: list[Array] = []
        self.rounds_per_step = effort.population * task.rounds(effort.episodes)

    def step(self) -> None:
        candidates, effort = self._ask(), self.effort
        first = len(self.history) * effort.episodes
        policy = self._policy(candidates)
        scores = self.task.scores(
            policy, len(candidates), first, effort.episodes, "train", self.workers
        )
        self._tell(candidates, scores)

    def policy(self) -> Policy:
        return self._policy(self.strategy.mean[None])

    def state(self) -> dict[str, Any]:
        return {"history": np.array(self.history)}

    def restore(self, state: dict[str, Any], steps: int) -> None:
        """The strategy is seeded, so telling it the same scores brings it to the same state."""
        for scores in state["history"]:
            self._tell(self._ask(), scores)

    def _ask(self) -> Array:
        return np.array([self.strategy.ask() for _ in range(self.effort.population)])

    def _tell(self, candidates: Array, scores: Array) -> None:
        self.strategy.tell(list(zip(candidates, -self.task.sign * scores, strict=True)))
        self.history.append(scores)

    def _policy(self, vectors: Array) -> Policy:
        networks, used = [], 0
        for shapes in self.shapes:
            layers = []
            for shape in shapes:
                part = vectors[:, used : used + math.prod(shape)]
                layers.append(part.reshape(-1, *shape).copy())
                used += math.prod(shape)
            networks.append(Network(tuple(layers)))
        return self.task.start.plus(networks)
