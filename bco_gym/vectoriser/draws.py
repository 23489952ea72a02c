"""The `rng` of a batch. Each episode gets the very numbers that its own generator would give."""

import math
from typing import Any

import numpy as np

from bco_gym.vectoriser import generators, indexing
from bco_gym.vectoriser.arithmetic import Function
from bco_gym.vectoriser.attempt import ATTEMPT, unsupported
from bco_gym.vectoriser.batched import (
    ARRAY,
    PYTHON,
    SCALAR,
    Batched,
    as_batched,
    differs,
    each,
    padded,
)
from bco_gym.vectoriser.functions import accepts, call
from bco_gym.vectoriser.operators import as_method


class Draws:
    """It has no state of its own: the attempt that is under way holds the generators."""

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return np.random.Generator

    def __deepcopy__(self, memo: Any) -> Any:
        unsupported("a copy of rng", "Draw from rng itself")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.random.Generator, name):
            raise AttributeError(name)
        if name in ("spawn", "bit_generator"):
            unsupported(f"rng.{name}", "Draw from rng itself")

        def draw(*arguments: Any, **options: Any) -> Any:
            rule, answer = _RULES.get(name), NotImplemented
            if rule and accepts(rule, len(arguments), *options):
                answer = rule(*arguments, **options)
            return _one_by_one(name, arguments, options) if answer is NotImplemented else answer

        return vars(self).setdefault(name, as_method(draw, self, name))


def _states() -> Any:
    attempt = ATTEMPT.get()
    if not attempt.drawn:
        attempt.generators, attempt.drawn = attempt.generators.copy(), True
    return attempt.generators


def _one_by_one(name: str, arguments: Any, options: dict[str, Any]) -> Any:
    states, generator = _states(), np.random.default_rng(0)

    def draw(row: int, /, *given: Any, **named: Any) -> Any:
        answer = getattr(generators.restored(states[row], generator), name)(*given, **named)
        states[row] = generators.words_of(generator)
        return answer.copy("K") if isinstance(answer, np.ndarray) else answer

    return each(draw, Batched(np.arange(len(states)), PYTHON), *arguments, **options)


def _shape(size: Any) -> tuple[int, ...]:
    return () if size is None else (size,) if type(size) is int else np.empty(size, bool).shape


def _shaped(draws: Any, shape: tuple[int, ...], size: Any, scalar: int = PYTHON) -> Batched:
    kind = scalar if size is None and not shape else ARRAY
    return Batched(draws.reshape(len(draws), *shape), kind)


