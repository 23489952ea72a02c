"""Counter-based randomness: every number is a function of (seed, purpose, role, episode, round).

So an episode is the same in any batch, on any worker, and when it is replayed alone. The generator
is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.kernels import fused, inlined, kernel

_LOW = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
# The top byte of the counter's first word keeps apart the draws of one round.
_UNIFORM, _NORMAL, _SPHERE = 0, 1, 2
_WORTH_SHARING = 0.8
"""Copying a direction costs up to a fifth of drawing it."""
_LOG_SERIES = tuple(-4 / (2 * k + 1) for k in reversed(range(7)))
_SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(8)))
_COSINE_SERIES = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(8)))


@dataclass(frozen=True, eq=False)
class Stream:
    """One role's randomness for a batch of episodes. It holds no seed, only a one-way key.

    Each method gives one row for each episode. Asking again for the same round gives the same
    numbers, so pass another `draw` (0 to 63) for a second independent sample.
    """

    key: int
    episodes: Indices

    @classmethod
    def of(cls, seed: int, purpose: str, role: str, episodes: Indices) -> "Stream":
        key = derive(seed, purpose, role)
        if len(episodes) > 1:
            distinct, places = np.unique(episodes, return_inverse=True)
            if len(distinct) <= _WORTH_SHARING * len(episodes):
                return _RepeatingStream(key, episodes, Stream(key, distinct), places)
        return cls(key, episodes)

    def __len__(self) -> int:
        return len(self.episodes)

    def take(self, indices: Indices) -> "Stream":
        return Stream(self.key, self.episodes[indices])

    def uniform(self, t: int, width: int = 1, draw: int = 0) -> Array:
        """Shape (episodes, width), uniform on (0, 1) with 52 bits."""
        return _uniform(self.key, self.episodes, t, 4 * draw + _UNIFORM, width)

    def integers(self, t: int, high: int, draw: int = 0) -> Indices:
        """Shape (episodes,), uniform on 0, ..., high - 1."""
        return (self.uniform(t, 1, draw)[:, 0] * high).astype(np.int64)

    def normal(self, t: int, width: int, draw: int = 0) -> Array:
        return _normal(self.key, self.episodes, t, 4 * draw + _NORMAL, width)

    def sphere(self, t: int, dim: int, draw: int = 0) -> Array:
        """Shape (episodes, dim), uniform on the unit sphere."""
        return _sphere(self.key, self.episodes, t, 4 * draw + _SPHERE, dim)

    def generator(self, index: int, t: int = 0) -> np.random.Generator:
        """A NumPy generator for one episode of the batch. Each `t` gives a fresh one."""
        return np.random.default_rng([self.key, int(self.episodes[index]), t])


@dataclass(frozen=True, eq=False)
class _RepeatingStream(Stream):
    """For a batch that holds episodes several times, as a race on common random numbers does.

    It gives the same numbers as a plain stream, and draws each of them once.
    """

    distinct: Stream
    places: Indices
    """Where `distinct` has each of the batch's episodes."""

    def uniform(self, t: int, width: int = 1, draw: int = 0) -> Array:
        return _rows(self.distinct.uniform(t, width, draw), self.places)

    def normal(self, t: int, width: int, draw: int = 0) -> Array:
        return _rows(self.distinct.normal(t, width, draw), self.places)

    def sphere(self, t: int, dim: int, draw: int = 0) -> Array:
        return _rows(self.distinct.sphere(t, dim, draw), self.places)


@dataclass(frozen=True, eq=False)
class SharedStream(Stream):
    """For several matches on the same episodes. It draws each number once, until it forgets."""

    _drawn: dict[tuple[object, ...], Array] = field(default_factory=dict)

    def forget(self) -> None:
        self._drawn.clear()

    def uniform(self, t: int, width: int = 1, draw: int = 0) -> Array:
        return self._once(Stream.uniform, t, width, draw)

    def normal(self, t: int, width: int, draw: int = 0) -> Array:
        return self._once(Stream.normal, t, width, draw)

    def sphere(self, t: int, dim: int, draw: int = 0) -> Array:
        return self._once(Stream.sphere, t, dim, draw)

    def _once(self, method: Callable[..., Array], *arguments: int) -> Array:
        if (numbers := self._drawn.get(key := (method, *arguments))) is None:
            numbers = self._drawn[key] = method(self, *arguments)
        return numbers.copy(order="F")  # A player may write to what it draws.


