"""Where an episode's numbers lie in memory.

The episode is the first axis and the outermost one, so that each episode's part of a buffer is laid
out as its plain array would be. NumPy and BLAS then add in the same order, and views stay views.
"""

from typing import Any

import numpy as np

DTYPES = frozenset(map(np.dtype, (np.float64, np.int64, np.bool_)))
Placing = tuple[Any, tuple[int, ...], int, tuple[int, ...]]
"""The dtype, shape, offset and strides of an array within one episode's row of a buffer."""


def owner(data: Any) -> Any:
    while isinstance(data.base, np.ndarray):
        data = data.base
    return data


def rows_of(data: Any) -> Any:
    """The bytes of the whole buffer that `data` looks at, with one row for each episode."""
    rows = owner(data).ravel("K").view(np.uint8).reshape(len(data), -1)
    if len(data) > 1 and data.size and data.strides[0] != rows.strides[0]:
        raise ValueError("the episodes' numbers are interleaved")
    rows.flags.writeable = rows.flags.writeable and data.flags.writeable
    return rows


def placing(first: Any, rows: Any) -> Placing:
    """How the first episode's array lies in `rows`."""
    offset = first.__array_interface__["data"][0] - rows.__array_interface__["data"][0]
    return first.dtype, first.shape, offset if first.size else 0, first.strides


def placed(rows: Any, where: Placing) -> Any:
    dtype, shape, offset, strides = where
    return np.ndarray((len(rows), *shape), dtype, rows, offset, (rows.shape[1], *strides))


def repeated(data: Any, size: int) -> Any:
    """The one episode of `data`, for `size` episodes."""
    if data.flags.c_contiguous:
        return data.repeat(size, axis=0)
    rows = rows_of(data)
    return placed(rows.repeat(size, axis=0), placing(data[0, ...], rows))


def spaced(vectors: Any) -> Any:
    """A copy with gaps, as a matrix's column has them. BLAS sums such a vector in another order."""
    return vectors.repeat(2, axis=1)[:, ::2]


def is_spaced(data: Any) -> bool:
    return bool(data.ndim == 2 and data.shape[1] > 1 and data.strides[1] > data.itemsize)


def is_dense(data: Any) -> bool:
    """Whether each episode's part lies in C order, without gaps."""
    return bool(data[:1].flags.c_contiguous)
