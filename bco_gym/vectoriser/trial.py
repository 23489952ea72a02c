"""Deciding whether a player plays as one batch, by a short game against made-up losses.

The decision sets a command's budgets, so it rests on counts and never on a clock. A batch is exact
whatever the trial decides.
"""

import collections
import math
from typing import Any

import numpy as np

from bco_gym.arrays import Array, dot
from bco_gym.errors import InputError
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair, Situation
from bco_gym.streams import Stream
from bco_gym.vectoriser import generators, pace
from bco_gym.vectoriser.attempt import MANY_WAYS, Attempt, NotVectorisable, Stop
from bco_gym.vectoriser.groups import Group
from bco_gym.vectoriser.moves import Move
from bco_gym.vectoriser.players import VectorisedAdversary, VectorisedLearner
from bco_gym.vectoriser.state import BatchedState, refusal
from bco_gym.vectoriser.trimmed_lists import EntryDropped

_EPISODES, _CHECKED = 48, 6
_LEAST_ROUNDS, _MOST_ROUNDS, _LAST_ROUND = 96, 400, 2000
_MOST_DIVISIONS, _ENOUGH_DIVISIONS = 16, 400
"""The most times that groups may divide in a round, and how many times end a trial early."""
_MOST_NODES = 4000
"""Each call copies the containers of a state. With more entries than this, a batch cannot pay."""
_SAMPLE_EVERY = 17  # A prime, so as not to fall in step with the player's own cycles.
_LOOPED = "this function works on one episode at a time. Use NumPy's common ones"


class _KeepMore(Exception):
    """The trial begins again, and keeps more of a list."""


class _TrialState(BatchedState):
    """Counts what slows the batch, by the place in the user's code and the reason."""

    def __init__(self, *arguments: Any) -> None:
        self.divisions: collections.Counter[str] = collections.Counter()
        self.loops: collections.Counter[str] = collections.Counter()
        self.releases: collections.Counter[tuple[str, str]] = collections.Counter()
        self.nodes: list[int] = []
        self.nbytes: list[float] = []
        """With `nodes`: the size of an episode's state at each `measure`."""
        self.most_releases = _EPISODES // 4
        super().__init__(*arguments)

    def measure(self) -> None:
        packed = self.each_group(Group.packed)
        self.nodes.append(max(len(group.state.nodes) for group in packed))
        self.nbytes.append(max(group.state.take(np.arange(1)).nbytes for group in packed))

    def keep_one_episode(self) -> None:
        """From here on, its answers stand for those of all places."""
        largest = max(self.each_group(Group.packed), key=lambda group: len(group.places))
        self.groups, self.plain_places = [self._group(largest.take(np.arange(1)))], np.arange(0)
        self.releases, self.most_releases = collections.Counter(), 0

    def play(self, move: Move) -> Any:
        answers = super().play(move)
        if answers is not None and not self.most_releases:
            answers[...] = answers[..., self.groups[0].places]
        return answers

    def _count(self, group: Group, attempt: Attempt) -> None:
        if attempt.stop is None:
            self.loops.update(dict.fromkeys(attempt.loops, len(group.places)))
        elif attempt.stop.labels is not None:
            self.divisions[attempt.stop.place] += len(np.unique(attempt.stop.labels)) - 1

    def _release(self, stopped: list[tuple[Group, Stop]]) -> None:
        for group, stop in stopped:
            if isinstance(stop, EntryDropped) and stop.depth > self.lookback[stop.name]:
                stop.widen(self.lookback)
                raise _KeepMore
            self.releases[stop.place, stop.reason] += len(group.places)
        if self.releases.total() > self.most_releases:
            self.refuse(*self.releases.most_common(1)[0][0])
        super()._release(stopped)


def examined(plain: Any, problem: Problem) -> Any:
    player = VectorisedLearner(plain) if isinstance(plain, Learner) else VectorisedAdversary(plain)
    player.lookback = {}
    while True:
        try:
            _examine(player, problem)
            return player
        except _KeepMore:
            continue
        except NotVectorisable:
            raise
        except Exception as error:  # If the fault is the user's, the game itself reports it.
            cause = "a plain object fails" if isinstance(error, InputError) else repr(error)[:80]
            label = f"The {player.role} {plain.name}"
            raise refusal(label, plain.factory, "", f"its trial stops, as {cause}") from error


