"""What `stress` is likely to play, for the estimate of its time."""

from dataclasses import replace

from bco_gym.commands.stress.cases import usual_baselines
from bco_gym.commands.stress.options import Plan
from bco_gym.commands.stress.training import training_plan
from bco_gym.optimum.ceiling import ceiling_seconds
from bco_gym.runs.estimate import REPORT, Chores, Games, Workload
from bco_gym.search.trials import CHALLENGERS
from bco_gym.search.workload import (
    idle_games,
    is_sound,
    job_chores,
    typical_attack,
    worst_case_games,
)
from bco_gym.search.worst_case import betting_plan
from bco_gym.training import recipes

_CONTENDERS = 3
"""About so many attacks are played again for the worst mean."""
_LOOKS = 1.5
"""The episodes of all looks at a mean, over those of the first."""
_LATER_JOBS = 30
"""Those of the baselines are among them."""
_EXPLAINING = 0.05
"""Shrinking and diagnosing play up to twice this share of the search's rounds, or none."""


def workload(plan: Plan) -> Workload:
    problem, attacks, delta = plan.problem, plan.scenario.attacks, plan.claim.delta
    learner, figures, budget = plan.learner.player, len(problem.attacked_regrets), plan.budget
    if algorithm := plan.options.train:
        yield from recipes.workload(algorithm, *training_plan(plan, algorithm))
    if delta is None and plan.claim.limits:  # A verdict on a mean may take further looks.
        first = betting_plan(problem, plan.claim.limits, budget).episodes
        budget = replace(budget, screening=round(_LOOKS * first))
    yield from worst_case_games(problem, learner, attacks, budget, delta, figures)
    yield from _later_stages(plan)
    if plan.reference:
        budget = plan.budget_for(plan.reference, delta)
        yield from worst_case_games(problem, plan.reference.player, attacks, budget, delta, figures)
    for baseline in () if plan.reference else usual_baselines(plan):
        if baseline.identity != plan.learner.identity:
            budget = plan.baseline_budget(baseline, delta and max(delta, 0.01))
            yield from worst_case_games(problem, baseline.player, attacks, budget, None, figures)
    yield from idle_games(problem, attacks, figures)
    yield Chores(sum(ceiling_seconds(problem, learner, kind) for kind in plan.ceilings))
    yield replace(REPORT, seconds=2 * REPORT.seconds)  # It has twice the usual figures.


def _later_stages(plan: Plan) -> Workload:
    """Other comparators, the worst mean, and the explanation of a learner that fails."""
    problem, learner, budget = plan.problem, plan.learner.player, plan.budget
    attack, for_a_mean = [typical_attack(problem)], plan.budget_for(plan.learner, None)
    if plan.claim.comparator != "given":
        yield Games(problem, learner, attack * (CHALLENGERS + 1), budget.screening)
    if plan.claim.delta:
        yield Games(problem, learner, attack * _CONTENDERS, for_a_mean.screening)
        yield Games(problem, learner, attack, for_a_mean.fresh)
    fresh = plan.scenario.job(plan.learner, plan.scenario.attacks[0], budget.fresh, "play")
    yield Games(problem, learner, attack, fresh.traced_episodes, solves=len(fresh.times))
    yield job_chores(problem, _LATER_JOBS)
    if not is_sound(problem, learner):
        episodes = _EXPLAINING * budget.search_rounds / problem.horizon
        yield Games(problem, learner, attack, episodes, batch=128, side_by_side=1)
