"""One attempt at one call of the user's code for a group of episodes, and the ways it can stop."""

import sys
import traceback
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, NoReturn

import numpy as np

from bco_gym.errors import InputError

TRANSLATED = "__translated__"
"""The name that marks the globals of the user's translated code, so that its frames are found."""
MANY_WAYS = "episodes go too many ways. Use np.where in place of a branch"

BranchSide = tuple[CodeType, int, bool]
"""The code and the offset of an instruction at which episodes may differ, and one way on."""


class NotVectorisable(InputError):
    """The player needs one plain object for each episode. The text says where, and why."""


class Stop(BaseException):
    """Ends an attempt. It is no `Exception`, so that the handlers of libraries let it pass."""

    def __init__(self, reason: str, labels: Any = None, place: str = "") -> None:
        self.reason = reason
        self.labels = labels
        """One for each episode. Episodes with equal labels try again as a group of their own.

        Without labels, the whole group goes on as plain objects.
        """
        self.place = place or users_line()
        # Compiled code may swallow even this, so the attempt keeps it too.
        if attempt := ATTEMPT.get(None):
            attempt.stop = attempt.stop or self

    @classmethod
    def after(cls, error: BaseException) -> "Stop":
        """For an exception in a batch. Only plain objects can tell whether it is the user's own."""
        text = " ".join(str(error).split())[:80]
        stop = cls(f"a batch meets {type(error).__name__} ({text}), and handles no exceptions")
        for frame, line in traceback.walk_tb(error.__traceback__):
            if TRANSLATED in frame.f_globals:
                stop.place = f"{frame.f_code.co_filename}, line {line}"
        return stop


@dataclass(eq=False, slots=True)
class Attempt:
    size: int
    generators: Any
    """The state of each episode's generator. A draw replaces this array, and never changes it."""
    precedents: dict[Any, Any]
    """By signature: a `Precedent`, or the agreements so far. A batch's attempts share them."""
    overwritten: list[tuple[Any, Any, Any]] = field(default_factory=list)
    """For each write to an array: the array, the index, and what stood there before."""
    answered_in_float32: bool = False
    sides: set[BranchSide] = field(default_factory=set)
    loops: list[str] = field(default_factory=list)
    """The lines at which a function had to be called once for each episode."""
    ran_code: bool = False
    """False if it only read an attribute."""
    stop: Stop | None = None


ATTEMPT: ContextVar[Attempt] = ContextVar("attempt")


def users_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and TRANSLATED not in frame.f_globals:
        frame = frame.f_back
    return frame


def users_line() -> str:
    frame = users_frame()
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else ""


def agreed(labels: Any) -> Any:
    """The label that all episodes have. If their labels differ, the group divides here."""
    first = labels[0]
    if np.count_nonzero(labels != first):
        raise Stop(MANY_WAYS, labels)
    if frame := users_frame():
        ATTEMPT.get().sides.add((frame.f_code, frame.f_lasti, bool(first)))
    return first.item()


def unsupported(what: str, remedy: str = "") -> NoReturn:
    raise Stop(f"{what} works on one episode at a time" + (remedy and f". {remedy}"))
