"""The steps of `stress`."""

from collections.abc import Sequence

from bco_gym.analysis.verdict import count_above
from bco_gym.commands.function import command
from bco_gym.commands.options import changed_options, command_line
from bco_gym.commands.run import RunOptions
from bco_gym.commands.stored import open_run, publish
from bco_gym.commands.stress import losses, wording
from bco_gym.commands.stress.adapting import adapt
from bco_gym.commands.stress.baselines import Worst, play_baselines
from bco_gym.commands.stress.charts import Charts
from bco_gym.commands.stress.diagnosis import Finding, diagnose
from bco_gym.commands.stress.judging import Judgement
from bco_gym.commands.stress.options import Plan, StressOptions
from bco_gym.commands.stress.result import StressResult, summary
from bco_gym.loading.players import Loaded
from bco_gym.problem import PerRegret
from bco_gym.protocols import Attack
from bco_gym.runs.results import RunResult


@command(StressOptions, summary)
def stress(options: StressOptions) -> StressResult:
    """Attack one learner with the whole suite, give a verdict and write a report."""
    plan = Plan.of(options)
    with open_run("stress", options, plan.config()) as runner:
        adapted = adapt(plan, runner)
        attacks = [*plan.attacks, *adapted]
        judgement = Judgement.of(plan, attacks, runner)
        baselines = play_baselines(plan, attacks, judgement.worst, runner)
        diagnosis = diagnose(judgement, next(iter(baselines.values())), runner)
        result = _result(judgement, baselines, diagnosis, adapted)
        repeat = command_line("stress", changed_options(options))
        return publish(runner.folder, result, Charts.of(judgement, baselines, repeat))


def _result(
    judgement: Judgement,
    baselines: dict[str, Worst],
    diagnosis: list[Finding],
    adapted: Sequence[Loaded[Attack]],
) -> StressResult:
    plan, trials, verdict = judgement.plan, judgement.trials, judgement.verdict
    options, limits, idle = plan.options, plan.limits, baselines["idle"]
    bounds, worst = options.bounds(plan.job.problem), PerRegret.of(judgement.run)
    evidence = {kind: judgement.evidence(kind) for kind in limits}
    informative = any(
        count_above(idle[kind][kind], limit) > options.delta * idle[kind].job.episodes
        for kind, limit in limits.items()
    )
    tried = losses.names(trial.largest.job.dry_run.loss for trial in trials)
    run = worst[judgement.chief]
    reason = wording.reason(run, evidence, judgement.chief, len(trials), tried) + wording.caveats(
        run, informative or verdict == "exceeds", list(limits)
    )
    least = judgement.least_bound(judgement.chief) if bounds.own else None

    def shares(name: str) -> PerRegret[float | None]:
        return PerRegret.of(lambda k: (q := worst[k].regret[k].quantile) and q / bounds.on(k)[name])

    def runs(case: Worst) -> PerRegret[RunResult]:
        if case is judgement.worst:
            return worst
        return PerRegret.of(lambda kind: case[kind].result(options.yardstick))

    return StressResult(
        problem=run.problem,
        learner=run.learner,
        bounds=bounds,
        attacks=[trial.largest.result(options.yardstick) for trial in trials],
        worst=worst,
        verdict=verdict,
        informative=informative,
        check_passed=(verdict in ("within", "likely") and informative) if options.check else None,
        sentence=f"{verdict or 'none'}: {reason}",
        evidence=PerRegret.of(evidence.get),
        ratios={name: shares(name) for name in bounds.on("fixed")},
        baselines={name: runs(case) for name, case in baselines.items()},
        policies={attack.label: attack.label for attack in adapted if not attack.built_in},
        trials=[PerRegret.of(trial.evidence.get) for trial in trials],
        losses_tried=tried,
        sampled_delta=wording.sampled_delta(plan.episodes) if verdict == "likely" else None,
        bound_scale=least / bounds.own if least is not None and bounds.own else None,
        diagnosis=diagnosis,
        regret=judgement.chief,
        worst_run=_run_options(judgement),
    )


def _run_options(judgement: Judgement) -> dict[str, object]:
    """With these, `run` plays the very episodes of the worst attack."""
    given, job = changed_options(judgement.plan.options), judgement.worst[judgement.chief].job
    shared = {name: given[name] for name in given if name in RunOptions.__dataclass_fields__}
    if callable(judgement.plan.options.bound):  # No command line holds a function.
        [shared["bound"]] = judgement.plan.limits.values()
    attack = job.adversary
    # A policy that was made here is found through `policies`, as its folder may move.
    by_label = not attack.specs or attack not in judgement.plan.attacks
    named = attack.label if by_label else str(attack.specs[0])
    return shared | {"adversary": named, "episodes": job.episodes}
