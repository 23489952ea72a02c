"""The batched protocols of the two players.

A player is a frozen dataclass of its options. Its state is separate, and every array or list in
the state has one entry for each episode, so that episodes can be copied by plain indexing.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np

from bco_gym.arrays import Array, Indices, Shared, repeat, take
from bco_gym.domains.base import TOLERANCE, tolerance_for
from bco_gym.errors import InputError, count
from bco_gym.losses import Loss, Total
from bco_gym.plumbing.authors import is_ours
from bco_gym.plumbing.tensors import to_numpy
from bco_gym.problem import Problem, Regret
from bco_gym.streams import Stream

Feedback = str
"""One of `FEEDBACKS`, or a name such as "6-point" for a learner that sets `queries`."""
FEEDBACKS: tuple[Feedback, ...] = ("one-point", "two-point", "multi-point", "gradient")
MOST_QUERIES = 10**5
State = TypeVar("State")


def queries_per_round(feedback: Feedback, dim: int) -> int:
    if feedback[0].isdigit():
        return int(feedback.removesuffix("-point"))
    return {"two-point": 2, "multi-point": dim + 1}.get(feedback, 1)


def feedback_of(queries: object) -> Feedback:
    """The name of the feedback with so many queries a round."""
    number = count("queries", queries, most=MOST_QUERIES)
    return {1: "one-point", 2: "two-point"}.get(number, f"{number}-point")


def declared_queries(kind: object) -> Any:
    """Its attribute `queries`, or None if that name is missing or is put to another use."""
    declared = getattr(kind, "queries", None)
    return declared if isinstance(declared, Number | str) else None


@dataclass(eq=False, slots=True)
class Pair:
    """The two queries center ± radius * direction."""

    center: Array
    direction: Array
    radius: float

    @property
    def points(self) -> Sequence[Array]:
        offset = self.radius * self.direction
        return self.center + offset, self.center - offset


@dataclass(eq=False, slots=True)
class Points:
    """Any queries, each of shape (episodes, dim)."""

    points: Sequence[Array]
    tolerance: float = TOLERANCE


@dataclass(eq=False, slots=True, kw_only=True)
class Sequential(Points):
    """Queries that come one by one, each once the last is answered. It starts with the first."""

    following: Callable[[Array], Array]
    """Takes the values at the latest query, and gives the next one."""
    queries: int

    def complete(self, answer: Callable[[Array, int], Array]) -> None:
        """`answer` takes a query and its number. The last query is answered through `update`."""
        for number in range(self.queries - 1):
            self.points = [*self.points, self.following(answer(self.points[-1], number))]


Probe = Pair | Points


def as_center(given: Any) -> Array:
    """A learner's centres as the game takes them, from an array of any library."""
    return given if type(given) is np.ndarray else np.array(to_numpy(given), float, order="F")


def as_probe(given: Any) -> Probe:
    """A learner's queries as the game takes them. They may come as a bare tuple of arrays too."""
    paired = isinstance(given, Pair)
    if paired and type(given.center) is type(given.direction) is np.ndarray:
        return cast(Pair, given)
    parts = (given.center, given.direction) if paired else getattr(given, "points", given)
    if isinstance(given, Points) and all(type(part) is np.ndarray for part in parts):
        return given
    arrays = [to_numpy(part) for part in parts]
    tolerance = max(getattr(given, "tolerance", TOLERANCE), *map(tolerance_for, arrays))
    points = [np.array(array, float, order="F") for array in arrays]
    if paired:
        return Points(Pair(points[0], points[1], float(given.radius)).points, tolerance)
    return Points(points, tolerance)


@dataclass(eq=False, slots=True)
class Situation:
    """All that the adversary knows when it picks the loss of round t. It must change none of it."""

    problem: Problem
    t: int
    center: Array
    total: Total | None
    """The sum of its own past losses, or None in round 1."""
    running_regret: Callable[[Regret], Array] | None = None
    """The ledger's `running`. The game always gives it."""

    def regret(self, kind: Regret) -> Array:
        """The regret so far, as `Ledger.running` counts it."""
        assert self.running_regret is not None
        return self.running_regret(kind)

    def take(self, indices: Indices) -> "Situation":
        """What the adversary knows of the chosen episodes."""
        center, total = take(self.center, indices), take(self.total, indices)
        return Situation(self.problem, self.t, center, total, lambda k: self.regret(k)[indices])

    def offset(self) -> Array:
        """x_t - z."""
        return self.center - self.problem.comparator if self.problem.off_center else self.center

    def leader(self) -> Array:
        """The minimiser over K of the losses so far, and 0 in round 1."""
        if self.total is None:
            return repeat(0 * self.problem.comparator, len(self.center))
        return self.total.leader()


