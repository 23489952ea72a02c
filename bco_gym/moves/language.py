"""The words of the language: directions, the other parts of a move, and signals."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bco_gym.arrays import Indices, Mask


class Move(NamedTuple):
    """One round's loss. Its first fields are the weights with which unit vectors are mixed.

    The tilt is `size`·β along that mix, less `hold` times the bowl's slope at the centre. It is cut
    to the length that the cone leaves. Levels are in units of GD.
    """

    center: float = 0.0
    """From the fixed comparator to the learner's centre, or the aim where those are one point."""
    leader: float = 0.0
    """The part of the leader that lies across the direction `center`."""
    chase: float = 0.0
    """From the leader to the centre, or the aim where those are one point."""
    aim: float = 0.0
    """The attack's fixed vector."""
    side: float = 0.0
    """A second fixed vector, at a right angle to the aim."""
    step: float = 0.0
    """The centre's last move, however long ago that was, or the aim before its first."""
    drift: float = 0.0
    """From a running mean of some 16 centres to the present one, or the aim where those are one
    point."""
    mean_tilt: float = 0.0
    last_tilt: float = 0.0
    turn: float = 0.0
    """The last tilt, turned by a right angle from the aim towards the side."""
    query: float = 0.0
    """The direction of the last round's queries."""
    noise: float = 0.0
    """A fresh uniform direction."""
    corner: float = 0.0
    """From the centre to the point of K that lies furthest along the direction `center`."""
    blind_axis: float = 0.0
    """The axis along which the queries have spread least, on the centre's side."""

    size: float = 1.0
    hold: float = 0.0
    """At 1 and with a size of 0, the learner sees flat ground."""
    across: float = 0.0
    """The share of the aim that is taken out of the other directions before the aim is added."""
    bend_last: float = 0.0
    """Adds so many times the mix's part along the last query. At -1 that part is gone."""
    bend_older: float = 0.0
    """The same, for the query before that."""
    bend_next: float = 0.0
    """Adds so many times the gradient that the next query is predicted to measure of the mix."""

    level: float = 0.0
    """A constant that is added to the loss."""
    ramp: float = 0.0
    """Raises the level of this round and of all later ones."""
    flicker: float = 0.0
    """A level with a random sign."""
    echo: float = 0.0
    """A level whose sign is the side of the aim on which the last query lay."""
    still: float = 0.0
    """The share of the value at the centre that is taken off the level."""

    cone: float = 0.0
    """The share of β that goes to a cone. Its tip stays in one place for the whole episode."""
    kink: float = 0.0
    """How close behind the centre the tilt folds back: outside K at 0, and at the centre at 1."""


PARTS = Move._fields
DIRECTIONS = PARTS[: PARTS.index("size")]
BENDS = ("bend_last", "bend_older", "bend_next")
LEVELS = ("level", "ramp", "flicker", "echo", "still")
SHAPES = ("cone", "kink")
BLIND = frozenset(
    {"aim", "side", "mean_tilt", "last_tilt", "turn", "noise", "size", "across"}
    | {"level", "ramp", "flicker", "cone", "coin"}
)
"""The parts and signals that need nothing of the learner's play."""
NEUTRAL = Move()
LIMITS = {
    **dict.fromkeys(PARTS, (-1e15, 1e15)),
    **dict.fromkeys(("size", "hold", "across", "still", *SHAPES), (0.0, 1.0)),
}


class Signal(NamedTuple):
    """A number that an attack sees before it moves."""

    words: str
    scale: float | None = None
    """A typical size, where it does not lie between -1 and 1 already."""
    of: tuple[str, ...] = ()
    """One direction for the length behind it, in units of D. Two for the cosine between them."""
    projected: bool = False
    """Whether that cosine is multiplied by the first direction's length."""
    signed: bool = False


def _angle(words: str, first: str, second: str) -> Signal:
    return Signal(f"the cosine between {words}", of=(first, second), signed=True)


def _position(words: str, first: str, second: str) -> Signal:
    return Signal(f"{words}, over D", 0.5, (first, second), projected=True, signed=True)


