"""Several matches of one learner on the same episodes, which play in step to share work.

A round of a vectorised learner costs much the same for 64 episodes as for 1,000, and its episodes
are exact in any batch. So it meets all of its attacks at once. Any other learner has a batch in
each match, and they share its random draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.game.cost import is_vectorised
from bco_gym.game.match import Match
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Points, Probe
from bco_gym.streams import SharedStream, Stream

_ROUNDS_A_TURN = 32
"""Matches that share only draws take turns of so many rounds, which keeps each in the cache."""


class LockstepMatches:
    def __init__(
        self,
        problem: Problem,
        learner: Learner[Any],
        adversaries: Sequence[Adversary],
        seed: int,
        episodes: Indices,
        purpose: str,
    ) -> None:
        slices: Sequence[Learner[Any] | None] = [None] * len(adversaries)
        self._turn, self._draws = problem.horizon, None
        if len(adversaries) > 1 and is_vectorised(learner):
            stream = Stream.of(seed, purpose, "learner", np.tile(episodes, len(adversaries)))
            shared = _SharedLearner(learner, stream, learner.start(problem, stream))
            slices = [
                _LearnerSlice(shared, place, len(episodes)) for place in range(len(adversaries))
            ]
            self._turn = 1
        self.matches = [
            Match(problem, learner, adversary, seed, episodes, purpose, learner_slice)
            for adversary, learner_slice in zip(adversaries, slices, strict=True)
        ]
        if len(adversaries) > 1 and not is_vectorised(learner):
            self._turn = _ROUNDS_A_TURN
            self._draws = SharedStream(self.matches[0].learner_stream.key, episodes)
            for match in self.matches:
                match.learner_stream = self._draws

    def play(self, until: int) -> None:
        for played in range(self.matches[0].game.t - 1, until, self._turn):
            for match in self.matches:
                match.play(min(played + self._turn, until))
            if self._draws is not None:
                self._draws.forget()


@dataclass(eq=False)
class _SharedLearner:
    """The learner's batch for all the matches, with its moves in the open round."""

    learner: Learner[Any]
    stream: Stream
    state: Any
    centers: Any = None
    probe: Any = None
    values: Any = None


class _LearnerSlice(Learner[None]):
    """One match's rows of the batch. The first slice opens each round, and the last ends it."""

    def __init__(self, shared: _SharedLearner, place: int, episodes: int) -> None:
        self.shared, self.rows = shared, slice(place * episodes, (place + 1) * episodes)

    def start(self, problem: Problem, stream: Stream) -> None:
        return None

    def center(self, state: None, t: int) -> Array:
        shared = self.shared
        if not self.rows.start:
            shared.centers = shared.learner.center(shared.state, t)
        return np.array(shared.centers[self.rows], order="F")

    def probe(self, state: None, t: int, stream: Stream) -> Points:
        shared = self.shared
        if not self.rows.start:
            shared.probe, shared.values = shared.learner.probe(shared.state, t, shared.stream), []
        points = [np.array(query[self.rows], order="F") for query in shared.probe.points]
        return Points(points, shared.probe.tolerance)

    def update(self, state: None, t: int, probe: Probe, values: Array) -> None:
        shared = self.shared
        shared.values.append(values)
        if self.rows.stop == len(shared.stream):
            told = np.concatenate(shared.values)
            shared.state = shared.learner.update(shared.state, t, shared.probe, told)

    def check_plainly(self, state: None, stream: Stream, places: Indices) -> Indices:
        shared, start = self.shared, self.rows.start
        checked = shared.learner.check_plainly(shared.state, shared.stream, start + places)
        return np.asarray(checked - start)
