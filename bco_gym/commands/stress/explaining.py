"""For a learner that fails: the counterexample, its figure, and the diagnosis."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.analysis.statistics import Summary, figure_of, summarise
from bco_gym.analysis.verdict import count_above
from bco_gym.commands.stress.cases import Cases
from bco_gym.commands.stress.judging import Judgement
from bco_gym.errors import PlayerError
from bco_gym.explanation import gauges, internals
from bco_gym.explanation.diagnosis import ABLATIONS, Examination, Finding, rare_failure
from bco_gym.explanation.shrinking import Shrinker
from bco_gym.explanation.witnesses import Witnesses
from bco_gym.loading.spec import Spec
from bco_gym.moves.adversary import allows_moves
from bco_gym.moves.program import Program
from bco_gym.moves.sentences import steps
from bco_gym.moves.source import source
from bco_gym.plumbing import files
from bco_gym.practice.viewing import useful_predictor
from bco_gym.report.text import number
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner
from bco_gym.search.arena import Arena
from bco_gym.search.discovery import allowed_moves
from bco_gym.search.objective import Statistic
from bco_gym.search.worst_case import WorstCase

FILE = "counterexample.py"
_WORSE = 1.25
"""A learner whose worst regret is not this much above its baseline's shows no flaw."""
_SHRINKING_SHARE = 0.06
"""Of the episodes that the search and the screening played."""
_MARGIN = 1.03
"""How far above the bound a simpler attack must stay, as its figure is rough."""


@dataclass(frozen=True)
class Counterexample:
    path: str | None
    """A Python file with the short-form class `Attack`. None with `out=False`."""
    steps: list[str]
    """The attack in words, with one entry for each phase."""
    regret: Summary
    """The regret that this file forces on fresh episodes."""
    episodes: int
    above: int | None
    """How many of those episodes ended above the bound, if there is one."""
    share: float | None
    """Its figure divided by the worst attack's. The means are compared if either has no
    quantile."""
    suspects: list[str]
    """The attributes and lines of your class that behave most differently under it."""


@dataclass(frozen=True, eq=False)
class Written:
    """A counterexample, with what its page needs."""

    counterexample: Counterexample
    program: Program
    code: str
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Explanation:
    diagnosis: list[Finding] = field(default_factory=list)
    written: Written | None = None


def explain(judgement: Judgement, baseline: Cases, runner: Runner) -> Explanation:
    """A learner that passes and does as well as its baseline costs no game here."""
    kind, plan = judgement.chief, judgement.plan
    case, source = judgement.cases.judged[kind], plan.problem.source_of(kind)
    usual, delta = baseline.judged[source].fresh, plan.claim.delta
    statistic = Statistic(delta and max(delta, 0.01))
    ours, theirs = statistic.of(judgement.worst(source)[source]), statistic.of(usual[source])
    steady = np.median(case.fresh[kind]) > judgement.limits.get(kind, np.inf) or kind != source
    findings = [] if steady else [*rare_failure(case, float(usual[kind].max()))]
    worse = ours > theirs + (_WORSE - 1) * abs(theirs)
    # The worst attack on an excess need not be one that hurts the learner.
    worse = worse and (kind == source or judgement.verdict == "exceeds")
    if not (worse or judgement.verdict == "exceeds"):
        return Explanation(findings)
    explainer = _Explainer(judgement, case, Witnesses.of(case), runner)
    try:
        written, measured = explainer.examine()
    except PlayerError as failure:  # The verdict stands, so it must not be lost to this.
        return Explanation([*findings, _failed(failure)])
    # A learner that is no worse than its baseline has no flaw: the bound is too low for both.
    findings += measured if worse or findings else ()
    if worse and not findings:
        text = (
            f"Its worst case is near {number(ours)}, and that of {usual.job.learner.label} "
            f"near {number(theirs)}, but no measurement singles out a cause."
        )
        findings.append(Finding("unexplained", text))
    return Explanation(findings, written)


def _failed(failure: PlayerError) -> Finding:
    text = f"The learner failed in a game that was to explain this result: {failure}"
    return Finding("unexplained", text)


