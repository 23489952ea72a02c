"""What translated code holds in place of anything that is neither a constant nor the user's own."""

import enum
import functools
import types
from typing import Any, NoReturn

import numpy as np

from bco_gym.vectoriser.attempt import Stop

_CONSTANTS = {str, bytes, int, float, bool, complex, range, type(None), type(Ellipsis), object}
_NUMPY_CONSTANTS = (np.number, np.bool_, np.str_, np.dtype)
_TUPLE_PARTS = ("_fields", "_make", "_replace", "_asdict")
_BINARY = "add sub mul matmul truediv floordiv mod divmod pow and or xor lshift rshift"
_OTHER_USES = (
    "call bool len iter next reversed contains getitem setitem delitem enter exit hash "
    "eq ne lt le gt ge neg pos abs invert int float complex index round repr str format array"
)
USES = [
    *(f"__{side}{name}__" for name in _BINARY.split() for side in ("", "r", "i")),
    *(f"__{name}__" for name in _OTHER_USES.split()),
]
"""The special methods through which Python's operators and built-in functions use an object."""


def is_constant(value: Any) -> bool:
    """Whether a value cannot change and runs none of the user's code, so it needs no stand-in."""
    kind = type(value)
    if kind in _CONSTANTS:
        return True
    if kind is frozenset:
        return all(map(is_constant, value))
    if kind is slice:
        return all(map(is_constant, (value.start, value.stop, value.step)))
    if issubclass(kind, enum.Enum):
        return is_bare(kind) and is_constant(value.value)
    return issubclass(kind, _NUMPY_CONSTANTS) and kind.__module__.startswith("numpy")


@functools.lru_cache(256)
def is_bare(kind: type) -> bool:
    """Whether an enum or a named tuple has only constants, and the methods that Python gave it.

    Such a class is used as it is. Anything else in it would reach a batch untranslated.
    """
    bases = [base for base in kind.__mro__ if base.__module__ not in ("builtins", "enum")]
    for name, member in (item for base in bases for item in vars(base).items()):
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if type(function) is types.FunctionType:
            bare = str(function.__module__).startswith(("enum", "collections", "namedtuple_"))
        elif name == "_field_defaults":
            bare = all(map(is_constant, member.values()))
        elif name.startswith("_") and (name.endswith("_") or name in _TUPLE_PARTS):
            bare = True
        else:
            of_python = type(member).__module__ in ("enum", "collections", "_collections")
            bare = type(member) is kind or (of_python and hasattr(member, "__get__"))
            bare = bare or is_constant(member)
        if not bare:
            return False
    return True


def is_named_tuple(kind: type) -> bool:
    if not issubclass(kind, tuple) or kind.__dictoffset__:
        return False
    return hasattr(kind, "_fields") and is_bare(kind)


class StandIn:
    """Stops the attempt at any use. A subclass allows the uses that it can serve exactly."""

    _original: Any
    _reason: str
    __array_ufunc__ = None

    def __init__(self, original: Any, reason: str) -> None:
        self._remember(_original=original, _reason=reason)

    def _remember(self, **attributes: Any) -> None:
        for name, value in attributes.items():
            object.__setattr__(self, name, value)

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise Stop(self._reason)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Python asks for these as it wraps a function.
            return self._special(name)
        self._refuse()

    def _special(self, name: str) -> Any:
        if name == "__name__":
            return self._original.__name__
        raise AttributeError(name)

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise Stop(f"it sets {name} for all episodes. Keep all state on self")

    __delattr__ = __setattr__

    @property
    def __dict__(self) -> NoReturn:  # type: ignore[override]
        self._refuse()


for _name in [*USES, "__reduce_ex__"]:
    setattr(StandIn, _name, StandIn._refuse)


class Unchanging(StandIn):
    """Stands for something whose copy would do all that it does, such as a function."""

    def __bool__(self) -> bool:
        return bool(self._original)

    def __deepcopy__(self, memo: Any) -> "Unchanging":
        return self


class RefusedType(Unchanging):
    """Stands for a class that a batch cannot call, though it may compare another class with it."""

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)


class RefusedMember(StandIn):
    """Stands for a member of a class, so that reading it from an instance stops the attempt too."""

    __get__ = __set__ = __delete__ = StandIn._refuse


class ConvertingType(type):
    """The class of the stand-ins for `float` and its like, which are also types and dtypes."""

    original: type
    convert: Any

    def __call__(cls, *arguments: Any) -> Any:
        return cls.convert(cls.original, *arguments)

    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("__") or not hasattr(cls.original, name):
            raise AttributeError(name)
        raise Stop(f"{cls.__name__}.{name} is not on the list of what a batch may use")

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.original

    def __hash__(cls) -> int:
        return hash(cls.original)

    def __repr__(cls) -> str:
        return repr(cls.original)
