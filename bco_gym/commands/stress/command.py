"""The steps of `stress`."""

from dataclasses import replace

from bco_gym.analysis.verdict import count_above
from bco_gym.commands.function import command
from bco_gym.commands.options import changed_options, command_line
from bco_gym.commands.run import RunOptions
from bco_gym.commands.stored import open_run, publish
from bco_gym.commands.stress import wording
from bco_gym.commands.stress.cases import Cases, baseline_cases, tested_cases
from bco_gym.commands.stress.charts import Charts
from bco_gym.commands.stress.explaining import Explanation, explain
from bco_gym.commands.stress.judging import Judgement
from bco_gym.commands.stress.options import Plan, StressOptions
from bco_gym.commands.stress.result import StressResult, summary
from bco_gym.commands.stress.training import trained_attack
from bco_gym.losses import kinds
from bco_gym.problem import PerRegret
from bco_gym.runs.results import RunResult


@command(StressOptions, summary)
def stress(options: StressOptions) -> StressResult:
    """Attack one learner with the whole suite, give a verdict and write a report."""
    plan = Plan.of(options)
    with open_run("stress", options, plan.config()) as runner:
        trained = [trained_attack(plan, options.train, runner)] if options.train else []
        judgement = Judgement(plan, tested_cases(plan, trained, runner))
        baselines = baseline_cases(plan, judgement.cases, runner)
        explanation = explain(judgement, next(iter(baselines.values())), runner)
        if explanation.written:
            judgement = replace(judgement, later={judgement.chief: explanation.written.outcome})
        result = _result(judgement, baselines, explanation)
        repeat = command_line("stress", changed_options(options))
        return publish(
            runner.folder, result, Charts.of(judgement, baselines, explanation.written, repeat)
        )


def _result(
    judgement: Judgement, baselines: dict[str, Cases], explanation: Explanation
) -> StressResult:
    plan, trials, verdict = judgement.plan, judgement.trials, judgement.verdict
    options, limits, chief = plan.options, plan.limits, judgement.chief
    bounds, worst = options.bounds(plan.problem), PerRegret.of(judgement.run)
    evidence = {kind: judgement.evidence(kind) for kind in limits}
    idle = {kind: baselines["idle"].quantile[kind].fresh[kind] for kind in limits}
    informative = any(
        count_above(idle[k], limits[k]) > options.delta * len(idle[k]) for k in limits
    )
    tried = kinds.names(trial.largest.job.dry_run.loss for trial in trials)
    run, case = worst[chief], judgement.cases.quantile[chief]
    reason = wording.reason(run, evidence, chief, len(trials), tried)
    reason += "" if plan.budget.search_rounds else wording.UNSEARCHED
    reason += wording.caveats(run, informative or verdict == "exceeds", list(limits))
    found = explanation.written.counterexample if explanation.written else None
    upper, beyond = run.regret[chief].quantile_ci[1], found.regret.quantile if found else None
    if found and upper is not None and beyond is not None and beyond > upper:
        upper = found.regret.quantile_ci[1]
    saved = case.saved | ({options.train: options.train} if options.train else {})

    def shares(name: str) -> PerRegret[float | None]:
        return PerRegret.of(lambda k: (q := worst[k].regret[k].quantile) and q / bounds.on(k)[name])

    def quantiles(cases: Cases) -> PerRegret[RunResult]:
        if cases is judgement.cases:
            return worst
        return PerRegret.of(lambda kind: cases.quantile[kind].fresh.result(options.yardstick))

    def means(cases: Cases) -> PerRegret[RunResult]:
        return PerRegret.of(lambda kind: cases.mean[kind].fresh.result(options.yardstick))

    return StressResult(
        problem=run.problem,
        learner=run.learner,
        bounds=bounds,
        attacks=[trial.largest.result(options.yardstick) for trial in trials],
        worst=worst,
        worst_mean=means(judgement.cases),
        search=judgement.search(chief),
        verdict=verdict,
        informative=informative,
        check_passed=(verdict in ("within", "likely") and informative) if options.check else None,
        sentence=f"{verdict or 'none'}: {reason}",
        evidence=PerRegret.of(evidence.get),
        ratios={name: shares(name) for name in bounds.on("fixed")},
        baselines={name: quantiles(cases) for name, cases in baselines.items()},
        baselines_worst_mean={name: means(cases) for name, cases in baselines.items()},
        policies={label: label for label in saved},
        trials=[PerRegret.of(trial.evidence.get) for trial in trials],
        losses_tried=tried,
        sampled_delta=wording.sampled_delta(plan.budget.screening) if verdict == "likely" else None,
        bound_scale=upper / bounds.own if upper is not None and bounds.own else None,
        diagnosis=explanation.diagnosis,
        counterexample=found,
        regret=chief,
        worst_run=_run_options(judgement, saved),
    )


def _run_options(judgement: Judgement, saved: dict[str, str]) -> dict[str, object]:
    """With these, `run` plays the very episodes of the worst attack."""
    given, job = changed_options(judgement.plan.options), judgement.worst(judgement.chief).job
    shared = {name: given[name] for name in given if name in RunOptions.__dataclass_fields__}
    if callable(judgement.plan.options.bound):  # No command line holds a function.
        [shared["bound"]] = judgement.plan.limits.values()
    attack = job.adversary
    # An attack that was saved here is found through `policies`, as its folder may move.
    named = attack.label if attack.label in saved or not attack.specs else str(attack.specs[0])
    return shared | {"adversary": named, "episodes": job.episodes}
