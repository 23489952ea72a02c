"""The piece of work that a worker plays: some episodes of one learner, and what is kept of them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.errors import InputError
from bco_gym.game.convoy import Convoy
from bco_gym.game.cost import is_vectorised
from bco_gym.game.ledger import Ledger
from bco_gym.problem import REGRETS, Problem
from bco_gym.protocols import Adversary, Learner
from bco_gym.runs.failures import or_error
from bco_gym.runs.sums import GroupSums

_TRACED_EPISODES = 256

Chunk = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Piece:
    problem: Problem
    learner: Learner[Any]
    adversaries: tuple[Adversary, ...]
    seed: int
    purpose: str
    episodes: range
    batch: int
    """The episodes that play each adversary at once."""
    times: tuple[int, ...]
    """The rounds at which a trace is taken."""
    room: int
    """The largest batch that is worth playing."""

    def play(self, tolerant: bool) -> list[Chunk | InputError]:
        """A chunk for each adversary. With `tolerant`, one that fails gives its error."""
        played = or_error(partial(_play, self)) if tolerant else _play(self)
        if not isinstance(played, InputError):
            return [*played]
        if len(self.adversaries) == 1:
            return [played]
        return [replace(self, adversaries=(one,)).play(tolerant)[0] for one in self.adversaries]


def convoys(pieces: Sequence[Piece], workers: int) -> list[list[int]]:
    """The pieces' places, in groups that play as one `Convoy`. That changes no episode."""
    alike: dict[object, list[int]] = {}
    for place, piece in enumerate(pieces):
        game = id(piece.problem), id(piece.learner), piece.seed, piece.purpose
        key = game, piece.episodes, piece.batch, piece.times
        alike.setdefault(key if is_vectorised(piece.learner) else place, []).append(place)
    groups = []
    for places in alike.values():
        first = pieces[places[0]]
        most = min(pieces[place].room for place in places) // min(first.batch, len(first.episodes))
        share = math.ceil(workers * len(places) / len(pieces))
        count = min(len(places), share * math.ceil(len(places) / (most * share)))
        groups += [places[start::count] for start in range(count)]
    return groups


def joined(pieces: Sequence[Piece]) -> Piece:
    return replace(pieces[0], adversaries=sum((piece.adversaries for piece in pieces), ()))


def course_rounds(horizon: int) -> list[int]:
    """The rounds at which a run's worst episode is recorded. They are part of the stored format."""
    rounds = [1]
    while rounds[-1] < horizon:
        rounds.append(min(horizon, rounds[-1] + 1 + rounds[-1] // 16))
    return rounds


@dataclass
class _Record:
    """What is kept of the batches against one adversary."""

    regrets: list[Array] = field(default_factory=list)
    kept: Chunk = field(default_factory=dict)
    sums: GroupSums = field(default_factory=GroupSums)
    worst: float = -math.inf

    def add(self, ledger: Ledger, numbers: Indices, course: Array, trace: Array) -> None:
        self.regrets.append(regrets := _regrets(ledger))
        if regrets[1].max() > self.worst:
            self.worst = regrets[1].max()
            self.kept["course"] = course[:, regrets[1].argmax()].copy()
        if len(trace):
            traced = np.array([*trace, regrets])[:, :, numbers < _TRACED_EPISODES]
            before = self.kept.get("trace", traced[:, :, :0])
            self.kept["trace"] = np.concatenate([before, traced], axis=2)
        assert ledger.total is not None
        if (summary := ledger.total.summary()) is not None:
            self.sums.add_episodes(summary, numbers)

    def chunk(self) -> Chunk:
        return self.kept | self.sums.arrays() | {"regrets": np.concatenate(self.regrets, axis=1)}


def _regrets(ledger: Ledger) -> Array:
    return np.array([ledger.regret(kind) for kind in REGRETS])


def _play(piece: Piece) -> list[Chunk]:
    problem, players = piece.problem, (piece.learner, piece.adversaries)
    records, marks = [_Record() for _ in piece.adversaries], set(course_rounds(problem.horizon))
    began = 0.0
    for start in range(0, len(piece.episodes), piece.batch):
        numbers = np.array(piece.episodes[start : start + piece.batch])
        convoy = Convoy(problem, *players, piece.seed, numbers, piece.purpose)
        ledgers, courses, traces = [match.game.ledger for match in convoy.matches], [], []
        traced_times = set(piece.times[:-1] if numbers[0] < _TRACED_EPISODES else ())
        for t in sorted(marks | traced_times):
            convoy.play(t)
            began = began or time.time()  # After round 1, which loads the kernels.
            if t in marks:
                courses.append([ledger.regret("fixed") for ledger in ledgers])
            if t in traced_times:
                traces.append([_regrets(ledger) for ledger in ledgers])
        for place, (record, ledger) in enumerate(zip(records, ledgers, strict=True)):
            course, trace = (np.array([row[place] for row in rows]) for rows in (courses, traces))
            record.add(ledger, numbers, course, trace)
    ended = began + (time.time() - began) / len(records)  # Each has its share of the time.
    return [record.chunk() | {"began": began, "ended": ended} for record in records]
