"""Reading and writing the items of a batched array, with indices that may differ by episode."""

import operator
from typing import Any

import numpy as np

from bco_gym.vectoriser import layout
from bco_gym.vectoriser.attempt import ATTEMPT, agreed, unsupported
from bco_gym.vectoriser.batched import SCALAR, Batched, as_batched, each, padded, result

_ALL = slice(None)


def get(array: Batched, index: Any) -> Any:
    if type(index) is int and array.data.ndim == 2:
        return result(array.data[:, index].copy())
    parts = index if type(index) is tuple else (index,)
    if all(map(_is_basic, parts)):
        data = array.data[_ALL, *parts]
        if data.ndim == 1 and not any(part is Ellipsis for part in parts):
            return result(data.copy())
        return Batched(array.viewable()[_ALL, *parts])
    if not (selection := _selection(array.data, parts)):
        return each(operator.getitem, array, index)
    data, picks = selection
    picked = np.ascontiguousarray(data[picks])
    if picked.ndim == 1:
        return Batched(picked, SCALAR)
    column = picked.ndim == 2 and picks[1].ndim == 1 and data.strides[-1] > data.itemsize
    return Batched(layout.spaced(picked) if column else picked)


def put(array: Batched, index: Any, value: Any) -> None:
    parts = index if type(index) is tuple else (index,)
    value = as_batched(value).data
    if all(map(_is_basic, parts)):
        target = Batched(array.viewable()[_ALL, *parts]).writable()
        target[...] = padded(value, target.ndim - 1)
    elif value.ndim == 1 and _is_mask(index) and index.shape == array.shape:
        mask = as_batched(index).data
        np.copyto(array.writable(), padded(value, array.ndim), "unsafe", mask)
    elif selection := _selection(array.writable(), parts):
        data, picks = selection
        data[picks] = padded(value, data.ndim - len(picks) + picks[0].ndim - 1)
    else:
        unsupported("this assignment", "Index with whole numbers, slices or one vector")


def places_of(mask: Any) -> Any:
    """Where each episode's mask is true. Episodes with different counts part ways."""
    return np.array(mask.nonzero()[1]).reshape(len(mask), agreed(mask.sum(axis=1)))


def _is_basic(part: Any) -> bool:
    return type(part) in (int, slice, np.int64) or part is None or part is Ellipsis


def _is_mask(part: Any) -> bool:
    return type(part) in (Batched, np.ndarray) and part.dtype == bool


def _selection(data: Any, parts: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]] | None:
    """A view with the indexed axes in front, and an index of arrays that picks from it."""
    if any(part is None or part is Ellipsis for part in parts):
        return None
    axes = [axis for axis, part in enumerate(parts, 1) if type(part) is not slice]
    picks = [as_batched(parts[axis - 1]).data for axis in axes]
    if len(parts) == 1 and picks[0].dtype == bool and picks[0].shape[1:] == data.shape[1:2]:
        picks = [places_of(picks[0])]
    ndim = max(pick.ndim for pick in picks) - 1
    leading = data.ndim == 2 or (axes[-1] == len(axes) and layout.is_dense(data))
    if any(pick.dtype != np.int64 for pick in picks) or (ndim and not leading):
        return None
    sliced = data[_ALL, *(part if type(part) is slice else _ALL for part in parts)]
    order = [0, *axes, *(axis for axis in range(1, data.ndim) if axis not in axes)]
    rows = np.arange(ATTEMPT.get().size) if len(data) > 1 else np.zeros(1, np.int64)
    return sliced.transpose(order), tuple(padded(pick, ndim) for pick in (rows, *picks))
