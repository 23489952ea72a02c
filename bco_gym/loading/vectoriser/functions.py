"""NumPy's functions on batched values.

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

from bco_gym.loading.vectoriser import arithmetic, indexing
from bco_gym.loading.vectoriser.attempt import failed
from bco_gym.loading.vectoriser.batched import (
    ARRAY,
    Batched,
    aligned,
    as_batched,
    checked,
    differs,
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
    rule = RULES.get(function)
    if rule is None:
        if type(function) is np.ufunc and not function.signature and not options:
            return _elementwise(function, *arguments)
        return NotImplemented
    if not accepts(rule, len(arguments) + 1, *options) or (options and differs(*options.values())):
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
    def register(implementation: Function) -> Function:
        RULES.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


def _elementwise(function: Function, *values: Any) -> Any:
    if function is np.power and type(values[1]) is Batched and values[1].size == 1:
        return NotImplemented
    answer = function(*aligned(*values))
    return tuple(map(result, answer)) if type(answer) is tuple else result(checked(answer))


@rule(np.clip)
def _clip(function: Function, a: Any, a_min: Any, a_max: Any) -> Any:
    return _elementwise(function, a, a_min, a_max)


@rule(np.where)
def _where(function: Function, condition: Any, x: Any, y: Any) -> Any:
    return Batched(function(*aligned(condition, x, y)))


@rule(np.nan_to_num, np.round, np.around, np.real)
def _entrywise(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    if differs(*more) or function is np.real or "copy" in options:
        return NotImplemented
    return result(function(as_batched(a).data, *more, **options))


@rule(np.isclose, np.allclose)
def _close(function: Function, a: Any, b: Any, **options: Any) -> Any:
    close: Any = result(np.isclose(*aligned(a, b), **options))
    return close if function is np.isclose else call(np.all, close).item()


@rule(np.array, np.asarray, np.asanyarray, np.copy)
def _array(function: Function, a: Any, dtype: Any = None, *, copy: Any = None) -> Any:
    array = as_batched(a)
    copy = copy or (copy is None and function in (np.array, np.copy))
    data = checked(array.data.astype(dtype or array.dtype, copy=False))
    if array is a and data is array.data:
        return a if a.kind == ARRAY and not copy else Batched(data.copy("K"))
    return Batched(data)


@rule(np.zeros_like, np.ones_like, np.empty_like, np.shape, np.ndim, np.size, np.isscalar)
def _of_shape(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    return each(function, as_batched(a).episode(0), *more, **options)


@rule(np.full)
def _full(function: Function, shape: Any, fill_value: Any) -> Any:
    array = Batched(np.empty(shape, as_batched(fill_value).dtype)[None])
    indexing.put(array, ..., fill_value)
    return array


@rule(np.copyto)
def _copy_to(function: Function, dst: Any, src: Any) -> None:
    np.copyto(dst.writable(), aligned(src, dst)[0])


@rule(np.fill_diagonal)
def _fill_diagonal(function: Function, a: Any, val: Any) -> None:
    indexing.put(a, np.diag_indices(min(a.shape), a.ndim), val)


def _axis(axis: Any, data: Any) -> Any:
    if type(axis) is tuple:
        return tuple(_axis(one, data) for one in axis)
    return range(1, data.ndim)[operator.index(axis)]


@rule(np.sum, np.mean, np.prod, np.max, np.min, np.amax, np.amin, np.any, np.all, np.ptp)
@rule(np.std, np.var, np.median, np.count_nonzero, np.average, np.argmax, np.argmin)
def _reduce(
    function: Function, a: Any, axis: Any = None, *, keepdims: bool = False, **more: Any
) -> Any:
    data = as_batched(a).data
    if more.keys() - {"ddof"} or data.ndim == 1 or (data.ndim > 2 and not data.flags.c_contiguous):
        return NotImplemented
    if axis is None and data.ndim > 2:
        if keepdims:
            return NotImplemented
        data = data.reshape(len(data), -1)
    axes = 1 if axis is None else _axis(axis, data)
    return result(np.ascontiguousarray(function(data, axis=axes, keepdims=keepdims, **more)))


@rule(np.sort, np.argsort, np.cumsum, np.cumprod, np.diff)
def _along(function: Function, a: Any, *, axis: Any = None, **options: Any) -> Any:
    data = as_batched(a).data
    if data.ndim == 1 or (axis is None and data.ndim > 2) or options.keys() - {"kind"}:
        return NotImplemented
    return Batched(function(data, axis=_axis(axis or 0, data), **options))


@rule(np.concatenate, np.stack, np.vstack, np.hstack, np.column_stack)
def _join(function: Function, arrays: Any, *more: Any, **options: Any) -> Any:
    return _moved(lambda *parts: function(parts, *more, **options), list(arrays))


@rule(np.append)
def _append(function: Function, arr: Any, values: Any, axis: Any = None) -> Any:
    return _moved(lambda *parts: function(*parts, axis), [arr, values])


@rule(np.roll, np.tile, np.repeat, np.delete, np.take, np.triu, np.tril, np.diag)
def _rearrange(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    if differs(*more) or (function is np.diag and as_batched(a).ndim == 2):
        return NotImplemented
    return _moved(lambda part: function(part, *more, **options), [a])


def _moved(move: Function, values: list[Any]) -> Any:
    """A function that only moves entries about: see where it puts their numbers, and follow it."""
    parts = [as_batched(value) for value in values]
    if not all(part.ndim < 2 or part.data.flags.c_contiguous for part in parts):
        return NotImplemented
    ends = np.cumsum([1, *(part.size for part in parts)]).tolist()
    dtype = np.result_type(*{part.dtype for part in parts})
    pool, labels = np.zeros((max(len(part.data) for part in parts), ends[-1]), dtype), []
    for part, start, end in zip(parts, ends, ends[1:], strict=False):
        pool[:, start:end] = part.data.reshape(len(part.data), -1)
        labels.append(np.arange(start, end).reshape(part.shape))
    sources = move(*labels)
    return result(pool.take(sources, axis=1)) if sources.flags.c_contiguous else NotImplemented


@rule(np.matmul)
def matmul(function: Any, a: Any, b: Any) -> Any:
    left, right = as_batched(a).data, as_batched(b).data
    if left.ndim == right.ndim == 2:
        return result(np.vecdot(left, right))
    if (left.ndim, right.ndim) == (2, 3):
        return Batched((left[:, None] @ right)[:, 0])
    if (left.ndim, right.ndim) == (3, 2):
        return Batched((left @ right[..., None])[..., 0])
    return Batched(left @ right) if left.ndim == right.ndim == 3 else each(np.matmul, a, b)


@rule(np.dot, np.inner, np.vdot)
def _dot(function: Function, a: Any, b: Any) -> Any:
    a, b = as_batched(a), as_batched(b)
    if a.ndim == b.ndim == 1 and min(a.data.strides[1], b.data.strides[1]) > 0:
        return matmul(function, a, b) if function is not np.vdot else NotImplemented
    dense = all(x.ndim and min(x.shape) > 1 and x.episode(0).flags.forc for x in (a, b))
    return matmul(function, a, b) if dense and function is np.dot else NotImplemented


@rule(np.outer)
def _outer(function: Function, a: Any, b: Any) -> Any:
    left, right = as_batched(a).data, as_batched(b).data
    return Batched(left.reshape(len(left), -1, 1) * right.reshape(len(right), 1, -1))


@rule(np.trace)
def _trace(function: Function, a: Any) -> Any:
    return result(function(as_batched(a).data, axis1=1, axis2=2))


@rule(np.linalg.norm)
def _norm(
    function: Function, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False
) -> Any:
    data = as_batched(x).data.astype(float, copy=False)
    if data.ndim > 2 and not data.flags.c_contiguous:
        return NotImplemented
    if axis is None and not keepdims and (ord is None or (ord, data.ndim) in ((2, 2), ("fro", 3))):
        flat = np.ascontiguousarray(data.reshape(len(data), -1))
        return result(np.sqrt(np.vecdot(flat, flat)))
    if ord in (None, 2, 1, math.inf) and (axis is not None or (data.ndim == 2 and not keepdims)):
        return result(function(data, ord, _axis(axis or 0, data), keepdims))
    return NotImplemented


@rule(np.linalg.qr, np.linalg.inv, np.linalg.eigh, np.linalg.eigvalsh, np.linalg.cholesky)
@rule(np.linalg.det, np.linalg.slogdet, np.linalg.svd, np.linalg.pinv)
def _stacked(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    data = as_batched(a).data
    if data.ndim != 3 or differs(*more):
        return NotImplemented
    answer = function(data, *more, **options)
    return type(answer)(*map(result, answer)) if isinstance(answer, tuple) else result(answer)


@rule(np.linalg.solve)
def _solve(function: Function, a: Any, b: Any) -> Any:
    matrix, known = as_batched(a).data, as_batched(b).data
    if matrix.ndim != 3 or known.ndim > 3:
        return NotImplemented
    if known.ndim == 3:
        return Batched(function(matrix, known))
    return Batched(function(matrix, known[..., None])[..., 0])


for _function in filter(callable, vars(math).values()):
    _rule = arithmetic.MATH.get(_function, functools.partial(arithmetic.mapped, _function))
    RULES[_function] = lambda _, *values, by=_rule: by(*values)