def _spread(size: Any, dtype: type, *parameters: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of one episode's draws, and each parameter's value for each draw."""
    parts = [as_batched(parameter) for parameter in parameters]
    shape = np.broadcast_shapes(*(part.shape for part in parts)) if size is None else _shape(size)
    spread = np.empty((len(parts), ATTEMPT.get().size, *shape), dtype)
    for target, part in zip(spread, parts, strict=True):
        np.copyto(target, padded(part.data, len(shape)))
    return shape, list(spread.reshape(*spread.shape[:2], -1))


def _standard(name: str, kernel: str = "filled") -> Function:
    def rule(size: Any = None, dtype: Any = float) -> Any:
        if np.dtype(dtype) != float:
            return NotImplemented
        shape, draw = _shape(size), getattr(generators, kernel)
        return _shaped(draw(generators.sampler(name), _states(), math.prod(shape)), shape, size)

    return rule


def _reals(name: str, size: Any, first: Any, scale: Any) -> Any:
    shape, [first, scale] = _spread(size, float, first, scale)
    if not 0 <= scale.min(initial=0) <= scale.max(initial=0) < math.inf:
        return NotImplemented  # NumPy's own method then raises its own error.
    return _shaped(generators.reals(generators.sampler(name), _states(), first, scale), shape, size)


def _located(name: str) -> Function:
    return lambda loc=0.0, scale=1.0, size=None: _reals(name, size, loc, scale)


def _normal(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    if type(loc) in (int, float) and type(scale) in (int, float) and (loc, scale) == (0, 1):
        return _RULES["standard_normal"](size)
    return _reals("normal", size, loc, scale)


def _uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    width = call(np.subtract, high, low) if differs(high, low) else np.subtract(high, low)
    return _reals("uniform", size, low, width)


def _up_to(most: Any) -> Any:
    return generators.bounded(generators.sampler("bounded_uint64"), _states(), most)


def _binomial(n: Any, p: Any, size: Any = None) -> Any:
    shape, [trials, chances] = _spread(size, float, n, p)
    if as_batched(n).dtype != int or not ((trials >= 0) & (chances >= 0) & (chances <= 1)).all():
        return NotImplemented
    sampler = generators.sampler("binomial")
    return _shaped(
        generators.binomials(sampler, _states(), trials.astype(int), chances), shape, size
    )


def _multivariate_normal(mean: Any, cov: Any) -> Any:
    axes, scales, _ = call(np.linalg.svd, call(np.array, cov, float))
    normals = _RULES["standard_normal"]((1, len(scales)))
    return mean + (normals @ (axes * call(np.sqrt, scales)).T)[0]


def _integers(low: Any, high: Any = None, size: Any = None, *, endpoint: bool = False) -> Any:
    shape, [low, high] = _spread(size, np.int64, *((0, low) if high is None else (low, high)))
    most = high - low - (not endpoint)
    if most.min(initial=0) < 0:
        return NotImplemented
    return _shaped(low + _up_to(most), shape, size, SCALAR)


def _permutation(x: Any) -> Any:
    items = as_batched(x)
    length = len(items) if items.ndim else range(x).stop
    order = Batched(generators.orders(generators.sampler("interval"), _states(), length))
    return indexing.get(items, order) if items.ndim else order


def _shuffle(x: Any) -> None:
    if type(x) is Batched:
        indexing.put(x, ..., _permutation(x))
    elif all(type(item) is int or (type(item) is Batched and item.kind == PYTHON) for item in x):
        x[:] = _permutation(x).tolist()
    else:
        x[:] = [x[index] for index in _permutation(len(x))]


def _choice(a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    items = as_batched(a)
    count = len(items) if items.ndim else range(a).stop
    if p is not None:
        picks = _weighted(as_batched(p), count, size) if replace else NotImplemented
    elif replace or size is None:
        picks = _integers(count, size=size)
    else:
        picks = _distinct(count, size)
    if picks is NotImplemented:
        return picks
    if items.ndim:
        return indexing.get(items, picks)
    return Batched(picks.data, PYTHON if size is None else ARRAY)


def _weighted(p: Batched, count: int, size: Any) -> Any:
    if p.shape != (count,) or not (p.data.min() >= 0 and abs(p.data.sum(1) - 1).max() < 1e-9):
        return NotImplemented
    sums, chances = p.data.cumsum(axis=1), _RULES["random"](size)
    below = padded(sums / sums[:, -1:], chances.ndim + 1) <= chances.data[..., None]
    return Batched(below.sum(axis=-1), SCALAR if size is None else ARRAY)


def _distinct(count: int, size: Any) -> Any:
    """Floyd's sample and then a shuffle, as NumPy does for small populations."""
    if type(size) is not int or not 0 < size <= count <= 10_000:
        return NotImplemented
    rows = np.arange(ATTEMPT.get().size)
    limits = [*range(count - size, count), *range(size - 1, 0, -1)]
    draws = _up_to(np.tile(limits, (len(rows), 1)))
    picks = draws[:, :size].copy()
    for j in range(1, size):
        picks[(picks[:, :j] == picks[:, j, None]).any(axis=1), j] = limits[j]
    for j, other in zip(limits[size:], draws.T[size:], strict=True):
        picks[:, j], picks[rows, other] = picks[rows, other], picks[:, j].copy()
    return Batched(picks)


_RULES: dict[str, Function] = {
    "random": _standard("standard_uniform_fill"),
    "standard_normal": _standard("standard_normal", "normals"),
    "standard_exponential": _standard("standard_exponential_fill"),
    **{name: _located(name) for name in ("laplace", "logistic", "gumbel")},
    "exponential": lambda scale=1.0, size=None: _reals("exponential", size, scale, scale),
    "normal": _normal,
    "uniform": _uniform,
    "standard_cauchy": lambda size=None: _reals("standard_cauchy", size, 0, 0),
    "binomial": _binomial,
    "multivariate_normal": _multivariate_normal,
    "integers": _integers,
    "permutation": _permutation,
    "shuffle": _shuffle,
    "choice": _choice,
}
