"""What the user's code sees of libraries and of the problem: versions that know `Batched`."""

import builtins
import enum
import functools
import logging
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from bco_gym.domains import Domain
from bco_gym.domains.base import TOLERANCE
from bco_gym.problem import Family, Problem
from bco_gym.tables import Table
from bco_gym.vectoriser import arithmetic, functions
from bco_gym.vectoriser.attempt import SideEffect, Slip, unsupported
from bco_gym.vectoriser.batched import ARRAY, PYTHON, SCALAR, Batched, as_batched, differs
from bco_gym.vectoriser.draws import Draws
from bco_gym.vectoriser.operators import as_method, guarded

# Functions of these go through `functions.call`. Those of the next set need no help.
_NUMERIC = ("numpy", "math", "scipy.linalg", "scipy.special", "statistics")
_NEUTRAL = {
    *("abc", "bisect", "builtins", "collections", "contextlib", "copy", "dataclasses", "enum"),
    *("functools", "heapq", "itertools", "numbers", "operator", "reprlib", "types", "typing"),
}
_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO}
_OUTSIDE = {
    *(print, open, input, np.seterr, np.set_printoptions),
    *(np.save, np.savez, np.savez_compressed, np.savetxt, np.load, np.loadtxt, np.fromfile),
}


class Facade:
    """A module, a problem or a domain, whose attributes are translated when they are first read."""

    def __init__(self, wrapped: Any, translate: Callable[[Any], Any]) -> None:
        vars(self).update(_wrapped=wrapped, _translate=translate)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._wrapped)

    def __getattr__(self, name: str) -> Any:
        value: Any = getattr(self._wrapped, name)
        if isinstance(self._wrapped, Domain) and name in ("project", "contains"):
            value = as_method(functools.partial(_in_domain, self._wrapped, name), self, name)
        else:
            value = self._translate(value)
        vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        raise Slip(f"it sets {name} for all episodes. Keep all state on self")

    def __deepcopy__(self, memo: Any) -> "Facade":
        return self


def _in_domain(domain: Domain, method: str, x: Any) -> Any:
    points = as_batched(x)
    if points.shape[-1:] != (domain.dim,) or points.ndim > 2:
        return functions.call(getattr(domain, method), x)
    batch = np.asfortranarray(points.data.reshape(-1, domain.dim), dtype=float)
    if method == "contains":
        answers = domain.inside(batch, TOLERANCE).reshape(points.data.shape[:-1])
        return Batched(answers, PYTHON if points.ndim == 1 else ARRAY)
    if points.ndim == 1:
        return Batched(domain.nearest(batch).copy())
    return Batched(domain.nearest(batch).reshape(points.data.shape).mT.copy().mT)  # Column-major.


class Outside:
    """Something that a batch must not call. Any use of it stops the attempt."""

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        wrapped = self._wrapped
        name = getattr(wrapped, "__name__", type(wrapped).__name__)
        if wrapped is sys.exit:
            unsupported("sys.exit")
        if _is_random(wrapped):
            raise Slip(f"{name} has randomness of its own. Draw from the `rng` that it is given")
        raise SideEffect(f"{name} may act outside the player, and a batch repeats calls. Remove it")

    __call__ = __getattr__ = __bool__ = __iter__ = __next__ = __getitem__ = __eq__ = _refuse


class Function:
    def __init__(self, wrapped: Any, translate: Callable[[Any], Any]) -> None:
        self._wrapped, self._translate = wrapped, translate

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        answer = functions.call(self._wrapped, *arguments, **options)
        if type(answer) is not Batched and isinstance(answer, Domain):
            return Facade(answer, self._translate)
        return answer

    def __getattr__(self, name: str) -> Any:
        if name == "at":  # It writes even to an array that is read-only.
            unsupported("ufunc.at")
        return vars(self).setdefault(name, self._translate(getattr(self._wrapped, name)))


class _NumberType(type):
    """`float` and its like: they convert batched values, and still serve as types and dtypes."""

    plain: Any

    def __call__(cls, *arguments: Any) -> Any:
        if not differs(*arguments):
            return cls.plain(*arguments)
        [value] = arguments
        if cls.plain in arithmetic.MATH:
            return guarded(arithmetic.MATH[cls.plain])(value)
        array = as_batched(value)
        return Batched(array.data.astype(cls.plain), array.kind if array.ndim else SCALAR)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, cls.plain)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.plain

    def __hash__(cls) -> int:
        return hash(cls.plain)


class _Joiner:
    def __getitem__(self, parts: Any) -> Any:
        if differs(parts) and type(parts) is tuple and not {slice, str} & set(map(type, parts)):
            return functions.call(np.hstack, parts)
        return functions.call(np.r_.__getitem__, parts)


_REPLACED: dict[Any, Any] = {
    **{
        plain: _NumberType(plain.__name__, (), {"plain": plain, "dtype": np.dtype(plain)})
        for plain in (float, int, np.float64, np.int64)
    },
    **arithmetic.OVER_ITEMS,
    np.r_: _Joiner(),
    np.random.default_rng: lambda seed=None: (
        seed if type(seed) is Draws else Outside(np.random.default_rng)(seed)
    ),
}


def _logged(method: Any, *arguments: Any, **options: Any) -> None:
    """A message below the logger's level does nothing."""
    if method.__self__.isEnabledFor(_LEVELS[method.__name__]):
        Outside(method)()


def _module_of(value: Any) -> str:
    owner = type(getattr(value, "__self__", value))  # A method written in C names no module.
    return str(getattr(value, "__module__", None) or owner.__module__).lstrip("_")


def _is_random(value: Any) -> bool:
    return _module_of(value).startswith(("numpy.random", "random", "secrets"))


def counterpart(value: Any, translate: Callable[[Any], Any]) -> Any:
    """What stands for something that is not the user's own."""
    if isinstance(value, ModuleType | Problem | Domain | Family | Table | logging.Logger):
        return Facade(value, translate)
    if isinstance(getattr(value, "__self__", None), logging.Logger) and value.__name__ in _LEVELS:
        return functools.partial(_logged, value)
    module = _module_of(value)
    if (callable(value) or value is np.r_) and getattr(value, "__hash__", None):
        if value in _REPLACED:
            return _REPLACED[value]
        if value in _OUTSIDE or _is_random(value):
            return value if value is np.random.Generator else Outside(value)
        if isinstance(value, type):
            harmless = issubclass(value, BaseException | tuple | enum.Enum | Domain | Problem)
            if harmless or module.startswith("numpy"):
                return value
        elif module.startswith(_NUMERIC) or isinstance(
            getattr(value, "__self__", None), np.ufunc | Problem | Domain
        ):
            return Function(value, translate)
    if module.partition(".")[0] in _NEUTRAL:
        return value
    return value if module.startswith("numpy") and not _is_random(value) else Outside(value)


def built_ins(translate: Callable[[Any], Any], theirs: dict[str, Any]) -> dict[str, Any]:
    changed = {
        name: translate(theirs[name])
        for name in {x.__name__ for x in (*arithmetic.OVER_ITEMS, float, int, print, open, input)}
        if name in theirs
    }
    importer = theirs.get("__import__", builtins.__import__)

    def import_(name: str, scope: Any = None, *arguments: Any) -> Any:
        module = importer(name, scope, *arguments)
        # C code imports through here too, with a list of names, and needs the module itself.
        return module if arguments[1:2] == ([],) else translate(module)

    return {**theirs, **changed, "__import__": import_}
