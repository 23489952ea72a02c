"""The games that `worst_case` is likely to play, for the estimate that a command prints first."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

from bco_gym.adversaries.gambler import AimedGambler
from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.agents.idle import Idle
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.loading.players import Loaded, load_adversary
from bco_gym.moves.adversary import allows_moves
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Attack, Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.estimate import Chores, Games, Workload
from bco_gym.runs.tails import splitting_games
from bco_gym.search.arena import Allowed
from bco_gym.search.drawing import Drawing
from bco_gym.search.gamblers import gambled_regrets
from bco_gym.search.idle import SHORT_HORIZON, has_one_pace
from bco_gym.search.islands import Effort
from bco_gym.search.objective import MEAN

_SHARE, _SHARE_IF_SOUND = 0.75, 0.45
"""Of its rounds, a search plays about 0.4 where it finds no weakness, and up to all if it does."""
_RICHER = 0.7
"""The attacks also grow richer then, and take so much more time."""
_REHEARSING = 1.5
"""An oblivious program may also play a copy of the learner."""
_SECONDS_A_CANDIDATE, _SECONDS_A_JOB, _SECONDS_WITH_A_SOLVER = 1e-4, 0.02, 0.2
_PRACTICE_EPISODES = 160
_BATCHES_AT_ONCE, _PROGRAMS_IN_A_BATCH = 4, 32
_FOUND = 4
"""About so many attacks of the search are screened beside the named ones."""
_IDLE = Idle()


def worst_case_games(
    problem: Problem,
    learner: Learner[Any],
    attacks: Sequence[Loaded[Attack]],
    budget: Budget,
    delta: float | None,
    figures: int = 1,
) -> Workload:
    """For so many `figures` that share one search and one screening. A mean has no `delta`."""
    typical, screened = typical_attack(problem), _timeable(problem, attacks)
    if budget.search_rounds:
        yield from _search_games(problem, learner, budget.search_rounds / problem.horizon)
        screened += [typical] * _FOUND
    if typical in screened:
        yield Games(problem, learner, [typical], _PRACTICE_EPISODES, side_by_side=1)
    yield Games(problem, learner, screened, budget.screening)
    yield Games(problem, learner, [typical] * figures, budget.fresh)
    yield job_chores(problem, len(screened) + figures)
    if delta is not None and budget.splits(delta):
        # Where there is a gambler, it mostly has the worst tail, and its network is costly.
        worst = AimedGambler("hindsight", 0.0).roughly() if gambled_regrets(problem) else typical
        for _ in range(figures):
            yield splitting_games(problem, learner, worst, [delta], budget.splitting_rounds)


def idle_games(problem: Problem, attacks: Sequence[Loaded[Attack]], figures: int = 1) -> Workload:
    """For the learner that never moves. Only its worst attacks play the whole horizon."""
    budget, short = Budget.of(problem, _IDLE).for_idle(), min(1, SHORT_HORIZON / problem.horizon)
    short = short if has_one_pace(problem) else 1
    yield Games(problem, _IDLE, _timeable(problem, attacks), budget.screening, effort=short)
    yield Games(problem, _IDLE, [typical_attack(problem)] * 3 * figures, budget.fresh)


def job_chores(problem: Problem, jobs: int) -> Chores:
    """Each job has a dry run, fits its comparators, and is stored."""
    return Chores(jobs * (_SECONDS_A_JOB if problem.family.cost == 1 else _SECONDS_WITH_A_SOLVER))


def is_sound(problem: Problem, learner: Learner[Any]) -> bool:
    """Whether it is known beforehand that a search will find no weakness."""
    return bool(problem.mu) and learner == OgdTwoPoint() and not problem.moving_regret


def _search_games(problem: Problem, learner: Learner[Any], most_episodes: float) -> Workload:
    sound = is_sound(problem, learner)
    episodes = most_episodes * (_SHARE_IF_SOUND if sound else _SHARE)
    batch = 2 * Effort.of(max(1, round(most_episodes)), MEAN).size
    candidates = [typical_attack(problem, _PROGRAMS_IN_A_BATCH)]
    games = Games(problem, learner, candidates, episodes, batch, _BATCHES_AT_ONCE)
    yield replace(games, effort=_REHEARSING if problem.oblivious else 1)
    if not sound:
        yield replace(games, learner=_IDLE, effort=_RICHER)
    yield Chores(_SECONDS_A_CANDIDATE * episodes)


def _timeable(problem: Problem, attacks: Sequence[Loaded[Attack]]) -> list[Adversary]:
    """An attack that first practises against the learner would hold up the estimate."""
    players = (attack.player for attack in attacks)
    return [each if isinstance(each, Adversary) else typical_attack(problem) for each in players]


@lru_cache(maxsize=64)
def typical_attack(problem: Problem, programs: int = 2) -> Adversary:
    """It stands in for attacks that are not known yet. More programs use more kinds of move."""
    if not allows_moves(problem):
        return load_adversary(problem.family.default_attack).player  # type: ignore[return-value]
    drawing = Drawing(problem, Allowed(False, False, 1.0, None), Random(0))
    return ProgramAdversary([drawing.program() for _ in range(programs)], None, [1] * programs)
