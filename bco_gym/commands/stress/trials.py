"""Every attack's own episodes, look by look, until the sampling plan has its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bco_gym.analysis.statistics import near_quantile
from bco_gym.analysis.verdict import Evidence, Sampling, count_above
from bco_gym.arrays import Array
from bco_gym.problem import Regret
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner


@dataclass(eq=False)
class Trial:
    """One attack."""

    job: Job
    outcomes: list[Outcome] = field(default_factory=list)
    """One for each look."""
    evidence: dict[Regret, Evidence] = field(default_factory=dict)

    def __getitem__(self, kind: Regret) -> Array:
        return np.concatenate([outcome[kind] for outcome in self.outcomes])

    @property
    def label(self) -> str:
        return self.job.adversary.label

    @property
    def largest(self) -> Outcome:
        return max(self.outcomes, key=lambda outcome: outcome.job.episodes)

    def exceeds(self, kind: Regret) -> bool:
        return kind in self.evidence and self.evidence[kind].verdict == "exceeds"


def try_attacks(
    jobs: Sequence[Job], sampling: Sampling, limits: Mapping[Regret, float], runner: Runner
) -> list[Trial]:
    trials = [Trial(job) for job in jobs]
    open_trials, played = trials, 0
    for look, episodes in enumerate(sampling.looks, start=1):
        purpose = f"screen {look}" if played else "screen"
        due = [
            replace(trial.job, episodes=episodes - played, purpose=purpose, traced=False)
            for trial in open_trials
        ]
        label = "Playing every attack" if episodes <= sampling.episodes else "Looking closer"
        for trial, outcome in zip(open_trials, runner.play(label, due), strict=True):
            trial.outcomes.append(outcome)
            for kind, limit in limits.items():
                evidence = sampling.weigh(count_above(trial[kind], limit), episodes)
                trial.evidence[kind] = replace(evidence, attack=trial.label)
        played = episodes
        open_trials = [t for t in open_trials if any(map(sampling.goes_on, t.evidence.values()))]
        if not open_trials or any(trial.exceeds(kind) for trial in trials for kind in limits):
            break
    return trials


def worst_of(trials: Sequence[Trial], kind: Regret, delta: float) -> Trial:
    """The attack with the highest (1 - δ)-quantile, as far as its episodes tell."""
    return max(trials, key=lambda trial: (trial.exceeds(kind), near_quantile(trial[kind], delta)))
