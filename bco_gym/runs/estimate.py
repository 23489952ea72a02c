"""About how long a command will take. It is only ever printed, and decides no result.

A command lists the games that its budgets stand for. A few rounds of each kind are timed here and
now, so the estimate follows the players, the problem and the load on the machine.
"""

import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bco_gym.agents.idle import Idle
from bco_gym.errors import InputError
from bco_gym.game.cost import is_vectorised, solving_seconds
from bco_gym.game.match import Match, dry_run
from bco_gym.loading.minimize import MinimizeLearner
from bco_gym.loading.players import load_adversary
from bco_gym.plumbing import progress
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner

_WARM_UP, _LEAST_ROUNDS, _MOST_ROUNDS, _ENOUGH_SECONDS = 2, 4, 32, 0.03
_PLAIN_EPISODES = 16
"""Plain objects take a time in proportion to their number, so no more of them are timed."""
_WORKER_START = 4.0
_LONG = 30.0
"""From so many seconds on, a slow learner gets advice."""
_IDLE = Idle()


@dataclass(frozen=True)
class Games:
    """A learner against each of some attacks, for so many whole episodes each."""

    problem: Problem
    learner: Learner[Any]
    attacks: Sequence[Adversary]
    episodes: float
    batch: float = math.inf
    """The most episodes of one attack that play at once."""
    side_by_side: float = math.inf
    """The most workers that can share them."""
    effort: float = 1.0
    """The time that they take, in plays of them."""
    solves: int = 1
    """How often their regrets are worked out, which a trace does at several rounds."""


@dataclass(frozen=True)
class Chores:
    """Work beside the games, such as drawing a report, in seconds of a usual core."""

    seconds: float
    side_by_side: float = 1


Workload = Iterable[Games | Chores]
REPORT = Chores(3.0)
"""Drawing the figures of a report."""


@dataclass(frozen=True)
class Estimate:
    seconds: float
    slowest: Learner[Any] | None
    """The learner that takes most of that time, if one does."""

    def lines(self, resumed: bool) -> list[str]:
        stored = ", less what the folder holds already" if resumed else ""
        advice = _advice(self.slowest) if self.slowest and self.seconds >= _LONG else None
        return [
            *filter(
                None, [f"This will take about {duration(self.seconds)} in all{stored}.", advice]
            )
        ]


def estimate(workload: Workload, workers: int) -> Estimate:
    began, busy = progress.clock(), time.process_time()
    stopwatch, by_learner = _Stopwatch(), Counter[Learner[Any]]()
    playing, chores, shared = 0.0, 0.0, 0.0
    for work in workload:
        if isinstance(work, Chores):
            chores += work.seconds / min(workers, work.side_by_side)
            continue
        try:
            learners, others, batches = stopwatch.seconds(work)
        except InputError:  # The command itself will meet this fault, and report it.
            continue
        sharing = min(workers, work.side_by_side, max(1, batches))
        playing += (learners + others) / sharing
        shared += (learners + others) * (sharing > 1)
        by_learner[work.learner] += learners / sharing  # type: ignore[assignment]
    chores += _WORKER_START * (shared > 2)
    load = max(1.0, (progress.clock() - began) / max(time.process_time() - busy, 1e-3))
    seconds = playing + chores * min(load, 4)
    slow = [learner for learner, own in by_learner.most_common(1) if own > seconds / 2]
    return Estimate(seconds, slow[0] if slow else None)


def duration(seconds: float) -> str:
    """To about one figure, as the estimate is no better than that."""
    units = {"days": 86_400, "hours": 3600, "minutes": 60}
    unit = next((name for name, size in units.items() if seconds >= 1.75 * size), "seconds")
    number = max(1, round(seconds / units.get(unit, 1)))
    step = 1 if number < 20 else 5 if number < 50 else 10 ** int(math.log10(number))
    return "1 second" if number == 1 else f"{step * round(number / step):,} {unit}"


