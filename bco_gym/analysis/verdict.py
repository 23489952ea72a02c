"""Verdicts, and the plan that decides whether regret stays under a bound with chance 1 - δ."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from bco_gym.analysis.statistics import clopper_pearson
from bco_gym.arrays import Array
from bco_gym.plumbing.brief import Brief

Verdict = Literal["within", "likely", "exceeds", "inconclusive"]
PLAIN_SAMPLING_DOWN_TO = 1e-3
RISK = 0.05
"""The most that the chance may be of a wrong `within`, and likewise of a wrong `exceeds`."""
FRESH_RISK = 0.01
"""The part of that for `exceeds` which goes to fresh episodes. There are up to three sets: the
worst attack's for each regret, and the counterexample's."""
_MOST_EPISODES = 10**7
_GRAVEST_FIRST: tuple[Verdict, ...] = ("exceeds", "inconclusive", "likely", "within")


@dataclass(frozen=True)
class Evidence(Brief):
    """What one attack's episodes say about one regret."""

    verdict: Verdict
    """The verdict under this attack alone."""
    above: int
    """How many episodes ended above the bound."""
    episodes: int
    limits: tuple[float, float]
    """One-sided confidence limits on the probability of exceeding the bound, or on the mean if the
    claim is about the mean."""
    episodes_needed: int | None = None
    """Where it is inconclusive: the size of a run that would decide at the observed rate."""
    method: str = "sampling"
    """How the limits were found, as by sampling or by splitting."""
    note: str = ""
    """Any further remark on the evidence."""
    attack: str = ""
    """The attack's label."""
    mean: float | None = None
    """The mean regret of the episodes, where the claim is about the mean."""

    @property
    def gravity(self) -> tuple[int, float]:
        size = self.above / self.episodes if self.mean is None else self.mean
        return -_GRAVEST_FIRST.index(self.verdict), size


@dataclass(frozen=True)
class Sampling:
    """How many episodes each attack gets, and how much risk each look at them may take.

    A wrong `within` needs the one attack that breaks the bound to pass, so its risk is shared among
    the looks alone. A wrong `exceeds` can come from any test at any look, so all share that risk.
    """

    delta: float
    episodes: int
    """What every attack gets, unless `exceeds` is certain sooner."""
    tests: int
    """Attacks times regrets."""
    glance: int = 0
    """The episodes of an earlier look, which can only rank the attacks or find `exceeds`."""

    @staticmethod
    def usual_episodes(delta: float) -> int:
        """`within` needs 3/δ episodes without a breach. A few more leave risk for later looks."""
        return math.ceil(3.5 / delta)

    @cached_property
    def looks(self) -> list[int]:
        """The episodes in all at each look. Only undecided attacks go beyond `episodes`."""
        most = min(64 / self.delta, _MOST_EPISODES)
        later = [size for size in (4 * self.episodes, 16 * self.episodes) if size <= most]
        return [*([self.glance] if self.glance else []), self.episodes, *later]

    def look(self, sample: Array, bound: float) -> Evidence:
        return self.weigh(count_above(sample, bound), len(sample))

    def weigh(self, above: int, episodes: int) -> Evidence:
        """The evidence at the look that has this many episodes, of which `above` are breaches."""
        below = (RISK - FRESH_RISK) / (self.tests * len(self.looks))
        if episodes > self.episodes:
            later = sum(size > self.episodes for size in self.looks)
            return weigh(above, episodes, self.delta, below, (RISK - self._spent) / later)
        return weigh(above, episodes, self.delta, below, RISK if episodes == self.episodes else 0)

    def goes_on(self, evidence: Evidence) -> bool:
        """Whether an attack needs the next look, if nothing exceeds so far."""
        undecided = evidence.verdict == "inconclusive" and evidence.episodes < self.looks[-1]
        return undecided and (evidence.above > 0 or evidence.episodes < self.episodes)

    def objection(self, sample: Array, bound: float) -> Evidence | None:
        """Fresh episodes may overturn `within`, but never give it."""
        above = count_above(sample, bound)
        found = weigh(above, len(sample), self.delta, FRESH_RISK / 3, RISK)
        return found if above > self.delta * len(sample) else None

    @cached_property
    def _spent(self) -> float:
        """The chance of `within` at the main look, where the true rate is δ. Counts are whole
        numbers, so it falls short of `RISK`."""
        from scipy.special import bdtr

        counts = range(math.ceil(self.episodes * self.delta) + 1)
        chances = bdtr(counts, self.episodes, self.delta)
        return float(chances[chances <= RISK].max(initial=0))


def count_above(sample: Array, bound: float) -> int:
    # γT can be met exactly, and rounding must not turn that into a breach.
    return int((sample > bound * (1 + 1e-12)).sum())


@lru_cache(maxsize=4096)
def weigh(
    above: int, episodes: int, delta: float, risk_below: float = RISK / 2, risk_above: float = RISK
) -> Evidence:
    def decide(count: int, size: int, risk: float) -> tuple[Verdict, tuple[float, float]]:
        low, high = limits = clopper_pearson(count, size, risk_below, risk)
        return "exceeds" if low > delta else "within" if high <= delta else "inconclusive", limits

    def needed() -> int | None:
        if above == 0:
            return math.ceil(math.log(RISK) / math.log1p(-delta))
        rate, size = above / episodes, episodes
        while size < _MOST_EPISODES:
            size = math.ceil(1.02 * size)
            # Rounded towards δ, so that the count at this rate surely decides.
            count = math.ceil(rate * size) if rate < delta else math.floor(rate * size)
            if decide(count, size, RISK)[0] != "inconclusive":
                return size
        return None

    verdict, limits = decide(above, episodes, risk_above)
    return Evidence(
        verdict, above, episodes, limits, needed() if verdict == "inconclusive" else None
    )


def overall(evidence: Iterable[Evidence]) -> Verdict:
    return max(evidence, key=lambda part: part.gravity).verdict
