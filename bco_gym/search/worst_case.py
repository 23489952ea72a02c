"""A learner's worst case: search for attacks, screen them with the named ones, and play the worst.

The largest of several noisy figures is too high, so none comes from the episodes that chose it.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.analysis.betting import Betting
from bco_gym.analysis.bounds import regret_range
from bco_gym.analysis.verdict import Sampling
from bco_gym.loading.players import Loaded
from bco_gym.moves.program import Program
from bco_gym.problem import EXCESS, Problem, Regret
from bco_gym.protocols import Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.comparators import MEAN
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.steps import Signal, Steps, once, play
from bco_gym.search.discovery import Discovery, Search
from bco_gym.search.islands import AGREEMENT
from bco_gym.search.objective import Objective
from bco_gym.search.scenario import Scenario, is_found
from bco_gym.search.splitting import Split, worst_tail
from bco_gym.search.trials import (
    CHALLENGERS,
    Trial,
    challengers,
    contenders,
    ranked,
    screen_by_looks,
    screen_means,
)
from bco_gym.streams import derive

SEARCHING = "Searching for attacks, until none gains or the budget ends"
"""What a command's progress bar says."""


@dataclass(frozen=True)
class SearchReport:
    rounds: int
    """The rounds that the search played."""
    settled: bool
    """Whether its two independent halves agreed, and had stopped rising."""
    spread: float | None
    """The gap between the two halves, as a share of the better. None where nothing was searched."""

    @property
    def unsettled(self) -> bool:
        """Whether there was a search, and it did not settle."""
        return self.spread is not None and not self.settled


@dataclass(frozen=True, eq=False)
class WorstCase:
    objective: Objective
    fresh: Outcome
    """The worst attack, on episodes that had no part in choosing it."""
    split: Split | None
    """Its quantile, where δ is beyond the reach of those episodes."""
    trials: list[Trial]
    """One for each attack, and then any that are against another comparator."""
    worst: Trial
    sampling: Sampling | Betting | None
    """The plan by which the trials were weighed against the bounds."""
    search: SearchReport
    saved: dict[str, str]
    """By their labels, the found attacks' folders within the command's."""
    programs: Sequence[Program]
    """The worst attack if it is one, and the best that the search found."""
    failure: str
    """How the learner failed under levels above GD, which the search then left out."""

    @property
    def comparator(self) -> list[float] | None:
        """The point that the figure is against, if it is a fixed regret."""
        fixed = self.fresh.job.problem.is_fixed(self.objective.regret)
        return self.fresh.job.comparator if fixed else None

    def luck(self, figure: float) -> float:
        """The search's part in a figure's standard error.

        Two searches give only a rough idea of it, so it is taken as their whole gap.
        """
        return (self.search.spread or 0.0) * abs(figure)


@dataclass(frozen=True, eq=False)
class Screening:
    """All that chooses the worst attack. Other work may go on from it while that attack plays."""

    scenario: Scenario
    learner: Loaded[Learner[Any]]
    objective: Objective
    budget: Budget
    discovery: Discovery | None
    saved: dict[str, str]
    sampling: Sampling | Betting | None
    trials: list[Trial]

    def worst_case(self) -> Steps[WorstCase]:
        [runner] = yield [Signal.RUNNER]
        scenario, objective, budget = self.scenario, self.objective, self.budget
        trials, sampling, discovery = self.trials, self.sampling, self.discovery
        kind, delta = objective.regret, objective.statistic.delta
        worst, split = ranked(trials, objective)[0], None
        exceeds = any(trial.exceeds(judged) for trial in trials for judged, _ in objective.bounds)
        if delta is not None and budget.splits(delta) and not exceeds:
            worst, split = worst_tail(trials, objective, budget.splitting_rounds, runner)
        # A mean that took many episodes to judge takes as many to report.
        judged = isinstance(sampling, Betting) and kind in dict(objective.bounds)
        episodes = max(budget.fresh, min(len(worst[kind]) * judged, budget.most_fresh))
        final = scenario.job(self.learner, worst.job.adversary, episodes, _purposes(sampling)[1])
        if _seeks_comparator(scenario, kind) and worst.job.problem.judged_point is not None:
            final = replace(final, setting=worst.job.setting, problem=worst.job.problem)
        [fresh] = yield from play("Playing the worst on fresh episodes", [final])
        named = [trial for trial in (*trials, *scenario.screened) if not is_found(trial.label)]
        return WorstCase(
            objective,
            fresh,
            split and split.held_to(fresh[kind]),
            trials,
            worst,
            sampling,
            _report(discovery, named, objective, fresh),
            self.saved,
            [*_program_of(worst), *(discovery.programs[kind] if discovery else ())],
            discovery.failure if discovery else "",
        )


