"""The steps of `stress`."""

import math
from dataclasses import replace
from functools import partial

from bco_gym.analysis.statistics import Interval, figure_of, widened
from bco_gym.commands.function import command
from bco_gym.commands.options import changed_options, command_line
from bco_gym.commands.run import RunOptions
from bco_gym.commands.stored import open_run, publish, report_figures
from bco_gym.commands.stress import wording
from bco_gym.commands.stress.cases import (
    Cases,
    idle_cases,
    reference_cases,
    tested_cases,
)
from bco_gym.commands.stress.charts import Charts
from bco_gym.commands.stress.explaining import Counterexample, Explanation, explain
from bco_gym.commands.stress.judging import Judgement, worst_run
from bco_gym.commands.stress.options import Plan, StressOptions
from bco_gym.commands.stress.result import StressResult, headline, rows, summary
from bco_gym.commands.stress.standing_still import least_failing_horizon, would_pass
from bco_gym.commands.stress.training import trained_attack
from bco_gym.commands.stress.workload import workload
from bco_gym.commands.view import View
from bco_gym.errors import InputError
from bco_gym.plumbing.progress import say
from bco_gym.problem import PerRegret, Regret
from bco_gym.report.text import liberty_notes
from bco_gym.runs.results import RunResult
from bco_gym.search.claim import PSEUDO
from bco_gym.search.worst_case import WorstCase


@command(StressOptions, View(summary, headline, rows, report_figures))
def stress(options: StressOptions) -> StressResult:
    """Search for attacks on one learner, give a verdict and write a report."""
    plan = Plan.of(options)
    with open_run("stress", options, plan.config()) as runner:
        runner.announce(workload(plan))
        known, interval = dict[str, Cases](), Judgement.reference
        if plan.reference:
            known[plan.reference.identity] = reference = reference_cases(plan, runner)
            plan, interval = _held_to(plan, reference)
        idle, failing_horizon = idle_cases(plan, runner), None
        if plan.claim.limits and would_pass(plan, idle):
            failing_horizon = least_failing_horizon(plan, idle)
            say(wording.standing_still(failing_horizon))
        trained = [trained_attack(plan, options.train, runner)] if options.train else []
        known = {idle.mean[plan.problem.main_regret].fresh.job.learner.identity: idle} | known
        cases, baselines = tested_cases(plan, trained, known, runner)
        judgement = Judgement(plan, cases, interval)
        explanation = explain(judgement, next(iter(baselines.values())), runner)
        if explanation.written:
            judgement = replace(judgement, later={judgement.chief: explanation.written.outcome})
        result = _result(judgement, baselines, explanation, failing_horizon)
        repeat = command_line("stress", changed_options(options))
        charts = Charts.of(judgement, baselines, explanation.written, repeat)
        return publish(options, runner.folder, result, charts)


def _held_to(plan: Plan, reference: Cases) -> tuple[Plan, Interval]:
    """The plan with its bound, and the 95% interval of the reference's worst case."""
    assert plan.claim.regret is not None
    case = reference.judged[plan.claim.regret]
    summary = worst_run(case, plan.yardstick).regret[plan.claim.regret]
    figure, ends = figure_of(summary, plan.claim.statistic)
    if figure is None:
        raise InputError(
            "The episodes are too few to give the quantile of --against. Give more --episodes, a "
            "larger --delta, or --statistic mean."
        )
    return plan.held_to(figure), widened(figure, ends, case.luck(figure))