def _examine(player: Any, problem: Problem) -> None:
    """Raises `NotVectorisable`, or gives the player its `round_bytes` and its `costs`."""
    stream = Stream.of(0, "vectorising", player.role, np.arange(_EPISODES))
    state = _TrialState(player.plain, problem, stream, player.lookback, math.inf)
    last = min(problem.horizon, max(_LEAST_ROUNDS, min(_MOST_ROUNDS, 2**14 // problem.dim)))
    seconds = [_play_round(player, state, stream)]
    while state.rounds < last:
        if state.rounds >= _LEAST_ROUNDS and state.divisions.total() > _ENOUGH_DIVISIONS:
            break
        seconds.append(_play_round(player, state, stream))
        # Groups that cannot be joined again cost as much in each round as if they divided anew.
        for place, _ in state.divisions.most_common(1):
            state.divisions[place] += max(0, len(state.groups) - 1)
        if state.divisions.total() > _MOST_DIVISIONS * max(state.rounds, 16):
            state.refuse(state.divisions.most_common(1)[0][0], MANY_WAYS)
        if state.loops.total() > _EPISODES * max(state.rounds, min(last, 48)) / 2:
            state.refuse(state.loops.most_common(1)[0][0], _LOOPED)
    plain_object, small_batch = _checked_seconds(state) / state.rounds, np.quantile(seconds, 0.25)
    player.costs = pace.Costs(plain_object, float(small_batch), _seeding_seconds(stream))

    # One episode plays on, to meet what the code does only late, such as a report of its progress.
    state.keep_one_episode()
    while state.rounds < min(problem.horizon, _LAST_ROUND, 2**17 // problem.dim):
        if state.nodes[-1] > _MOST_NODES:
            break
        _play_round(player, state, stream)
    if state.nodes[-1] + _growth(state.nodes) * (problem.horizon - state.rounds) > _MOST_NODES:
        reason = "each call copies its long lists or dicts. Use an array, or a deque with a maxlen"
        state.refuse("", reason)
    player.round_bytes = _growth(state.nbytes) + player.transcript_bytes(problem)


def _play_round(player: Any, state: _TrialState, stream: Stream) -> float:
    """Returns the seconds that it took."""
    play = _play_learner if player.role == "learner" else _play_adversary
    began = pace.clock()
    with np.errstate(all="ignore"):
        play(player, state, state.rounds + 1, stream)
    seconds = pace.clock() - began
    if state.rounds % _SAMPLE_EVERY == 1:
        state.measure()
    return seconds


def _seeding_seconds(stream: Stream) -> float:
    began = pace.clock()
    for index in range(len(stream)):
        generators.words_of(stream.generator(index))
    return (pace.clock() - began) / len(stream)


def _checked_seconds(state: BatchedState) -> float:
    """Check some episodes as plain objects. Returns the time that each further one adds."""
    places, seconds = np.setdiff1d(np.arange(_EPISODES), state.plain_places), []
    for chosen in (places[:1], places[1 : 1 + _CHECKED]):
        began = pace.clock()
        with np.errstate(all="ignore"):
            state.check(chosen)
        seconds.append(pace.clock() - began)
    one, several = seconds
    return max((several - one) / (_CHECKED - 1), several / (3 * _CHECKED), 1e-5)


def _growth(sizes: list[Any]) -> float:
    """What a size gains in a round, or 0 if it has stopped growing."""
    third = len(sizes) // 3
    if not third or min(sizes[-third:]) <= max(sizes[:-third]):
        return 0.0
    return float(sizes[-1] - sizes[0]) / (_SAMPLE_EVERY * (len(sizes) - 1))


def _tilts(problem: Problem, t: int, stream: Stream) -> Array:
    """They press each episode against a wall of its own, and shake it."""
    steady, shaking = (stream.sphere(when, problem.dim) for when in (0, t))
    return problem.tilt_budget * (0.7 * steady + 0.3 * shaking)


def _values(problem: Problem, tilts: Array, points: Any) -> Array:
    return np.array([dot(x, problem.mu / 2 * x + tilts) for x in points]).T


def _play_learner(player: Any, state: BatchedState, t: int, stream: Stream) -> None:
    problem = state.problem
    center, probe = player.center(state, t), player.probe(state, t, stream)
    tilts = _tilts(problem, t, stream)
    gradient = player.feedback == "gradient"
    seen = problem.mu * center + tilts if gradient else _values(problem, tilts, probe.points)
    player.update(state, t, probe, seen)


def _play_adversary(player: Any, state: BatchedState, t: int, stream: Stream) -> None:
    problem = state.problem
    radius = problem.domain.inner_radius * (1 - 1 / t) / 2
    center = radius * stream.sphere(t, problem.dim, draw=1)
    player.choose(state, Situation(problem, t, center, None), stream)
    probe = Pair(center, stream.sphere(t, problem.dim, draw=2), problem.probe_radius)
    player.observe(state, t, probe, _values(problem, _tilts(problem, t, stream), probe.points))
