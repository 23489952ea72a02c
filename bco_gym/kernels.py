"""The decorator that turns a loop over episodes into machine code.

Kernels keep the episode index in their innermost loop, so that they vectorise on column-major
arrays. They use no `fastmath`: it could make an episode depend on its place in the batch.
"""

import functools
import operator
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

from bco_gym.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")
_LOCK = threading.Lock()


class _Pending:
    """A kernel before its first call. Numba is imported late, as `--help` has no use for it."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.inline = inline
        self.target: Callable[..., Any] = self._first_call

    # Other modules keep this object for good. Their calls reach the target with no Python between.
    __call__ = property(operator.attrgetter("target"))

    def _first_call(self, *arguments: Any) -> Any:
        # The whole module at once: Numba must find compiled callees among the globals.
        scope = self.function.__globals__
        with _LOCK:
            pending = {
                name: value
                for name, value in scope.items()
                if isinstance(value, _Pending) and value.function.__globals__ is scope
            }
            if scope.get("fused") is fused:
                scope["fused"] = _fused_instruction()
            scope.update({name: value.compile() for name, value in pending.items()})
            for name, value in pending.items():
                value.target = scope[name]
        assert self.target != self._first_call, "A kernel must be a global of its module."
        return self.target(*arguments)

    def compile(self) -> Any:
        import numba

        if numba.config.DISABLE_JIT:
            raise InputError("bco-gym's kernels must be compiled. Unset NUMBA_DISABLE_JIT.")
        inline = "always" if self.inline else "never"
        compiled = numba.njit(self.function, error_model="numpy", inline=inline)
        with suppress(RuntimeError):  # No cache folder is writable, as in a read-only install.
            compiled._cache = _mending_cache()(self.function)
        return compiled


def callback(function: Callable[..., Any], signature: Any) -> Any:
    """The function compiled for C code to call, at its `address`. It is cached as a kernel is."""
    from numba.core import ccallback, sigutils

    compiled = ccallback.CFunc(function, sigutils.normalize_signature(signature), {}, {})
    with suppress(RuntimeError):
        compiled._cache = _mending_cache()(function)
    compiled.compile()
    return compiled


@functools.cache
def _mending_cache() -> Any:
    from numba.core.caching import FunctionCache

    class MendingCache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, *arguments: Any) -> Any:
            try:
                return super().load_overload(*arguments)
            except Exception:  # A full disk or a crash left half a file, so compile again.
                self.flush()
                return None

    return MendingCache


def fused(a: Any, b: Any, c: Any) -> Any:
    """a * b + c. In a kernel it is one instruction, with one rounding on every processor."""
    return a * b + c


def _fused_instruction() -> Any:
    from numba import extending, float64

    def typed(context: Any, a: Any, b: Any, c: Any) -> Any:
        return float64(float64, float64, float64), lambda _, builder, __, xs: builder.fma(*xs)

    return extending.intrinsic(typed)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use. Callees must live in the same file, or Numba's cache goes stale."""
    return cast(Callable[P, R], _Pending(function, inline=False))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A scalar helper that is pasted into its kernel's loop, so that the loop still vectorises."""
    return cast(Callable[P, R], _Pending(function, inline=True))