class Player(Shared):
    batched: bool = True
    """False where Python code runs for each episode. Default budgets are then smaller."""
    short_form: bool = False
    """Whether it stands for a user's plain class, whose episodes are exact in any batch."""
    round_bytes: float = 0.0
    """The memory that an episode takes on in each round, if the player keeps its whole past."""

    @property
    def name(self) -> str:
        return type(self).__name__

    def roughly(self) -> Self:
        """A quicker player that differs from this one by rounding, if there is one.

        An adaptive attack amplifies rounding, so it is only for games that nobody can replay.
        """
        return self

    def check_plainly(self, state: Any, stream: Stream, places: Indices) -> Indices:
        """After the last round, play some of these episodes again as plain objects, and say which.

        Only a user's class that played as one batch has anything to check. A difference raises.
        """
        return places[:0]


class Learner(Player, ABC, Generic[State]):
    feedback: Feedback = "two-point"
    centered_on_average: bool = False
    """True for a learner that sets `queries`, which may scatter them around its centre."""
    plays_alone: bool = True
    """False for the view in which an agent moves the learner, which no attack can practise on."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "queries" in vars(cls) and declared_queries(cls) is not None:
            # A property, as a dataclass may have `queries` among its options.
            cls.feedback = property(lambda self: feedback_of(self.queries))  # type: ignore
            cls.centered_on_average = True

    @abstractmethod
    def start(self, problem: Problem, stream: Stream) -> State:
        """The state of `len(stream)` episodes before round 1."""

    def center(self, state: Any, t: int) -> Array:
        """x_t, shape (episodes, dim): all that the adversary sees."""
        center: Array = state.center
        return center

    @abstractmethod
    def probe(self, state: State, t: int, stream: Stream) -> Probe:
        """The queries. The game calls this only once the adversary has moved."""

    @abstractmethod
    def update(self, state: State, t: int, probe: Any, values: Array) -> State:
        """`values` has shape (episodes, queries), or (episodes, dim) for a gradient."""

    def liberties_taken(self, state: State) -> dict[str, Array]:
        """After the last round: each episode's counts for the fields of a result's `Liberties`."""
        return {}


class Attack(Player, ABC):
    """What `--adversary` names. It is an `Adversary`, or a recipe that makes one for each match."""

    plays_rows: bool | None = False
    """Whether it picks rows of a table, where others pick tilts. None means that it can do both."""
    conform: bool | None = None
    """Whether the game shrinks and shifts its losses into the problem's bounds on |ℓ| and on V,
    where it would refuse them otherwise. By default that holds for the project's own attacks."""

    @property
    def conforms(self) -> bool:
        ours = is_ours(self)
        return ours if self.conform is None else bool(self.conform)

    @property
    def aims_at_delta(self) -> bool:
        """Whether its option `delta` decides its play. A command's δ is then the default."""
        return False

    @abstractmethod
    def against(self, problem: Problem, learner: Learner[Any]) -> "Adversary":
        """The adversary that plays this match. Raises an `InputError` if there is none."""

    def check_fits(self, problem: Problem) -> None:
        if self.plays_rows and not problem.family.table:
            raise InputError(f"{self.name} picks rows of a table. Give --data and --target.")
        if self.plays_rows is False and problem.family.table:
            raise InputError(
                f"{self.name} plays tilts, which do not go with --data. "
                "Use data-order, data-shuffle or data-hardest."
            )


class Adversary(Attack):
    """The player that picks the losses."""

    def against(self, problem: Problem, learner: Learner[Any]) -> "Adversary":
        self.check_fits(problem)
        return self

    def start(self, problem: Problem, stream: Stream) -> Any:
        """The state of `len(stream)` episodes, which the other methods may change in place."""
        return None

    @abstractmethod
    def choose(self, state: Any, situation: Situation, stream: Stream) -> Loss: ...

    def observe(self, state: Any, t: int, probe: Probe, values: Array) -> None:
        """See the round's queries, and what the learner was told about them."""
        return None
