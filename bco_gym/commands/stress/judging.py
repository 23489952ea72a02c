"""From the attacks' episodes to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bco_gym.analysis.statistics import quantile
from bco_gym.analysis.verdict import RISK, Evidence, Sampling, Verdict, count_above, overall
from bco_gym.commands.stress.baselines import Worst
from bco_gym.commands.stress.deep import Split, worst_tail
from bco_gym.commands.stress.options import Plan
from bco_gym.commands.stress.trials import Trial, try_attacks, worst_of
from bco_gym.loading.players import Loaded
from bco_gym.problem import REGRETS, Regret
from bco_gym.protocols import Attack
from bco_gym.runs.results import RunResult
from bco_gym.runs.runner import Runner


@dataclass(frozen=True)
class Judgement:
    plan: Plan
    sampling: Sampling
    trials: list[Trial]
    worst: Worst
    splits: dict[Regret, Split]

    @classmethod
    def of(cls, plan: Plan, attacks: Sequence[Loaded[Attack]], runner: Runner) -> "Judgement":
        options, sampling = plan.options, plan.sampling(len(attacks))
        jobs = [replace(plan.job, adversary=attack) for attack in attacks]
        trials = try_attacks(jobs, sampling, plan.limits, runner)
        chosen = {kind: worst_of(trials, kind, options.delta) for kind in REGRETS}
        splits = {}
        if plan.splits and not any(chosen[kind].exceeds(kind) for kind in REGRETS):
            for kind in REGRETS:
                found = worst_tail(trials, kind, options.delta, options.max_rounds, runner)
                chosen[kind], splits[kind] = found
        # The largest of several noisy figures is too high, so those printed come from new episodes.
        fresh = runner.play("Playing the worst on fresh episodes", [t.job for t in chosen.values()])
        worst = dict(zip(chosen, fresh, strict=True))
        splits = {kind: split.held_to(worst[kind][kind]) for kind, split in splits.items()}
        return cls(plan, sampling, trials, worst, splits)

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
        bound, fresh = self.plan.limits[kind], self.worst[kind]
        attack, delta = fresh.job.adversary.label, self.sampling.delta
        found = [trial.evidence[kind] for trial in self.trials]
        again = self.sampling.weigh_fresh(count_above(fresh[kind], bound), fresh.job.episodes)
        if again.verdict == "exceeds" or again.above > delta * again.episodes:
            found.append(replace(again, attack=attack))

        def gravity(part: Evidence) -> tuple[object, ...]:
            plainest = part.verdict == "exceeds" and part.attack == attack
            return plainest, part.gravity, part.attack == attack, part.episodes

        gravest = max(found, key=gravity)
        return self.splits[kind].weigh(gravest, bound) if kind in self.splits else gravest

    def run(self, kind: Regret) -> RunResult:
        """The worst attack's fresh episodes. With splitting, the quantile comes from that."""
        run = self.worst[kind].result(self.plan.options.yardstick)
        if (split := self.splits.get(kind)) is None:
            return run
        summary = replace(run.regret[kind], quantile=split.quantile, quantile_ci=split.interval)
        return replace(run, regret=run.regret.replacing(kind, summary))

    def least_bound(self, kind: Regret) -> float | None:
        """The least bound that this evidence would pass. None where the episodes are too few."""
        run, delta = self.run(kind).regret[kind], self.sampling.delta
        if kind in self.splits:
            return run.quantile_ci[1]
        limits = [quantile(trial[kind], delta, RISK)[1][1] for trial in self.trials]
        known = [limit for limit in (*limits, run.quantile) if limit is not None]
        return max(known) if len(known) > len(limits) else None