SIGNALS = {
    "surge": Signal("the centre's move in the last round, over its recent moves", 1.5),
    "stride": Signal("the centre's move in the last round, over the textbook step", 2.0),
    "drift": Signal("the centre's drift, over its recent moves", 4.0),
    "still_for": Signal("the number of rounds since the centre moved", 4.0),
    "calm_for": Signal("the number of rounds since the centre jumped", 16.0),
    "distance": Signal("the centre's distance from the leader, over D", 0.25, ("chase",)),
    "step_center": _angle("the centre's last move and the centre", "step", "center"),
    "step_leader": _angle("the centre's last move and the leader's side", "step", "leader"),
    "step_tilt": _angle("the centre's last move and the last tilt", "step", "last_tilt"),
    "drift_center": _angle("the centre's drift and the centre", "drift", "center"),
    "drift_leader": _angle("the centre's drift and the leader's side", "drift", "leader"),
    "tilt_center": _angle("the last tilt and the centre", "last_tilt", "center"),
    "tilt_leader": _angle("the last tilt and the leader's side", "last_tilt", "leader"),
    "position": _position("the centre's position along the aim", "center", "aim"),
    "position_side": _position("the centre's position along the side", "center", "side"),
    "lead": _position("the centre's lead on the leader along the aim", "chase", "aim"),
    "radius": Signal("the centre's distance from the comparator, over D", 0.5, ("center",)),
    "step_aim": _angle("the centre's last move and the aim", "step", "aim"),
    "drift_aim": _angle("the centre's drift and the aim", "drift", "aim"),
    "query_aim": _angle("the last query and the aim", "query", "aim"),
    "fixed_regret": Signal("the fixed regret so far, over GD√(dT)", 0.5, signed=True),
    "hindsight_regret": Signal("the hindsight regret so far, over GD√(dT)", 0.5, signed=True),
    "probed": Signal("d times the squared cosine between the last query and the aim", 1.0),
    "repeated": Signal("d times the squared cosine between the last two queries", 1.0),
    "exposed": Signal("how much of the aim the next query is predicted to measure", 1.0),
    "value": Signal("the mean of the last values, over GD", 0.5, signed=True),
    "rise": Signal("the last rise in the mean of a round's values, over GD", 0.1, signed=True),
    "slope": Signal("the slope between the last queries, over G", 0.3),
    "coin": Signal("a fresh uniform number between 0 and 1"),
}
_ALSO_NEEDS = {
    "leader": ("center",),
    "corner": ("center",),
    "turn": ("last_tilt",),
    "drift": ("step",),
    **dict.fromkeys(("surge", "stride", "still_for", "calm_for"), ("step",)),
    **dict.fromkeys(("bend_last", "bend_older", "echo", "probed", "repeated"), ("query",)),
}


@dataclass(frozen=True)
class Vocabulary:
    """The parts and signals that an attack uses. Nothing else is computed for it."""

    parts: frozenset[str]
    signals: frozenset[str]

    @classmethod
    def of(cls, parts: Iterable[str], signals: Iterable[str] = ()) -> "Vocabulary":
        return cls(frozenset(parts), frozenset(signals))

    @cached_property
    def directions(self) -> frozenset[str]:
        """Those that it mixes, and those that its other parts and its signals are made from."""
        named = {*self.parts, *self.signals}
        named.update(direction for name in self.signals for direction in SIGNALS[name].of)
        named.update(direction for name in list(named) for direction in _ALSO_NEEDS.get(name, ()))
        return frozenset(named & set(DIRECTIONS))

    @property
    def predicts(self) -> bool:
        """Whether it asks a predictor about the next query."""
        return "bend_next" in self.parts or "exposed" in self.signals

    @property
    def watches(self) -> bool:
        """Whether it needs to see the learner's play."""
        return not self.parts | self.signals <= BLIND

    @cached_property
    def part_mask(self) -> Mask:
        return np.array([name in self.parts for name in PARTS])

    @cached_property
    def part_places(self) -> Indices:
        return np.flatnonzero(self.part_mask)

    @cached_property
    def direction_mask(self) -> Mask:
        return np.array([name in self.directions for name in DIRECTIONS])

    @cached_property
    def signal_mask(self) -> Mask:
        return np.array([name in self.signals for name in SIGNALS])
