"""Rules for linear algebra. NumPy makes the same call of BLAS or LAPACK for each episode."""

import math
from typing import Any

import numpy as np

from bco_gym.vectoriser.batched import Batched, differs, stacked_of
from bco_gym.vectoriser.calls import Function, also_in_float32, axis_of, rule_for
from bco_gym.vectoriser.layout import is_dense


@rule_for("matmul")
@also_in_float32
def matmul(function: Function, a: Any, b: Any) -> Any:
    left, right = stacked_of(a), stacked_of(b)
    if left.ndim == right.ndim == 2:
        return np.vecdot(left, right)
    if (left.ndim, right.ndim) == (2, 3):
        return (left[:, None] @ right)[:, 0]
    if (left.ndim, right.ndim) == (3, 2):
        return (left @ right[..., None])[..., 0]
    return left @ right if left.ndim == right.ndim == 3 else None


@rule_for("dot inner")
@also_in_float32
def _dot(function: Function, a: Any, b: Any) -> Any:
    """It is `matmul` only where neither of them copies an operand or takes it for a number."""
    left, right = stacked_of(a), stacked_of(b)
    if left.ndim == right.ndim == 2 and left.dtype == right.dtype:
        if left.shape[1] == right.shape[1] == 1:
            return left[:, 0] * right[:, 0]
        return matmul(function, a, b) if min(left.strides[1], right.strides[1]) > 0 else None
    dense = all(min(x.shape[1:], default=0) > 1 and x[0].flags.forc for x in (left, right))
    same = dense and left.dtype == right.dtype and function is not np.inner
    return matmul(function, a, b) if same else None


@rule_for("einsum")
def _einsum(function: Function, subscripts: Any, *operands: Any) -> Any:
    """NumPy picks the same inner loop, but for a very short axis or a very large operand."""
    parts, least = [stacked_of(operand) for operand in operands], min(len(operands), 3)
    for part in parts:
        short = min((*part.shape[1:], 3)) < least
        if short or part.dtype != float or not is_dense(part) or part[0].size >= np.getbufsize():
            return None
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if len(parts) < 2 or "." in given or any(len(set(x)) < len(x) for x in given.split(",")):
        return None
    wanted = wanted if arrow else "".join(sorted(x for x in given if given.count(x) == 1))
    if any(given.count(x) == 1 and x not in wanted for x in given.replace(",", "")):
        return None  # NumPy would nest the loop over such an index in another order.
    size = max(map(len, parts))
    parts = [part if len(part) == size else part.repeat(size, axis=0) for part in parts]
    return function(f"...{given.replace(',', ',...')}->...{wanted.replace(',', '')}", *parts)


@rule_for("outer")
@also_in_float32
def _outer(function: Function, a: Any, b: Any) -> Any:
    left, right = stacked_of(a), stacked_of(b)
    return left.reshape(len(left), -1, 1) * right.reshape(len(right), 1, -1)


@rule_for("trace")
def _trace(function: Function, a: Batched) -> Any:
    return np.trace(a.stacked, axis1=1, axis2=2) if a.stacked.ndim == 3 else None


@rule_for("norm")
@also_in_float32
def _norm(
    function: Function, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False
) -> Any:
    stacked = stacked_of(x)
    stacked = stacked if stacked.dtype.kind == "f" else stacked.astype(float)
    if differs(ord, keepdims) or (stacked.ndim > 2 and not is_dense(stacked)):
        return None
    euclidean = ord is None or (ord, stacked.ndim) in ((2, 2), ("fro", 3))
    if axis is None and euclidean:
        flat = np.ascontiguousarray(stacked.reshape(len(stacked), -1))
        return np.sqrt(np.vecdot(flat, flat))
    if axis is None and stacked.ndim == 3:
        return function(stacked, ord, (1, 2), keepdims)
    if ord in (None, 2, 1, math.inf):
        return function(stacked, ord, axis_of(0 if axis is None else axis, stacked), keepdims)
    return None


@rule_for("qr inv eigh eigvalsh cholesky det slogdet svd pinv")
def _of_matrix(function: Function, a: Any, *more: Any, **options: Any) -> Any:
    stacked = stacked_of(a)
    if stacked.ndim != 3 or differs(*more, *options.values()):
        return None
    return function(stacked, *more, **options)


@rule_for("solve")
def _solve(function: Function, a: Any, b: Any) -> Any:
    matrix, known = stacked_of(a), stacked_of(b)
    if matrix.ndim != 3 or known.ndim > 3:
        return None
    return (
        function(matrix, known) if known.ndim == 3 else function(matrix, known[..., None])[..., 0]
    )
