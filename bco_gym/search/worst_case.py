"""A learner's worst case: search for attacks, screen them with the named ones, and play the worst.

The largest of several noisy figures is too high, so none comes from the episodes that chose it.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bco_gym.analysis.verdict import Sampling
from bco_gym.loading.players import Loaded
from bco_gym.losses.kinds import is_smooth
from bco_gym.moves.program import Program
from bco_gym.protocols import Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.steps import Signal, Steps, once, play
from bco_gym.search.discovery import Discovery, Search
from bco_gym.search.islands import AGREEMENT
from bco_gym.search.objective import Objective
from bco_gym.search.scenario import Scenario, is_found
from bco_gym.search.splitting import Split, worst_tail
from bco_gym.search.trials import Trial, contenders, ranked, screen_means, screen_quantiles
from bco_gym.streams import derive

SEARCHING = "Searching for attacks, until none gains or the budget ends"
"""What a command's progress bar says."""


@dataclass(frozen=True)
class SearchReport:
    rounds: int
    settled: bool
    """Whether independent searches agreed, and had stopped rising."""
    spread: float | None
    """The gap between them, as a share of the best. None where nothing was searched."""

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
    sampling: Sampling | None
    """For a quantile: the plan by which the trials were weighed against the bounds."""
    search: SearchReport
    saved: dict[str, str]
    """By their labels, the found attacks' folders within the command's."""
    programs: Sequence[Program]
    """The best that the search found, whether or not one of them is the worst attack."""
    failure: str
    """How the learner failed under levels above GD, which the search then left out."""

    def luck(self, figure: float) -> float:
        """The search's part in a figure's standard error.

        Two searches give only a rough idea of it, so it is taken as their whole gap.
        """
        return (self.search.spread or 0.0) * abs(figure)


def worst_case(
    scenario: Scenario, learner: Loaded[Learner[Any]], objective: Objective, budget: Budget
) -> Steps[WorstCase]:
    """The attack that does most to `objective`, as data, and its figure on fresh episodes.

    `Runner.drive` takes these steps. Calls that it drives share whatever work they have in common.
    """
    [runner] = yield [Signal.RUNNER]
    kind, delta = objective.regret, objective.statistic.delta
    search = _search(scenario, learner, budget)
    discovery = (yield from search.discover(objective)) if budget.search_rounds else None
    attacks, saved = scenario.joined_by(
        discovery.found_for(objective) if discovery else (),
        runner.folder,
        f"tuned/{derive(search.name):016x}-",
    )
    # Either the screening of a mean or the figure of a quantile is what `run` plays.
    purpose = "final" if delta is None else "play"
    jobs = [scenario.job(learner, attack, budget.fresh, purpose) for attack in attacks]
    jobs = [job for job in jobs if not scenario.smooth_only or is_smooth(job.dry_run.loss)]
    sampling = None
    if delta is not None:
        tests = len(jobs) * len(objective.bounds or scenario.problem.regrets)
        sampling = Sampling(delta, budget.screening, tests, budget.glance)
    trials = yield from _screened(scenario, jobs, objective, budget, sampling)
    worst, split = ranked(trials, objective)[0], None
    exceeds = any(trial.exceeds(judged) for trial in trials for judged, _ in objective.bounds)
    if delta is not None and budget.splits(delta) and not exceeds:
        worst, split = worst_tail(trials, kind, delta, budget.splitting_rounds, runner)
    final = scenario.job(learner, worst.job.adversary, budget.fresh, purpose)
    [fresh] = yield from play("Playing the worst on fresh episodes", [final])
    named = [trial for trial in (*trials, *scenario.screened) if not is_found(trial.label)]
    return WorstCase(
        objective,
        fresh,
        split and split.held_to(fresh[kind]),
        trials,
        sampling,
        _report(discovery, named, objective),
        saved,
        discovery.programs[kind] if discovery else (),
        discovery.failure if discovery else "",
    )


def _search(scenario: Scenario, learner: Loaded[Learner[Any]], budget: Budget) -> Search:
    problem, smooth_only, seed = scenario.problem, scenario.smooth_only, scenario.seed
    game = scenario.setting.identity(problem), learner.identity, learner.player.batched
    name = json.dumps([game, smooth_only, seed, budget.search_rounds])
    return Search(problem, learner.player, smooth_only, seed, budget, name)


def _screened(
    scenario: Scenario,
    jobs: Sequence[Job],
    objective: Objective,
    budget: Budget,
    sampling: Sampling | None,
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
        jobs = [scenario.job(jobs[0].learner, a, budget.fresh, jobs[0].purpose) for a in attacks]
    if sampling is None:
        return (yield from screen_means(jobs, budget.screening))
    key = tuple(job.key for job in jobs), sampling, objective.bounds
    return (yield from once(key, screen_quantiles(jobs, sampling, objective.bounds)))


def _report(
    discovery: Discovery | None, named: Sequence[Trial], objective: Objective
) -> SearchReport:
    """Each of the independent searches has the named attacks to fall back on."""
    if discovery is None:
        return SearchReport(0, False, None)
    kind, spread = objective.regret, 0.0
    if figures := discovery.figures[kind]:
        known = (trial.figure(kind, objective.statistic) for trial in named)
        floor = -math.inf if discovery.shortened else max(known, default=-math.inf)
        low, high = max(min(figures), floor), max(*figures, floor)
        spread = (high - low) / max(abs(high), abs(low)) if high > low else 0.0
    return SearchReport(discovery.rounds, discovery.finished[kind] and spread <= AGREEMENT, spread)
