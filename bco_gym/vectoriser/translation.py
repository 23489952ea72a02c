"""A second copy of the user's classes, functions and constants, in which a batch can play.

`math.sqrt`, `float` and `np.array` cannot be taught about `Batched`. So the copies run the same
bytecode against globals of their own, and the user's module stays as it is. Everything that the
copies can reach is translated in the same way, or is a stand-in that stops the attempt.
"""

import abc
import builtins
import collections
import contextlib
import contextvars
import enum
import functools
import sys
import types
import typing
from typing import Any, NoReturn

import numpy as np

from bco_gym.plumbing import authors as ownership
from bco_gym.vectoriser import bytecode, layout, libraries
from bco_gym.vectoriser.attempt import TRANSLATED, Stop
from bco_gym.vectoriser.batched import Batched
from bco_gym.vectoriser.draws import Draws
from bco_gym.vectoriser.reflection import Reflection
from bco_gym.vectoriser.stand_ins import (
    RefusedMember,
    RefusedType,
    StandIn,
    is_constant,
    is_named_tuple,
)
from bco_gym.vectoriser.watch import Watch

DICTS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)
_NEUTRAL_BASES = (object, abc.ABC, typing.Generic)
_HOOKS = ("__del__", "__getattribute__", "__init_subclass__", "__set_name__")
"""Python calls these on its own, so a batch would call them at other times than plain objects."""
_MADE_WITH_CLASS = ("__module__", "__slots__", "__orig_bases__")


