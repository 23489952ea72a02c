"""Finding a player's generators: those that it keeps, and those that it seeds and drops."""

import gc
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, FunctionType, ModuleType

import numpy as np

from bco_gym.loading import inputs
from bco_gym.problem import Problem

# NumPy's compiled generators are seen only through the Python wrapper of `generate_state`.
_SEEDERS = {"generate_state", "seed", "manual_seed", "PRNGKey"}


def generator_states(holder: object) -> set[bytes]:
    """Of all the generators that can be reached from this object's own state."""
    states, pending, seen = set(), [holder], set()
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | Problem):
            continue
        seen.add(id(value))
        if isinstance(value, np.random.BitGenerator):
            states.add(pickle.dumps(value.state))
        elif isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
            states.add(pickle.dumps(value.getstate()))
        elif isinstance(value, FunctionType):
            pending += [value.__closure__, value.__defaults__]
        else:
            pending += gc.get_referents(value)
    return states


@contextmanager
def seedings() -> Iterator[list[str]]:
    """The places in a user's code that seed a generator during this block."""
    places: list[str] = []

    def watch(frame: FrameType, event: str, called: object) -> None:
        if event == "call" and not inputs.is_users(frame.f_globals):
            wrapped = frame.f_locals.get("func") if "func" in frame.f_code.co_freevars else None
            name = getattr(wrapped, "__name__", frame.f_code.co_name)
        else:
            name = getattr(called, "__name__", "") if event == "c_call" else ""
        if name in _SEEDERS and not places and (place := _users_line(frame)):
            places.append(place)

    profiler, callers = sys.getprofile(), np.random.get_state()
    np.random.random()  # Or seeding it as the last episode did would leave no trace.
    before = _global_state()
    sys.setprofile(watch)
    try:
        yield places
    finally:
        sys.setprofile(profiler)
        if _global_state() != before:
            places.append("np.random.seed")
        np.random.set_state(callers)


def _users_line(frame: FrameType | None) -> str | None:
    """None where this package or a library's import did the seeding."""
    while frame and not str(frame.f_globals.get("__name__")).startswith(("bco_gym.", "importlib")):
        if inputs.is_users(frame.f_globals):
            return f"{frame.f_code.co_filename}, line {frame.f_lineno}"
        frame = frame.f_back
    return None


def _global_state() -> bytes:
    return pickle.dumps(np.random.get_state())
