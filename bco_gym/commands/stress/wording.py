"""The verdict's reason, in words."""

from collections.abc import Mapping, Sequence

from bco_gym.analysis.statistics import clopper_pearson
from bco_gym.analysis.verdict import RISK, Evidence
from bco_gym.problem import Regret
from bco_gym.runs.results import RunResult

_LONGEST_LABEL = 44
UNSEARCHED = " There was no search for attacks, as --tune-rounds is 0."


def short(attack: str) -> str:
    """Options can fill a line. The command that repeats the attack has them all."""
    long = attack.startswith(("phases,", "gambler,")) and len(attack) > _LONGEST_LABEL
    return attack[: attack.rindex(",", 0, _LONGEST_LABEL)] + ",…" if long else attack


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def sampled_delta(episodes: int) -> float:
    """The δ that so many episodes without a breach do show."""
    return clopper_pearson(0, episodes, RISK, RISK)[1]


def reason(
    run: RunResult,
    evidence: Mapping[Regret, Evidence],
    kind: Regret,
    attacks: int,
    losses: Sequence[str],
) -> str:
    tried = f" The losses tried were {listed(losses)}."
    if not evidence:
        return "With μ = 0 there is no bound to judge. Give yours with --bound." + tried
    found, bound = evidence[kind], "the sharp bound" if run.bounds.own is None else "your bound"
    count, attack = f"{found.above:,} of {found.episodes:,} episodes", short(found.attack)
    subject = run.learner if len(evidence) > 1 else f"the {kind} regret of {run.learner}"
    holds = f"{subject} stays below {bound} with probability at least 1 - {run.delta:g}"
    if found.verdict == "within":
        return f"Under each of {attacks} attacks, {holds}." + tried
    if found.verdict == "likely":
        return (
            f"By splitting, {holds} under {attacks} attacks. Splitting cannot see a failure that "
            f"comes from nowhere, and direct sampling shows only δ = "
            f"{sampled_delta(found.episodes):.2g}." + tried
        )
    if found.verdict == "exceeds":
        chance = f"with probability at least {found.limits[0]:.2g}"
        return (
            f"The attack {attack} pushes the {kind} regret of {run.learner} above {bound} "
            f"{f'in {count}' if found.method == 'sampling' else chance}, where δ = {run.delta:g}."
            + tried
        )
    remedy = found.note or (
        f"At this rate a new run needs --episodes {found.episodes_needed}."
        if found.episodes_needed
        else "That rate is too close to δ for any practical run to decide."
    )
    return f"Against {attack}, {count} went above {bound} on {kind} regret. {remedy}" + tried


def caveats(run: RunResult, informative: bool, judged: Sequence[Regret]) -> str:
    text = ""
    if run.bounds.on("fixed") and not informative:
        text += (
            " Even the idle learner stays below the bound, so it cannot tell learning from "
            "standing still here: compare with the baselines."
        )
        if judged == ["fixed"]:
            text += " Fixed regret favours it unless --comparator lies away from its place."
    if run.bounds.sharp and run.bounds.own is None and not run.within_theorem:
        text += " The bounds are theorems about Algorithm 1 on certified, noise-free losses"
        text += ", and only a yardstick here."
    return text