class Translation:
    """All that the episodes of one batch share, each with its counterpart."""

    def __init__(self, *authors: object) -> None:
        """The packages that define the `authors` count as the user's, installed or not."""
        packages = {str(getattr(x, "__module__", "")).partition(".")[0] for x in authors}
        self._packages = packages - {"bco_gym", *sys.stdlib_module_names}
        self._pairs: dict[int, tuple[Any, Any]] = {}
        """An original and its counterpart, under the id of each of the two."""
        self._steps: list[bytecode.Step] = []
        self.slots: dict[type, list[str]] = {}
        """For each translated class, and its original, the names of its instances' slots."""
        self.is_whole = True
        """False once something was left half translated."""
        self.shared_buffers: set[int] = set()
        self.precedents: dict[Any, Any] = {}
        self.quiet = contextvars.copy_context()
        """Python's own floats never warn, so a batch must not. Entering `np.errstate` is slow."""
        self.quiet.run(np.seterr, all="ignore")
        self.originals, self.counterparts = Watch(_same_or_renewed), Watch()
        self.rng = self._pair(object(), Draws())
        reflection = Reflection(self.of, self.original)
        for name in reflection.NAMES:
            function = getattr(builtins, name)
            self._pair(function, libraries.LibraryFunction(function, getattr(reflection, name)))

    def of(self, value: Any) -> Any:
        if id(value) in self._pairs:
            return self._pairs[id(value)][1]
        if is_constant(value):
            return value
        if type(value) is tuple or is_named_tuple(type(value)):
            return tuple.__new__(type(value), map(self.of, value))
        try:
            counterpart = self._translated(value)
        except BaseException:
            self.is_whole = False
            raise
        return counterpart if id(value) in self._pairs else self._pair(value, counterpart)

    def original(self, value: Any) -> Any:
        return self._pairs.get(id(value), (value,))[0]

    def is_shared(self, value: Any) -> bool:
        return id(value) in self._pairs

    def place_of(self, name: str) -> str:
        """Where the user's code assigns to this name, or else first uses it."""
        uses = [
            step for step in self._steps if type(step.argument) is str and step.argument == name
        ]
        return min(uses, key=lambda step: "STORE" not in step.operation).place if uses else ""

    def fields(self, instance: Any) -> dict[str, Any]:
        """The attributes of an instance of one of the user's classes."""
        fields: dict[str, Any] = instance.__dict__ if type(instance).__dictoffset__ else {}
        for name in self.slots.get(type(instance), ()):
            with contextlib.suppress(AttributeError):
                fields = {**fields, name: object.__getattribute__(instance, name)}
        return fields

    def _pair(self, original: Any, counterpart: Any) -> Any:
        self._pairs[id(original)] = self._pairs[id(counterpart)] = original, counterpart
        return counterpart

    def _watch(self, name: str, read: Any, original: Any, counterpart: Any) -> None:
        self.originals.add(name, functools.partial(read, original))
        self.counterparts.add(name, functools.partial(read, counterpart))

    def _is_users(self, scope: dict[str, Any]) -> bool:
        package = str(scope.get("__name__")).partition(".")[0]
        return package in self._packages or ownership.is_users(scope)

    def _is_users_class(self, kind: type) -> bool:
        if type(vars(kind).get("__module__")) is not str or kind.__module__ == "builtins":
            return False
        for member in vars(kind).values():
            written = type(member) is types.FunctionType and member.__code__.co_filename[0] != "<"
            if written and self._is_users(member.__globals__):
                return True
        module = sys.modules.get(kind.__module__)
        return module is None or self._is_users(vars(module))

    def _is_simple_class(self, kind: type) -> bool:
        """Whether it is the user's, with all its bases, and is made in the ordinary way."""
        return (
            type(kind) in (type, abc.ABCMeta)
            and all(
                self._is_users_class(base) and not any(hook in vars(base) for hook in _HOOKS)
                for base in kind.__mro__
                if base not in _NEUTRAL_BASES
            )
            and kind not in _NEUTRAL_BASES
        )

    def _translated(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray and value.dtype in layout.DTYPES:
            return self._array(value)
        if kind is types.FunctionType and self._is_users(value.__globals__):
            return self._function(value)
        if isinstance(value, type) and self._is_simple_class(value):
            return self._class(value)
        if kind in (list, set, collections.deque, *DICTS):
            return self._container(value)
        if kind is types.SimpleNamespace or self._is_simple_class(kind):
            return self._instance(value)
        if kind is functools.partial:
            options = {name: self.of(option) for name, option in value.keywords.items()}
            return functools.partial(self.of(value.func), *self.of(value.args), **options)
        if kind is types.MethodType and self._is_users(getattr(value, "__globals__", vars(sys))):
            return types.MethodType(self.of(value.__func__), self.of(value.__self__))
        if kind is property:
            return property(*self.of((value.fget, value.fset, value.fdel)))
        if kind in (staticmethod, classmethod):
            return kind(self.of(value.__func__))
        if kind is functools.cached_property:
            cached = functools.cached_property(self.of(value.func))
            cached.attrname = value.attrname
            return cached
        counterpart = libraries.counterpart(value, self._read)
        kind = value if isinstance(value, type) else kind
        if type(counterpart) in (StandIn, RefusedType) and self._is_users_class(kind):
            return type(counterpart)(value, self._why_not_simple(kind))
        return counterpart

    def _why_not_simple(self, kind: type) -> str:
        if issubclass(kind, tuple | enum.Enum):
            return f"{kind.__name__} has methods or values that a batch cannot use. Use a dataclass"
        for base in kind.__mro__:
            if base not in _NEUTRAL_BASES and not self._is_users_class(base):
                return f"{kind.__name__} extends {base.__name__}, and {libraries.refusal(base)}"
            if base not in _NEUTRAL_BASES and (hooks := [x for x in _HOOKS if x in vars(base)]):
                return f"a batch cannot run {base.__name__}.{hooks[0]}"
        return f"a batch cannot run {type(kind).__name__}, the metaclass of {kind.__name__}"

    def _read(self, owner: Any, name: str) -> Any:
        """An attribute of a module, a problem or the like."""
        value = getattr(owner, name)
        if self.is_shared(owner) and getattr(owner, "__dict__", {}).get(name) is value:
            self.originals.add(name, lambda: [vars(owner).get(name)])
        return self.of(value)

    def _array(self, array: Any) -> Batched:
        stacked = array[None]
        stacked.flags.writeable = False
        self.shared_buffers.add(id(layout.owner(array)))
        if layout.owner(array).flags.writeable:
            self.originals.add("an array that all episodes share", lambda: [array.tobytes()])
        return Batched(stacked)

    def _container(self, original: Any) -> Any:
        kind = type(original)
        name = f"a {kind.__name__} that all episodes share"
        keys = list(original) if kind is set or kind in DICTS else []
        if not all(map(is_key, keys)) or (kind is set and list(original.copy()) != keys):
            return StandIn(original, f"a batch cannot copy {name}")
        counterpart = self._pair(original, original.copy())
        if kind is collections.defaultdict:
            counterpart.default_factory = self.of(original.default_factory)
        if kind is not set:
            for key in keys if kind in DICTS else range(len(original)):
                counterpart[key] = self.of(original[key])
        self._watch(name, _entries if kind in DICTS else iter, original, counterpart)
        return counterpart

    def _instance(self, original: Any) -> Any:
        kind = self.of(type(original))
        if id(original) in self._pairs:  # Its class names it.
            return self.of(original)
        counterpart = self._pair(
            original, kind() if kind is types.SimpleNamespace else object.__new__(kind)
        )
        for name, field in self.fields(original).items():
            object.__setattr__(counterpart, name, self.of(field))
        name = f"a {kind.__name__} that all episodes share"
        self._watch(name, lambda side: _entries(self.fields(side)), original, counterpart)
        return counterpart

    def _scope(self, original: dict[str, Any]) -> dict[str, Any]:
        """The globals of the translated functions of one module. They are filled in as needed."""
        if id(original) not in self._pairs:
            built_ins = {"__import__": functools.partial(self._import, _built_ins(original))}
            about = {
                x: original[x] for x in ("__name__", "__package__", "__spec__") if x in original
            }
            self._pair(original, {**about, "__builtins__": built_ins, TRANSLATED: set()})
        scope: dict[str, Any] = self._pairs[id(original)][1]
        return scope

    def _import(self, built_ins: dict[str, Any], name: str, *arguments: Any) -> Any:
        module = built_ins["__import__"](name, *arguments)
        # Compiled code imports through here too, with a list of names, and needs the module itself.
        return module if arguments[2:3] == ([],) else self.of(module)

    def _function(self, original: Any) -> Any:
        code, module = original.__code__, original.__globals__
        cells = dict(zip(code.co_freevars, original.__closure__ or (), strict=True))

        def value_of(step: bytecode.Step) -> Any:
            if step.operation == "LOAD_DEREF" and step.code == code and step.argument in cells:
                return next(iter(cell_contents(cells[step.argument])), None)
            return module.get(step.argument) if step.operation == "LOAD_GLOBAL" else None

        if obstacle := bytecode.obstacle_in(code, value_of):
            return _refusing(*obstacle)
        new_cells = {name: cell for name, cell in cells.items() if id(cell) not in self._pairs}
        for cell in new_cells.values():
            self._pair(cell, types.CellType())
        scope, closure = self._scope(module), tuple(map(self.of, cells.values()))
        function = types.FunctionType(
            bytecode.without_handlers(code), scope, original.__name__, None, closure
        )
        self._pair(original, function)
        for name, cell in new_cells.items():
            for value in cell_contents(cell):
                self.of(cell).cell_contents = self.of(value)
            self._watch(name, cell_contents, cell, self.of(cell))
        function.__defaults__ = self.of(original.__defaults__)
        function.__kwdefaults__ = self.of(original.__kwdefaults__)
        vars(function).update({name: self.of(value) for name, value in vars(original).items()})
        name = f"an attribute of {original.__name__}"
        self._watch(name, dict.values, vars(original), vars(function))
        self._steps += (steps := bytecode.steps_of(code))
        for step in steps:
            if step.operation == "LOAD_GLOBAL":
                self._add_global(module, step.argument)
        return function

    def _add_global(self, module: dict[str, Any], name: str) -> None:
        scope = self._scope(module)
        if name not in scope[TRANSLATED]:
            scope[TRANSLATED].add(name)
            self.originals.add(name, lambda: [module.get(name)])
            for source in (module, _built_ins(module)):
                if name in source:
                    scope[name] = self.of(source[name])
                    break

    def _class(self, original: Any) -> Any:
        bases = tuple(x if x in _NEUTRAL_BASES else self.of(x) for x in original.__bases__)
        if id(original) in self._pairs:  # A base's method names this class.
            return self.of(original)
        namespace = {x: vars(original)[x] for x in _MADE_WITH_CLASS if x in vars(original)}
        kind = self._pair(original, type(original)(original.__name__, bases, namespace))
        members = [item for base in original.__mro__ for item in vars(base).items()]
        slots = [name for name, member in members if type(member) is types.MemberDescriptorType]
        self.slots[original] = self.slots[kind] = slots
        for name, member in list(vars(original).items()):
            if name not in ("__dict__", "__weakref__", "_abc_impl", *_MADE_WITH_CLASS, *slots):
                setattr(kind, name, self._member(name, member))
        name = f"an attribute of the class {original.__name__}"
        self._watch(name, _members, original, kind)
        return kind

    def _member(self, name: str, member: Any) -> Any:
        binds = hasattr(type(member), "__get__")
        if bytecode.is_hidden(name) and not binds and not callable(member):
            return member  # It describes the class, and translated code cannot name it.
        counterpart = self.of(member)
        if binds and type(counterpart) is not type(member):
            return RefusedMember(member, counterpart._reason)
        return counterpart


def is_key(key: Any) -> bool:
    return all(map(is_key, key)) if type(key) is tuple else is_constant(key)


def cell_contents(cell: types.CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:  # Its variable has no value yet.
        return []


def _entries(mapping: dict[Any, Any]) -> list[Any]:
    return [*mapping, *mapping.values()]


def _members(kind: type) -> list[Any]:
    """Without the caches that `copy` and `abc` keep on a class."""
    members = vars(kind).copy()
    members.pop("__slotnames__", None)
    members.pop("_abc_impl", None)
    return [*members.values()]


def _same_or_renewed(now: Any, before: Any) -> bool:
    """Unpickling a class in the process that has it already gives it new, equal members."""
    if now is before or type(now) is not type(before):
        return now is before
    if type(now) is types.FunctionType:
        return bool(now.__code__ == before.__code__)
    if type(now) in (property, staticmethod, classmethod, functools.cached_property):
        return True
    return bool(now == before) if type(now) is bytes else is_key(now) and repr(now) == repr(before)


def _built_ins(module: dict[str, Any]) -> dict[str, Any]:
    theirs = module.get("__builtins__", builtins)
    return getattr(theirs, "__dict__", theirs)  # type: ignore[no-any-return]


def _refusing(place: str, reason: str) -> Any:
    def refuse(*arguments: Any, **options: Any) -> NoReturn:
        raise Stop(reason, place=place)

    return refuse
