"""The `rng` of a batch. Each episode gets the very numbers that its own generator would give.

A draw is called as any function is in `calls.py`: NumPy's own method draws for the first episode,
and a rule for all of them. A rule takes the generators' states, which it advances, and then the
method's arguments.
"""

import functools
import math
from typing import Any

import numpy as np

from bco_gym.vectoriser import generators, indexing, precedents
from bco_gym.vectoriser.attempt import ATTEMPT, users_line
from bco_gym.vectoriser.batched import (
    Batched,
    concrete,
    differs,
    padded,
    refuse_as_numbers,
    stacked_of,
)
from bco_gym.vectoriser.builtin_functions import reordered
from bco_gym.vectoriser.calls import Arguments, Rule, by_rule, gathered
from bco_gym.vectoriser.stand_ins import StandIn

_METHODS = (
    "beta binomial chisquare choice dirichlet exponential f gamma geometric gumbel hypergeometric "
    "integers laplace logistic lognormal logseries multinomial multivariate_normal "
    "negative_binomial normal pareto permutation permuted poisson power random rayleigh "
    "standard_cauchy standard_exponential standard_gamma standard_normal standard_t triangular "
    "uniform vonmises wald weibull zipf"
)


class Draws(StandIn):
    """It has no state of its own, as the attempt that is under way holds the generators."""

    def __init__(self) -> None:
        reason = "a batch can only draw from rng, and cannot copy it, spawn from it or read it"
        super().__init__(np.random.default_rng(0), reason)
        self._remember(shuffle=Draw(self, "shuffle"))
        self._remember(**{name: Draw(self, name) for name in _METHODS.split()})

    def __bool__(self) -> bool:
        return True


