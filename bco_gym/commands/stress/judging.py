"""From the attacks' episodes to a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bco_gym.analysis.verdict import Evidence, Sampling, Verdict, count_above, overall
from bco_gym.commands.stress.cases import Cases
from bco_gym.commands.stress.options import Plan
from bco_gym.problem import Regret
from bco_gym.report import text
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.results import RunResult
from bco_gym.search.discovery import NEAR_THE_BOUND
from bco_gym.search.islands import AGREEMENT
from bco_gym.search.space import Estimate
from bco_gym.search.trials import Trial
from bco_gym.search.worst_case import SearchReport


@dataclass(frozen=True)
class Judgement:
    plan: Plan
    cases: Cases
    later: Mapping[Regret, Outcome] = field(default_factory=dict)
    """The counterexample's fresh episodes. It came after the search, but is an attack like any."""

    @property
    def trials(self) -> list[Trial]:
        """Every attack's. The regrets share them."""
        return self.cases.quantile.hindsight.trials

    @property
    def sampling(self) -> Sampling:
        sampling = self.cases.quantile.hindsight.sampling
        assert sampling is not None
        return sampling

    def worst(self, kind: Regret) -> Outcome:
        return self.cases.quantile[kind].fresh

    @property
    def verdict(self) -> Verdict | None:
        return overall(map(self.evidence, self.plan.limits)) if self.plan.limits else None

    @property
    def chief(self) -> Regret:
        """The regret that the verdict is chiefly about."""
        judged = {kind: self.evidence(kind).verdict for kind in self.plan.limits}
        return "fixed" if judged and judged.get("hindsight") != self.verdict else "hindsight"

    def evidence(self, kind: Regret) -> Evidence:
        """The gravest under any attack. Among equals, it is the worst attack's."""
        bound, case = self.plan.limits[kind], self.cases.quantile[kind]
        attack, delta = case.fresh.job.adversary.label, self.sampling.delta
        found = [trial.evidence[kind] for trial in self.trials]
        for fresh in filter(None, (case.fresh, self.later.get(kind))):
            again = self.sampling.weigh_fresh(count_above(fresh[kind], bound), fresh.job.episodes)
            if again.verdict == "exceeds" or again.above > delta * again.episodes:
                found.append(replace(again, attack=fresh.job.adversary.label))

        def gravity(part: Evidence) -> tuple[object, ...]:
            plainest = part.verdict == "exceeds" and part.attack == attack
            return plainest, part.gravity, part.attack == attack, part.episodes

        gravest = max(found, key=gravity)
        gravest = case.split.weigh(gravest, bound) if case.split else gravest
        if gravest.verdict in ("within", "likely") and (doubt := self._doubt(kind)):
            return replace(gravest, verdict="inconclusive", note=doubt)
        return gravest

    def run(self, kind: Regret) -> RunResult:
        """The worst attack's fresh episodes. With splitting, the quantile comes from that."""
        run = self.worst(kind).result(self.plan.options.yardstick)
        if (split := self.cases.quantile[kind].split) is None:
            return run
        summary = replace(run.regret[kind], quantile=split.quantile, quantile_ci=split.interval)
        return replace(run, regret=run.regret.replacing(kind, summary))

    def search(self, kind: Regret) -> SearchReport:
        """A search has not settled if the counterexample went on to beat its worst attack."""
        case, later = self.cases.quantile[kind], self.later.get(kind)
        if later is None or case.search.spread is None:
            return case.search
        own, best = (
            Estimate.of(each[kind], case.objective.statistic) for each in (later, case.fresh)
        )
        return replace(case.search, settled=False) if own.beats(best, AGREEMENT) else case.search

    def _doubt(self, kind: Regret) -> str:
        """Why an attack that the search has not found might still break the bound."""
        case, rounds = self.cases.quantile[kind], self.plan.budget.search_rounds
        if case.failure:
            return (
                "But the learner failed once constants above GD were added to its losses, as the "
                f"theorem allows, so those were left out. Mend this to decide: {case.failure}"
            )
        summary = self.run(kind).regret[kind]
        share = (summary.max if summary.quantile is None else summary.quantile) / self.plan.limits[
            kind
        ]
        if self.search(kind).settled or not rounds or share < NEAR_THE_BOUND:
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
