"""One attempt at one call of the user's code for many episodes, and the ways it can stop."""

import sys
import traceback
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from bco_gym.errors import InputError

SHADOW_MARK = "__shadow__"
MANY_WAYS = "episodes go too many ways. Use np.where, min or max in place of a branch"


class NotVectorisable(InputError):
    """The player needs one plain object for each episode. The text says where, and why."""


class Obstacle(Exception):
    """Something in a player that no batch can hold. Its arguments are the reason and the thing."""


class Stop(BaseException):
    """Ends an attempt. It is no `Exception`, so that the user's handlers let it pass."""

    def __init__(self, reason: str, sides: Any = None) -> None:
        self.sides = sides
        """A label for each episode. Those with the same label try again together."""
        self.place = place_of(user_frame())
        self.reason = reason
        # NumPy and a bare `except` swallow even this, so the attempt keeps it too.
        attempt = ATTEMPT.get()
        attempt.stop = attempt.stop or self

    @classmethod
    def after(cls, error: BaseException) -> "Stop":
        """For an exception in the user's own code. Plain objects will tell whether it is real."""
        stop = cls(reason_for(error))
        for frame, line in traceback.walk_tb(error.__traceback__):
            if SHADOW_MARK in frame.f_globals:
                stop.place = f"{frame.f_code.co_filename}, line {line}"
        return stop


class SideEffect(Stop):
    """The code reaches outside its object, so it must not run twice."""


class Slip(Stop):
    """The code uses randomness that is not its episode's."""


@dataclass(eq=False, slots=True)
class Attempt:
    size: int
    generators: Any
    """The state of each episode's generator. The first draw replaces it with a copy."""
    drawn: bool = False
    overwritten: list[tuple[Any, Any]] = field(default_factory=list)
    """Each array that was changed in place, with what it held."""
    turns: set[tuple[Any, int, bool]] = field(default_factory=set)
    """The side that it took at each branch."""
    loops: list[str] = field(default_factory=list)
    """Where a function had to be called once for each episode."""
    stop: Stop | None = None


ATTEMPT: ContextVar[Attempt] = ContextVar("attempt")


def user_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and SHADOW_MARK not in frame.f_globals:
        frame = frame.f_back
    return frame


def place_of(frame: FrameType | None) -> str:
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else ""


def agreed(values: Any) -> Any:
    """The value that all episodes have. If they differ, they part ways here."""
    first = values[0]
    if np.count_nonzero(values != first):
        raise Stop(MANY_WAYS, values)
    if frame := user_frame():
        ATTEMPT.get().turns.add((frame.f_code, frame.f_lasti, bool(first)))
    return first.item()


def unsupported(what: str, remedy: str = "Use NumPy's functions on float64 arrays") -> NoReturn:
    raise Stop(f"{what} works on one episode at a time. {remedy}")


def failed(error: Exception) -> NoReturn:
    """An operation raised. Perhaps only one episode is to blame, and halving finds it."""
    size = ATTEMPT.get().size
    halves = np.arange(size) < size // 2 if size > 8 else None
    raise Stop(reason_for(error), halves)


def reason_for(error: BaseException) -> str:
    if isinstance(error, Obstacle):
        return str(error.args[0])
    text = " ".join(str(error).split())[:80]
    return f"a batch meets {type(error).__name__} ({text}). Avoid that case"
