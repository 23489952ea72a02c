"""The search for new attacks on one learner: first for the mean, and from there for a quantile.

A mean can be measured from single episodes, so that stage tries the most attacks. It searches on
all regrets at once, since one episode gives them all, and a step up on one often leads on another.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.errors import PlayerError
from bco_gym.losses.raised import highest_level, level_unit
from bco_gym.moves.adversary import allows_moves
from bco_gym.moves.program import Program
from bco_gym.policies.saved import Policy
from bco_gym.practice.viewing import useful_predictor
from bco_gym.problem import REGRETS, Problem, Regret, least_horizon
from bco_gym.protocols import Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.steps import Steps, both, once, or_failure, together
from bco_gym.search import finals
from bco_gym.search.arena import Allowed, Arena
from bco_gym.search.gamblers import aim_gambler, gambled_regrets, measure_pars
from bco_gym.search.islands import Effort, Island, climb
from bco_gym.search.named import meets_creases
from bco_gym.search.objective import MEAN, Objective, Statistic
from bco_gym.search.policies import Policies
from bco_gym.search.programs import Programs, stretched
from bco_gym.search.space import Space
from bco_gym.streams import derive

_ISLANDS = 2
_EPISODES_APART = 10**9
"""No two spaces share an episode's number, so no two islands share a random draw."""
_MEAN_SHARE, _GAMBLER_SHARE, _QUANTILE_SHARE = 0.75, 0.25, 0.25
"""The most of the budget that each part takes. A later one may use only what is left."""
_LEAST_EPISODES = 1200
"""Where the rounds would not pay for these, the search plays shorter games."""
_ROOM = 0.08
NEAR_THE_BOUND = 0.5
"""From this share of a bound, a worse attack might break it."""


class Found(NamedTuple):
    name: str
    regret: Regret
    attack: Policy | ProgramAdversary | str
    """Data to be saved, or a name that says all about it."""
    same_as: str | None = None
    """The named attack that it began as, if the search left it unchanged."""


@dataclass(frozen=True)
class Discovery:
    found: list[Found]
    figures: Mapping[Regret, Sequence[float]]
    """What each island's best attack forced on the same episodes. Empty where neither beat the
    usual attacks."""
    finished: Mapping[Regret, bool]
    """Whether the islands had stopped rising."""
    rounds: int
    shortened: bool
    """Whether it played shorter games, whose figures no other attack's can be held against."""
    programs: Mapping[Regret, Sequence[Program]]
    """The best of both islands, from which a counterexample can be shrunk."""
    failure: str = ""
    """How the learner failed under high levels, which were then left out."""

    def found_for(self, objective: Objective, any_comparator: bool) -> list[Found]:
        """Quantiles and verdicts share one screening, and each plain mean has its own.

        An attack on another regret may well be the worst against some fixed comparator.
        """
        shared = objective.statistic.delta is not None or objective.bounds or any_comparator
        return [found for found in self.found if shared or found.regret == objective.regret]


def allowed_moves(problem: Problem, learner: Learner[Any]) -> Allowed:
    family = problem.family
    shapes = allows_moves(problem) and not (problem.smooth_only or family.table)
    shapes = shapes and family.condition == 1  # Hindsight has no solver for the others.
    shapes = shapes and not problem.moving_regret
    return Allowed(
        cones=shapes,
        kinks=shapes and bool(family.extra_actions or meets_creases(problem, learner)),
        highest_level=highest_level(problem, learner.feedback) / level_unit(problem),
        predictor=useful_predictor(problem, learner) if allows_moves(problem) else None,
    )


@dataclass(frozen=True)
class _Stage:
    arena: Arena
    islands: list[Island]
    discovery: Discovery


