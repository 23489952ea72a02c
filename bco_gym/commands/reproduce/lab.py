"""What the claims' experiments share: their sizes, and the strongest attack on a problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bco_gym.analysis.statistics import top_mean
from bco_gym.loading.players import Loaded, load_adversary
from bco_gym.loading.setting import Setting
from bco_gym.problem import Regret
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner
from bco_gym.runs.worst import worst_cases

ATTACKS = ("switch", "greedy", "leader,weight=0.5", "leader", "learned", "learned,objective=tail")
Strongest = dict[Regret, Outcome]


@dataclass(frozen=True)
class Sizes:
    delta: float
    episodes: int
    screening: int
    horizons: tuple[int, ...]
    dims: tuple[int, ...]
    sweep_horizon: int
    """T, where d, G or μ varies. It is long enough that γT hides no faster law."""
    deltas: tuple[float, ...]


FULL = Sizes(
    delta=0.01,
    episodes=512,
    screening=64,
    horizons=(1000, 3162, 10**4, 31_623, 10**5, 10**6),
    dims=(2, 4, 8, 16, 32, 64, 128, 256),
    sweep_horizon=32_768,
    deltas=(0.1, 0.01, 1e-3, 1e-5, 1e-7, 1e-9),
)
QUICK = Sizes(
    delta=0.05,
    episodes=128,
    screening=32,
    horizons=(500, 1000, 2000, 4000, 8000, 16_000),
    dims=(2, 4, 8, 16, 32),
    sweep_horizon=4096,
    deltas=(0.1, 0.03, 0.01, 1e-3),
)


@dataclass(frozen=True)
class Lab:
    learner: Loaded[Learner[Any]]
    sizes: Sizes
    seed: int
    runner: Runner

    def job(self, setting: Setting, adversary: Loaded[Attack]) -> Job:
        episodes = self.sizes.episodes
        return Job(setting, setting.problem(), self.learner, adversary, self.seed, episodes)

    def strongest(self, settings: Sequence[Setting]) -> list[Strongest]:
        """On each problem, the attack that screens worst for each regret, on fresh episodes."""
        attacks, sizes = [load_adversary(name) for name in ATTACKS], self.sizes
        screening: dict[str, Any] = {"episodes": sizes.screening, "purpose": "screen"}
        share = max(2.6 * sizes.delta, 6 / sizes.screening)
        cases = worst_cases(
            [[replace(self.job(s, attack), **screening) for attack in attacks] for s in settings],
            # By the top episodes alone: a wide spread is often all on the side of negative regret.
            lambda kind, outcome: top_mean(outcome[kind], share),
            lambda job: replace(job, episodes=sizes.episodes, purpose="play"),
            self.runner,
        )
        return [case.worst for case in cases]
