"""The errors that users see, and the checks on single values that raise them."""

import difflib
import importlib
import math
import numbers
import os
import traceback
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType

USER_ERRORS = (Exception, SystemExit)
"""What a user's code may raise. Its `sys.exit()` must not pass for our own success."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the remedy."""


class PlayerError(InputError):
    """A learner or an adversary broke the rules of the game, or raised an exception."""

    @classmethod
    def at(cls, player: str, episode: int, t: int, problem: str) -> "PlayerError":
        when = f"round {t}" if t else "before round 1"
        return cls(f"{player}, episode {episode}, {when}: {problem}")


class BrokenAssumption(PlayerError):
    """An adversary left the class of adversaries that the problem assumes."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    choices = f"Choose from: {listed}." if names else "There are none."
    return InputError(f"Unknown {kind} {name!r}.{hint} {choices}")


def one_of(kind: str, name: object, known: Iterable[str]) -> str:
    names = list(known)
    if not isinstance(name, str) or name not in names:
        raise unknown(kind, name, names)
    return name


def real(name: str, value: object) -> float:
    with suppress(OverflowError):  # A huge int has no float.
        if isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    raise InputError(f"{name} must be a finite number, not {value!r}.")


def positive(name: str, value: object, *, or_zero: bool = False) -> float:
    """A scale. The range keeps its square, and its products with other scales, within float64."""
    number = real(name, value)
    if number < 0 or (number == 0 and not or_zero):
        least = "0 or more" if or_zero else "above 0"
        raise InputError(f"{name} must be {least}, not {number:g}.")
    if number and not 1e-30 <= number <= 1e30:
        raise InputError(f"{name} is {number:g}, outside the limits 1e-30 to 1e30. Rescale it.")
    return number


def probability(name: str, value: object) -> float:
    number = real(name, value)
    if not 0 < number < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {number:g}.")
    if number < 1e-100:
        raise InputError(f"{name} is {number:g}, below the limit of 1e-100.")
    return number


def count(name: str, value: object, least: int = 1, most: int = 2**63 - 1) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        whole = int(value)
    elif real(name, value).is_integer():
        whole = int(real(name, value))
    else:
        raise InputError(f"{name} must be a whole number, not {value}.")
    if whole < least:
        raise InputError(f"{name} must be at least {least}, not {whole}.")
    if whole > most:
        raise InputError(f"{name} is {whole:,}, past the limit of {most:,}. Use a smaller one.")
    return whole


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {module}, which comes with the {extra!r} extra. "
            f'In a clone of bco-gym, run: pip install ".[{extra}]"'
        ) from error


def user_frames(error: BaseException) -> str:
    """Describe an exception from a user's code, with that code's frames and none of ours."""
    package = os.path.dirname(__file__) + os.sep
    machinery = (package, "<frozen", os.path.dirname(importlib.__file__))
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(machinery)]
    lines = [*report.stack.format(), *report.format_exception_only()]
    return "raised an exception:\n" + "".join(lines).rstrip()
