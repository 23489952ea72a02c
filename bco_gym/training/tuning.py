"""A short search that adapts the shipped attack to one learner.

It learns how much of that attack to keep and, for each direction of the extended view, a weight
that is linear in time. That is few enough numbers to fit from a thousand episodes, so it can afford
all or most of the horizon, where flaws such as rare restarts show.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from bco_gym.adversaries.learned import Learned
from bco_gym.adversaries.policy import PolicyAdversary
from bco_gym.arrays import Array
from bco_gym.policies.saved import Network, Policy
from bco_gym.policies.views import ADVERSARY_VIEWS
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Adversary, Learner
from bco_gym.training.evolution import Entry, Evolution, in_turn, proven, ranked


def default_rounds(problem: Problem, learner: Learner[Any]) -> int:
    most, episodes = (5 * 10**7, 24_576) if learner.batched else (8 * 10**6, 3072)
    most = min(most, 4 * 10**8 // problem.dim, round(5e7 / problem.family.cost))
    return min(most, problem.horizon * episodes)


def tune(
    problem: Problem,
    learner: Learner[Any],
    rounds: int,
    seed: int,
    regret: Regret = "hindsight",
) -> Policy:
    """A policy that was tuned for one regret within `rounds` rounds."""
    return tuned_policies(Evolution(problem, learner, seed, in_turn, [regret]), rounds)[regret][0]


def tuned_policies(evolution: Evolution, rounds: int) -> dict[Regret, tuple[Policy, float]]:
    """For each regret, the best policy and the mean that it forced."""
    breed = Weights.of(evolution.problem)
    entries, aims = evolution.run(breed, rounds - rounds // 10), evolution.aims
    best = {kind: proven(entries, kind)[0] for kind in aims}
    # Where luck outweighs the candidates' differences, the mean of many is better than the winner.
    # Elsewhere it may fall between two good attacks, so a last game decides.
    if (each := min(64, rounds // (20 * len(aims) * evolution.problem.horizon))) >= 8:
        finals = {
            kind: (
                Entry(np.mean([e.candidate for e in ranked(entries, kind)[:24]], axis=0)),
                Entry(best[kind].candidate),
            )
            for kind in aims
        }
        due = [entry for pair in finals.values() for entry in pair] * each
        evolution.play(breed, evolution.problem, due, sum(entry.episodes for entry in entries))
        for kind, (blend, winner) in finals.items():
            error = np.std(winner.regrets[kind]) * math.sqrt(2 / each)
            best[kind] = winner if winner.mean(kind) > blend.mean(kind) + error else blend
    return {kind: (breed.policy([e.candidate]), e.mean(kind)) for kind, e in best.items()}


@dataclass
class Weights:
    """A candidate is the share of `start` to keep, each action's trend, and then its constant."""

    start: Policy
    actions: int
    name: str = "a policy"
    least_episodes: int = 900
    least_founders: int = 0
    progress: float = 0.005

    @classmethod
    def of(cls, problem: Problem) -> "Weights":
        views = problem.family.views
        view = next((name for name in ("steering", "extended") if name in views), None)
        start = Policy(
            "adversary", view or views[0], Learned().actor.policy.networks if view else ()
        )
        return cls(start, ADVERSARY_VIEWS[start.view].sizes(problem)[1])

    def founders(self, problem: Problem, size: int, rng: Random) -> list[Array]:
        """The shipped attack, `greedy`, and departures from each."""
        shipped, greedy = np.eye(1 + 2 * self.actions)[[0, 1 + self.actions]]
        starts = [shipped, shipped, greedy / 2] if self.start.networks else [shipped]
        return [*starts, *(_varied(starts[k % len(starts)], rng) for k in range(size))][: size + 1]

    def children(
        self, problem: Problem, ranked: Sequence[Array], size: int, rng: Random
    ) -> list[Array]:
        # The mean of the best few averages out their luck, where there is much of it.
        means = [np.mean(ranked[:count], axis=0) for count in (4, 12, 36)]
        born = list(means)
        while len(born) < size:
            places = (int(rng.expovariate(bias)) % len(ranked) for bias in (0.3, 0.08, 0.08))
            parent, one, other = (ranked[place] for place in places)
            parent = rng.choice(means) if rng.random() < 0.4 else parent
            born.append(_varied(parent + rng.choice([0, 0.5]) * (one - other), rng))
        return born[:size]

    def adversary(self, problem: Problem, candidates: Sequence[Array], first: int) -> Adversary:
        return PolicyAdversary(self.policy(candidates))

    def policy(self, candidates: Sequence[Array]) -> Policy:
        vectors = np.array(candidates)
        kept = [
            Network(
                (*network.layers[:-1], vectors[:, :1, None] * network.layers[-1]), network.output
            )
            for network in self.start.networks
        ]
        added = Network((vectors[:, 1:].reshape(-1, 2, self.actions).copy(),))
        return Policy("adversary", self.start.view, (*kept, added))


def _varied(vector: Array, rng: Random) -> Array:
    """A small step in all of its numbers, or a large one in a few."""
    share, varied = rng.choice([0.1, 0.3, 1.0]), vector.copy()
    scale = 10 ** rng.uniform(-1.4, -0.4) / share**0.5
    for place in rng.sample(range(len(vector)), math.ceil(share * len(vector))):
        varied[place] += rng.gauss(0, scale)
    return varied
