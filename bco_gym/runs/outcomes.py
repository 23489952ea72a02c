"""A job's chunks, gathered and summed up."""

from dataclasses import dataclass

import numpy as np

from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.analysis.bounds import Yardstick
from bco_gym.analysis.statistics import Mean, summarise
from bco_gym.arrays import Array
from bco_gym.game.ledger import pseudo_regret
from bco_gym.optimum.players import BestForMean
from bco_gym.problem import REGRETS, Regret
from bco_gym.protocols import queries_per_round
from bco_gym.runs.chunks import Chunk
from bco_gym.runs.jobs import Job
from bco_gym.runs.results import ProblemFacts, Regrets, RunResult
from bco_gym.runs.sums import GroupSums


@dataclass(frozen=True, eq=False)
class Outcome:
    job: Job
    regrets: Array
    """Shape (2, episodes): fixed, then hindsight."""
    pseudo: Mean
    trace: Array | None
    """Shape (times, 2, traced episodes)."""
    seconds: float
    course: Array
    """The fixed regret of the episode with the worst hindsight regret, at `course_rounds`."""

    def __getitem__(self, kind: Regret) -> Array:
        return np.asarray(self.regrets[REGRETS.index(kind)])

    def result(self, yardstick: Yardstick) -> RunResult:
        job, problem, match = self.job, self.job.problem, self.job.dry_run
        fixed, hindsight = (summarise(sample, yardstick.delta) for sample in self.regrets)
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
            regret=Regrets(fixed, hindsight, self.pseudo),
            vectorised=next(
                (p.batched for p in (match.learner, match.adversary) if p.short_form), False
            ),
            optimum=match.adversary.value if isinstance(match.adversary, BestForMean) else None,
        )


class Gathering:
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
        regrets = np.concatenate([chunk["regrets"] for chunk in self._added], axis=1)
        traces = [chunk["trace"] for chunk in self._added if "trace" in chunk]
        trace = np.concatenate(traces, axis=2) if traces else None
        course = max(self._added, key=lambda chunk: chunk["regrets"][1].max())["course"]
        return Outcome(self.job, regrets, self._pseudo(regrets[0]), trace, self._seconds(), course)

    def _pseudo(self, fixed: Array) -> Mean:
        total = self.job.dry_run.game.ledger.total
        if self._sums.matrix is None or total is None:
            return Mean(None, None)
        group = np.arange(len(fixed)) % self._sums.matrix.shape[0]
        sizes = np.bincount(group).astype(np.float64)
        means = total.from_summary(self.job.problem, self._sums.means(sizes))
        return Mean(*pseudo_regret(means, sizes, np.bincount(group, fixed) / sizes))

    def _seconds(self) -> float:
        """The time during which any of the chunks was being played."""
        busy, reached = 1e-9, 0.0
        for began, ended in sorted((float(c["began"]), float(c["ended"])) for c in self._added):
            busy += max(0.0, ended - max(began, reached))
            reached = max(reached, ended)
        return busy
