"""What all ways of foreseeing a learner's next direction have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from bco_gym.arrays import Array, Shared
from bco_gym.losses import Loss
from bco_gym.problem import Problem
from bco_gym.protocols import Pair, Probe
from bco_gym.streams import Stream


@dataclass(eq=False, slots=True)
class Seen:
    """One round, as the adversary saw it."""

    t: int
    center: Array
    loss: Loss
    offsets: Array
    values: Array


class Sight(Shared, ABC):
    share: float
    """R² on other episodes than were fitted: how much of a direction can be foreseen."""
    uneven: float = 0.0
    """The part of that share which comes from always favouring some directions."""

    def __bool__(self) -> bool:
        return self.share > 0

    @property
    @abstractmethod
    def source(self) -> str:
        """What gives the direction away, in words."""

    def footprint(self, problem: Problem) -> float:
        """The bytes that it keeps for an episode, where they can be many."""
        return 0.0

    @abstractmethod
    def start(self, problem: Problem, stream: Stream) -> Any:
        """The memory that `remember` and `visible` take."""

    @abstractmethod
    def remember(self, past: Any, seen: Seen) -> None: ...

    @abstractmethod
    def visible(self, past: Any, t: int, center: Array, tilts: Array) -> Array:
        """d·E[u_t·u_tᵀ]·b: the gradient that the learner will measure, on average, of a tilt b."""


def offsets_of(probe: Probe, center: Array) -> Array:
    """From the centre to a lone query, or from the last query to the first."""
    if isinstance(probe, Pair):
        return probe.radius * probe.direction
    return probe.points[0] - (probe.points[-1] if len(probe.points) > 1 else center)
