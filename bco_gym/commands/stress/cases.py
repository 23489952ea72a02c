"""The worst cases that `stress` asks for: the learner's own, and those of its baselines."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bco_gym.commands.stress.options import Plan
from bco_gym.loading.players import Loaded, load_learner
from bco_gym.problem import PerRegret, Problem
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.runner import Runner
from bco_gym.runs.steps import Steps, both, together
from bco_gym.search.idle import idle_scenario
from bco_gym.search.objective import MEAN, Objective, Statistic
from bco_gym.search.scenario import Scenario
from bco_gym.search.trials import ranked
from bco_gym.search.worst_case import SEARCHING, Screening, WorstCase, screen, worst_case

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


def tested_cases(
    plan: Plan, trained: Sequence[Loaded[Attack]], known: Mapping[str, Cases], runner: Runner
) -> tuple[Cases, dict[str, Cases]]:
    """The learner's own, and those of its baselines by their labels.

    The first baseline is `--against`, or else has the learner's kind of feedback. `known` has the
    cases that were played already, by their learners' identities.
    """
    scenario = replace(plan.scenario, attacks=[*plan.scenario.attacks, *trained])
    budgets = plan.budget, plan.budget_for(plan.learner, None)
    tested = _cases(plan, scenario, plan.learner, plan.claim.objective("hindsight"), *budgets)
    learners = [plan.reference] if plan.reference else usual_baselines(plan)
    baselines = {each.label: each for each in (*learners, load_learner("idle"))}
    played = {*known, plan.learner.identity}
    wanted = {each.identity: each for each in baselines.values() if each.identity not in played}
    # The baselines' small games fill the gaps that the learner's own leave on the workers.
    steps = both(tested, together(_baseline(plan, learner) for learner in wanted.values()))
    rounds = sum(plan.baseline_budget(each, None).search_rounds for each in wanted.values())
    own, others = runner.drive(steps, SEARCHING, plan.budget.search_rounds + rounds)
    cases = {**known, **dict(zip(wanted, others, strict=True))}
    cases |= {} if plan.reference else {plan.learner.identity: own}
    return own, {label: cases[each.identity] for label, each in baselines.items()}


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
    kinds = plan.problem.attacked_regrets

    def each(steps: Iterable[Steps[WorstCase]]) -> Steps[PerRegret[WorstCase]]:
        return PerRegret(**dict(zip(kinds, (yield from together(steps)), strict=True)))

    screenings = yield from together(
        screen(scenario, learner, replace(objective, regret=kind), judged_budget) for kind in kinds
    )
    judging = each(screening.worst_case() for screening in screenings)
    if objective.statistic == MEAN or (learner.label == "idle" and all(map(_is_sure, screenings))):
        judged = yield from judging
        return Cases(judged, judged)
    attacks = [attack for attack in scenario.attacks if attack.label not in plan.tail_attacks]
    for_the_mean = replace(
        scenario,
        attacks=attacks or scenario.attacks,
        traced=False,
        screened=screenings[kinds.index(plan.problem.main_regret)].trials,
    )
    means = each(
        worst_case(for_the_mean, learner, Objective(kind, MEAN), mean_budget) for kind in kinds
    )
    return Cases(*(yield from both(judging, means)))


def _is_sure(screening: Screening) -> bool:
    """Whether the worst attack forces much the same in each episode, and the worst mean too."""
    kind, trials = screening.objective.regret, screening.trials
    sample = ranked(trials, screening.objective)[0][kind]
    worst_mean = max(trial[kind].mean() for trial in trials)
    return len(sample) > 1 and np.allclose(sample, worst_mean, rtol=1e-4, atol=0)
