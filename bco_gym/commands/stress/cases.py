"""The worst cases that `stress` asks for: the learner's own, and those of its baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bco_gym.commands.stress.options import Plan
from bco_gym.loading.players import Loaded, load_learner
from bco_gym.problem import PerRegret, Problem, Regret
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

    judged: PerRegret[WorstCase]
    """For the claim's statistic."""
    mean: PerRegret[WorstCase]


def tested_cases(plan: Plan, trained: Sequence[Loaded[Attack]], runner: Runner) -> Cases:
    scenario = replace(plan.scenario, attacks=[*plan.scenario.attacks, *trained])
    budgets = plan.budget, plan.budget_for(plan.learner, None)
    steps = _cases(plan, scenario, plan.learner, plan.claim.objective("hindsight"), *budgets)
    return runner.drive(steps, SEARCHING, plan.budget.search_rounds)


def reference_cases(plan: Plan, runner: Runner) -> Cases:
    """Those of `--against`, which gets as much of a search as the learner under test."""
    assert plan.reference is not None
    scenario, delta = replace(plan.scenario, prefix="against/"), plan.claim.delta
    budgets = [plan.budget_for(plan.reference, each) for each in (delta, None)]
    # Its figure is the bound, so a mean gets as many fresh episodes as a quantile does.
    budgets[0] = replace(budgets[0], fresh=plan.budget_for(plan.reference, delta or 0.01).fresh)
    steps = _cases(plan, scenario, plan.reference, Objective(statistic=Statistic(delta)), *budgets)
    return runner.drive(steps, SEARCHING, budgets[0].search_rounds)


def idle_cases(plan: Plan, runner: Runner) -> Cases:
    return runner.drive(_baseline(plan, load_learner("idle")), "", 0)


def usual_baselines(plan: Plan) -> list[Loaded[Learner[Any]]]:
    return [*map(load_learner, _textbook_learners(plan.problem, plan.learner.player.feedback))]


def baseline_cases(plan: Plan, known: Mapping[str, Cases], runner: Runner) -> dict[str, Cases]:
    """The first is `--against`, or else has the learner's kind of feedback.

    `known` has the cases that were played already, by their learners' identities.
    """
    usual = usual_baselines(plan)
    learners = {each.label: each for each in ([plan.reference] if plan.reference else usual)}
    learners.setdefault("idle", load_learner("idle"))
    wanted = {name: each for name, each in learners.items() if each.identity not in known}
    steps = together(_baseline(plan, learner) for learner in wanted.values())
    rounds = plan.baseline_budget(usual[-1], None).search_rounds
    played = dict(zip(wanted, runner.drive(steps, SEARCHING, rounds), strict=True))
    return {name: played.get(name) or known[each.identity] for name, each in learners.items()}


def _textbook_learners(problem: Problem, feedback: str) -> list[str]:
    """The one with this feedback, if there is one, and the one with two points."""
    peer, standard = _PEERS.get((feedback, problem.mu > 0)), problem.standard_learner
    if problem.moving_regret:
        peer = "ader" if feedback == "gradient" else peer
        standard = "covering" if problem.window else "pbgd"
    return [peer, standard] if peer else [standard]


def _baseline(plan: Plan, learner: Loaded[Learner[Any]]) -> Steps[Cases]:
    """A baseline is not judged, and its quantile is never taken by splitting."""
    delta = plan.claim.delta
    objective = Objective(statistic=Statistic(0.01 if delta and delta < 0.002 else delta))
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
    judged_budget: Budget,
    mean_budget: Budget,
) -> Steps[Cases]:
    def each(
        scenario: Scenario, objective: Objective, budget: Budget
    ) -> Steps[PerRegret[WorstCase]]:
        def steps(kind: Regret) -> Steps[WorstCase]:
            return worst_case(scenario, learner, replace(objective, regret=kind), budget)

        cases = yield from together(map(steps, plan.problem.attacked_regrets))
        return PerRegret(**dict(zip(plan.problem.attacked_regrets, cases, strict=True)))

    judged = yield from each(scenario, objective, judged_budget)
    if objective.statistic == MEAN:
        return Cases(judged, judged)
    attacks = [attack for attack in scenario.attacks if attack.label not in plan.tail_attacks]
    for_the_mean = replace(
        scenario,
        attacks=attacks or scenario.attacks,
        traced=False,
        screened=judged[plan.problem.main_regret].trials,
    )
    return Cases(judged, (yield from each(for_the_mean, Objective(statistic=MEAN), mean_budget)))
