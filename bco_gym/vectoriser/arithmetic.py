"""Python's operators, `math` and built-in functions, to the same last bit as on plain values."""

import builtins
import math
import operator
import sys
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np

from bco_gym.vectoriser.attempt import agreed, unsupported
from bco_gym.vectoriser.batched import (
    ARRAY,
    PYTHON,
    SCALAR,
    SEQUENCES,
    Batched,
    aligned,
    as_batched,
    checked,
    differs,
    each,
    result,
)

Function = Callable[..., Any]
_NUMBERS = (float, int, bool)
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_LOGIC = (operator.and_, operator.or_, operator.xor)


def kind_of(value: Any) -> int:
    if type(value) is Batched:
        return value.kind
    if type(value) in _NUMBERS:
        return PYTHON
    return SCALAR if isinstance(value, np.generic) else ARRAY


def operate(operation: Function, left: Any, right: Any) -> Any:
    kinds = kind_of(left), kind_of(right)
    if ARRAY in kinds:
        if operation is operator.pow and type(right) is Batched and right.size == 1:
            return each(operation, left, right)  # NumPy has shortcuts for some single exponents.
        if PYTHON in kinds and (type(left) in SEQUENCES or type(right) in SEQUENCES):
            return operation(*(_concrete(side) for side in (left, right)))
        return result(operation(*aligned(left, right)))
    a, b = _data(left), _data(right)
    if SCALAR in kinds:
        floats = operation is operator.pow and np.result_type(a, b).kind == "f"
        return Batched((np.float_power if floats else operation)(a, b), SCALAR)
    return in_python(operation, a, b)


def in_python(operation: Function, a: Any, b: Any) -> Any:
    """Python's own numbers count with booleans, never wrap around, and raise where NumPy warns."""
    if operation in _DIVISIONS and np.count_nonzero(b) < getattr(b, "size", 1):
        _unless(b == 0, "a division by zero")
    if operation is operator.truediv:
        return Batched(a / b, PYTHON)
    dtype = np.result_type(a, b)
    if dtype.kind == "b" and operation not in _LOGIC:
        a, b = a * 1, b * 1
    if operation is operator.pow:
        powers = np.float_power(a, b)
        _unless(~np.isfinite(powers), "a power that is not finite")
        if dtype.kind == "f" or agreed(np.atleast_1d(b) < 0):
            return Batched(powers, PYTHON)
    if dtype.kind != "f" and operation in (operator.mul, operator.pow):
        _unless(abs(operation(a * 1.0, b)) > 2.0**53, "a whole number this large")
    return Batched(operation(a, b), PYTHON)


def _holds(rare: Any) -> bool:
    return bool(np.count_nonzero(rare) and agreed(np.atleast_1d(rare)))


def _unless(trouble: Any, what: str) -> None:
    if _holds(trouble):
        unsupported(what, "Avoid that case")


def _data(value: Any) -> Any:
    return value.data if type(value) is Batched else value


def _concrete(value: Any) -> Any:
    return value.concrete() if type(value) is Batched and value.kind == PYTHON else value


def unary(operation: Function, value: Batched) -> Any:
    if value.kind != PYTHON:
        return result(operation(value.data))
    return Batched(operation(value.data * 1 if value.dtype == bool else value.data), PYTHON)


def mapped(function: Function, *arguments: Any, **options: Any) -> Any:
    """A function of `math`. NumPy's namesakes may differ from it in the last bit."""
    if options or any(kind_of(argument) == ARRAY for argument in arguments):
        return each(function, *arguments, **options)
    columns = [
        given.data.tolist() if type(given) is Batched and len(given.data) > 1 else repeat(plain)
        for given in arguments
        for plain in [given.episode(0) if type(given) is Batched else given]
    ]
    if list not in map(type, columns) or function in (math.modf, math.frexp):
        return each(function, *arguments)
    return Batched(checked(np.array(list(map(function, *columns)))), PYTHON)


def _of_number(function: Function, quick: Function, fails: Function | None = None) -> Function:
    def rule(*arguments: Any) -> Any:
        [x, *more] = arguments
        if more or type(x) is not Batched or x.data.ndim > 1 or (fails and _holds(fails(x.data))):
            return mapped(function, *arguments)
        return Batched(quick(x.data), PYTHON)

    return rule


def _whole(function: Function, rounding: Function) -> Function:
    return _of_number(
        function, lambda x: rounding(x * 1).astype(np.int64), lambda x: ~(abs(x) < 2.0**53)
    )


def _extreme(function: Function, beats: Function) -> Function:
    def rule(*arguments: Any, key: Function | None = None, **options: Any) -> Any:
        items = list(arguments[0]) if len(arguments) == 1 else arguments
        keys = items if key is None else list(map(key, items))
        if not items:
            return function(items, **options)
        if len(items) == 1 or not differs(*keys) or ARRAY in map(kind_of, [*items, *keys]):
            return items[function(range(len(items)), key=keys.__getitem__)]
        best, record = _data(items[0]), _data(keys[0])
        for item, score in zip(items[1:], map(_data, keys[1:]), strict=True):
            better = beats(score, record)
            record = np.where(better, score, record)
            best = record if key is None else np.where(better, _data(item), best)
        return Batched(best, max(map(kind_of, items)))

    return rule


def _sorted(items: Any, *, key: Function | None = None, reverse: bool = False) -> Any:
    items = list(items)
    keys = items if key is None else list(map(key, items))
    kinds = set(map(kind_of, items))
    if differs(*keys) and ARRAY not in {*kinds, *map(kind_of, keys)}:
        scores = as_batched(keys).data * (-1 if reverse else 1)
        if not _holds(np.isnan(scores).any(axis=1)):
            order = scores.argsort(axis=1, kind="stable")
            ranked = np.take_along_axis(as_batched(items).data, order, axis=1)
            return [Batched(column.copy(), max(kinds)) for column in ranked.T]
    return [items[i] for i in sorted(range(len(items)), key=keys.__getitem__, reverse=reverse)]


def _sum(items: Any, start: Any = 0) -> Any:
    items = list(items)
    # From Python 3.12 on, a sum of Python's own floats is compensated.
    if sys.version_info >= (3, 12) and items and kind_of(items[0]) == PYTHON:
        return each(sum, items, start)
    return sum(items, start)


def _truth(function: Function, reduction: Function) -> Function:
    def rule(items: Any) -> Any:
        if type(items) is Batched and items.ndim == 1:
            return Batched(reduction(items.data, axis=1), PYTHON)
        return function(items)

    return rule


MATH: dict[Any, Function] = {
    math.sqrt: _of_number(math.sqrt, lambda x: np.sqrt(x, dtype=float), lambda x: x < 0),
    math.isfinite: _of_number(math.isfinite, np.isfinite),
    math.isnan: _of_number(math.isnan, np.isnan),
    math.floor: _whole(math.floor, np.floor),
    math.ceil: _whole(math.ceil, np.ceil),
    float: _of_number(float, lambda x: x.astype(float)),
    int: _whole(int, np.trunc),
    builtins.round: _whole(round, np.rint),
}
OVER_ITEMS: dict[Any, Function] = {
    min: _extreme(min, operator.lt),
    max: _extreme(max, operator.gt),
    sum: _sum,
    sorted: _sorted,
    any: _truth(any, np.any),
    all: _truth(all, np.all),
}