@dataclass(frozen=True, eq=False)
class _Explainer:
    judgement: Judgement
    case: WorstCase
    witnesses: Witnesses
    runner: Runner

    def examine(self) -> tuple[Written | None, Iterator[Finding]]:
        """A user's own family of losses may allow no program. Then the worst attack is measured."""
        job = self.case.fresh.job
        kind = job.problem.source_of(self.case.objective.regret)
        problem, learner = job.problem, job.learner.player
        program, ablations = self._shrunk() if allows_moves(problem) else (None, {})
        attack = ProgramAdversary([program]) if program else job.dry_run.adversary
        measure = partial(gauges.measure, self.witnesses, learner, attack, kind)
        seconds = job.dry_run.seconds(256)
        try:
            [sums] = self.runner.compute("Diagnosing", {f"gauges {job.key}": measure}, seconds)
        except PlayerError as failure:  # It may check its values, and a twin is told false ones.
            written = program and self._written(program, (1, problem.horizon))
            return written, iter([_failed(failure)])
        read = gauges.Gauges.of(sums)
        predictor = useful_predictor(problem, learner) if program else None
        findings = Examination(problem, learner.feedback, read, ablations, predictor).findings()
        return program and self._written(program, read.rounds), findings

    def _shrunk(self) -> tuple[Program, dict[str, float]]:
        case, plan, witnesses = self.case, self.judgement.plan, self.witnesses
        problem, learner, kind = witnesses.problem, plan.learner.player, case.objective.regret
        allowed = replace(allowed_moves(plan.problem, learner), predictor=None)
        allowed = replace(allowed, highest_level=1.0) if case.failure else allowed
        played = case.search.rounds // problem.horizon + sum(len(t[kind]) for t in case.trials)
        name, episodes = f"shrinking {case.fresh.job.key}", round(_SHRINKING_SHARE * played)
        arena = Arena(problem, learner, allowed, witnesses.seed, name, episodes, witnesses.purpose)
        worst, bound = case.objective.statistic.of(case.fresh[kind]), plan.claim.limits.get(kind, 0)
        needed = min(_MARGIN * bound / worst, 1.0) if worst > bound > 0 else 0.0
        shrinker, rounds = Shrinker(arena, witnesses, kind), episodes * problem.horizon
        label = "Shrinking the worst attack"
        program = self.runner.drive(shrinker.shrink(case.programs, needed), label, rounds)
        ablated = shrinker.measure(ablation(program) for ablation in ABLATIONS.values())
        return program, dict(zip(ABLATIONS, self.runner.drive(ablated, "", 0), strict=True))

    def _written(self, program: Program, costly: tuple[int, int]) -> Written:
        plan, kind, worst = self.judgement.plan, self.case.objective.regret, self.case.fresh.job
        problem, learner, path = plan.problem, plan.learner.player, self.runner.folder / FILE
        size = f"d = {problem.dim} and T = {problem.horizon:,}"
        code = source(
            program, problem, learner.feedback, f"An attack from bco-gym stress, at {size}."
        )
        files.write(path, code.encode())
        attack = plan.options.load("adversary", Spec("adversary", f"{path}:Attack", {}), problem)
        episodes = min(worst.episodes, max(256, plan.budget.least_for_quantile(plan.options.delta)))
        # With no bound to break, a costly regret needs no interval on the quantile.
        episodes = (
            min(episodes, 128) if problem.moving_regret and not plan.claim.limits else episodes
        )
        job = replace(
            worst, adversary=replace(attack, label=path.stem), episodes=episodes, traced=False
        )
        [outcome] = self.runner.play("Playing the counterexample", [job])
        own, best = (
            summarise(outcome[kind], plan.options.delta),
            self.judgement.run(kind).regret[kind],
        )
        part, whole = (figure_of(each, plan.claim.statistic)[0] for each in (own, best))
        part, whole = (own.mean, best.mean) if part is None or whole is None else (part, whole)
        bound, suspects = plan.claim.limits.get(kind), []
        if internals.has_internals(learner):
            work = partial(
                internals.suspects,
                self.witnesses,
                learner,
                program,
                problem.source_of(kind),
                costly,
            )
            [found] = self.runner.compute("", {f"internals {job.key}": work}, 0.0)
            suspects = found["texts"].tolist()
        counterexample = Counterexample(
            path=FILE,
            steps=steps(program, problem),
            regret=own,
            episodes=episodes,
            above=None if bound is None else count_above(outcome[kind], bound),
            share=part / whole if whole > 0 else None,
            suspects=suspects,
        )
        return Written(counterexample, program, code, outcome)
