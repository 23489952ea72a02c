"""Whether regret stays under the sharp bound with probability 1 - δ."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bco_gym.analysis.statistics import clopper_pearson
from bco_gym.arrays import Array

Verdict = Literal["within", "exceeds", "inconclusive"]
PLAIN_SAMPLING_DOWN_TO = 1e-3
_MOST_EPISODES = 10**7


@dataclass(frozen=True)
class Evidence:
    """What the fresh episodes say about one regret."""

    verdict: Verdict
    above: int
    episodes: int
    limits: tuple[float, float]
    """On the probability of exceeding the bound: one-sided 97.5% below, and 95% above."""
    episodes_needed: int | None = None
    """Where it is inconclusive: the size of a run that would decide at the observed rate."""
    method: str = "sampling"
    note: str = ""


def count_above(sample: Array, bound: float) -> int:
    # γT can be met exactly, and rounding must not turn that into a breach.
    return int((sample > bound * (1 + 1e-12)).sum())


def weigh(above: int, episodes: int, delta: float) -> Evidence:
    verdict, limits = _decide(above, episodes, delta)
    needed = _needed(above / episodes, episodes, delta) if verdict == "inconclusive" else None
    return Evidence(verdict, above, episodes, limits, needed)


def overall(evidence: Iterable[Evidence]) -> Verdict:
    verdicts = {part.verdict for part in evidence}
    if "exceeds" in verdicts:
        return "exceeds"
    return "within" if verdicts == {"within"} else "inconclusive"


def _decide(above: int, episodes: int, delta: float) -> tuple[Verdict, tuple[float, float]]:
    low, high = limits = clopper_pearson(above, episodes, below=0.025, above=0.05)
    return "exceeds" if low > delta else "within" if high <= delta else "inconclusive", limits


def _needed(rate: float, episodes: int, delta: float) -> int | None:
    if rate == 0:
        return math.ceil(math.log(0.05) / math.log1p(-delta))
    while episodes < _MOST_EPISODES:
        episodes = math.ceil(1.02 * episodes)
        # Rounded towards δ, so that the count at this rate surely decides.
        above = math.ceil(rate * episodes) if rate < delta else math.floor(rate * episodes)
        if _decide(above, episodes, delta)[0] != "inconclusive":
            return episodes
    return None
