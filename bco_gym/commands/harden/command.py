"""The steps of `harden`."""

from dataclasses import replace

from bco_gym.analysis.statistics import mean_interval
from bco_gym.commands.function import command
from bco_gym.commands.harden.options import HardenOptions, Plan, Values
from bco_gym.commands.harden.pool import Pool, overall
from bco_gym.commands.harden.result import Change, Charts, HardenResult, summary
from bco_gym.commands.harden.self_play import profiles, self_play
from bco_gym.commands.options import changed_options, command_line
from bco_gym.commands.stored import open_run, publish
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner
from bco_gym.runs.worst import worst_cases


@command(HardenOptions, summary)
def harden(options: HardenOptions) -> HardenResult:
    """Search a learner's options for the lowest worst-case regret, by self-play."""
    plan = Plan.of(options)
    with open_run("harden", options, plan.config()) as runner:
        pool = Pool(plan, runner)
        best, cycles = self_play(plan, pool)
        along = profiles(plan, pool, best)
        changes = _judged(plan, best, runner)
        result = HardenResult(
            learner=plan.learner(best).label,
            options=dict(plan.named(best)),
            objective=options.objective,
            regret=plan.judging.regret,
            before=changes[0].before,
            after=changes[0].after,
            worst_before=overall([change.worst_before for change in changes]),
            worst_after=overall([change.worst_after for change in changes]),
            problems=changes,
            cycles=cycles,
            profiles=along,
            failures={_shown(plan, v): str(error) for v, error in pool.failures.items()},
        )
        return publish(runner.folder, result, Charts(_repeat(plan)))


def _judged(plan: Plan, best: Values, runner: Runner) -> list[Change]:
    """Before and after, on the same episodes, which the self-play never met."""
    judging, kind = plan.judging, plan.judging.regret
    cases = worst_cases(
        judging.screenings([*plan.before, *plan.entries(best)], runner),
        lambda _, outcome: plan.score(outcome),
        lambda job: replace(job, episodes=plan.episodes, purpose="final"),
        runner,
        [kind],
    )
    finals = [case.worst[kind] for case in cases]
    size = len(plan.before)
    return [_change(plan, *pair) for pair in zip(finals[:size], finals[size:], strict=True)]


def _change(plan: Plan, before: Outcome, after: Outcome) -> Change:
    kind, tail = plan.judging.regret, plan.options.objective == "tail"
    old, new = (outcome.result(plan.options.yardstick) for outcome in (before, after))
    first, last = (
        run.regret[kind].quantile if tail else run.regret[kind].mean for run in (old, new)
    )
    assert first is not None  # The plan has enough episodes for a quantile.
    assert last is not None
    saving = mean_interval(before[kind] - after[kind])
    if tail:  # Quantiles cannot be paired, so this spans both of their intervals.
        (a, b), (c, d) = old.regret[kind].quantile_ci, new.regret[kind].quantile_ci
        saving = (
            None if a is None or d is None else a - d,
            None if b is None or c is None else b - c,
        )
    return Change(before.job.setting.describe(), old, new, first, last, saving)


def _shown(plan: Plan, values: Values) -> str:
    return ",".join(f"{name}={value}" for name, value in plan.named(values).items())


def _repeat(plan: Plan) -> str:
    changed = changed_options(plan.options) | {"vary": [str(span) for span in plan.ranges]}
    if changed.pop("problems", None):
        changed["config"] = str(plan.options.config or "YOUR-PROBLEMS.toml")
    return command_line("harden", changed)
