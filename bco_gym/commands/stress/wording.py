"""The verdict's reason, in words."""

from collections.abc import Mapping, Sequence

from bco_gym.analysis.statistics import clopper_pearson
from bco_gym.analysis.verdict import RISK, Evidence
from bco_gym.problem import EXCESS, Regret
from bco_gym.report import text
from bco_gym.runs.results import RunResult
from bco_gym.search.claim import Claim

_LONGEST_LABEL = 44
UNSEARCHED = " There was no search for attacks, as --tune-rounds is 0."


def short(attack: str) -> str:
    """Options can fill a line. The command that repeats the attack has them all."""
    long = attack.startswith(("phases,", "gambler,")) and len(attack) > _LONGEST_LABEL
    return attack[: attack.rindex(",", 0, _LONGEST_LABEL)] + ",…" if long else attack


def sampled_delta(episodes: int) -> float:
    """The δ that so many episodes without a breach do show."""
    return clopper_pearson(0, episodes, RISK, RISK)[1]


def reason(
    claim: Claim,
    run: RunResult,
    evidence: Mapping[Regret, Evidence],
    kind: Regret,
    attacks: int,
    losses: Sequence[str],
) -> str:
    """With the assumptions and the losses for which alone the verdict holds."""
    scope = text.assumed(run.problem), f"The losses tried were {text.listed(losses)}."
    if evidence:
        found = _finding(claim, run, evidence[kind], kind, attacks, several=len(evidence) > 1)
    elif run.problem.mu:
        found = f"There is no bound on {kind} regret to judge. Give yours with --bound."
    else:
        found = "With μ = 0 there is no bound to judge. Give yours with --bound."
    return " ".join(filter(None, (found, *scope)))


def _finding(
    claim: Claim, run: RunResult, found: Evidence, kind: Regret, attacks: int, several: bool
) -> str:
    bound = "the sharp bound" if claim.bound is None else "your bound"
    if claim.against:
        bound = f"{claim.bound} ({text.number(claim.limits[kind])})"
    bound += " at each episode's own V" * (kind == EXCESS)
    regret, attack = claim.subject(claim.regret or kind), short(found.attack)
    subject = f"the {regret} of {run.learner}"
    if found.verdict in ("within", "likely"):
        subject = (
            f"{'the mean regret of ' * (not claim.delta)}{run.learner}" if several else subject
        )
        holds = f"{subject} stays below {bound}"
        holds += f" with probability at least 1 - {claim.delta:g}" if claim.delta else ""
        if found.verdict == "within":
            return f"Under each of {attacks} attacks, {holds}."
        return (
            f"By splitting, {holds} under {attacks} attacks. Splitting cannot see a failure that "
            f"comes from nowhere, and direct sampling shows only δ = "
            f"{sampled_delta(found.episodes):.2g}."
        )
    count = f"{found.above:,} of {found.episodes:,} episodes"
    mean = (
        f"In the {found.episodes:,} episodes of this test, "
        f"{'the excess' if kind == EXCESS else 'it'} averages {text.number(found.mean)}, with "
        f"confidence limits of {text.interval(found.limits)} that allow for rare disasters."
    )
    if found.verdict == "exceeds":
        pushes = f"The attack '{attack}' pushes {subject} above {bound}"
        if claim.delta is None:
            return f"{pushes}. {mean}"
        chance = f"with probability at least {found.limits[0]:.2g}"
        how_often = f"in {count}" if found.method == "sampling" else chance
        return f"{pushes} {how_often}, where δ = {claim.delta:g}."
    remedy = found.note or (
        f"At this rate a new run needs --episodes {found.episodes_needed}."
        if found.episodes_needed
        else f"That is too close to {'δ' if claim.delta else 'the bound'} for any practical run to "
        "decide."
    )
    if claim.delta is None:
        return f"Under {attack}, {subject} comes nearest to {bound}. {mean} {remedy}"
    return f"Against {attack}, {count} went above {bound} on {regret}. {remedy}"


def comparator(claim: Claim, point: Sequence[float]) -> str:
    """For a verdict on fixed regret."""
    chosen = "your comparator" if claim.comparator == "given" else "the worst comparator found"
    return f" Fixed regret is against {chosen}, {text.point(point)}."


def standing_still(failing_horizon: int | None) -> str:
    line = (
        "Even the idle learner stays below the bound, so it cannot tell learning from standing "
        "still here: compare with the baselines."
    )
    if failing_horizon is None:
        return line
    return f"{line} Standing still would fail from a horizon of {failing_horizon:,}."


def caveats(claim: Claim, run: RunResult, informative: bool, failing_horizon: int | None) -> str:
    words = ""
    if claim.limits and not informative:
        words += f" {standing_still(failing_horizon)}"
        if claim.regret == "fixed" and claim.comparator == "given":
            words += " Fixed regret favours it unless --comparator lies away from its place."
    if claim.limits and claim.bound is None and not run.within_theorem:
        words += " The bounds are theorems about Algorithm 1 on certified, noise-free losses"
        words += ", and only a yardstick here."
    return words
