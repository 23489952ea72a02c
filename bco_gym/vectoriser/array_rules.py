"""Rules for NumPy's functions that make, reduce and rearrange arrays."""

import functools
from typing import Any

import numpy as np

from bco_gym.vectoriser import indexing
from bco_gym.vectoriser.batched import (
    ARRAY,
    Batched,
    aligned,
    as_batched,
    checked,
    differs,
    each,
    result,
)
from bco_gym.vectoriser.functions import Function, axis_of, call, elementwise, rule
from bco_gym.vectoriser.layout import is_dense


@rule(np.clip)
def _clip(function: Function, a: Any, a_min: Any = None, a_max: Any = None, **ends: Any) -> Any:
    return elementwise(function, a, ends.get("min", a_min), ends.get("max", a_max))


@rule(np.where)
def _where(function: Function, condition: Any, *sides: Any) -> Any:
    return (
        Batched(function(*aligned(condition, *sides))) if sides else _nonzero(function, condition)
    )


@rule(np.nonzero, np.flatnonzero)
def _nonzero(function: Function, a: Any) -> Any:
    mask = as_batched(a).data.astype(bool)
    if mask.ndim != 2:
        return NotImplemented
    places = Batched(indexing.places_of(mask))
    return places if function is np.flatnonzero else (places,)


@rule(np.nan_to_num, np.round, np.around)
def _entrywise(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    if differs(*more, *options.values()) or "copy" in options:
        return NotImplemented
    return result(function(as_batched(a).data, *more, **options))


@rule(np.isclose, np.allclose)
def _close(function: Function, a: Any, b: Any, **options: Any) -> Any:
    if differs(*options.values()):
        return NotImplemented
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


@rule(np.sum, np.mean, np.prod, np.max, np.min, np.amax, np.amin, np.any, np.all, np.ptp)
@rule(np.std, np.var, np.median, np.count_nonzero, np.argmax, np.argmin, "logsumexp")
def _reduce(
    function: Function, a: Any, axis: Any = None, *, keepdims: bool = False, **more: Any
) -> Any:
    data = as_batched(a).data
    if more.keys() - {"ddof"} or data.ndim == 1 or (data.ndim > 2 and not is_dense(data)):
        return NotImplemented
    if axis is None and data.ndim > 2:
        if keepdims:
            return NotImplemented
        data = data.reshape(len(data), -1)
    axes = 1 if axis is None else axis_of(axis, data)
    return result(np.ascontiguousarray(function(data, axis=axes, keepdims=keepdims, **more)))


@rule(np.average)
def _average(function: Function, a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _reduce(np.mean, a, axis)
    values, scale = as_batched(a), as_batched(weights)
    fits = scale.shape == values.shape[:1] and (axis == 0 or (values.ndim == 1 and axis is None))
    if not fits or not (total := scale.data.sum(axis=1, dtype=float)).all():
        return NotImplemented
    spread = scale.data.reshape(*scale.data.shape, *[1] * (values.ndim - 1))
    return call(np.sum, Batched(values.data * spread.astype(float)), 0) / result(total)


@rule(np.quantile, np.percentile)
def _quantile(function: Function, a: Any, q: Any, axis: Any = None) -> Any:
    if type(q) not in (int, float):
        return NotImplemented
    return _reduce(functools.partial(function, q=q), a, axis)


@rule(np.sort, np.argsort, np.cumsum, np.cumprod, np.diff, "softmax")
def _along(function: Function, a: Any, *, axis: Any = None, **options: Any) -> Any:
    data = as_batched(a).data
    if data.ndim == 1 or (axis is None and data.ndim > 2) or options.keys() - {"kind"}:
        return NotImplemented
    return Batched(function(data, axis=axis_of(axis or 0, data), **options))


@rule(np.concatenate, np.stack, np.vstack, np.hstack, np.column_stack)
def _join(function: Function, arrays: Any, *more: Any, **options: Any) -> Any:
    return _moved(lambda *parts: function(parts, *more, **options), list(arrays))


@rule(np.append)
def _append(function: Function, arr: Any, values: Any, axis: Any = None) -> Any:
    return _moved(lambda *parts: function(*parts, axis), [arr, values])


@rule(np.roll, np.tile, np.repeat, np.delete, np.take, np.triu, np.tril, np.diag)
def _rearrange(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    if differs(*more, *options.values()) or (function is np.diag and as_batched(a).ndim == 2):
        return NotImplemented
    return _moved(lambda part: function(part, *more, **options), [a])


def _moved(move: Function, values: list[Any]) -> Any:
    """A function that only moves entries about: see where it puts their numbers, and follow it."""
    parts = [as_batched(value) for value in values]
    if not all(part.ndim < 2 or is_dense(part.data) for part in parts):
        return NotImplemented
    ends = np.cumsum([1, *(part.size for part in parts)]).tolist()
    dtype = np.result_type(*{part.dtype for part in parts})
    pool, labels = np.zeros((max(len(part.data) for part in parts), ends[-1]), dtype), []
    for part, start, end in zip(parts, ends, ends[1:], strict=False):
        pool[:, start:end] = part.data.reshape(len(part.data), -1)
        labels.append(np.arange(start, end).reshape(part.shape))
    sources = move(*labels)
    return result(pool.take(sources, axis=1)) if sources.flags.c_contiguous else NotImplemented
