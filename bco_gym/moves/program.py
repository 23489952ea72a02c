"""A program: a short list of phases, each with two moves and a rule that chooses between them."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from bco_gym.errors import count, one_of, real
from bco_gym.moves.language import LIMITS, NEUTRAL, PARTS, SIGNALS, Move, Vocabulary


class Rhythm(NamedTuple):
    """Holds in the first `span` rounds of each period. The first period begins after `shift`."""

    period: int
    span: int
    shift: int = 0
    growth: float = 1.0
    """Each period is so many times as long as the one before."""
    span_grows: bool = False


class Trigger(NamedTuple):
    """Holds for `linger` rounds from each round in which a signal is past a threshold."""

    signal: str
    above: bool
    threshold: float
    linger: int = 1


class Phase(NamedTuple):
    """From round `start`, it plays `special` whenever the rule holds, and `usual` otherwise."""

    start: int
    usual: Move
    special: Move = NEUTRAL
    rule: Rhythm | Trigger | None = None

    @property
    def moves(self) -> tuple[Move, ...]:
        return (self.usual,) if self.rule is None else (self.usual, self.special)


class Program(NamedTuple):
    phases: tuple[Phase, ...]
    aim: tuple[float, ...]
    """Its fixed vector, of any length but 0."""
    tip: float = 0.0
    """Where its cones have their tip, as a share of the way to K's wall along the aim."""

    @property
    def moves(self) -> Iterator[Move]:
        return (move for phase in self.phases for move in phase.moves)

    def with_moves(self, change: Callable[[Move], Move]) -> "Program":
        """With this change to each of its moves."""

        def changed(phase: Phase) -> Phase:
            special = change(phase.special) if phase.rule else phase.special
            return phase._replace(usual=change(phase.usual), special=special)

        return self._replace(phases=tuple(map(changed, self.phases)))

    def to_data(self) -> dict[str, Any]:
        phases = [*map(_phase_data, self.phases)]
        return {"aim": [*map(float, self.aim)], "tip": float(self.tip), "phases": phases}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Program":
        """Raises a `ValueError`, a `TypeError` or a `KeyError` for anything but a legal program."""
        phases = tuple(map(_phase, data["phases"]))
        aim, tip = tuple(real("aim", entry) for entry in data["aim"]), real("tip", data["tip"])
        starts = [phase.start for phase in phases]
        if starts[:1] != [1] or starts != sorted(set(starts)) or not any(aim) or abs(tip) > 1:
            raise ValueError("its phases must start in order from round 1, with an aim and a tip")
        return cls(phases, aim, tip)


def parts_of(move: Move) -> list[str]:
    """Those that differ from their defaults."""
    return [name for name, own, usual in zip(PARTS, move, NEUTRAL, strict=True) if own != usual]


def vocabulary_of(programs: Iterable[Program]) -> Vocabulary:
    phases = {phase for program in programs for phase in program.phases}
    moves = {move for phase in phases for move in phase.moves}
    signals = (phase.rule.signal for phase in phases if isinstance(phase.rule, Trigger))
    return Vocabulary.of((name for move in moves for name in parts_of(move)), signals)


def _phase_data(phase: Phase) -> dict[str, Any]:
    data: dict[str, Any] = {"start": phase.start}
    for role, move in zip(("usual", "special"), phase.moves, strict=False):
        data[role] = {name: float(getattr(move, name)) for name in parts_of(move)}
    if phase.rule:
        data[type(phase.rule).__name__.lower()] = phase.rule._asdict()
    return data


def _phase(data: dict[str, Any]) -> Phase:
    rule: Rhythm | Trigger | None = None
    if "rhythm" in data:
        rule = Rhythm(**data["rhythm"])
        count("period", rule.period), count("span", rule.span), count("shift", rule.shift, 0)
        if not 1 <= real("growth", rule.growth) < math.inf:
            raise ValueError("a period cannot shrink")
    elif "trigger" in data:
        rule = Trigger(**data["trigger"])
        one_of("signal", rule.signal, SIGNALS), real("threshold", rule.threshold)
        count("linger", rule.linger)
    moves = _move(data["usual"]), _move(data.get("special", {}))
    return Phase(count("start", data["start"]), *moves, rule)


def _move(data: dict[str, Any]) -> Move:
    for name, value in data.items():
        low, high = LIMITS[one_of("part of a move", name, PARTS)]
        if not low <= real(name, value) <= high:
            raise ValueError(f"{name} must lie between {low:g} and {high:g}")
    return Move(**{name: float(value) for name, value in data.items()})
