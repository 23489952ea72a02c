"""What all predictors of a learner's next direction have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from bco_gym.arrays import Array, Shared
from bco_gym.losses import Loss
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair, Probe
from bco_gym.streams import Stream


@dataclass(eq=False, slots=True)
class Round:
    """One round of a batch of episodes, as the adversary saw it."""

    t: int
    center: Array
    loss: Loss
    offsets: Array
    """What `offsets_of` gives for the round's queries."""
    values: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class DirectionPredictor(Shared, ABC):
    """Estimates M_t = d·E[u_t·u_tᵀ | the past], where u_t is the direction of the next query.

    On average, the learner measures a tilt w as the gradient M_t·w. Where it draws each direction
    afresh and uniformly, M_t is the identity. In each round, call `apply` any number of times, and
    then `observe` once.
    """

    kind: ClassVar[str]
    """Names the class in stored data."""
    explained: float
    """The share of the variance of u_t·u_tᵀ that it explains (R²), on episodes held out of the fit.

    It is 0 where the past gives nothing away.
    """
    explained_by_bias: float = 0.0
    """The part of `explained` that comes from a learner that always favours some directions."""

    @property
    @abstractmethod
    def source(self) -> str:
        """What gives the direction away, in words."""

    def against(self, problem: Problem, learner: Learner[Any]) -> Self:
        """The predictor for this match. It fits nothing, and raises an `InputError` on a misfit."""
        return self

    def round_bytes(self, problem: Problem) -> float:
        """The memory that it keeps for an episode, divided by the horizon."""
        return 0.0

    @abstractmethod
    def start(self, problem: Problem, stream: Stream) -> Any:
        """The state of `len(stream)` episodes, which the other methods change in place."""

    @abstractmethod
    def apply(self, state: Any, t: int, center: Array, vectors: Array) -> Array:
        """M_t·w for each episode's vector w. `center` is the learner's x_t."""

    @abstractmethod
    def observe(self, state: Any, played: Round) -> None: ...

    def to_data(self) -> dict[str, Any]:
        """A flat dict of NumPy arrays and JSON values, which `from_data` reads."""
        return {"kind": self.kind} | {f.name: getattr(self, f.name) for f in fields(self)}


def offsets_of(probe: Probe, center: Array) -> Array:
    """Vectors along the direction of the probe, one for each episode.

    They lead from the centre to a lone query or to a `Pair`'s first, and otherwise from the last
    query to the first.
    """
    if isinstance(probe, Pair):
        return probe.radius * probe.direction
    return probe.points[0] - (probe.points[-1] if len(probe.points) > 1 else center)
