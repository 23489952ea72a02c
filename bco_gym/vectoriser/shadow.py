"""A second copy of the user's classes, functions and constants, in which a batch can play.

`math.sqrt`, `float` and `np.array` cannot be taught about `Batched`. So the copies run the same
bytecode against globals of their own, and the user's module stays as it is.
"""

import contextlib
import dis
import enum
import functools
import itertools
import sys
import types
import typing
from collections import deque
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import numpy as np

from bco_gym.plumbing import authors as ownership
from bco_gym.vectoriser import layout, libraries
from bco_gym.vectoriser.attempt import SHADOW_MARK
from bco_gym.vectoriser.batched import Batched

VALUES = (str, bytes, int, float, complex, type(None), range, slice, frozenset, np.generic)
CONSTANTS = (*VALUES, np.dtype, enum.Enum, PurePath)
_BY_NAME = {dis.opname[operation] for operation in dis.hasname}
_NATIVE = 1 << 8  # The flag of immutable types, which no class written in Python has.


def slots_of(kind: type) -> list[str]:
    members = [item for base in kind.__mro__ for item in vars(base).items()]
    return [name for name, member in members if type(member) is types.MemberDescriptorType]


@functools.lru_cache(4096)
def _steps(code: types.CodeType, file: str) -> list[tuple[str, Any, str]]:
    """Each instruction's operation, argument and place. Code in two files may compare equal."""
    steps = []
    for step in dis.get_instructions(code):
        steps.append((step.opname, step.argval, f"{file}, line {step.positions.lineno}"))  # type: ignore[union-attr]
        if type(step.argval) is types.CodeType:
            steps += _steps(step.argval, file)
    return steps


