"""Deciding whether a player can play as one batch, by a short game against made-up losses."""

import copy
from typing import Any

import numpy as np

from bco_gym.arrays import Array, dot, take
from bco_gym.errors import InputError
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair, Situation
from bco_gym.streams import Stream
from bco_gym.vectoriser.attempt import MANY_WAYS, NotVectorisable, reason_for
from bco_gym.vectoriser.herd import REVIEW_EVERY, Herd, refusal
from bco_gym.vectoriser.past import Reach
from bco_gym.vectoriser.players import VectorisedAdversary, VectorisedLearner

_EPISODES, _ROUNDS, _LAST_ROUND = 48, 48, 400
_MOST_DELAY = 500
"""In calls of a plain object a round: about 16 branches at which episodes part ways."""
_MOST_PAST = 64_000
"""In bytes an episode. Past this, copying it at each branch costs more than a batch saves."""


class _Examined(Herd):
    thrifty = False
    escorted = 6


def examined(player: Any, problem: Problem) -> Any:
    learns = isinstance(player, Learner)
    vectorised = VectorisedLearner(player) if learns else VectorisedAdversary(player)
    candidate = copy.copy(vectorised)
    candidate.herd, candidate.reach = _Examined, {}
    try:
        with np.errstate(all="ignore"):
            vectorised.round_bytes, vectorised.reach = _examine(candidate, problem)
    except NotVectorisable:
        raise
    except Exception as error:  # If the fault is the user's, plain objects report it in the game.
        reason = "it fails in a trial" if isinstance(error, InputError) else reason_for(error)
        label = f"The {vectorised.role} {player.name}"
        raise refusal(label, player.factory, "", reason) from error
    return vectorised


def _examine(player: Any, problem: Problem) -> tuple[float, Reach]:
    """Returns the bytes by which an episode grows in a round, and how far back it reads lists."""
    stream = Stream.of(0, "vectorising", player.role, np.arange(_EPISODES))
    herd = player.start(problem, stream)
    rounds, alone, delays = min(_ROUNDS, problem.horizon), 0, []
    for t in range(1, rounds + 1):
        _play(player, herd, t, stream)
        alone += len(herd.alone)
        delays.append(herd.delays.total())
        if delays[-1] > _MOST_DELAY * max(t, REVIEW_EVERY):
            raise herd.refusal(*herd.delays.most_common(1)[0][0])
    # Branches cost little more in a large batch than in this one, but all else grows with it.
    others = {key: cost for key, cost in herd.delays.items() if key[1] != MANY_WAYS}
    if max(sum(others.values()), alone) > _EPISODES * rounds / 2:
        raise herd.refusal(*max(others, key=others.__getitem__))
    single = take(herd, np.arange(1))
    copied, growth = _growth(player, single, rounds, stream.take(np.arange(1)))
    branches_often = len(set(delays[rounds // 2 :])) > rounds / 8
    if copied * problem.horizon > _MOST_PAST and branches_often:
        reason = "each branch copies a growing list that is read back. Use a deque with a maxlen"
        raise herd.refusal(herd.delays.most_common(1)[0][0][0], reason)
    return growth, single.reach


def _growth(player: Any, herd: Herd, played: int, stream: Stream) -> list[float]:
    """One episode plays on, to meet what comes later and to show whether its state has a bound.

    Returns the growth of what is at hand, and that of the whole state.
    """
    last = min(herd.problem.horizon, max(2 * played, min(_LAST_ROUND, 2**16 // herd.problem.dim)))
    sizes = []
    for t in range(played + 1, last + 1):
        _play(player, herd, t, stream)
        if t % 17 == 0:  # A prime, so as not to fall in step with the player's own cycles.
            for part in [cohort.part() for cohort in herd.cohorts]:
                states = part.state, part.whole(0, herd.shadows).state
                sizes.append([32 * len(x.nodes) + 112 * len(x.buffers) + x.nbytes for x in states])
    herd.check_shared()
    return [_slope([pair[side] for pair in sizes]) for side in (0, 1)]


def _slope(sizes: list[int]) -> float:
    third = len(sizes) // 3
    if not third or min(sizes[-third:]) <= max(sizes[:-third]):
        return 0.0
    return (sizes[-1] - sizes[0]) / (17 * (len(sizes) - 1))


def _play(player: Any, herd: Herd, t: int, stream: Stream) -> None:
    (_play_learner if player.role == "learner" else _play_adversary)(player, herd, t, stream)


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
