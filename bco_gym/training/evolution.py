"""A search among attacks that gives each new candidate one episode, and the best ones more.

A round costs much the same for 256 episodes as for one, so a generation tries many candidates in
one batch. Every episode gives both regrets, and half of the children are bred for each.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.game.match import Match, dry_run
from bco_gym.plumbing.progress import progress
from bco_gym.problem import REGRETS, Problem, Regret, least_horizon
from bco_gym.protocols import Adversary, Learner
from bco_gym.streams import derive

C = TypeVar("C")
Compute = Callable[[Mapping[str, Callable[[], dict[str, Any]]], float], list[dict[str, Any]]]
"""Runs named pieces of work, given a guess at the seconds that each takes."""

_GENERATIONS = 16
_REPEATS = 3
_PATIENCE = 2
"""A search ends once this many generations have brought no progress."""


class Breed(Protocol[C]):
    """One kind of candidate."""

    name: str
    least_episodes: int
    """Where the rounds would not pay for these, the episodes are shortened."""
    least_founders: int
    """The first generation has this many, if the rounds allow."""
    progress: float
    """The least rise in the best figure, as a share of it, that is worth going on for."""

    def founders(self, problem: Problem, size: int, rng: Random) -> list[C]: ...

    def children(
        self, problem: Problem, ranked: Sequence[C], size: int, rng: Random
    ) -> list[C]: ...

    def adversary(self, problem: Problem, candidates: Sequence[C], first: int) -> Adversary:
        """Plays the candidates in order, in a batch of episodes that starts with `first`."""
        ...


@dataclass(eq=False)
class Entry(Generic[C]):
    candidate: C
    regrets: dict[Regret, list[float]] = field(default_factory=lambda: {k: [] for k in REGRETS})

    @property
    def episodes(self) -> int:
        return len(self.regrets["fixed"])

    def mean(self, kind: Regret) -> float:
        return sum(self.regrets[kind]) / self.episodes


def in_turn(pieces: Mapping[str, Callable[[], Any]], seconds: float) -> list[dict[str, Any]]:
    """The `Compute` of a search that is itself one worker's piece."""
    return [piece() for piece in pieces.values()]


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

    def run(self, breed: Breed[C], rounds: int, known: Array | float = -np.inf) -> list[Entry[C]]:
        """Every candidate that was tried within about `rounds` rounds.

        A rise that stays below `known`, which another attack forces already, is no progress.
        """
        problem, shortest = self.problem, least_horizon(self.problem.domain.inner_radius)
        if (horizon := max(shortest, rounds // breed.least_episodes)) < problem.horizon:
            problem, known = replace(problem, horizon=horizon), -np.inf
        episodes = max(8, rounds // problem.horizon)
        size = min(episodes // 6 + 1, 256 if problem.horizon > 1000 else 512)
        first = max(size, min(breed.least_founders, 2 * episodes // 5))
        rng = Random(derive(self.seed, breed.name))
        due = [Entry(c) for c in breed.founders(problem, first, rng)]
        entries, played, bests = list[Entry[C]](), 0, list[Array]()
        with progress(f"Tuning {breed.name} against the learner", episodes, self.quiet) as advance:
            while not played or (played + len(due) <= episodes and len(bests) < _GENERATIONS):
                entries += [entry for entry in due if not entry.episodes]
                self.play(breed, problem, due, played)
                played += len(due)
                advance(len(due))
                best = [proven(entries, kind)[0].mean(kind) for kind in self.aims]
                bests.append(np.maximum(best, known))
                if _stalled(bests, breed.progress):
                    break
                room = max(1, size // len(self.aims))
                due = [e for k in self.aims for e in _next(breed, problem, entries, k, room, rng)]
        return entries

    def play(self, breed: Breed[C], problem: Problem, due: list[Entry[C]], first: int) -> None:
        """Give each entry one more episode. They are numbered from `first`."""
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
    """The best first, by the mean less two standard errors. One episode has the usual spread."""
    spreads = {e: float(np.std(e.regrets[kind], ddof=1)) for e in entries if e.episodes > 1}
    usual = float(np.median(list(spreads.values()))) if spreads else 0.0

    def doubted(entry: Entry[C]) -> float:
        spread = (spreads.get(entry, usual) + usual) / 2
        return entry.mean(kind) - 2 * spread / math.sqrt(entry.episodes)

    return sorted(entries, key=doubted, reverse=True)


def proven(entries: Sequence[Entry[C]], kind: Regret) -> list[Entry[C]]:
    """Those that were played again, if any were. The best single episode is mostly luck."""
    return ranked([entry for entry in entries if entry.episodes > 1] or entries, kind)


def _next(
    breed: Breed[C],
    problem: Problem,
    entries: Sequence[Entry[C]],
    kind: Regret,
    room: int,
    rng: Random,
) -> list[Entry[C]]:
    """A quarter of the room checks the best and the most promising again. The rest is children."""
    best, count = ranked(entries, kind), max(1, room // (4 * _REPEATS))
    promising = [entry for entry in best if entry.episodes == 1]
    again = list(dict.fromkeys([*best[: -(-count // 3)], *promising]))[:count] * _REPEATS
    parents = [entry.candidate for entry in best]
    return [*again, *map(Entry, breed.children(problem, parents, max(0, room - len(again)), rng))]


def _stalled(bests: list[Array], least: float) -> bool:
    """The first figure is the luckiest of many, so a steep fall from it is no sign of an end."""
    if len(bests) <= _PATIENCE:
        return False
    rise = (bests[-1] - bests[-1 - _PATIENCE]) / (np.abs(bests[-1]).max() + 1e-300)
    return bool(((rise > -0.15) & (rise <= least)).all())


def _play(
    problem: Problem, learner: Learner[Any], adversary: Adversary, seed: int, episodes: Indices
) -> dict[str, Array]:
    ledger = Match(problem, learner, adversary, seed, episodes, "train").play().game.ledger
    return {kind: ledger.regret(kind) for kind in REGRETS}
