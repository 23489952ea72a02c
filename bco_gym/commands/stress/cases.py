"""The worst cases that `stress` asks for: the learner's own, and those of its baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bco_gym.commands.stress.options import Plan
from bco_gym.loading.players import Loaded, load_learner
from bco_gym.problem import REGRETS, PerRegret, Regret
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.runner import Runner
from bco_gym.runs.steps import Steps, together
from bco_gym.search.idle import idle_scenario
from bco_gym.search.objective import MEAN, Objective, Statistic
from bco_gym.search.scenario import Scenario
from bco_gym.search.worst_case import SEARCHING, WorstCase, worst_case

_PEERS = {
    ("one-point", True): "adx-one-point",
    ("one-point", False): "fkm",
    ("multi-point", True): "adx-multipoint",
    ("gradient", True): "ogd",
    ("gradient", False): "zinkevich",
}
"""The textbook learner for any feedback but two points, by that and by whether μ > 0."""


@dataclass(frozen=True, eq=False)
class Cases:
    """One learner's. The worst quantile and the worst mean each have an attack of their own."""

    quantile: PerRegret[WorstCase]
    mean: PerRegret[WorstCase]


def tested_cases(plan: Plan, trained: Sequence[Loaded[Attack]], runner: Runner) -> Cases:
    scenario = replace(plan.scenario, attacks=[*plan.scenario.attacks, *trained])
    objective = Objective(statistic=Statistic(plan.options.delta), bounds=(*plan.limits.items(),))
    budgets = plan.budget, plan.budget_for(plan.learner, None)
    steps = _cases(plan, scenario, plan.learner, objective, *budgets)
    return runner.drive(steps, SEARCHING, plan.budget.search_rounds)


def baseline_cases(plan: Plan, tested: Cases, runner: Runner) -> dict[str, Cases]:
    """The first has the learner's kind of feedback. The learner itself is not played twice."""
    peer = _PEERS.get((plan.learner.player.feedback, plan.problem.mu > 0))
    names = filter(None, (peer, plan.problem.standard_learner, "idle"))
    learners = {name: load_learner(name) for name in names}
    wanted = {n: each for n, each in learners.items() if each.identity != plan.learner.identity}
    steps = together(_baseline(plan, learner) for learner in wanted.values())
    rounds = plan.baseline_budget(learners[plan.problem.standard_learner], None).search_rounds
    played = dict(zip(wanted, runner.drive(steps, SEARCHING, rounds), strict=True))
    return {name: played.get(name, tested) for name in learners}


def _baseline(plan: Plan, learner: Loaded[Learner[Any]]) -> Steps[Cases]:
    """A baseline is not judged, and its quantile is never taken by splitting."""
    delta = plan.options.delta
    objective = Objective(statistic=Statistic(0.01 if delta < 0.002 else delta))
    budgets = [plan.baseline_budget(learner, each) for each in (objective.statistic.delta, None)]
    general = [
        a for a in plan.scenario.attacks if not (a.built_in and a.label.startswith("optimal"))
    ]
    scenario = replace(plan.scenario, attacks=general, prefix=f"baselines/{learner.label}-")
    if learner.label == "idle":
        budgets, scenario = (
            [each.for_idle() for each in budgets],
            (yield from idle_scenario(scenario)),
        )
    return (yield from _cases(plan, scenario, learner, objective, *budgets))


def _cases(
    plan: Plan,
    scenario: Scenario,
    learner: Loaded[Learner[Any]],
    objective: Objective,
    quantile_budget: Budget,
    mean_budget: Budget,
) -> Steps[Cases]:
    def each(
        scenario: Scenario, objective: Objective, budget: Budget
    ) -> Steps[PerRegret[WorstCase]]:
        def steps(kind: Regret) -> Steps[WorstCase]:
            return worst_case(scenario, learner, replace(objective, regret=kind), budget)

        cases = yield from together(map(steps, REGRETS))
        return PerRegret(**dict(zip(REGRETS, cases, strict=True)))

    quantiles = yield from each(scenario, objective, quantile_budget)
    for_the_mean = replace(
        scenario,
        attacks=[attack for attack in scenario.attacks if attack.label not in plan.tail_attacks],
        traced=False,
        screened=scenario.screened or quantiles.hindsight.trials,
    )
    return Cases(quantiles, (yield from each(for_the_mean, Objective(statistic=MEAN), mean_budget)))
