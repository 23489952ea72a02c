"""A job's chunks, gathered and summed up."""

from dataclasses import dataclass, field

import numpy as np

from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.analysis.bounds import Yardstick
from bco_gym.analysis.statistics import Mean, standard_error, summarise
from bco_gym.arrays import Array, batch, repeat
from bco_gym.game.ledger import held_out_pseudo_regret, pseudo_regret
from bco_gym.loading.minimize import COUNTS, MinimizeLearner
from bco_gym.optimum.players import BestForMean
from bco_gym.problem import PerRegret, Regret, regret_key
from bco_gym.protocols import queries_per_round
from bco_gym.runs.chunks import PAID, Chunk, trace_key
from bco_gym.runs.comparators import MEAN, Comparators, Fit, fit_key
from bco_gym.runs.jobs import Job
from bco_gym.runs.results import Liberties, ProblemFacts, Pseudo, Regrets, RunResult
from bco_gym.runs.sums import GroupSums


@dataclass(frozen=True, eq=False)
class Outcome:
    job: Job
    regrets: PerRegret[Array]
    """Each episode's final regret."""
    pseudo: Pseudo
    trace: PerRegret[Array] | None
    """Shape (times, traced episodes): the regret so far at each of the job's `times`."""
    paid: Array | None
    """The same for the sum of the charges."""
    seconds: float
    course: Array
    """The fixed regret of the episode with the worst hindsight regret, at `course_rounds`."""
    checked_plainly: int
    liberties: Liberties | None = None
    variation: Array | None = None
    fits: dict[str, Fit] = field(default_factory=dict)
    """By their `fit_key`, the comparators that single batches fitted."""
    summaries: Array | None = None
    """Shape (episodes, width): the first episodes' sums of losses, if they are kept."""

    def comparators(self, kind: Regret, delta: float) -> list[Fit]:
        """Those that look worst for the (1 - δ)-quantile or, at δ = 1, for the mean."""
        job, total = self.job, self.job.dry_run.game.ledger.total
        if self.summaries is not None and total is not None:
            total, kept = total.from_summary(job.problem, self.summaries), len(self.summaries)
            if total is not None:
                tried = Comparators(
                    total, self["fixed"][:kept], self["hindsight"][:kept], delta != MEAN
                )
                return tried.fits(self[kind][:kept], delta)
        fit = self.fits.get(fit_key(kind, delta)) or self.fits.get(fit_key(kind, MEAN))
        return [fit] if fit else []

    def __getitem__(self, kind: Regret) -> Array:
        return self.regrets[kind]

    def result(self, yardstick: Yardstick) -> RunResult:
        job, problem, match = self.job, self.job.problem, self.job.dry_run
        summaries = {k: summarise(sample, yardstick.delta) for k, sample in self.regrets.items()}
        optimal = match.adversary if isinstance(match.adversary, BestForMean) else None
        moved, spent = problem.off_center or problem.judged_point is not None, self.variation
        return RunResult(
            problem=ProblemFacts.of(problem),
            learner=job.learner.label,
            adversary=job.adversary.label,
            episodes=job.episodes,
            seed=job.seed,
            delta=yardstick.delta,
            certified=match.certified,
            within_theorem=match.certified and not problem.noise and match.learner == OgdTwoPoint(),
            feedback=match.learner.feedback,
            queries_per_round=queries_per_round(match.learner.feedback, problem.dim),
            bounds=yardstick.bounds(problem),
            rounds_per_second=job.episodes * problem.horizon / self.seconds,
            regret=Regrets(self.pseudo, **summaries),
            vectorised=next(
                (p.batched for p in (match.learner, match.adversary) if p.short_form), False
            ),
            checked_plainly=self.checked_plainly,
            from_minimize=self.liberties,
            comparator=self.job.comparator if moved else None,
            variation=None if spent is None else Mean(float(spent.mean()), standard_error(spent)),
            own_regret=yardstick.own_regret,
            optimum=optimal.value if optimal else None,
            optimum_regret=optimal.regret if optimal else None,
        )


class ChunkCollector:
    """Takes chunks as they end, and adds them in their own order, so that sums round alike."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._early: dict[int, Chunk] = {}
        self._added: list[Chunk] = []
        self._sums = GroupSums()

    def add(self, index: int, chunk: Chunk) -> None:
        self._early[index] = chunk
        while len(self._added) in self._early:
            chunk = self._early.pop(len(self._added))
            self._sums.take_from(chunk)
            self._added.append(chunk)

    def outcome(self) -> Outcome:
        kinds = self.job.problem.regrets
        regrets = PerRegret.of(lambda kind: self._joined(regret_key(kind)), kinds)
        trace = paid = None
        if self.job.traced:
            trace = PerRegret.of(lambda kind: self._joined(trace_key(kind)), kinds)
            paid = self._joined(PAID)
        worst = max(self._added, key=lambda chunk: chunk[regret_key("hindsight")].max())
        pseudo = self._pseudo(regrets.fixed)
        checked = sum(int(chunk["checked_plainly"]) for chunk in self._added)
        figures = regrets, pseudo, trace, paid, self._seconds(), worst["course"], checked
        variation = self._joined("variation") if self.job.problem.keeps_variation else None
        fitted = (key for key in self._added[0] if key.startswith("fit_"))
        fits = {key: Fit.best_of(self._joined(key).T) for key in fitted}
        summaries = batch(self._joined("summaries").T) if "summaries" in self._added[0] else None
        return Outcome(self.job, *figures, self._liberties(), variation, fits, summaries)

    def _liberties(self) -> Liberties | None:
        if not isinstance(learner := self.job.learner.player, MinimizeLearner):
            return None
        counts = {name: sum(int(chunk[name]) for chunk in self._added) for name in COUNTS}
        rounds = self.job.episodes * self.job.problem.horizon
        queries = rounds * queries_per_round(learner.feedback, self.job.problem.dim)
        return Liberties(rounds, queries, lagging=learner.lags, **counts)

    def _joined(self, key: str) -> Array:
        """One array for the episodes of all chunks. Only the first episodes have a trace."""
        return np.concatenate([chunk[key] for chunk in self._added if key in chunk], axis=-1)

    def _pseudo(self, fixed: Array) -> Pseudo:
        total = self.job.dry_run.game.ledger.total
        if self._sums.matrix is None or total is None:
            return Pseudo(None, None)
        group = np.arange(len(fixed)) % self._sums.matrix.shape[0]
        sizes = np.bincount(group).astype(np.float64)
        means = total.from_summary(self.job.problem, self._sums.means(sizes))
        if means is None:
            return Pseudo(None, None)
        at_comparator = np.bincount(group, fixed) / sizes
        if (judged := self.job.problem.judged_point) is not None:
            at_comparator -= means.gain(repeat(judged, len(sizes)))
        groups = means, sizes, at_comparator
        return Pseudo(*pseudo_regret(*groups), held_out_pseudo_regret(*groups))

    def _seconds(self) -> float:
        """The time during which any of the chunks was being played."""
        busy, reached = 1e-9, 0.0
        for began, ended in sorted((float(c["began"]), float(c["ended"])) for c in self._added):
            busy += max(0.0, ended - max(began, reached))
            reached = max(reached, ended)
        return busy
