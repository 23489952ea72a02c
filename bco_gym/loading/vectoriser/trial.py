"""Deciding whether a player can play as one batch, by a short game against made-up losses."""

import copy
from typing import Any

import numpy as np

from bco_gym.arrays import Array, dot, take
from bco_gym.errors import PlayerError
from bco_gym.loading.short_form import ShortFormLearner
from bco_gym.loading.vectoriser.attempt import MANY_WAYS
from bco_gym.loading.vectoriser.herd import REVIEW_EVERY, Herd, refusal
from bco_gym.loading.vectoriser.players import VectorisedAdversary, VectorisedLearner
from bco_gym.problem import Problem
from bco_gym.protocols import Pair, Situation
from bco_gym.streams import Stream

_EPISODES, _ROUNDS = 48, 3 * REVIEW_EVERY
# Then one episode plays on, to meet what comes later and to see whether the state keeps growing.
_LAST_ROUND, _NUMBERS = 512, 2**16


class _Examined(Herd):
    thrifty = False
    escorted = 6


def examined(player: Any, problem: Problem) -> Any:
    learns = isinstance(player, ShortFormLearner)
    vectorised = VectorisedLearner(player) if learns else VectorisedAdversary(player)
    candidate = copy.copy(vectorised)
    candidate.herd = _Examined
    try:
        vectorised.round_bytes = _examine(candidate, problem)
    except PlayerError:
        label = f"The {vectorised.role} {player.name}"
        raise refusal(label, player.factory, "", "it fails in a trial. Mend that first") from None
    return vectorised


def _examine(player: Any, problem: Problem) -> float:
    """Returns the bytes by which an episode grows in a round."""
    stream = Stream.of(0, "vectorising", player.role, np.arange(_EPISODES))
    herd = player.start(problem, stream)
    play = _play_learner if player.role == "learner" else _play_adversary
    rounds = min(_ROUNDS, problem.horizon)
    alone = 0
    for t in range(1, rounds + 1):
        play(player, herd, t, stream)
        alone += len(herd.alone)
        _check_delays(herd, 8 * _EPISODES * max(t, REVIEW_EVERY))
    # Branches cost no more in a large batch than in this one, but all else grows with the batch.
    branching = {key: cost for key, cost in herd.delays.items() if key[1] == MANY_WAYS}
    others = {key: cost for key, cost in herd.delays.items() if key not in branching}
    if sum(others.values()) > _EPISODES * rounds or alone > _EPISODES * rounds / 2:
        raise herd.refusal(*max(others, key=others.__getitem__))
    last = min(problem.horizon, max(2 * rounds, min(_LAST_ROUND, _NUMBERS // problem.dim)))
    one, sizes = take(herd, np.arange(1)), []
    for t in range(rounds + 1, last + 1):
        play(player, one, t, stream.take(np.arange(1)))
        if t in ((rounds + last) // 2, last):
            sizes.append(_size(one))
    one.check_shared()
    growth = 2 * (sizes[1] - sizes[0]) / (last - rounds) if len(sizes) == 2 else 0.0
    return max(0.0, growth)


def _check_delays(herd: Herd, allowed: float) -> None:
    if herd.delays.total() > allowed:
        raise herd.refusal(*herd.delays.most_common(1)[0][0])


def _size(herd: Herd) -> int:
    """Roughly the bytes of a plain object."""
    states = [cohort.part().state for cohort in herd.cohorts]
    return sum(32 * len(x.nodes) + sum(112 + data.nbytes for data in x.buffers) for x in states)


def _tilts(problem: Problem, t: int, stream: Stream) -> Array:
    """They press each episode against a wall of its own, and shake it."""
    steady, shaking = (stream.sphere(when, problem.dim) for when in (0, t))
    return problem.tilt_budget * (0.7 * steady + 0.3 * shaking)


def _values(problem: Problem, tilts: Array, points: Any) -> Array:
    return np.array([dot(x, problem.mu / 2 * x + tilts) for x in points]).T


def _play_learner(player: VectorisedLearner, herd: Herd, t: int, stream: Stream) -> None:
    problem = herd.problem
    center, probe = player.center(herd, t), player.probe(herd, t, stream)
    tilts = _tilts(problem, t, stream)
    gradient = player.feedback == "gradient"
    seen = problem.mu * center + tilts if gradient else _values(problem, tilts, probe.points)
    player.update(herd, t, probe, seen)


def _play_adversary(player: VectorisedAdversary, herd: Herd, t: int, stream: Stream) -> None:
    problem = herd.problem
    radius = problem.domain.inner_radius * (1 - 1 / t) / 2
    center = radius * stream.sphere(t, problem.dim, draw=1)
    player.choose(herd, Situation(problem, t, center, None), stream)
    probe = Pair(center, stream.sphere(t, problem.dim, draw=2), problem.probe_radius)
    player.observe(herd, t, probe, _values(problem, _tilts(problem, t, stream), probe.points))