class Shadows:
    """All that the episodes of one batch share, each with its counterpart."""

    def __init__(self, *authors: object) -> None:
        """The packages that define the `authors` count as the user's, installed or not."""
        packages = {str(getattr(x, "__module__", "")).partition(".")[0] for x in authors}
        self._packages = packages - {"bco_gym", *sys.stdlib_module_names}
        self.pairs: dict[int, tuple[Any, Any]] = {}
        """(plain, shadow) under the id of each of the two."""
        self.slots: dict[type, list[str]] = {}
        """For each of the user's classes, plain or shadow, that has been met."""
        self.domains: dict[Any, Any] = {}
        self.identity_test = ""
        """The place of an `is True` or `is False`, which a batched truth would fail unseen."""
        self._code: dict[Any, list[tuple[str, Any, str]]] = {}
        self._watched: list[tuple[str, Callable[[], Any], Any]] = []

    def of(self, value: Any) -> Any:
        if id(value) in self.pairs:
            return self.pairs[id(value)][1]
        if isinstance(value, CONSTANTS) or value is Ellipsis:
            return value
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(self.of, value))
        shadow = self._copy(value)
        return shadow if id(value) in self.pairs else self._pair(value, shadow)

    def is_users(self, scope: dict[str, Any]) -> bool:
        package = str(scope.get("__name__")).partition(".")[0]
        return package in self._packages or ownership.is_users(scope)

    def is_users_class(self, kind: type) -> bool:
        """Whether it is a user's class whose instances hold nothing but their attributes."""
        if issubclass(kind, enum.Enum) or type(vars(kind).get("__module__")) is not str:
            return False
        if any(x.__flags__ & _NATIVE for x in kind.__mro__[:-1] if x is not typing.Generic):
            return False
        for member in vars(kind).values():
            written = type(member) is types.FunctionType and member.__code__.co_filename[0] != "<"
            if written and self.is_users(member.__globals__):
                return True
        module = sys.modules.get(kind.__module__)
        return module is None or self.is_users(vars(module))

    def place_of(self, name: str) -> str:
        """Where the user's code assigns to this name, or else first uses it."""
        uses = [step for steps in self._code.values() for step in steps if step[1] == name]
        return min(uses, key=lambda step: "STORE" not in step[0])[2] if uses else ""

    def changed(self) -> str | None:
        """The name of something shared that the player has changed, if there is one."""
        return next((name for name, read, then in self._watched if read() != then), None)

    def scope(self, plain: dict[str, Any], code: types.CodeType | None = None) -> dict[str, Any]:
        """The globals in which `code` plays a batch."""
        if id(plain) not in self.pairs:
            theirs = plain.get("__builtins__", sys.modules["builtins"])
            built_ins = libraries.built_ins(self.of, getattr(theirs, "__dict__", theirs))
            about = {name: value for name, value in plain.items() if name.startswith("__")}
            self._pair(plain, {**about, "__builtins__": built_ins, SHADOW_MARK: set()})
        scope: dict[str, Any] = self.pairs[id(plain)][1]
        if code is None or (code, id(plain)) in self._code:
            return scope
        steps = self._code[code, id(plain)] = _steps(code, code.co_filename)
        for (_, name, place), (following, *_) in itertools.pairwise(steps):
            if type(name) is bool and following == "IS_OP":
                self.identity_test = place
        for name in [name for operation, name, _ in steps if operation in _BY_NAME]:
            if name not in scope[SHADOW_MARK] and not name.startswith("__"):
                scope[SHADOW_MARK].add(name)
                if name in plain:
                    scope[name] = self.of(plain[name])
                    self._watch(name, lambda name=name: (plain.get(name), scope.get(name)))
        return scope

    def _pair(self, plain: Any, shadow: Any) -> Any:
        self.pairs[id(plain)] = self.pairs[id(shadow)] = plain, shadow
        return shadow

    def _watch(self, name: str, read: Callable[..., Any]) -> None:
        def summary() -> Any:
            return self._summary(read(), 4)

        self._watched.append((name, summary, summary()))

    def _summary(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is np.ndarray:
            return hash(value.flat[:: 1 + value.size // 4096].tobytes())
        if issubclass(kind, CONSTANTS):
            return repr(value)
        if depth and issubclass(kind, list | tuple | deque | set | dict):
            parts = value.values() if isinstance(value, dict) else value
            return [self._summary(part, depth - 1) for part in parts]
        if depth and (kind in self.slots or kind is types.SimpleNamespace):
            return self._summary(self.fields(value), depth)
        return id(value) if kind is Batched else kind  # Unpickling may renew a class's functions.

    def fields(self, instance: Any) -> dict[str, Any]:
        fields: dict[str, Any] = getattr(instance, "__dict__", {})
        for name in self.slots.get(type(instance), ()):
            with contextlib.suppress(AttributeError):
                fields = {**fields, name: object.__getattribute__(instance, name)}
        return fields

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray and value.dtype in layout.DTYPES:
            data = value[None]
            data.flags.writeable = False
            self._watch("an array that all episodes share", lambda: value)
            return Batched(data)
        if kind is types.FunctionType and self.is_users(value.__globals__):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value) if self.is_users_class(value) else self._wrapper(value)
        if kind in (list, set, deque) or isinstance(value, dict):
            shadow = self._pair(value, value.copy())
            if kind is not set:
                for key in list(value) if isinstance(value, dict) else range(len(value)):
                    shadow[key] = self.of(value[key])
            self._watch(f"a {kind.__name__} that all episodes share", lambda: (value, shadow))
            return shadow
        if kind is types.SimpleNamespace or self.is_users_class(kind):
            shadow = self._pair(value, self.of(kind).__new__(self.of(kind)))
            for name, field in self.fields(value).items():
                object.__setattr__(shadow, name, self.of(field))
            self._watch(f"a {kind.__name__} that all episodes share", lambda: (value, shadow))
            return shadow
        return self._wrapper(value)

    def _wrapper(self, value: Any) -> Any:
        kind = type(value)
        if kind is functools.partial:
            options = {name: self.of(option) for name, option in value.keywords.items()}
            return functools.partial(self.of(value.func), *self.of(value.args), **options)
        if kind is types.MethodType and self.is_users(
            getattr(value.__func__, "__globals__", vars(sys))
        ):
            return types.MethodType(self.of(value.__func__), self.of(value.__self__))
        if kind is property:
            return property(*self.of((value.fget, value.fset, value.fdel)))
        if kind in (staticmethod, classmethod):
            return kind(self.of(value.__func__))
        if kind is functools.cached_property:
            cached = functools.cached_property(self.of(value.func))
            cached.attrname = value.attrname
            return cached
        if kind is functools._lru_cache_wrapper:
            return self.of(value.__wrapped__)
        return libraries.counterpart(value, self.of)

    def _function(self, plain: Any) -> Any:
        code, cells = plain.__code__, plain.__closure__ or ()
        scope = self.scope(plain.__globals__)
        fresh = [cell for cell in cells if id(cell) not in self.pairs]
        for cell in fresh:
            self._pair(cell, types.CellType())
        closure = tuple(self.pairs[id(cell)][1] for cell in cells)
        shadow = self._pair(plain, types.FunctionType(code, scope, plain.__name__, None, closure))
        for cell in fresh:
            both = self.pairs[id(cell)]
            with contextlib.suppress(ValueError):  # The cell is empty.
                both[1].cell_contents = self.of(cell.cell_contents)
                name = code.co_freevars[list(map(id, cells)).index(id(cell))]
                self._watch(name, lambda both=both: [side.cell_contents for side in both])
        shadow.__defaults__ = self.of(plain.__defaults__)
        shadow.__kwdefaults__ = self.of(plain.__kwdefaults__)
        vars(shadow).update({name: self.of(value) for name, value in vars(plain).items()})
        self._watch(f"an attribute of {plain.__name__}", lambda: [vars(plain), vars(shadow)])
        self.scope(plain.__globals__, code)
        return shadow

    def _class(self, plain: Any) -> Any:
        bases = tuple(
            self.of(base) if self.is_users_class(base) else base for base in plain.__bases__
        )
        if id(plain) in self.pairs:  # A base's method names this class.
            return self.of(plain)
        early = ("__module__", "__slots__", "__orig_bases__")
        namespace = {name: vars(plain)[name] for name in early if name in vars(plain)}
        shadow = self._pair(plain, type(plain)(plain.__name__, bases, namespace))
        self.slots[plain] = self.slots[shadow] = slots_of(plain)
        for name, member in list(vars(plain).items()):
            made = name in ("__dict__", "__weakref__", "_abc_impl", *early, *self.slots[plain])
            if not made:
                as_it_is = name.startswith("__") and not hasattr(member, "__get__")
                setattr(shadow, name, member if as_it_is else self.of(member))

        def attributes() -> list[Any]:
            members = [*vars(plain).items(), *vars(shadow).items()]
            return [member for name, member in members if not name.startswith("__")]

        self._watch(f"an attribute of the class {plain.__name__}", attributes)
        return shadow