def derive(*names: object) -> int:
    """A 63-bit key from which the names cannot be read back."""
    digest = hashlib.blake2b("/".join(map(str, names)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


@inlined
def philox(a: Any, b: Any, c: Any, d: Any, low_key: Any, high_key: Any) -> tuple[Any, ...]:
    """Four random words from a counter of four and a key of two, each 32 bits in a uint64."""
    for _ in range(10):
        first = np.uint64(0xD2511F53) * (a & _LOW)
        second = np.uint64(0xCD9E8D57) * (c & _LOW)
        a, b, c, d = (second >> _HALF) ^ b ^ low_key, second, (first >> _HALF) ^ d ^ high_key, first
        low_key += np.uint64(0x9E3779B9)
        high_key += np.uint64(0xBB67AE85)
    return a & _LOW, b & _LOW, c & _LOW, d & _LOW


@inlined
def _words(key: int, episode: Any, t: int, lane: int, block: int) -> tuple[Any, ...]:
    wide_key, wide_episode = np.uint64(key), np.uint64(episode)
    position = np.uint64((lane << 24) | block)
    return philox(
        position, np.uint64(t), wide_episode, wide_episode >> _HALF, wide_key, wide_key >> _HALF
    )


@inlined
def _series(coefficients: tuple[float, ...], x: Any) -> Any:
    value = coefficients[0]
    for k in range(1, len(coefficients)):
        value = fused(value, x, coefficients[k])
    return value


# Box and Muller's two halves. Series stand in for log, sin and cos, which do not vectorise, and
# nor do conversions from 64-bit integers before AVX-512. The half steps keep the radius and the
# angle off zero, so no vector of these is ever zero.


@inlined
def _squared_radius(word: Any) -> Any:
    """-2·log((word + 1/2) / 2^32)."""
    bits = np.float64(np.int32(word ^ np.uint32(2**31)) + (2**31 + 0.5)).view(np.int64)
    # The biased exponent that leaves a mantissa in [sqrt(1/2), sqrt(2)).
    biased = np.int64(np.uint64(bits + 0x00095F619980C433) >> np.uint64(52))
    exponent = np.int64(biased | 0x4330000000000000).view(np.float64) - (2.0**52 + 1023 + 32)
    mantissa = np.int64(bits - ((biased - 1023) << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    return fused(ratio, _series(_LOG_SERIES, ratio * ratio), exponent * (-2 * math.log(2)))


@inlined
def _on_circle(squared_radius: Any, word: Any) -> tuple[Any, Any]:
    """The word's top 31 bits place the point on a half circle, and its last picks the half."""
    angle = np.int32((word ^ np.uint32(2**31)) | np.uint32(1)) * (math.pi * 2.0**-32)
    square, radius = angle * angle, np.sqrt(squared_radius)
    sine, cosine = angle * _series(_SINE_SERIES, square), _series(_COSINE_SERIES, square)
    return radius * sine, (-radius if word & 1 else radius) * cosine


@kernel
def _rows(numbers: Array, places: Indices) -> Array:
    """numbers[places], which takes NumPy several times as long on a column-major array."""
    width = numbers.shape[1]
    rows, whole = np.empty((width, len(places))).T, width - width % 4
    for j in range(0, whole, 4):
        for i in range(len(places)):
            place = np.uint64(places[i])  # An unsigned index needs no check for counting backwards.
            for k in range(4):
                rows[i, j + k] = numbers[place, j + k]
    for j in range(whole, width):
        for i in range(len(places)):
            rows[i, j] = numbers[np.uint64(places[i]), j]
    return rows


@kernel
def _uniform(key: int, episodes: Indices, t: int, lane: int, width: int) -> Array:
    numbers = np.empty((width, len(episodes)))
    for block in range(width):
        for i in range(len(episodes)):
            a, b, _, _ = _words(key, episodes[i], t, lane, block)
            numbers[block, i] = (((np.int64(a) << 20) | (np.int64(b) >> 12)) + 0.5) * 2.0**-52
    return numbers.T


@kernel
def _normal(key: int, episodes: Indices, t: int, lane: int, width: int) -> Array:
    blocks = (width + 3) // 4
    numbers = np.empty((4 * blocks, len(episodes)))
    # Three passes: one loop for all is too long a chain for the processor to overlap.
    words, squares = np.empty((4, len(episodes)), dtype=np.uint32), np.empty(len(episodes))
    for block in range(blocks):
        for i in range(len(episodes)):
            a, b, c, d = _words(key, episodes[i], t, lane, block)
            words[0, i], words[1, i], words[2, i], words[3, i] = a, b, c, d
        for half in range(2 if 4 * block + 2 < width else 1):
            row = 4 * block + 2 * half
            for i in range(len(episodes)):
                squares[i] = _squared_radius(words[2 * half, i])
            for i in range(len(episodes)):
                pair = _on_circle(squares[i], words[2 * half + 1, i])
                numbers[row, i], numbers[row + 1, i] = pair
    return numbers[:width].T


@kernel
def _sphere(key: int, episodes: Indices, t: int, lane: int, dim: int) -> Array:
    points = _normal(key, episodes, t, lane, dim)
    scale = np.zeros(len(episodes))
    for j in range(dim):
        for i in range(len(episodes)):
            scale[i] += points[i, j] * points[i, j]
    for i in range(len(episodes)):
        scale[i] = 1 / np.sqrt(scale[i])
    for j in range(dim):
        for i in range(len(episodes)):
            points[i, j] = points[i, j] * scale[i] if dim > 1 else np.sign(points[i, j])
    return points
