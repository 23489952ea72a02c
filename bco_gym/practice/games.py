"""The games in which a learner's directions are watched. They are the same for every seed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, along, repeat
from bco_gym.game.match import Match
from bco_gym.losses import Tilt
from bco_gym.prediction.base import Round, offsets_of
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Situation
from bco_gym.streams import Stream

MOST_ROUNDS = 20_160
"""No practice game is longer. The lengths of most cycles divide half of this number."""


@dataclass(frozen=True)
class Oblivious(Adversary):
    """Plays the tilts that a function of the problem, the round and the stream gives."""

    tilts: Callable[[Problem, int, Stream], Array]

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        return Tilt(situation.problem, self.tilts(situation.problem, situation.t, stream))


def constant_tilts(problem: Problem, t: int, stream: Stream) -> Array:
    return repeat(problem.tilt_budget * np.eye(1, problem.dim)[0], len(stream))


def random_tilts(problem: Problem, t: int, stream: Stream) -> Array:
    return problem.tilt_budget * stream.sphere(t, problem.dim)


def drifting_tilts(problem: Problem, t: int, stream: Stream) -> Array:
    """Random, with a drift that turns every 50 rounds, so that the cues point different ways."""
    drift, jolt = stream.sphere(t // 50, problem.dim, draw=1), stream.sphere(t, problem.dim)
    return along(drift + jolt, problem.tilt_budget)


def practice_match(
    problem: Problem, learner: Learner[Any], adversary: Adversary, episodes: int
) -> Match:
    return Match(problem, learner, adversary, 0, np.arange(episodes), "practice")


def watch(match: Match, rounds: int) -> Iterator[Round]:
    """Play so many rounds, and give each as the adversary saw it."""
    for t in range(1, rounds + 1):
        center = match.commit().center.copy(order="F")
        match.play_round()
        yield Round(t, center, match.loss, offsets_of(match.probe, center), match.values)
