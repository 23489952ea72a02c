"""The parts of Python that no stand-in can serve, as they use none of an object's methods.

These are tests of identity, `match`, writes to globals, special attributes and exception handlers.
"""

import dis
import enum
import functools
import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from bco_gym.vectoriser import allowed

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR", "DELETE_ATTR")


class Step(NamedTuple):
    operation: str
    argument: Any
    place: str
    is_jump_target: bool
    code: CodeType


def steps_of(code: CodeType) -> list[Step]:
    """The instructions of a function, followed by those of the functions that it defines."""
    return _steps(code, code.co_filename)  # Code from two files may compare equal.


@functools.lru_cache(4096)
def _steps(code: CodeType, file: str) -> list[Step]:
    steps = []
    for step in dis.get_instructions(code):
        line = (step.positions and step.positions.lineno) or code.co_firstlineno
        place = f"{file}, line {line}"
        steps.append(Step(step.opname, step.argval, place, step.is_jump_target, code))
    inner = [constant for constant in code.co_consts if type(constant) is CodeType]
    return steps + [step for constant in inner for step in _steps(constant, file)]


def without_handlers(code: CodeType) -> CodeType:
    """The same code, in which every exception ends the call.

    An exception in a batch may belong to one episode alone, or be due to a stand-in. So no handler
    of the user's may see it, and plain objects meet it again if it is real.
    """
    constants = [without_handlers(x) if type(x) is CodeType else x for x in code.co_consts]
    # A generator's only handler is Python's own, which turns a StopIteration into an error.
    table = code.co_exceptiontable if code.co_flags & _SUSPENDS else b""
    return code.replace(co_exceptiontable=table, co_consts=tuple(constants))


def obstacle_in(code: CodeType, value_of: Callable[[Step], Any]) -> tuple[str, str] | None:
    """The place and the reason, if a batch must not call this function.

    `value_of` gives what a step loads from the function's globals or its closure.
    """
    steps = steps_of(code)
    for index, (operation, argument, place, _, owner) in enumerate(steps):
        if operation in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            return place, f"it changes {argument}. Keep all state on self"
        if operation == "IS_OP" and not _is_marker(steps[: index + 1], value_of):
            return place, "a batch can use `is` only with None or an enum. Use `==` or the truth"
        if operation.startswith("MATCH_") or operation == "LOAD_BUILD_CLASS":
            return place, "a batch cannot match a structure or define a class"
        if operation in _ATTRIBUTES and is_hidden(argument):
            return place, f"a batch cannot use {argument}"
        if operation == "PUSH_EXC_INFO" and owner.co_flags & _SUSPENDS:
            return place, "a batch cannot run a generator that handles exceptions"
    return None


def is_hidden(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and name not in allowed.SPECIAL_NAMES


def _is_marker(steps: list[Step], value_of: Callable[[Step], Any]) -> bool:
    """Whether the right side of the last step's `is` is an object that no batched value can be."""
    start = len(steps) - 2
    while steps[start].operation == "LOAD_ATTR":
        start -= 1
    first, *attributes, _ = steps[start:]
    if any(step.is_jump_target for step in steps[start + 1 :]):
        return False
    if first.operation == "LOAD_CONST":
        return first.argument is None
    value = value_of(first)
    for step in attributes:
        value = getattr(value, step.argument, None) if inspect.isclass(value) else None
    is_default = allowed.name_in(allowed.UNCHANGED, value) == "dataclasses._HAS_DEFAULT_FACTORY"
    return is_default or type(value) is object or isinstance(value, enum.Enum)
