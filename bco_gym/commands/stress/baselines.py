"""What the same attacks force from a standard learner, and from one that never moves."""

from collections.abc import Sequence
from dataclasses import replace

from bco_gym.analysis.statistics import near_quantile
from bco_gym.commands.stress.options import Plan
from bco_gym.loading.players import Loaded, load_learner
from bco_gym.problem import Regret, least_horizon
from bco_gym.protocols import Attack
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner
from bco_gym.runs.worst import worst_cases

Worst = dict[Regret, Outcome]
"""A learner on fresh episodes, against the worst attack for each regret."""
_SCREENING_EPISODES = 128
_IDLE_HORIZON = 500  # Its regret grows at one pace, so a short game ranks the attacks.


def play_baselines(
    plan: Plan, attacks: Sequence[Loaded[Attack]], tested: Worst, runner: Runner
) -> dict[str, Worst]:
    """The standard learner comes first. If it is the one under test, nothing is played twice."""
    job, problem = plan.job, plan.job.problem
    standard = problem.standard_learner
    screening = replace(
        job, episodes=min(job.episodes, _SCREENING_EPISODES), purpose="screen", traced=False
    )
    horizon = min(problem.horizon, max(_IDLE_HORIZON, least_horizon(problem.domain.inner_radius)))
    short = replace(
        screening,
        setting=replace(job.setting, horizon=horizon),
        problem=replace(problem, horizon=horizon),
    )
    wanted = {
        name: replace(base, learner=learner)
        for name, base in {standard: screening, "idle": short}.items()
        if (learner := load_learner(name)).identity != job.learner.identity
    }
    general = [a for a in attacks if not (a.built_in and a.label.startswith("optimal"))]

    def fresh(worst: Job) -> Job:
        episodes = min(job.episodes, 128 if worst.learner.label == "idle" else 512)
        return replace(job, learner=worst.learner, adversary=worst.adversary, episodes=episodes)

    cases = worst_cases(
        [[replace(base, adversary=attack) for attack in general] for base in wanted.values()],
        lambda kind, outcome: near_quantile(outcome[kind], 0.05),
        fresh,
        runner,
    )
    played = {name: case.worst for name, case in zip(wanted, cases, strict=True)}
    return {name: played.get(name, tested) for name in (standard, "idle")}
