"""Rules for linear algebra. NumPy makes the same call of BLAS or LAPACK for each episode."""

import math
from typing import Any

import numpy as np
from numpy.linalg import _umath_linalg

from bco_gym.vectoriser.attempt import agreed
from bco_gym.vectoriser.batched import Batched, as_batched, differs, each, result
from bco_gym.vectoriser.functions import Function, axis_of, rule
from bco_gym.vectoriser.layout import is_dense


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


@rule(np.einsum)
def _einsum(function: Function, subscripts: Any, *operands: Any) -> Any:
    """NumPy picks the same inner loop, but for a very short axis or a very large operand."""
    parts, least = [as_batched(operand) for operand in operands], min(len(operands), 3)
    if not all(is_dense(x.data) and min((*x.shape, 3)) >= least and x.size < 8192 for x in parts):
        return NotImplemented
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if "." in given or any(len(set(term)) < len(term) for term in given.split(",")):
        return NotImplemented
    wanted = wanted if arrow else "".join(sorted(x for x in given if given.count(x) == 1))
    size = max(len(x.data) for x in parts)
    data = [x.data if len(x.data) == size else x.data.repeat(size, axis=0) for x in parts]
    formula = f"...{given.replace(',', ',...')}->...{wanted.replace(',', '')}"
    return result(function(formula, *data)) if len(data) > 1 else NotImplemented


@rule(np.tensordot)
def _tensordot(function: Function, a: Any, b: Any, axes: Any = 2) -> Any:
    simple = type(axes) is int and axes == 1 and max(as_batched(x).ndim for x in (a, b)) == 2
    return _dot(np.dot, a, b) if simple else NotImplemented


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
    if data.ndim > 2 and not is_dense(data):
        return NotImplemented
    if axis is None and not keepdims and (ord is None or (ord, data.ndim) in ((2, 2), ("fro", 3))):
        flat = np.ascontiguousarray(data.reshape(len(data), -1))
        return result(np.sqrt(np.vecdot(flat, flat)))
    if axis is None and data.ndim == 3:
        return result(function(data, ord, (1, 2), keepdims))
    if ord in (None, 2, 1, math.inf) and (axis is not None or (data.ndim == 2 and not keepdims)):
        return result(function(data, ord, axis_of(axis or 0, data), keepdims))
    return NotImplemented


@rule(np.linalg.qr, np.linalg.inv, np.linalg.eigh, np.linalg.eigvalsh, np.linalg.cholesky)
@rule(np.linalg.det, np.linalg.slogdet, np.linalg.svd, np.linalg.pinv)
def _stacked(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    data = as_batched(a).data
    if data.ndim != 3 or differs(*more, *options.values()):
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


@rule(np.linalg.lstsq)
def _least_squares(function: Function, a: Any, b: Any, rcond: float | None = None) -> Any:
    """The public function takes no stacks, but the routine behind it does."""
    matrix, known = as_batched(a).data, as_batched(b).data
    if (matrix.ndim, known.ndim) != (3, 2) or not matrix.size or differs(rcond):
        return NotImplemented
    rows, columns = matrix.shape[1:]
    cutoff = np.finfo(float).eps * max(rows, columns) if rcond is None else rcond
    with np.errstate(invalid="raise"):
        x, misfit, rank, scales = _umath_linalg.lstsq(matrix, known[..., None], cutoff)
    fits = rows > columns and agreed(rank == columns)
    misfit = misfit if fits else np.empty((1, 0))
    return Batched(x[..., 0]), Batched(misfit), result(rank.astype(int)), Batched(scales)
