"""The steps of `harden`."""

from collections.abc import Sequence

from bco_gym.commands.function import command
from bco_gym.commands.harden.known_attacks import KnownAttacks
from bco_gym.commands.harden.options import HardenOptions, Plan, Values
from bco_gym.commands.harden.result import (
    Change,
    Charts,
    HardenResult,
    Rejected,
    Searched,
    headline,
    overall,
    rows,
    summary,
)
from bco_gym.commands.harden.self_play import profiles, self_play, workload
from bco_gym.commands.options import changed_options, command_line
from bco_gym.commands.stored import open_run, publish, report_figures
from bco_gym.commands.sweeping import succeeded
from bco_gym.commands.view import View
from bco_gym.search.worst_case import WorstCase
from bco_gym.sweeps.readings import difference, sampled


@command(HardenOptions, View(summary, headline, rows, report_figures))
def harden(options: HardenOptions) -> HardenResult:
    """Search a learner's options for the lowest worst-case regret, by self-play."""
    plan = Plan.of(options)
    with open_run("harden", options, plan.config()) as runner:
        runner.announce(workload(plan))
        known = KnownAttacks(plan, runner)
        best, cycles = self_play(plan, known)
        along = profiles(plan, known, best)
        # Before and after meet the same episodes, which the self-play never met.
        cases = succeeded(plan.judging.play([*plan.before, *plan.entries(best)], runner))
        before, after = cases[: len(plan.before)], cases[len(plan.before) :]
        learner, values = plan.learner(best).label, dict(plan.named(best))
        changes, rejected = _changes(plan, before, after), None
        if _overall(after) > _overall(before):
            rejected = Rejected(learner, values, _overall(after), changes)
            learner, values, after = plan.given_learner, plan.given, before
            changes = _changes(plan, before, after)
        result = HardenResult(
            learner=learner,
            options=values,
            objective=options.objective,
            regret=plan.objective.regret,
            before=changes[0].before,
            after=changes[0].after,
            worst_before=_overall(before),
            worst_after=_overall(after),
            problems=changes,
            cycles=cycles,
            profiles=along,
            failures={_shown(plan, v): str(error) for v, error in known.failures.items()},
            rejected=rejected,
        )
        return publish(options, runner.folder, result, Charts(_repeat(options, plan)))


def _figure(case: WorstCase) -> float:
    figure, _ = sampled(case)
    assert figure is not None  # The plan has enough episodes for a quantile.
    return figure


def _overall(cases: Sequence[WorstCase]) -> float:
    return overall([_figure(case) for case in cases])


def _changes(plan: Plan, before: Sequence[WorstCase], after: Sequence[WorstCase]) -> list[Change]:
    return [
        Change(
            problem=old.fresh.job.setting.describe(),
            before=old.fresh.result(plan.options.yardstick),
            after=new.fresh.result(plan.options.yardstick),
            worst_before=_figure(old),
            worst_after=_figure(new),
            saving_ci=(0.0, 0.0) if old is new else difference(old, new)[1],
            searches=[Searched(case.search, case.failure or None) for case in (old, new)],
        )
        for old, new in zip(before, after, strict=True)
    ]


def _shown(plan: Plan, values: Values) -> str:
    return ",".join(f"{name}={value}" for name, value in plan.named(values).items())


def _repeat(options: HardenOptions, plan: Plan) -> str:
    changed = changed_options(options) | {"vary": [str(span) for span in plan.ranges]}
    if changed.pop("problems", None):
        changed["config"] = str(plan.options.config or "YOUR-PROBLEMS.toml")
    return command_line("harden", changed)
