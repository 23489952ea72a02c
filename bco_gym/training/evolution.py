"""A search among attacks that gives each new candidate one episode, and the best ones more.

A round costs much the same for 256 episodes as for one, so a generation tries many candidates in
one batch. Every episode gives both regrets, and half of the children are bred for each.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from bco_gym.arrays import Array
from bco_gym.game.match import Match, dry_run
from bco_gym.plumbing.progress import progress
from bco_gym.problem import REGRETS, Problem, Regret, least_horizon
from bco_gym.protocols import Adversary, Learner
from bco_gym.streams import derive

C = TypeVar("C")
Compute = Callable[[Mapping[str, Callable[[], dict[str, Any]]], float], list[dict[str, Any]]]
"""Runs named pieces of work, given a guess at the seconds that each takes."""

_GENERATIONS = 16
_REPEATS = 4
_PROGRESS = 0.01
"""A search ends early once its best figure stops rising by this share."""
_CHEAP_ROUNDS = 4 * 10**6


class Breed(Protocol[C]):
    """One kind of candidate."""

    name: str
    least_episodes: int
    """Where the rounds would not pay for these, the episodes are shortened."""
    first_share: int
    """How many times larger than the others the first generation is."""
    patience: int
    """The generations that may pass without progress."""

    def founders(self, problem: Problem, size: int, rng: np.random.Generator) -> list[C]: ...

    def children(
        self, problem: Problem, ranked: Sequence[C], size: int, rng: np.random.Generator
    ) -> list[C]: ...

    def adversary(self, problem: Problem, candidates: Sequence[C], first: int) -> Adversary:
        """Plays the candidates in order, in a batch of episodes that starts with `first`."""
        ...


@dataclass(eq=False)
class Entry(Generic[C]):
    candidate: C
    regrets: dict[Regret, list[float]] = field(default_factory=lambda: {k: [] for k in REGRETS})

    def mean(self, kind: Regret) -> float:
        return sum(self.regrets[kind]) / len(self.regrets[kind])


@dataclass(frozen=True)
class Evolution:
    problem: Problem
    learner: Learner[Any]
    seed: int
    compute: Compute
    aims: Sequence[Regret] = REGRETS
    shares: int = 1
    """Into how many pieces a generation is cut, for as many workers. It changes no result."""
    quiet: bool = True

    def run(self, breed: Breed[C], rounds: int) -> list[Entry[C]]:
        """Every candidate that was tried within about `rounds` rounds."""
        shortest = least_horizon(self.problem.domain.inner_radius)
        horizon = min(self.problem.horizon, max(shortest, rounds // breed.least_episodes))
        problem = self.problem
        problem = problem if horizon == problem.horizon else replace(problem, horizon=horizon)
        episodes = max(8, rounds // horizon)
        size = min(
            episodes // 6 + 1, max(256, min(1024, episodes // _GENERATIONS, 2**20 // horizon))
        )
        rng = np.random.default_rng(derive(self.seed, breed.name))
        entries = [Entry(c) for c in breed.founders(problem, breed.first_share * size, rng)]
        due, played, bests = list(entries), 0, list[Array]()
        with progress(f"Tuning {breed.name} against the learner", episodes, self.quiet) as advance:
            while played + len(due) <= episodes or not played:
                self._play(breed, problem, due, played)
                played += len(due)
                advance(len(due))
                rankings = [ranked(entries, kind) for kind in self.aims]
                bests.append(
                    np.array([r[0].mean(k) for r, k in zip(rankings, self.aims, strict=True)])
                )
                stalled = played * horizon > _CHEAP_ROUNDS and _stalled(bests, breed.patience)
                if stalled or len(bests) == _GENERATIONS:
                    break
                due = []
                for ranking in rankings:
                    room = max(1, size // len(rankings))
                    again = ranking[: max(1, room // (5 * _REPEATS))] * _REPEATS
                    parents = [entry.candidate for entry in ranking]
                    born = breed.children(problem, parents, max(0, room - len(again)), rng)
                    due += [*again, *map(Entry, born)]
                entries += [entry for entry in due if not entry.regrets["fixed"]]
        return [entry for entry in entries if entry.regrets["fixed"]]

    def _play(self, breed: Breed[C], problem: Problem, due: list[Entry[C]], first: int) -> None:
        candidates = [entry.candidate for entry in due]
        sample = dry_run(problem, self.learner, breed.adversary(problem, candidates[:2], 0))
        size = min(sample.batch_size(), -(-len(due) // self.shares))
        pieces = {}
        for start in range(0, len(due), size):
            some, number = candidates[start : start + size], first + start
            players = self.learner, breed.adversary(problem, some, number)
            numbers = np.arange(number, number + len(some))
            name = f"{breed.name} {number} {len(some)}"
            pieces[name] = partial(_play, problem, *players, self.seed, numbers)
        results = self.compute(pieces, sample.seconds(size))
        for kind in REGRETS:
            regrets = np.concatenate([result[kind] for result in results]).tolist()
            for entry, regret in zip(due, regrets, strict=True):
                entry.regrets[kind].append(regret)


def ranked(entries: Sequence[Entry[C]], kind: Regret) -> list[Entry[C]]:
    """The best first, by the mean less a margin for luck that shrinks with each episode."""
    spreads = [np.std(e.regrets[kind], ddof=1) for e in entries if len(e.regrets[kind]) > 1]
    luck = 2 * float(np.median(spreads)) if spreads else 0.0
    return sorted(entries, key=lambda e: luck / len(e.regrets[kind]) ** 0.5 - e.mean(kind))


def _stalled(bests: list[Array], patience: int) -> bool:
    if len(bests) <= patience:
        return False
    earlier = bests[-1 - patience]
    return bool((bests[-1] - earlier <= _PROGRESS * np.abs(bests[-1]).max()).all())


def _play(
    problem: Problem, learner: Learner[Any], adversary: Adversary, seed: int, episodes: Any
) -> dict[str, Array]:
    ledger = Match(problem, learner, adversary, seed, episodes, "train").play().game.ledger
    return {kind: ledger.regret(kind) for kind in REGRETS}
