"""What the worst attack exploits. Each finding quotes its measurement, and gives the usual cure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bco_gym.adversaries.leader import Leader
from bco_gym.adversaries.levels import Levels
from bco_gym.adversaries.phases import Phases, Playbook
from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.analysis.statistics import near_quantile
from bco_gym.commands.stress.cases import Cases
from bco_gym.commands.stress.gauges import Gauges, measure
from bco_gym.commands.stress.judging import Judgement
from bco_gym.commands.stress.wording import short
from bco_gym.losses import Kink
from bco_gym.moves.language import LEVELS
from bco_gym.practice.fits import fit_predictor
from bco_gym.problem import Regret
from bco_gym.protocols import Attack
from bco_gym.report.text import number
from bco_gym.runs.jobs import Job
from bco_gym.runs.runner import Runner

_WORSE = 1.25
"""A learner whose worst regret is not this much above the standard learner's shows no flaw."""


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str


def diagnose(judgement: Judgement, standard: Cases, runner: Runner) -> list[Finding]:
    if standard is judgement.cases:
        return []
    kind = judgement.chief
    worst, usual = judgement.worst(kind), standard.quantile[kind].fresh[kind]
    steady = np.median(worst[kind]) > judgement.plan.limits.get(kind, np.inf)
    findings = [] if steady else list(_rare_failure(judgement, kind, float(usual.max())))
    delta = max(judgement.sampling.delta, 0.01)
    ours, theirs = near_quantile(worst[kind], delta), near_quantile(usual, delta)
    worse = ours > theirs + (_WORSE - 1) * abs(theirs)
    findings += _creased(judgement, kind, _WORSE * abs(theirs))
    explained = findings and isinstance(worst.job.dry_run.loss, Kink)
    if (worse or judgement.verdict == "exceeds") and not explained:
        findings += habits(worst.job, kind, runner)
    for job, flaw in _specialists(judgement, kind, _WORSE * abs(theirs)):
        if flaw not in (finding.kind for finding in findings):
            findings += (found for found in habits(job, kind, runner) if found.kind == flaw)
    if worse and not findings:
        text = (
            f"The worst episodes against {short(worst.job.adversary.label)} end near {number(ours)}"
            f", and those of {judgement.plan.problem.standard_learner} near {number(theirs)}, but "
            "no measurement singles out a cause. `replay` shows the attack's moves."
        )
        findings.append(Finding("unexplained", text))
    return findings


def _specialists(judgement: Judgement, kind: Regret, usual: float) -> Iterator[tuple[Job, str]]:
    """An attack that is there for one flaw may show it more plainly than the worst attack does."""
    trials = {trial.label: trial for trial in judgement.trials}
    means = {label: trial[kind].mean() for label, trial in trials.items()}
    if means.get("cone", 0) > usual:
        yield trials["cone"].job, "wide-probes"
    if means.get("levels", 0) > max(usual, 1.5 * means.get("leader", 0)):
        yield trials["levels"].job, "level-sensitive"


def _creased(judgement: Judgement, kind: Regret, usual: float) -> Iterator[Finding]:
    for trial in judgement.trials:
        if trial.label == "crease" and (forced := float(trial[kind].mean())) > usual:
            yield Finding(
                "one-sided-differences",
                f"One query is the centre itself, and kinks through it force {number(forced)}. "
                "Query on both sides of the centre, or give each direction a random sign.",
            )


def _rare_failure(judgement: Judgement, kind: Regret, usual_most: float) -> Iterator[Finding]:
    """A few episodes that end far above the rest, and above all of the standard learner's."""
    fresh, failures = judgement.worst(kind), []
    samples = [(trial.label, trial[kind]) for trial in judgement.trials]
    for attack, sample in [(fresh.job.adversary.label, fresh[kind]), *samples]:
        low, median, high = np.quantile(sample, [0.15, 0.5, 0.85])
        failed = sample[sample > max(1.5 * usual_most, high + abs(median) / 2 + 5 * (high - low))]
        if len(failed):
            failures.append((float(failed.max()), len(failed), len(sample), float(median), attack))
    if failures:
        most, count, episodes, middle, attack = max(failures)
        yield Finding(
            "rare-failure",
            f"Against {short(attack)}, {count:,} of {episodes:,} episodes ended far above the "
            f"rest, at up to {number(most)} where the median was {number(middle)}. Look for a "
            "branch or an unlucky draw that the learner never recovers from.",
        )


