"""The learner that never moves, beside which a worst case shows whether anything was learnt."""

from dataclasses import replace

from bco_gym.loading.players import load_learner
from bco_gym.problem import Problem, least_horizon
from bco_gym.runs.budget import Budget
from bco_gym.runs.steps import Steps, together
from bco_gym.search.objective import MEAN, Objective
from bco_gym.search.scenario import Scenario
from bco_gym.search.worst_case import WorstCase, worst_case

SHORT_HORIZON = 500
_RARE = 0.01
"""An attack is kept if it may pass the worst mean with this chance."""
_ROUNDING = 1e-9


def idle_scenario(scenario: Scenario) -> Steps[Scenario]:
    """Its regret grows at one pace, so a short game shows which attacks need the whole horizon."""
    problem = scenario.problem
    if not has_one_pace(problem):
        return scenario
    horizon = min(problem.horizon, max(SHORT_HORIZON, least_horizon(problem.domain.inner_radius)))
    setting, problem = replace(scenario.setting, horizon=horizon), replace(problem, horizon=horizon)
    short = replace(scenario, setting=setting, problem=problem, traced=False)
    idle = load_learner("idle")
    budget = Budget.of(problem, idle.player).for_idle()
    rankings = yield from together(
        worst_case(short, idle, Objective(kind), budget) for kind in problem.attacked_regrets
    )
    labels = {label for ranking in rankings for label in _may_be_worst(ranking)}
    # A user's own attack may change its ways after the short game has ended.
    attacks = [a for a in scenario.attacks if a.label in labels or not a.built_in]
    return replace(scenario, attacks=attacks)


def has_one_pace(problem: Problem) -> bool:
    """In a short game a moving comparator could follow any attack, and a bound has its own pace."""
    return not (problem.moving_regret or problem.episode_bound)


def _may_be_worst(ranking: WorstCase) -> list[str]:
    """Many attacks tie against it, and the first of them is enough."""
    kind = ranking.objective.regret
    best = ranking.worst.figure(kind, MEAN)
    slack = _ROUNDING * abs(best)
    first = next(trial for trial in ranking.trials if trial.figure(kind, MEAN) >= best - slack)
    rivals = (trial for trial in ranking.trials if trial.reach(kind, _RARE) > best + slack)
    return [trial.label for trial in (first, *rivals)]
