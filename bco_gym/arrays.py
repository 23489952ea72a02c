"""Batches of vectors: float64 arrays of shape (episodes, dim), stored column-major.

The sums here run in one fixed order. NumPy's own depend on the shape of the batch, and then an
episode replayed alone would differ in its last bits, which an adaptive adversary amplifies.
"""

import copy
import dataclasses
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bco_gym.kernels import kernel
from bco_gym.plumbing import tensors

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
T = TypeVar("T")


def zeros(episodes: int, dim: int) -> Array:
    return np.zeros((episodes, dim), order="F")


def batch(points: Any) -> Array:
    return np.asfortranarray(points, dtype=np.float64)


def repeat(point: Array, episodes: int) -> Array:
    """The same point for every episode."""
    points = np.empty((episodes, len(point)), order="F")
    points[:] = point
    return points


def take(state: T, indices: Indices, memo: tensors.Memo | None = None) -> T:
    """The state of the chosen episodes. An episode chosen twice becomes two independent copies.

    Arrays and lists have one entry for each episode, and dataclasses and dicts hold more state.
    An object that needs other treatment has a `take` method. Anything else is shared.
    """
    taken: Any = state
    memo = {} if memo is None else memo
    if isinstance(state, np.ndarray):
        taken = state.T.take(indices, axis=-1).T
    elif tensors.is_foreign(state):  # Their own `take` would flatten them.
        taken = tensors.take_rows(state, indices, memo)
    elif hasattr(state, "take") and not isinstance(state, np.generic):  # A scalar is shared.
        taken = state.take(indices)
    elif isinstance(state, list):
        taken = [copy.deepcopy(state[index]) for index in indices]
    elif isinstance(state, tuple):
        parts = [take(part, indices, memo) for part in state]
        taken = getattr(type(state), "_make", tuple)(parts)
    elif isinstance(state, dict):
        taken = {name: take(part, indices, memo) for name, part in state.items()}
    elif dataclasses.is_dataclass(state):
        taken = copy.copy(state)
        for field in dataclasses.fields(state):
            object.__setattr__(taken, field.name, take(getattr(state, field.name), indices, memo))
    return taken  # type: ignore[no-any-return]


class Shared:
    """Marks what belongs to all episodes alike, so that `take` leaves it whole."""

    def take(self: T, indices: Indices) -> T:
        return self


@kernel
def dot(left: Array, right: Array) -> Array:
    episodes, dim = left.shape
    products, whole = np.zeros(episodes), dim - dim % 4
    for j in range(0, whole, 4):  # Four terms a pass: the loop is bound by its stores.
        for i in range(episodes):
            product = products[i]
            for k in range(4):
                product += left[i, j + k] * right[i, j + k]
            products[i] = product
    for j in range(whole, dim):
        for i in range(episodes):
            products[i] += left[i, j] * right[i, j]
    return products


def norm(vectors: Array) -> Array:
    lengths: Array = np.sqrt(dot(vectors, vectors))
    return lengths


@kernel
def add_scaled(points: Array, factor: float, weights: Array, directions: Array) -> Array:
    """points + factor * weights * directions, with one weight for each episode."""
    episodes, dim = points.shape
    moved = np.empty((dim, episodes)).T
    for j in range(dim):
        for i in range(episodes):
            moved[i, j] = points[i, j] + factor * weights[i] * directions[i, j]
    return moved


@kernel
def along(vectors: Array, length: float) -> Array:
    """Each vector rescaled to `length`. A zero vector becomes length * e_1."""
    episodes, dim = vectors.shape
    scale, scaled = dot(vectors, vectors), np.empty((dim, episodes)).T
    for i in range(episodes):
        # Below this size the squares have lost their precision.
        scale[i] = (scale[i] >= 1e-280) * (length / np.sqrt(scale[i] + 1e-300))
    for j in range(dim):
        for i in range(episodes):
            scaled[i, j] = vectors[i, j] * scale[i]
    for i in range(episodes):
        scaled[i, 0] += length * (scale[i] == 0)
    return scaled


@kernel
def multiply(vectors: Array, matrix: Array) -> Array:
    """vectors @ matrix."""
    episodes, inner = vectors.shape
    products = np.zeros((matrix.shape[1], episodes)).T
    whole = inner - inner % 4
    for k in range(matrix.shape[1]):
        for j in range(0, whole, 4):
            a, b, c, d = matrix[j, k], matrix[j + 1, k], matrix[j + 2, k], matrix[j + 3, k]
            for i in range(episodes):
                products[i, k] += (a * vectors[i, j] + b * vectors[i, j + 1]) + (
                    c * vectors[i, j + 2] + d * vectors[i, j + 3]
                )
        for j in range(whole, inner):
            a = matrix[j, k]
            for i in range(episodes):
                products[i, k] += a * vectors[i, j]
    return products


@kernel
def row_sums(values: Array) -> Array:
    episodes, width = values.shape
    sums = np.zeros(episodes)
    for j in range(width):
        for i in range(episodes):
            sums[i] += values[i, j]
    return sums


@kernel
def clip(entries: Array) -> bool:
    """Clip to [-1, 1] in place, and say whether every entry was finite."""
    finite = 0
    for j in range(entries.shape[1]):
        for i in range(entries.shape[0]):
            finite += abs(entries[i, j]) < np.inf
            entries[i, j] = min(max(entries[i, j], -1.0), 1.0)
    return bool(finite == entries.size)


@kernel
def single_precision(entries: Array) -> NDArray[np.float32]:
    """A row-major copy in float32, which is how RL libraries take observations.

    It goes block by block. NumPy's own copy misses the cache on nearly every entry where a wide
    view meets a batch whose size is a power of two.
    """
    (episodes, width), block = entries.shape, 32
    rows = np.empty((episodes, width), np.float32)
    for first in range(0, episodes, block):
        for j in range(width):
            for i in range(first, min(first + block, episodes)):
                rows[i, j] = entries[i, j]
    return rows