def habits(job: Job, kind: Regret, runner: Runner) -> Iterator[Finding]:
    """What the learner does in a typical episode against this attack."""
    problem, learner, attack = job.problem, job.learner.player, short(job.adversary.label)
    attacks = {"as played": job.dry_run.adversary}
    if level := _without_levels(job.adversary.player):
        attacks["level"] = level.against(problem, learner)
    pieces = {
        f"diagnosis {job.key} {name}": partial(measure, problem, learner, player, job.seed, kind)
        for name, player in attacks.items()
    }
    sums, *on_the_level = runner.compute("Diagnosing", pieces, 2 * job.dry_run.seconds(32))
    total = sums["regret"].sum()
    if on_the_level and total > 1.5 * (rest := on_the_level[0]["regret"].sum()):
        yield Finding(
            "level-sensitive",
            f"With constants added to its losses, {attack} forces {number(total)}, and without "
            f"them {number(rest)}. A constant changes no regret, so use only the differences "
            "between values of one round.",
        )
    blind = list(_directions(job, gauges := Gauges.of(sums)))
    # A centre stands still if the slope is hidden from its queries, whatever its steps are.
    yield from blind
    yield from (f for f in _steps(job, gauges) if not (blind and f.kind == "slow-to-move"))


def _without_levels(adversary: Attack) -> Attack | None:
    if isinstance(adversary, Levels):
        return Leader(adversary.weight)
    if isinstance(adversary, ProgramAdversary) and adversary.vocabulary.parts & {*LEVELS}:
        flat = dict.fromkeys(LEVELS, 0.0)
        program = adversary.program.with_moves(lambda move: move._replace(**flat))
        return ProgramAdversary([program], adversary.predictor)
    if isinstance(adversary, Phases):
        level = replace(adversary, level=(0, 0), flicker=0, echo=0)
        return None if level == adversary else level
    return None


def _directions(job: Job, gauges: Gauges) -> Iterator[Finding]:
    problem, learner, player = job.problem, job.learner.player, job.dry_run.adversary
    if learner.feedback not in ("one-point", "two-point"):
        return
    bends = isinstance(player, Playbook | ProgramAdversary) and player.predictor is not None
    seen = fit_predictor(problem, learner) if problem.family.general_attacks else None
    if seen and seen.explained - seen.explained_by_bias >= (0.02 if bends else 0.05):
        yield Finding(
            "foreseeable-directions",
            f"{seen.explained:.0%} of each direction can be foreseen from {seen.source}. "
            "Draw each afresh.",
        )
    elif gauges.attention < 0.5:
        yield Finding(
            "blind-direction",
            f"{_when(job, gauges)}, the queries saw {gauges.attention:.1%} as much of the gradient "
            "as uniform directions would. Probe all directions alike.",
        )


def _steps(job: Job, gauges: Gauges) -> Iterator[Finding]:
    problem, when = job.problem, _when(job, gauges)
    rule, doubled = ("1/(μt)", "2/(μt)") if problem.mu else ("D/(G√(dt))", "2D/(G√(dt))")
    if gauges.probing > gauges.regret / 4 and gauges.radius > 2 * problem.probe_radius:
        yield Finding(
            "wide-probes",
            f"{when}, the queries lay {gauges.radius:.2g} from the centre, and that alone cost "
            f"{number(gauges.probing)} of the {number(gauges.regret)} that were lost. Shrink the "
            f"radius with the horizon, to about log(eT)/T = {problem.probe_radius:.2g}.",
        )
    if gauges.probing > 0.9 * gauges.regret:  # Then the steps cost next to nothing.
        return
    if gauges.progress < 0.5:
        share = f"{gauges.progress:.0%} as far downhill as gradient descent with steps of {rule}"
        moved = share if gauges.progress > -0.005 else "uphill on average"
        yield Finding(
            "slow-to-move",
            f"{when}, the centre moved {moved}. Look for what holds it back: small or clipped "
            "steps, momentum, averaging, a delay, a stopping rule or a wide margin from the wall.",
        )
    # Noise on the values shakes any learner, and the usual step leaves it out.
    if gauges.stride > 2 and not problem.noise:
        yield Finding(
            "noisy-steps",
            f"{when}, the steps were {gauges.stride:,.1f} times as long as those of two-point "
            f"descent with a step size of {doubled}. Let the step size fall like that, and neither "
            "reset it nor save up steps.",
        )


def _when(job: Job, gauges: Gauges) -> str:
    first, last = gauges.rounds
    return f"In rounds {first:,} to {last:,}, where {short(job.adversary.label)} gained most"