def worst_case(
    scenario: Scenario, learner: Loaded[Learner[Any]], objective: Objective, budget: Budget
) -> Steps[WorstCase]:
    """The attack that does most to `objective`, as data, and its figure on fresh episodes.

    `Runner.drive` takes these steps. Calls that it drives share whatever work they have in common.
    """
    screening = yield from screen(scenario, learner, objective, budget)
    return (yield from screening.worst_case())


def screen(
    scenario: Scenario, learner: Loaded[Learner[Any]], objective: Objective, budget: Budget
) -> Steps[Screening]:
    """The first part of `worst_case`."""
    [runner] = yield [Signal.RUNNER]
    search = _search(scenario, learner, budget)
    discovery = (yield from search.discover(objective)) if budget.search_rounds else None
    any_comparator = _seeks_comparator(scenario, objective.regret)
    attacks, saved = scenario.joined_by(
        discovery.found_for(objective, any_comparator) if discovery else (),
        runner.folder,
        f"tuned/{derive(search.name):016x}-",
    )
    sampling = _sampling(scenario, len(attacks), objective, budget)
    purpose = _purposes(sampling)[0]
    jobs = [scenario.job(learner, attack, budget.fresh, purpose) for attack in attacks]
    if scenario.comparator != "given":
        jobs = [replace(job, fitted_for=objective.statistic.delta or MEAN) for job in jobs]
    trials = yield from _screened(scenario, jobs, objective, budget, sampling)
    if any_comparator:
        moved = yield from _at_other_comparators(scenario, trials, objective, budget, sampling)
        trials = [*trials, *moved]
    return Screening(scenario, learner, objective, budget, discovery, saved, sampling, trials)


def _seeks_comparator(scenario: Scenario, regret: Regret) -> bool:
    return scenario.comparator != "given" and scenario.problem.is_fixed(regret)


def _purposes(sampling: Sampling | Betting | None) -> tuple[str, str]:
    """Of the screening and of the fresh episodes. One of the two is what `run` plays."""
    return ("screen", "play") if sampling else ("play", "final")


def _program_of(trial: Trial) -> list[Program]:
    """The worst attack may be a program that a user gave, or that was found for another regret."""
    attack = trial.job.adversary.player
    return [attack.program] if isinstance(attack, ProgramAdversary) else []


def _search(scenario: Scenario, learner: Loaded[Learner[Any]], budget: Budget) -> Search:
    problem, seed, sought = scenario.problem, scenario.seed, scenario.comparator == "sought"
    game = scenario.setting.identity(problem), learner.identity, learner.player.batched
    name = json.dumps([game, sought, seed, budget.search_rounds])
    return Search(problem, learner.player, sought, seed, budget, name)


