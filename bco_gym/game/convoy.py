"""Several matches that play in step, and share one batch of the learner.

A round of a vectorised learner costs much the same for 64 episodes as for 1,000, and its episodes
are exact in any batch. So it meets all of its attacks at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.game.match import Match
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Points, Probe
from bco_gym.streams import Stream


class Convoy:
    def __init__(
        self,
        problem: Problem,
        learner: Learner[Any],
        adversaries: Sequence[Adversary],
        seed: int,
        episodes: Indices,
        purpose: str,
    ) -> None:
        seats: Sequence[Learner[Any] | None] = [None]
        if len(adversaries) > 1:
            stream = Stream.of(seed, purpose, "learner", np.tile(episodes, len(adversaries)))
            batch = _Batch(learner, stream, learner.start(problem, stream))
            seats = [_Seat(batch, place, len(episodes)) for place in range(len(adversaries))]
        self.matches = [
            Match(problem, learner, adversary, seed, episodes, purpose, seat)
            for adversary, seat in zip(adversaries, seats, strict=True)
        ]

    def play(self, until: int) -> None:
        for _ in range(self.matches[0].game.t - 1, until):
            for match in self.matches:
                match.play_round()


@dataclass(eq=False)
class _Batch:
    learner: Learner[Any]
    stream: Stream
    state: Any
    centers: Any = None
    probe: Any = None
    values: Any = None


class _Seat(Learner[None]):
    """One match's rows of the batch. The first seat opens each round, and the last one ends it."""

    def __init__(self, batch: _Batch, place: int, episodes: int) -> None:
        self.batch, self.rows = batch, slice(place * episodes, (place + 1) * episodes)

    def start(self, problem: Problem, stream: Stream) -> None:
        return None

    def center(self, state: None, t: int) -> Array:
        batch = self.batch
        if not self.rows.start:
            batch.centers = batch.learner.center(batch.state, t)
        return np.array(batch.centers[self.rows], order="F")

    def probe(self, state: None, t: int, stream: Stream) -> Points:
        batch = self.batch
        if not self.rows.start:
            batch.probe, batch.values = batch.learner.probe(batch.state, t, batch.stream), []
        points = [np.array(query[self.rows], order="F") for query in batch.probe.points]
        return Points(points, batch.probe.tolerance)

    def update(self, state: None, t: int, probe: Probe, values: Array) -> None:
        batch = self.batch
        batch.values.append(values)
        if self.rows.stop == len(batch.stream):
            told = np.concatenate(batch.values)
            batch.state = batch.learner.update(batch.state, t, batch.probe, told)
