"""From the worst attacks' episodes to a verdict, and its reason in words."""

from dataclasses import replace

from bco_gym.analysis.statistics import Interval
from bco_gym.analysis.verdict import Evidence, Verdict, count_above, weigh
from bco_gym.problem import REGRETS, PerRegret, Regret
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.results import RunResult
from bco_gym.runs.tails import Tail


def judge(
    kind: Regret, outcome: Outcome, run: RunResult, tail: Tail | None
) -> tuple[Evidence, RunResult]:
    """The evidence on one regret. With a `tail`, the run's quantile comes from splitting too."""
    bound = run.bounds.on(kind)["sharp"]
    evidence = weigh(count_above(outcome[kind], bound), run.episodes, run.delta)
    if tail is None:
        return evidence, run
    evidence, (quantile, interval) = weigh_tail(tail, evidence, bound, run.delta)
    split = replace(run.regret[kind], quantile=quantile, quantile_ci=interval)
    return evidence, replace(run, regret=replace(run.regret, **{kind: split}))  # type: ignore[arg-type]


def weigh_tail(
    tail: Tail, plain: Evidence, bound: float, delta: float
) -> tuple[Evidence, tuple[float | None, Interval]]:
    """The evidence and the quantile where δ is too small for plain sampling."""
    tail.estimate(levels=[delta])
    quantile, (low, high) = found = tail.quantile(delta)
    if plain.verdict == "exceeds":
        return plain, found
    at_bound = tail.point(bound)
    evidence = replace(plain, method="splitting", episodes_needed=None)
    if at_bound.status == "impossible":
        return replace(evidence, verdict="within", limits=(0.0, 0.0)), found
    if high is not None and high <= bound and not plain.above:
        most = tail.point(high, delta).ci[1] or delta
        return replace(evidence, verdict="within", limits=(0.0, most)), found
    # Whatever holds beyond a threshold above the bound holds beyond the bound.
    beyond = [tail.point(low, delta)] if low is not None and low >= bound else []
    if (least := max(point.ci[0] or 0.0 for point in (at_bound, *beyond))) > delta:
        return replace(evidence, verdict="exceeds", limits=(least, 1.0)), found
    if tail.rounds_wanted:
        note = f"Going on would take about --max-rounds {tail.rounds_wanted:.1e}."
    elif tail.rungs and not tail.rungs[0].spread:
        note = "Regret does not vary under this attack, so there is no tail to follow that far."
    elif quantile is None:
        note = "The particles degenerated or could not reach that far into the tail."
    else:
        note = "The quantile's interval does not settle its side of the bound."
    return replace(evidence, verdict="inconclusive", note=note), found


def reason(
    worst: PerRegret[RunResult], evidence: PerRegret[Evidence], verdict: Verdict, informative: bool
) -> str:
    run = worst.hindsight
    kind = max(REGRETS, key=lambda k: (evidence[k].verdict == verdict, evidence[k].above, k))
    found, attacker = evidence[kind], worst[kind].adversary
    count = f"{found.above:,} of {found.episodes:,} fresh episodes"
    if verdict == "within":
        text = (
            f"Under these attacks, {run.learner} stays below the sharp bound with "
            f"probability at least 1 - {run.delta:g}."
        )
    elif verdict == "exceeds":
        chance = f"with probability at least {found.limits[0]:.2g}"
        text = (
            f"{attacker} pushes the {kind} regret of {run.learner} above the sharp bound "
            f"{f'in {count}' if found.method == 'sampling' else chance}, where δ = {run.delta:g}."
        )
    else:
        remedy = found.note or (
            f"At this rate a new run needs --episodes {found.episodes_needed}."
            if found.episodes_needed
            else "That rate is too close to δ for any practical run to decide."
        )
        text = f"{count} went above the sharp bound on {kind} regret. {remedy}"
    if not informative:
        text += (
            " Even the idle learner stays below the bounds, so they cannot tell learning from "
            "standing still here: compare with the baselines."
        )
    if not run.within_theorem:
        text += " The bounds are theorems about Algorithm 1 on certified, noise-free losses"
        text += ", and only a yardstick here."
    return text