class Draw(StandIn):
    """One of the methods of `rng`."""

    _rng: Draws
    _name: str

    def __init__(self, rng: Draws, name: str) -> None:
        super().__init__(getattr(rng._original, name), f"a batch can only call rng.{name}")
        self._remember(_rng=rng, _name=name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Draw":
        return self if id(self._rng) in memo else self._refuse()

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if self._name == "shuffle":
            return self._shuffle(*arguments, **options)
        attempt, rule = ATTEMPT.get(), RULES.get(self._name)
        before = attempt.generators
        signature = precedents.signature(rule, self._name, arguments, options)
        attempt.generators = states = before.copy()
        if (answer := precedents.followed(signature, rule, states, arguments, options)) is not None:
            return answer
        given = Arguments(arguments, options)
        given.size = attempt.size
        states[:] = before
        first, first_state = self._draw_for(0, before, given)
        if given.size > 1 and rule and not isinstance(first, Exception):
            answer = by_rule(rule, states, given, first)
            answer = answer if states[0].tolist() == first_state else None
            precedents.remember(signature, answer)
            if answer is not None:
                return answer
        if given.size > 1:
            attempt.loops.append(users_line())
        others = [self._draw_for(row, before, given) for row in range(1, given.size)]
        answers, states[:] = zip((first, first_state), *others, strict=True)
        return gathered(list(answers), given)

    def _draw_for(self, row: int, states: Any, given: Arguments) -> tuple[Any, list[int]]:
        generator = self._rng._original
        generators.restore(generator, states[row])
        return given.answer(self._original, row), generators.words_of(generator)

    def _shuffle(self, x: Any) -> None:
        """NumPy's shuffle makes the same draws as its permutation of as many items."""
        if type(x) is Batched:
            x[:] = x[self._rng.permutation(len(x))]  # type: ignore
        elif type(x) is list:
            x[:] = reordered(x, self._rng.permutation(len(x)).stacked)
        else:
            refuse_as_numbers(x)


def _shape(size: Any) -> tuple[int, ...]:
    if size is None:
        return ()
    return tuple(map(int, map(concrete, size if type(size) in (tuple, list) else [size])))


def _spread(states: Any, size: Any, dtype: type, *parameters: Any) -> tuple[Any, list[Any]]:
    """The shape of all the draws, and each parameter's value for each draw of each episode."""
    parts = [stacked_of(parameter) for parameter in parameters]
    shapes = [part.shape[1:] for part in parts]
    shape = np.broadcast_shapes(*shapes) if size is None else _shape(size)
    spread = np.empty((len(parts), len(states), *shape), dtype)
    for target, part in zip(spread, parts, strict=True):
        np.copyto(target, padded(part, len(shape)), casting="safe")
    return (len(states), *shape), list(spread.reshape(len(parts), len(states), -1))


def _standard(name: str, kernel: str, states: Any, size: Any = None) -> Any:
    shape = _shape(size)
    draws = getattr(generators, kernel)(generators.sampler(name), states, math.prod(shape))
    return draws.reshape(len(states), *shape)


_random = functools.partial(_standard, "standard_uniform_fill", "filled")
_standard_normal = functools.partial(_standard, "standard_normal", "normals")


def _scaled(name: str, states: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    shape, [loc, scale] = _spread(states, size, float, loc, scale)
    if np.signbit(scale).any() or not np.isfinite(scale).all():
        return None  # NumPy's own method may raise.
    return generators.reals(generators.sampler(name), states, loc, scale).reshape(shape)


def _normal(states: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    if not differs(loc, scale) and (loc, scale) == (0, 1):
        return _standard_normal(states, size)
    return _scaled("normal", states, loc, scale, size)


def _uniform(states: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    shape, [low, high] = _spread(states, size, float, low, high)
    draws = _scaled("uniform", states, Batched(low), Batched(high - low))
    return None if draws is None else draws.reshape(shape)


def _binomial(states: Any, n: Any, p: Any, size: Any = None) -> Any:
    shape, [trials, chances] = _spread(states, size, float, n, p)
    legal = (trials >= 0) & (trials < 2**53) & (chances >= 0) & (chances <= 1)
    if stacked_of(n).dtype != int or not legal.all():
        return None
    sampler = generators.sampler("binomial")
    return generators.binomials(sampler, states, trials.astype(int), chances).reshape(shape)


def _up_to(states: Any, most: Any) -> Any:
    return generators.bounded(generators.sampler("bounded_uint64"), states, most)


def _integers(
    states: Any, low: Any, high: Any = None, size: Any = None, *, endpoint: bool = False
) -> Any:
    ends = (0, low) if high is None else (low, high)
    shape, [low, high] = _spread(states, size, np.int64, *ends)
    most = high - low - (not endpoint)
    if (high < low).any() or (most < 0).any():
        return None
    return (low + _up_to(states, most)).reshape(shape)


def _population(a: Any) -> tuple[Any, int]:
    """The items to draw from, or None for the whole numbers below `a`, and how many they are."""
    items = stacked_of(a)
    return (items, items.shape[1]) if items.ndim > 1 else (None, range(concrete(a)).stop)


def _chosen(items: Any, picks: Any) -> Any:
    return picks if items is None else indexing.gather(items, (Batched(picks),))


def _permutation(states: Any, x: Any) -> Any:
    items, count = _population(x)
    return _chosen(items, generators.orders(generators.sampler("interval"), states, count))


def _choice(states: Any, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    items, count = _population(a)
    if p is not None:
        fits = replace and stacked_of(p).shape[1:] == (count,)
        picks = _weighted(states, stacked_of(p), size) if fits else None
    else:
        picks = _integers(states, count, size=size) if replace else _distinct(states, count, size)
    return None if picks is None else _chosen(items, picks)


def _weighted(states: Any, p: Any, size: Any) -> Any:
    if not (p.min() >= 0 and abs(p.sum(axis=1) - 1).max() < 1e-9):
        return None
    sums, chances = p.cumsum(axis=1), _random(states, size)
    return (padded(sums / sums[:, -1:], chances.ndim) <= chances[..., None]).sum(axis=-1)


def _distinct(states: Any, count: int, size: Any) -> Any:
    """Floyd's sample and then a shuffle, as NumPy does for small populations."""
    if type(size) is not int or not 0 < size <= count <= 10_000:
        return None
    rows = np.arange(len(states))
    limits = [*range(count - size, count), *range(size - 1, 0, -1)]
    draws = _up_to(states, np.tile(limits, (len(rows), 1)))
    picks = draws[:, :size].copy()
    for j in range(1, size):
        picks[(picks[:, :j] == picks[:, j, None]).any(axis=1), j] = limits[j]
    for j, other in zip(limits[size:], draws.T[size:], strict=True):
        picks[:, j], picks[rows, other] = picks[rows, other], picks[:, j].copy()
    return picks


RULES: dict[str, Rule] = {
    "random": _random,
    "standard_normal": _standard_normal,
    "standard_exponential": functools.partial(_standard, "standard_exponential_fill", "filled"),
    **{name: functools.partial(_scaled, name) for name in ("laplace", "logistic", "gumbel")},
    "exponential": lambda states, scale=1.0, size=None: _scaled(
        "exponential", states, scale, scale, size
    ),
    "standard_cauchy": lambda states, size=None: _scaled("standard_cauchy", states, size=size),
    "normal": _normal,
    "uniform": _uniform,
    "binomial": _binomial,
    "integers": _integers,
    "permutation": _permutation,
    "choice": _choice,
}

_SAMPLES: dict[str, tuple[Any, ...]] = {
    "standard_normal": (8192,),  # Enough to meet each of the ziggurat's 256 layers many times.
    **dict.fromkeys(("random", "standard_exponential", "standard_cauchy", "permutation"), (33,)),
    **dict.fromkeys(("normal", "uniform", "laplace", "logistic", "gumbel"), (1.0, 2.0, 33)),
    "exponential": (2.0, 33),
    "binomial": ([3, 1000], 0.3, (16, 2)),
    "integers": (-3, [4, 2**40], (17, 2)),
    "choice": (9, 4, False),
}


@functools.cache
def differing_draw() -> str | None:
    """The name of a method whose rule does not draw as the installed NumPy does, if there is one.

    The rules lean on NumPy's C functions and on Numba's copy of its tables, which may change.
    """
    for name, arguments in _SAMPLES.items():
        theirs = [np.random.default_rng(seed) for seed in range(2)]
        states = np.array([generators.words_of(generator) for generator in theirs], np.uint64)
        ours = RULES[name](states, *arguments)
        for generator, draws, state in zip(theirs, ours, states.tolist(), strict=True):
            same = np.array_equal(getattr(generator, name)(*arguments), draws)
            if not same or generators.words_of(generator) != state:
                return name
    return None