@dataclass(frozen=True, eq=False)
class Search:
    problem: Problem
    learner: Learner[Any]
    seeks_comparator: bool
    seed: int
    budget: Budget
    name: str
    """All that decides its games."""

    def discover(self, objective: Objective) -> Steps[Discovery]:
        stage = once(self.name, self._for_the_mean())
        if (delta := objective.statistic.delta) is None:
            return (yield from stage).discovery
        name = f"{self.name} {delta!r} {objective.bounds}"
        # The gamblers will need these, and a worker may be free for them now.
        pars = or_failure(measure_pars(self.problem, self.learner, self._gambling_rounds, name))
        mean, _ = yield from both(stage, pars)
        return (yield from once(name, self._for_a_quantile(mean, delta, objective.bounds, name)))

    @property
    def _gambling_rounds(self) -> int:
        """For each regret."""
        return round(_GAMBLER_SHARE * self.budget.search_rounds / len(REGRETS))

    def _for_the_mean(self) -> Steps[_Stage]:
        problem, rounds = self.problem, round(_MEAN_SHARE * self.budget.search_rounds)
        shortest = least_horizon(problem.domain.inner_radius)
        if (horizon := max(shortest, rounds // _LEAST_EPISODES)) < problem.horizon:
            problem = replace(problem, horizon=horizon)
        allowed = allowed_moves(problem, self.learner)
        seed = derive(self.seed, "search")
        arena = Arena(problem, self.learner, allowed, seed, self.name, rounds // problem.horizon)
        arena.seeks_comparator = self.seeks_comparator
        try:
            return (yield from self._climb_the_mean(arena))
        except PlayerError as failure:
            # The theorem allows any level, but one that a learner cannot play has no figure.
            tame = replace(allowed, highest_level=1.0)
            if allowed.highest_level <= 1 or not allows_moves(problem) or problem.family.table:
                raise
            again = replace(arena, allowed=tame, name=f"{self.name} again", episodes=arena.left)
            stage = yield from self._climb_the_mean(again)
            rounds = stage.discovery.rounds + arena.played * problem.horizon
            discovery = replace(stage.discovery, rounds=rounds, failure=str(failure))
            return replace(stage, discovery=discovery)

    def _climb_the_mean(self, arena: Arena) -> Steps[_Stage]:
        effort, islands = Effort.of(arena.episodes, MEAN), []
        for number in range(_ISLANDS):
            first = 2 * number * _EPISODES_APART
            policies = Policies(arena, MEAN, first)
            programs = Programs(
                arena, MEAN, first + _EPISODES_APART, effort.founders, policies.sketch
            )
            aims = dict.fromkeys(arena.problem.attacked_regrets, -math.inf)
            # The usual attacks were made for μ > 0 and static regret. Elsewhere there is always
            # more to find.
            weak = not arena.problem.mu or bool(arena.problem.moving_regret)
            islands.append(Island(self._spaces(policies, programs), aims, weak))
        if arena.episodes >= _LEAST_EPISODES // 2:
            yield from climb(arena, islands, effort)
        return _Stage(arena, islands, (yield from self._concluded(arena, islands, MEAN)))

    def _for_a_quantile(
        self, mean: _Stage, delta: float, bounds: Sequence[tuple[Regret, float]], name: str
    ) -> Steps[Discovery]:
        before, whole = mean.discovery, self.budget.search_rounds
        known = {kind: max(figures, default=-math.inf) for kind, figures in before.figures.items()}
        regrets = gambled_regrets(self.problem)
        aimed = partial(
            aim_gambler,
            episodes=self.budget.aiming,
            rounds=self._gambling_rounds,
            name=name,
        )
        gambles = yield from together(
            aimed(self.problem, self.learner, kind, delta, known=known[kind]) for kind in regrets
        )
        found = [
            Found("gambler", k, gamble.name) for k, gamble in zip(regrets, gambles, strict=True)
        ]
        rounds = before.rounds + sum(gamble.rounds for gamble in gambles)
        before = replace(before, found=[*found, *before.found], rounds=rounds)
        targets = dict(zip(regrets, (gamble.target for gamble in gambles), strict=True))
        reached = {kind: max(known[kind], targets.get(kind, -math.inf)) for kind in known}
        near = any(
            reached[kind] <= bound
            and NEAR_THE_BOUND * bound <= max(reached[kind], _peak(mean, kind))
            for kind, bound in bounds
        )
        # A quantile can be raised only if some episode ended well above the best figure so far.
        wild = any(
            _peak(mean, kind) - level > _ROOM * abs(level) for kind, level in reached.items()
        )
        unknown = -math.inf in reached.values()
        left = whole - rounds if near else min(whole - rounds, round(_QUANTILE_SHARE * whole))
        episodes, seed = left // mean.arena.problem.horizon, derive(self.seed, "search", delta)
        if not (mean.arena.played and episodes >= _LEAST_EPISODES and (near or wild or unknown)):
            return before
        arena = replace(mean.arena, seed=seed, name=name, episodes=episodes)
        statistic = Statistic(delta)
        floors = {k: -math.inf if before.shortened else targets.get(k, -math.inf) for k in known}
        weak = any(island.found_weakness() for island in mean.islands)
        islands = [
            Island([space.heir(arena, statistic) for space in island.spaces], floors, weak)
            for island in mean.islands
        ]
        yield from climb(arena, islands, Effort.of(episodes, statistic, persistent=near))
        after = yield from self._concluded(arena, islands, statistic)
        found, rounds = [*before.found, *after.found], rounds + after.rounds
        programs = {kind: [*own, *before.programs[kind]] for kind, own in after.programs.items()}
        return replace(after, found=found, rounds=rounds, programs=programs, failure=before.failure)

    def _spaces(self, policies: Policies, programs: Programs) -> list[Space]:
        """A user's own family of losses may not allow a program's moves."""
        return [policies, programs] if allows_moves(self.problem) else [policies]

    def _concluded(
        self, arena: Arena, islands: Sequence[Island], statistic: Statistic
    ) -> Steps[Discovery]:
        entrants, kinds = finals.finalists(islands, statistic), [*islands[0].aims]
        if weak := any(island.found_weakness() for island in islands):
            yield from finals.race(arena, entrants, statistic)

        def figure(island: Island, kind: Regret) -> float:
            own = [entrant for entrant in entrants if entrant.island is island]
            return finals.leader(own, kind).estimates[kind].figure

        found = [found for k in kinds for found in self._winners(entrants, k, statistic, weak)]
        if (
            statistic.delta is None
            and arena.allowed.kinks
            and meets_creases(self.problem, self.learner)
        ):
            found += [Found("crease", kind, "crease") for kind in kinds]
        return Discovery(
            found=found,
            figures={k: [figure(island, k) for island in islands if weak] for k in kinds},
            finished={
                kind: arena.played > 0 and not any(island.rising(kind) for island in islands)
                for kind in kinds
            },
            rounds=arena.played * arena.problem.horizon,
            shortened=arena.problem.horizon < self.problem.horizon,
            programs={kind: self._programs(arena, islands, kind) for kind in kinds},
        )

    def _programs(self, arena: Arena, islands: Sequence[Island], kind: Regret) -> list[Program]:
        spaces = (space for island in islands for space in island.spaces if arena.played)
        programs = [
            p for space in spaces if isinstance(space, Programs) for p in space.leading(kind)
        ]
        longer = (stretched(program, self.problem, arena.problem) for program in programs)
        return [*dict.fromkeys([*programs, *longer])]

    def _winners(
        self, entrants: Sequence[finals.Finalist], kind: Regret, statistic: Statistic, weak: bool
    ) -> list[Found]:
        """The policy that was trained for the mean is always kept, as users may go on from it.

        So is the leader for a quantile, as the search's few episodes may hide how good it is.
        """
        winners = [finals.leader(entrants, kind)]
        if statistic.delta is None:
            policies = [entrant for entrant in entrants if isinstance(entrant.space, Policies)]
            programs = [entrant for entrant in entrants if entrant not in policies]
            winners = [finals.leader(policies, kind)]
            winners += [finals.leader(programs, kind)] if programs and weak else []
        tail = "" if statistic.delta is None else "-tail"
        return [
            Found(name + tail, kind, attack, winner.space.name_of(winner.candidate))
            for winner in winners
            for name, attack in winner.space.attacks(winner.candidate, self.problem).items()
        ]


def _peak(stage: _Stage, kind: Regret) -> float:
    """The worst single episode of the search so far."""
    return stage.arena.peaks.get(kind, -math.inf)