def _sampling(
    scenario: Scenario, attacks: int, objective: Objective, budget: Budget
) -> Sampling | Betting | None:
    """A mean that no bound is held against needs no plan."""
    problem, bounds = scenario.problem, dict(objective.bounds)
    tests = attacks * len(bounds or problem.attacked_regrets)
    if scenario.comparator != "given" and any(map(problem.is_fixed, bounds)):
        tests += CHALLENGERS
    if (delta := objective.statistic.delta) is not None:
        return Sampling(delta, budget.screening, tests, budget.glance)
    if not bounds:
        return None
    return betting_plan(problem, bounds, budget, tests)


def betting_plan(
    problem: Problem, bounds: Mapping[Regret, float], budget: Budget, tests: int = 1
) -> Betting:
    reach, lowest = regret_range(problem, next(iter(bounds))), min(bounds.values())
    # Most attacks stay below half of a bound that holds, and then one look decides.
    first = Betting.least_episodes(reach[1], lowest / 2) if lowest > 0 else 0
    first = max(budget.screening, min(first, budget.deciding // 16))
    return Betting(reach, first, max(first, budget.deciding), tests)


def _screened(
    scenario: Scenario,
    jobs: Sequence[Job],
    objective: Objective,
    budget: Budget,
    sampling: Sampling | Betting | None,
) -> Steps[list[Trial]]:
    if scenario.screened:
        labels = {job.adversary.label for job in jobs}
        new = labels - {trial.label for trial in scenario.screened}
        close = contenders(scenario.screened, objective, budget.screening)
        # An attack that was made for another objective counts only where it is clearly the worst.
        close = [trial for trial in close if trial.label in labels] or close
        if len(close) == 1 and not new:
            return close
        attacks = [trial.job.adversary for trial in close]
        attacks += [job.adversary for job in jobs if job.adversary.label in new]
        jobs = [replace(jobs[0], adversary=attack) for attack in attacks]
    return (yield from _played(jobs, objective.bounds, budget, sampling))


def _at_other_comparators(
    scenario: Scenario,
    trials: Sequence[Trial],
    objective: Objective,
    budget: Budget,
    sampling: Sampling | Betting | None,
) -> Steps[list[Trial]]:
    """A comparator is part of the attack, so it is screened on episodes that did not choose it."""
    hopes = challengers([*trials, *scenario.screened], objective)
    jobs = [
        scenario.job(
            trial.job.learner, trial.job.adversary, budget.fresh, "screen again"
        ).judged_at(z)
        for trial, z in hopes
    ]
    bounds = tuple(bound for bound in objective.bounds if bound[0] == objective.regret)
    sampling = None if isinstance(sampling, Betting) and not bounds else sampling
    return (yield from _played(jobs, bounds, budget, sampling)) if jobs else []


def _played(
    jobs: Sequence[Job],
    bounds: tuple[tuple[Regret, float], ...],
    budget: Budget,
    sampling: Sampling | Betting | None,
) -> Steps[list[Trial]]:
    if sampling is None:
        return (yield from screen_means(jobs, budget.screening))
    key = tuple(job.key for job in jobs), sampling, bounds
    return (yield from once(key, screen_by_looks(jobs, sampling, bounds)))


def _report(
    discovery: Discovery | None, named: Sequence[Trial], objective: Objective, fresh: Outcome
) -> SearchReport:
    """Each of the independent searches has the named attacks to fall back on."""
    if discovery is None:
        return SearchReport(0, False, None)
    kind, spread = objective.regret, 0.0
    if figures := discovery.figures[kind]:
        known = (trial.figure(kind, objective.statistic) for trial in named)
        floor = -math.inf if discovery.shortened else max(known, default=-math.inf)
        low, high = max(min(figures), floor), max(*figures, floor)
        # An excess can be near 0, so its gap is a share of the regret that it comes from.
        size = objective.statistic.of(fresh[fresh.job.problem.source_of(kind)])
        size = max(abs(high), abs(low), abs(size) if kind == EXCESS else 0.0)
        spread = (high - low) / size if high > low else 0.0
    return SearchReport(discovery.rounds, discovery.finished[kind] and spread <= AGREEMENT, spread)