def _result(
    judgement: Judgement,
    baselines: dict[str, Cases],
    explanation: Explanation,
    failing_horizon: int | None,
) -> StressResult:
    plan, trials, verdict = judgement.plan, judgement.trials, judgement.verdict
    claim, yardstick, chief = plan.claim, plan.yardstick, judgement.chief
    kinds, bounds = plan.problem.attacked_regrets, yardstick.bounds(plan.problem)
    worst, case = PerRegret.of(judgement.run, kinds), judgement.cases.judged[chief]
    evidence = {kind: judgement.evidence(kind) for kind in claim.limits}
    informative = not would_pass(plan, baselines["idle"])
    found = explanation.written.counterexample if explanation.written else None
    upper = _upper_limit(judgement, found)
    algorithm, passed = plan.options.train, verdict in ("within", "likely")
    saved = case.saved | ({algorithm: algorithm} if algorithm else {})

    def share(name: str, kind: Regret) -> float | None:
        figure, _ = figure_of(worst[kind].regret[kind], claim.statistic)
        bound = bounds.on(kind).get(name)
        return figure / bound if figure is not None and bound else None

    def runs(cases: PerRegret[WorstCase]) -> PerRegret[RunResult]:
        return PerRegret.of(lambda kind: worst_run(cases[kind], yardstick), kinds)

    return StressResult(
        problem=worst[chief].problem,
        learner=worst[chief].learner,
        claim=claim,
        bounds=bounds,
        attacks=[trial.largest.result(yardstick) for trial in trials],
        worst=worst,
        worst_mean=runs(judgement.cases.mean),
        comparator=judgement.comparator,
        search=judgement.search(chief),
        verdict=verdict,
        informative=informative,
        informative_from=None if informative else failing_horizon,
        check_passed=passed and (informative or bool(claim.against))
        if plan.options.check
        else None,
        sentence=_sentence(judgement, baselines, informative, failing_horizon),
        evidence=PerRegret.of(evidence.get, kinds),
        ratios={name: PerRegret.of(partial(share, name), kinds) for name in bounds.on(kinds[0])},
        baselines={name: runs(cases.judged) for name, cases in baselines.items()},
        baselines_worst_mean={name: runs(cases.mean) for name, cases in baselines.items()},
        policies={label: label for label in saved},
        trials=[PerRegret.of(partial(judgement.evidence_under, t.label), kinds) for t in trials],
        losses_tried=judgement.losses_tried,
        sampled_delta=wording.sampled_delta(plan.budget.screening) if verdict == "likely" else None,
        bound_scale=upper / bounds.own if upper is not None and bounds.own else None,
        diagnosis=explanation.diagnosis,
        counterexample=found,
        regret=chief,
        worst_run=_run_options(judgement, saved),
    )


def _sentence(
    judgement: Judgement,
    baselines: dict[str, Cases],
    informative: bool,
    failing_horizon: int | None,
) -> str:
    """The verdict, with its reason and all that limits it."""
    plan, claim, chief = judgement.plan, judgement.plan.claim, judgement.chief
    run, verdict, attacks = judgement.run(chief), judgement.verdict, len(judgement.trials)
    evidence = {kind: judgement.evidence(kind) for kind in claim.limits}
    reason = wording.reason(claim, run, evidence, chief, attacks, judgement.losses_tried)
    if judgement.comparator and any(map(plan.problem.is_fixed, claim.limits)):
        reason += wording.comparator(claim, judgement.comparator)
    reason += "" if plan.budget.search_rounds else wording.UNSEARCHED
    reason += wording.caveats(claim, run, informative or verdict == "exceeds", failing_horizon)
    played = [each.judged[chief].fresh for each in (judgement.cases, *baselines.values())]
    notes = liberty_notes((outcome.job.learner.label, outcome.liberties) for outcome in played)
    return " ".join([f"{verdict or 'none'}: {reason}", *notes])


def _upper_limit(judgement: Judgement, found: Counterexample | None) -> float | None:
    """Of the chief regret's worst case, from which the scale of a user's bound is taken."""
    claim, chief = judgement.plan.claim, judgement.chief
    _, (_, upper) = figure_of(judgement.run(chief).regret[chief], claim.statistic)
    beyond, (_, further) = figure_of(found.regret, claim.statistic) if found else (None, (0, 0))
    if upper is not None and beyond is not None and beyond > upper:
        upper = further
    if claim.delta is None and chief in claim.limits:
        # Only these limits allow for a disaster that no episode showed.
        trials = judgement.cases.judged[chief].trials
        upper = max(upper or -math.inf, *(trial.evidence[chief].limits[1] for trial in trials))
    return upper


def _run_options(judgement: Judgement, saved: dict[str, str]) -> dict[str, object]:
    """With these, `run` plays the very episodes of the worst attack."""
    plan, job = judgement.plan, judgement.worst(judgement.chief).job
    given = changed_options(plan.options)
    shared = {name: given[name] for name in given if name in RunOptions.__dataclass_fields__}
    shared |= {"regret": "fixed"} if shared.get("regret") == PSEUDO else {}
    shared |= {} if job.setting.judge_at is None else {"judge_at": job.setting.judge_at}
    # No command line holds a function, and `run` has no bound on a mean.
    if callable(plan.options.bound) or plan.claim.statistic == "mean":
        shared.pop("bound", None)
    if (
        plan.claim.delta
        and "bound" not in shared
        and (own := plan.yardstick.bounds(job.problem).own)
    ):
        shared["bound"] = own
    attack = job.adversary
    # An attack that was saved here is found through `policies`, as its folder may move.
    named = attack.label if attack.label in saved or not attack.specs else str(attack.specs[0])
    return shared | {"adversary": named, "episodes": job.episodes}
