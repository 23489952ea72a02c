"""Directions that follow from the losses alone. Another copy of the learner then takes the same."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.adversaries.oblivious import Random
from bco_gym.adversaries.sight import Seen, Sight, offsets_of
from bco_gym.arrays import Array, Indices, along, dot, take
from bco_gym.game.match import Match
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Probe
from bco_gym.streams import Stream

_ROUNDS = 200


@dataclass(eq=False)
class Copy:
    state: Any
    stream: Stream
    probe: Probe | None = None

    def take(self, indices: Indices) -> "Copy":
        return Copy(take(self.state, indices), self.stream)


@dataclass(frozen=True, eq=False)
class Twin(Sight):
    """It has randomness of its own, and meets the real game's losses one query ahead."""

    learner: Learner[Any]
    share: float = 1.0

    @property
    def source(self) -> str:
        return "another copy of the learner that meets the same losses"

    def footprint(self, problem: Problem) -> float:
        return self.learner.round_bytes * problem.horizon

    def start(self, problem: Problem, stream: Stream) -> Copy:
        return Copy(self.learner.start(problem, stream), stream)

    def visible(self, past: Copy, t: int, center: Array, tilts: Array) -> Array:
        own = self.learner.center(past.state, t)
        past.probe = self.learner.probe(past.state, t, past.stream)
        directions = along(offsets_of(past.probe, own), 1.0)
        return np.asarray(center.shape[1] * dot(directions, tilts)[:, None] * directions)

    def remember(self, past: Copy, seen: Seen) -> None:
        assert past.probe is not None
        values = np.array([seen.loss.values(query) for query in past.probe.points]).T
        past.state = self.learner.update(past.state, seen.t, past.probe, values)


def follows_the_losses(problem: Problem, learner: Learner[Any]) -> bool:
    """Whether episodes take other directions where their losses differ."""
    match = Match(problem, learner, Random(), 0, np.arange(2), "practice")
    for _ in range(min(problem.horizon, _ROUNDS)):
        center = match.commit().center.copy(order="F")
        match.play_round()
        first, second = along(offsets_of(match.probe, center), 1.0)
        if abs(first @ second) < 1 - 1e-6:
            return True
    return False
