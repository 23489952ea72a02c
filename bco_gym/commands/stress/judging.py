"""From the attacks' episodes to a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from bco_gym.analysis.bounds import Yardstick
from bco_gym.analysis.statistics import Interval, figure_of
from bco_gym.analysis.verdict import Evidence, Verdict, overall
from bco_gym.commands.stress.cases import Cases
from bco_gym.commands.stress.options import Plan
from bco_gym.losses.kinds import names as loss_names
from bco_gym.problem import Regret
from bco_gym.report import text
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.results import RunResult
from bco_gym.search.discovery import NEAR_THE_BOUND
from bco_gym.search.islands import AGREEMENT
from bco_gym.search.space import Estimate
from bco_gym.search.trials import Trial
from bco_gym.search.worst_case import SearchReport, WorstCase


def worst_run(case: WorstCase, yardstick: Yardstick) -> RunResult:
    """The worst attack's fresh episodes. With splitting, the quantile comes from that."""
    run, kind = case.fresh.result(yardstick), case.objective.regret
    if (split := case.split) is None:
        return run
    summary = replace(run.regret[kind], quantile=split.quantile, quantile_ci=split.interval)
    return replace(run, regret=run.regret.replacing(kind, summary))


@dataclass(frozen=True)
class Judgement:
    plan: Plan
    cases: Cases
    reference: Interval = (None, None)
    """With `--against`: the 95% interval of the worst case that the bound was made from."""
    later: Mapping[Regret, Outcome] = field(default_factory=dict)
    """The counterexample's fresh episodes. It came after the search, but is an attack like any."""

    @property
    def trials(self) -> list[Trial]:
        """Every attack's, against the problem's own comparator. The regrets share them."""
        return self.cases.judged[self.plan.problem.main_regret].trials

    @property
    def limits(self) -> Mapping[Regret, float]:
        return self.plan.claim.limits

    @property
    def losses_tried(self) -> list[str]:
        return loss_names(trial.largest.job.dry_run.loss for trial in self.trials)

    @property
    def comparator(self) -> list[float] | None:
        """That of the fixed regret which is judged, or else of the one which is only shown."""
        problem = self.plan.problem
        if "fixed" not in problem.attacked_regrets:
            return None
        return self.worst(next(filter(problem.is_fixed, self.limits), "fixed")).job.comparator

    def worst(self, kind: Regret) -> Outcome:
        return self.cases.judged[kind].fresh

    @cached_property
    def verdict(self) -> Verdict | None:
        return overall(map(self.evidence, self.limits)) if self.limits else None

    @cached_property
    def chief(self) -> Regret:
        """The regret that the verdict is chiefly about. Among equals, that is hindsight."""
        deciding = [kind for kind in self.limits if self.evidence(kind).verdict == self.verdict]
        return deciding[-1] if deciding else self.plan.claim.regret or "hindsight"

    def evidence_under(self, attack: str, kind: Regret) -> Evidence | None:
        """The gravest against any comparator."""
        trials = (trial for trial in self.cases.judged[kind].trials if trial.label == attack)
        found = (trial.evidence[kind] for trial in trials if kind in trial.evidence)
        return max(found, key=lambda part: part.gravity, default=None)

    def evidence(self, kind: Regret) -> Evidence:
        """The gravest under any attack. Among equals, it is the worst attack's."""
        bound, case = self.limits[kind], self.cases.judged[kind]
        attack, found = case.worst.label, [trial.evidence[kind] for trial in case.trials]
        assert case.sampling is not None
        for fresh in filter(None, (case.fresh, self.later.get(kind))):
            if objection := case.sampling.objection(fresh[kind], bound):
                found.append(replace(objection, attack=fresh.job.adversary.label))

        def gravity(part: Evidence) -> tuple[object, ...]:
            plainest = part.verdict == "exceeds" and part.attack == attack
            return plainest, part.gravity, part.attack == attack, part.episodes

        gravest = max(found, key=gravity)
        gravest = case.split.weigh(gravest, bound) if case.split else gravest
        doubt = self._doubt(kind) if gravest.verdict in ("within", "likely") else ""
        if doubt := doubt or self._doubt_of_the_bound(kind, gravest.verdict):
            return replace(gravest, verdict="inconclusive", note=doubt)
        return gravest

    def figure(self, kind: Regret) -> float:
        """The worst attack's. A quantile that its episodes cannot give is their largest regret."""
        summary = self.run(kind).regret[kind]
        value, _ = figure_of(summary, self.plan.claim.statistic)
        return summary.max if value is None else value

    def run(self, kind: Regret) -> RunResult:
        return worst_run(self.cases.judged[kind], self.plan.yardstick)

    def search(self, kind: Regret) -> SearchReport:
        """A search has not settled if the counterexample went on to beat its worst attack."""
        case, later = self.cases.judged[kind], self.later.get(kind)
        if later is None or case.search.spread is None:
            return case.search
        own, best = (
            Estimate.of(each[kind], case.objective.statistic) for each in (later, case.fresh)
        )
        return replace(case.search, settled=False) if own.beats(best, AGREEMENT) else case.search

    def _doubt_of_the_bound(self, kind: Regret, verdict: Verdict) -> str:
        """A bound that was measured has an error too, and the verdict must hold in spite of it."""
        if self.plan.reference is None or verdict == "inconclusive":
            return ""
        figure, (low, high) = self.figure(kind) / self.plan.margin, self.reference
        if (high is not None and figure > high) if verdict == "exceeds" else (low and figure < low):
            return ""
        return (
            f"But the worst case of {self.plan.reference.label} is known only to be "
            f"{text.interval(self.reference)}, which leaves that open. More --episodes may decide."
        )

    def _doubt(self, kind: Regret) -> str:
        """Why an attack that the search has not found might still break the bound."""
        case, rounds = self.cases.judged[kind], self.plan.budget.search_rounds
        if case.failure:
            return (
                "But the learner failed once constants above GD were added to its losses, as the "
                f"theorem allows, so those were left out. Mend this to decide: {case.failure}"
            )
        bound, source = self.limits[kind], self.plan.problem.source_of(kind)
        size = bound or float((case.fresh[source] - case.fresh[kind]).mean())
        share = 1 + (self.figure(kind) - bound) / size if size else 1.0
        # The learner of --against had the same search, so only its luck can change the verdict.
        near = 1 - (case.search.spread or 0) if self.plan.reference else NEAR_THE_BOUND
        if self.search(kind).settled or not rounds or share < near:
            return ""
        unsettled = "it was still rising when its rounds ended"
        if case.search.settled:
            unsettled = "the counterexample does more than its worst attack"
        elif (spread := case.search.spread or 0) > AGREEMENT:
            unsettled = f"two independent searches differ by {text.percent(spread)}"
        elif not case.search.rounds:
            unsettled = "it had too few rounds to begin"
        usual = self.plan.usual_search_rounds
        return (
            f"But the worst attack reaches {text.percent(share)} of the bound, and the search has "
            f"not settled: {unsettled}. "
            f"A run with --tune-rounds {max(3 * rounds, usual):.1e} may decide."
        )
