"""Calling NumPy's functions on batched values.

A rule does for all episodes the very sums that NumPy does for one. It declines, with
`NotImplemented`, what it is not sure of, and the function is then called for each episode.
"""

import functools
import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from bco_gym.vectoriser import arithmetic, indexing
from bco_gym.vectoriser.attempt import failed
from bco_gym.vectoriser.batched import (
    Batched,
    aligned,
    checked,
    each,
    found_in,
    gathered,
    result,
)

Function = Callable[..., Any]
RULES: dict[Any, Function] = {}
_CHANGING = (np.fill_diagonal, np.copyto)


def call(function: Function, *arguments: Any, **options: Any) -> Any:
    """Any function without side effects, on arguments that may be batched."""
    try:
        if type(function) is np.ufunc and len(arguments) > function.nin:
            arguments, options["out"] = arguments[: function.nin], arguments[function.nin :]
        if (out := options.pop("out", None)) is not None:
            [out] = out if type(out) is tuple else [out]
            if type(out) is not Batched or "where" in options:
                return _into(out, function, arguments, options)
            np.copyto(out.writable(), aligned(call(function, *arguments, **options), out)[0])
            return out
        answer = NotImplemented
        if arguments and type(arguments[0]) is Batched and len(arguments[0].data) > 1:
            answer = _ruled(function, arguments, options)
        elif inputs := list(found_in((*arguments, *options.values()))):
            if function in _CHANGING or any(len(given.data) > 1 for given in inputs):
                answer = _ruled(function, arguments, options)
        else:
            return gathered([function(*arguments, **options)])
        return each(function, *arguments, **options) if answer is NotImplemented else answer
    except Exception as error:
        failed(error)


def _into(out: Any, function: Function, arguments: Any, options: dict[str, Any]) -> Any:
    mask = options.pop("where", True)
    answer = call(np.where, mask, call(function, *arguments, **options), out)
    indexing.put(out, ..., answer)
    return out


def _ruled(function: Function, arguments: Any, options: dict[str, Any]) -> Any:
    rule = RULES.get(function) or RULES.get(getattr(function, "__name__", None))
    if rule is None:
        if type(function) is np.ufunc and not function.signature and not options:
            return elementwise(function, *arguments)
        return NotImplemented
    if not accepts(rule, len(arguments) + 1, *options):
        return NotImplemented
    return rule(function, *arguments, **options)


@functools.cache
def accepts(rule: Function, count: int, *names: str) -> bool:
    try:
        inspect.signature(rule).bind(*range(count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


def rule(*functions: Any) -> Callable[[Function], Function]:
    """SciPy's functions are given by name, as it is slow to import."""

    def register(implementation: Function) -> Function:
        RULES.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


def elementwise(function: Function, *values: Any) -> Any:
    if function is np.power and type(values[1]) is Batched and values[1].size == 1:
        return NotImplemented
    answer = function(*aligned(*values))
    return tuple(map(result, answer)) if type(answer) is tuple else result(checked(answer))


def axis_of(axis: Any, data: Any) -> Any:
    if type(axis) is tuple:
        return tuple(axis_of(one, data) for one in axis)
    return range(1, data.ndim)[operator.index(axis)]


for _function in filter(callable, vars(math).values()):
    _rule = arithmetic.MATH.get(_function, functools.partial(arithmetic.mapped, _function))
    RULES[_function] = lambda _, *values, by=_rule: by(*values)
