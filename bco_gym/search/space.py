"""What every space of attacks offers to the search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.arrays import Array, Indices
from bco_gym.policies.saved import Policy
from bco_gym.problem import Problem, Regret
from bco_gym.search.arena import Arena, Regrets, Tryout
from bco_gym.search.objective import Statistic


class Estimate(NamedTuple):
    figure: float
    error: float
    """Its standard error, roughly."""

    @classmethod
    def of(cls, sample: Array, statistic: Statistic) -> "Estimate":
        return cls(statistic.of(sample), statistic.error(sample))

    @property
    def doubted(self) -> float:
        """For ranking, where few episodes should count against a candidate."""
        return self.figure - self.error

    def beats(self, other: "Estimate", share: float) -> bool:
        """Whether it is higher by this share, and by more than luck would explain."""
        luck = 1.5 * math.hypot(self.error, other.error)
        return self.figure - other.figure > share * abs(other.figure) + luck


class Space(ABC):
    """A kind of attack, with its own way of breeding better ones. It asks, and is told."""

    gradual: ClassVar[bool]
    """Whether it improves by small steps, and seldom by a lucky find."""

    @abstractmethod
    def ask(self, size: int, aims: Sequence[Regret], eager: bool) -> list[Tryout]:
        """A generation of about `size` episodes. It is `eager` once a weakness has shown."""

    @abstractmethod
    def tell(self, results: Sequence[Regrets]) -> None:
        """The regrets of the tryouts that were last asked for."""

    @abstractmethod
    def best(self, kind: Regret) -> Estimate:
        """What its best attack so far forces."""

    @abstractmethod
    def usual(self, kind: Regret) -> Estimate:
        """What the attacks that it began with force, which were not made for this learner."""

    @abstractmethod
    def champions(self, kind: Regret) -> list[Any]:
        """The few candidates that may be its best, with the likeliest first."""

    @abstractmethod
    def tryout(self, candidate: Any, episodes: Indices) -> Tryout: ...

    @abstractmethod
    def heir(self, arena: Arena, statistic: Statistic) -> "Space":
        """A search for another statistic, which begins with the best that this one has found."""

    @abstractmethod
    def attacks(self, candidate: Any, problem: Problem) -> Mapping[str, Policy | ProgramAdversary]:
        """The candidate as data, by its label, for a game that may be longer than the search's."""

    def name_of(self, candidate: Any) -> str | None:
        """The named attack that plays as the candidate does, if one is known to."""
        return None
