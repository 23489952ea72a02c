"""Rules for Python's operators and for `math`, to the same last bit as on plain values.

Python's own numbers count with booleans, never wrap around, and raise where NumPy warns. So a rule
declines as soon as one episode comes near any of that.
"""

import math
import operator
from itertools import repeat
from typing import Any

import numpy as np

from bco_gym.vectoriser.array_rules import power
from bco_gym.vectoriser.batched import ARRAY, FORMS, LARGEST_INT, PYTHON, SCALAR, Batched, aligned
from bco_gym.vectoriser.calls import Function, Rule, also_in_float32, fits_a_batch

_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_SHIFTS = (operator.lshift, operator.rshift)
_LOGIC = (operator.and_, operator.or_, operator.xor)


def form_of(value: Any) -> int:
    """A sequence counts as an array."""
    return value.form if type(value) is Batched else FORMS.get(type(value), ARRAY)


@also_in_float32
def binary(operation: Function, left: Any, right: Any) -> Any:
    if any(type(side) is int and not fits_a_batch(side) for side in (left, right)):
        return None
    form = max(form_of(left), form_of(right))
    if form == ARRAY and operation is operator.pow:
        return power(operation, left, right)
    a, b = aligned(left, right)
    if form == PYTHON:
        return _in_python(operation, a, b)
    if form == SCALAR and operation is operator.pow and np.result_type(a, b).kind == "f":
        return np.float_power(a, b)  # As a scalar's `**` does, it calls the C library's `pow`.
    return operation(a, b)


def has_zero(operand: Any) -> bool:
    return (
        bool(np.count_nonzero(operand) < operand.size)
        if type(operand) is np.ndarray
        else not operand
    )


def _in_python(operation: Function, a: Any, b: Any) -> Any:
    if operation in _DIVISIONS and has_zero(b):
        return None
    if operation in _SHIFTS and not np.all((b >= 0) & (b < 64)):
        return None
    if operation is operator.lshift and (abs(a) * 2.0**b).max() > LARGEST_INT:
        return None
    whole = np.result_type(a, b).kind != "f"
    if whole and operation not in _LOGIC:
        a, b = a * 1, b * 1
    if operation is operator.pow:
        powers = np.float_power(a, b)
        if not np.isfinite(powers).all():
            return None
        if not whole or np.all(b < 0):
            return powers
    may_wrap = whole and operation in (operator.mul, operator.pow)
    if may_wrap and abs(operation(a * 1.0, b)).max() > LARGEST_INT:
        return None
    return operation(a, b)


@also_in_float32
def unary(operation: Function, value: Batched) -> Any:
    counts = value.form == PYTHON and value.stacked.dtype == bool
    return operation(value.stacked * 1 if counts else value.stacked)


@also_in_float32
def mapped(function: Function, *arguments: Any) -> Any:
    """Any function of `math` on numbers. NumPy's namesakes may differ from it in the last bit."""
    if ARRAY in map(form_of, arguments):
        return None
    columns = [x.stacked.tolist() if type(x) is Batched else repeat(x) for x in arguments]
    answers = list(map(function, *columns))
    return np.array(answers) if len(set(map(type, answers))) == 1 else None


@also_in_float32
def _root(function: Function, x: Batched) -> Any:
    return None if np.count_nonzero(x.stacked < 0) else np.sqrt(x.stacked, dtype=float)


def _whole(rounding: Function) -> Rule:
    def rule(function: Function, x: Batched) -> Any:
        if x.stacked.dtype.kind != "f":
            return x.stacked.astype(np.int64)
        small = (abs(x.stacked) < LARGEST_INT).all()
        return rounding(x.stacked).astype(np.int64) if small else None

    return rule


@also_in_float32
def cast(kind: Any, x: Batched) -> Any:
    """To a float or to a truth, which no value can fail."""
    return x.stacked.astype(kind)


NUMBER_RULES: dict[Any, Rule] = {
    math.sqrt: _root,
    math.isfinite: lambda _, x: np.isfinite(x.stacked),
    math.isnan: lambda _, x: np.isnan(x.stacked),
    math.floor: _whole(np.floor),
    math.ceil: _whole(np.ceil),
    round: _whole(np.rint),
    **dict.fromkeys((int, np.int64), _whole(np.trunc)),
    **dict.fromkeys((float, np.float64, np.float32, np.bool_), cast),
}
