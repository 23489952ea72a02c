"""The options that `harden` varies. The search sees each as a place between 0 and 1."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from bco_gym.commands.options import several
from bco_gym.errors import InputError, positive, unknown
from bco_gym.loading.variants import Variants

MAX_RANGES = 12
_EDGE = 0.03
_FORM = "NAME=LOW:HIGH, as in gain=0.1:10, with :linear or :int after it if you like"


@dataclass(frozen=True)
class Range:
    name: str
    """The option's name."""
    low: float
    """The lower end of its range."""
    high: float
    """The upper end of its range."""
    log: bool
    """Whether it is searched on a log scale."""
    whole: bool
    """Whether it takes whole numbers only."""

    def value(self, place: float) -> float:
        """Rounded to the digits that matter, so that it is short to paste."""
        low, high, place = self.low, self.high, min(max(float(place), 0), 1)
        exact = low * (high / low) ** place if self.log else low + (high - low) * place
        if self.whole:
            return round(exact)
        digits = 3 + max(0, round(math.log10(max(abs(low), abs(high)) / (high - low))))
        return min(max(float(f"{exact:.{digits}g}"), low), high)

    def place(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def start(self, current: object) -> float:
        """The learner's own value if it is in the range, or else the nearer end or the middle."""
        if not isinstance(current, int | float):
            return self.value(0.5)
        inside = min(max(current, self.low), self.high)
        return round(inside) if self.whole else float(inside)

    def edge(self, value: float) -> str | None:
        place = self.place(value)
        return "lower" if place < _EDGE else "upper" if place > 1 - _EDGE else None

    def __str__(self) -> str:
        scale = ":linear" if self.low > 0 and not self.log else ""
        if self.whole:
            return f"{self.name}={self.low:.0f}:{self.high:.0f}{scale}:int"
        return f"{self.name}={self.low}:{self.high}{scale}"


def ranges(given: object, learner: Variants) -> list[Range]:
    """From strings, or from a table of names, each with its ends."""
    if isinstance(given, Mapping):
        given = [f"{name}={':'.join(map(str, several(ends)))}" for name, ends in given.items()]
    found = [_parsed(str(text), learner) for text in several(given)]
    names = [span.name for span in found]
    if not found:
        options = ", ".join(learner.parameters) or "none, so give its constructor some"
        raise InputError(f"Give --vary {_FORM}. The learner's options are: {options}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--vary names {twice[0]} twice. Give it one range.")
    if len(found) > MAX_RANGES:
        raise InputError(f"At most {MAX_RANGES} options can vary at once. Fix the others.")
    return found


def _parsed(text: str, learner: Variants) -> Range:
    name, _, rest = text.partition("=")
    name, words = name.strip().replace("-", "_"), [word.strip() for word in rest.split(":")]
    ends, marks = words[:2], set(words[2:])
    try:
        low, high = map(float, ends)
    except ValueError:
        raise InputError(f"--vary takes {_FORM}, not {text!r}.") from None
    for mark in marks - {"linear", "int"}:
        raise unknown(f"ending of --vary {name}", mark, ["linear", "int"])
    for end in low, high:
        positive(f"The size of an end of {name}", abs(end), or_zero=True)
    if low >= high:
        raise InputError(f"In --vary {text}, the first end must be below the second.")
    parameter = learner.parameters.get(name)
    if not (parameter or any(p.kind is p.VAR_KEYWORD for p in learner.parameters.values())):
        raise unknown("option of the learner", name, learner.parameters)
    if parameter and isinstance(parameter.default, str | bool):
        raise InputError(f"Only numbers can vary, and {name} is {parameter.default!r} by default.")
    plain = all(end.lstrip("-").isdigit() for end in ends)
    whole = "int" in marks or (parameter is not None and _is_whole(parameter, plain))
    if whole and not (low.is_integer() and high.is_integer()):
        raise InputError(f"{name} takes whole numbers, so both ends in {text} must be whole.")
    return Range(name, low, high, low > 0 and "linear" not in marks, whole)


def _is_whole(parameter: inspect.Parameter, plain_ends: bool) -> bool:
    """A default such as 2 may stand for any number, so the ends then have a say."""
    declared = {parameter.annotation, *get_args(parameter.annotation)}
    if declared & {float, "float"}:
        return False
    return bool(declared & {int, "int"}) or (isinstance(parameter.default, int) and plain_ends)
