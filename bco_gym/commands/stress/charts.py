"""The numbers behind the figures of `stress`, which are stored beside its result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bco_gym.analysis.bounds import Yardstick
from bco_gym.envs import picture
from bco_gym.problem import REGRETS, PerRegret, Regret
from bco_gym.report.curves import BoundCurves, Survival, bound_curves
from bco_gym.runs.episode import rewatch, spread_rounds
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.tails import Tail
from bco_gym.runs.worst import WorstCase


@dataclass(frozen=True)
class OverTime:
    times: list[int]
    bands: list[list[float]]
    """The 1%, 25%, 50%, 75% and 99% quantiles of the regret so far."""

    @classmethod
    def of(cls, outcome: Outcome, kind: Regret) -> "OverTime":
        assert outcome.trace is not None
        trace = outcome.trace[:, REGRETS.index(kind)]
        bands = np.quantile(trace, [0.01, 0.25, 0.5, 0.75, 0.99], axis=1)
        return cls(outcome.job.times.tolist(), bands.tolist())


@dataclass(frozen=True)
class LearnerCurves:
    label: str
    over_time: PerRegret[OverTime]
    tail: PerRegret[Survival]

    @classmethod
    def of(cls, case: WorstCase) -> "LearnerCurves":
        return cls(
            case.worst["fixed"].job.learner.label,
            PerRegret.of(lambda kind: OverTime.of(case.worst[kind], kind)),
            PerRegret.of(lambda kind: Survival.sampled(case.worst[kind][kind])),
        )


@dataclass(frozen=True)
class EpisodePath:
    """The worst episode's centre and leader, on the plane that shows most of their movement."""

    episode: int
    times: list[int]
    centers: list[list[float]]
    leaders: list[list[float]]
    wall: list[list[float]]
    gaps: list[float]

    @classmethod
    def of(cls, outcome: Outcome) -> "EpisodePath":
        job, episode = outcome.job, int(outcome["hindsight"].argmax())
        times = spread_rounds(job.problem.horizon, 600 if len(job.times) > 20 else 100)
        steps = [
            (match.center[0].copy(), match.game.ledger.best_point()[0][0])
            for match in rewatch(job, episode, times)
        ]
        centers, leaders = np.array(steps).transpose(1, 0, 2)
        spread = np.linalg.svd(np.vstack([centers, leaders]), full_matrices=False)[2]
        axes = picture.plane(job.problem.dim, spread[:2])
        wall = picture.outline(job.problem.domain, axes)
        gaps = np.linalg.norm(centers - leaders, axis=1)
        drawn = times, centers @ axes.T, leaders @ axes.T, wall, gaps
        return cls(episode, *(part.tolist() for part in drawn))


@dataclass(frozen=True)
class Charts:
    players: list[LearnerCurves]
    split: dict[Regret, Survival]
    bounds: BoundCurves
    path: EpisodePath
    constant: float
    repeat: str

    @classmethod
    def of(
        cls,
        cases: Sequence[WorstCase],
        tails: dict[Regret, Tail],
        yardstick: Yardstick,
        repeat: str,
    ) -> "Charts":
        final, distinct = cases[0].worst["hindsight"], dict[str, WorstCase]()
        for case in cases:  # The learner may be one of the baselines.
            distinct.setdefault(case.worst["fixed"].job.learner.identity, case)
        return cls(
            [LearnerCurves.of(case) for case in distinct.values()],
            {kind: Survival.split(tail) for kind, tail in tails.items()},
            bound_curves(
                final.job.problem, yardstick, min(yardstick.delta / 10, 1 / final.job.episodes)
            ),
            EpisodePath.of(final),
            yardstick.constant,
            repeat,
        )