def _advice(learner: Learner[Any]) -> str | None:
    less = "The time falls with --horizon, and with budgets such as --episodes or --tune-rounds."
    if learner.batched:
        return f"Most of that is spent in {learner.name}. {less}"
    if isinstance(learner, MinimizeLearner):
        remedy = "As a class with ask() and tell() in plain NumPy, or in the batched form"
    elif learner.short_form:
        remedy = "In plain NumPy, or in the batched form"
    else:
        remedy = "In the batched form"
    return (
        f"Most of that is spent in {learner.name}, which plays one episode at a time. {remedy} "
        "(see docs/how-to/speed-up-a-learner.md), its rounds could be tens of times as fast. "
        f"{less}"
    )


@dataclass
class _Stopwatch:
    """Times each player apart, against the simplest opponent, so that pairs need no timing."""

    _known: dict[tuple[Problem, int, int, int], tuple[tuple[float, float], object]] = field(
        default_factory=dict
    )
    _simplest: dict[Problem, Any] = field(default_factory=dict)

    def seconds(self, games: Games) -> tuple[float, float, float]:
        """On one core: the learner's time, all other time, and the number of batches."""
        problem, learner, count = games.problem, games.learner, len(games.attacks)
        if not (count and games.episodes > 0):
            return 0.0, 0.0, 0
        if problem not in self._simplest:
            self._simplest[problem] = load_adversary(problem.family.default_attack).player
        simplest = self._simplest[problem]
        room = dry_run(problem, learner, simplest).batch_size()
        size = min(games.episodes, games.batch, room)
        others = sum(
            self._episode(problem, _IDLE, attack, size, games.solves) for attack in games.attacks
        )
        # A vectorised learner meets all of its attacks in one batch.
        own_size = min(size * count, room) if is_vectorised(learner) else size
        own_size = own_size if learner.batched else min(own_size, _PLAIN_EPISODES)
        timed = _IDLE if isinstance(learner, Idle) else learner, _IDLE
        both, bare = (self._episode(problem, each, simplest, own_size) for each in timed)
        plays = games.episodes * games.effort
        return plays * count * max(0.0, both - bare), plays * others, count * games.episodes / size

    def _episode(
        self, problem: Problem, learner: Any, attack: Any, size: float, solves: int = 1
    ) -> float:
        """The seconds of a whole episode, in a batch of about this size."""
        episodes = 2 ** round(math.log2(max(1, size)))
        if not attack.batched:
            episodes = min(episodes, _PLAIN_EPISODES)
        key = problem, id(learner), id(attack), episodes
        if key not in self._known:  # The players are held, so that no other takes their ids.
            self._known[key] = _timed(problem, learner, attack, episodes), (learner, attack)
        (playing, solving), _ = self._known[key]
        return playing + solves * solving


def _timed(
    problem: Problem, learner: Learner[Any], attack: Adversary, episodes: int
) -> tuple[float, float]:
    """The seconds of an episode's rounds, and those of working out its regrets."""
    episodes = min(episodes, dry_run(problem, learner, attack).capacity())  # It loads the kernels.
    began = progress.clock()
    match = Match(problem, learner, attack, 0, np.arange(episodes), "estimate")
    starting, rounds = progress.clock() - began, list[float]()
    match.play(min(_WARM_UP, problem.horizon - 1))
    while not match.game.over and len(rounds) < _MOST_ROUNDS:
        began = progress.clock()
        match.play_round()
        rounds.append(progress.clock() - began)
        if len(rounds) >= _LEAST_ROUNDS and sum(rounds) > _ENOUGH_SECONDS:
            break
    began = progress.clock()
    match.game.ledger.regrets()
    solving = progress.clock() - began
    # The slowest round may have compiled something, or collected garbage.
    playing = starting + problem.horizon * float(np.mean(sorted(rounds)[:-1] or rounds))
    return playing / episodes + solving_seconds(problem), solving / episodes
