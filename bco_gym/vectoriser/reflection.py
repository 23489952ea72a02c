"""The built-in functions that look at an object's type, made to answer for the plain object."""

import builtins
import types
from collections.abc import Callable
from typing import Any

from bco_gym.vectoriser.attempt import unsupported
from bco_gym.vectoriser.batched import Batched, episode, plain_type
from bco_gym.vectoriser.bytecode import is_hidden
from bco_gym.vectoriser.stand_ins import ConvertingType, StandIn
from bco_gym.vectoriser.trimmed_lists import TrimmedList


class Reflection:
    """Each public method stands for the built-in function of its name."""

    NAMES = ("type", "isinstance", "callable", "hasattr", "getattr", "setattr")

    def __init__(self, translate: Callable[[Any], Any], untranslate: Callable[[Any], Any]) -> None:
        self._translate, self._untranslate = translate, untranslate

    def _original(self, value: Any) -> Any:
        """Something with the plain object's type and the names of its attributes."""
        kind = builtins.type(value)
        if kind is Batched:
            return episode(value, 0)
        if kind is TrimmedList:
            return []
        if kind is ConvertingType:
            return value.original
        return value._original if issubclass(kind, StandIn) else value

    def _plain_type(self, value: Any) -> Any:
        if builtins.type(value) is Batched:
            return plain_type(value)
        return self._untranslate(builtins.type(self._original(value)))

    def _classes(self, given: Any) -> Any:
        if builtins.type(given) is types.UnionType:
            given = given.__args__
        if builtins.type(given) is tuple:
            return tuple(map(self._classes, given))
        kind = self._untranslate(self._original(given))
        if builtins.getattr(kind, "_is_protocol", False):
            unsupported("isinstance with a protocol")
        return kind

    def type(self, value: Any, /) -> Any:
        return self._translate(self._plain_type(value))

    def isinstance(self, value: Any, classes: Any, /) -> bool:
        return issubclass(self._plain_type(value), self._classes(classes))

    def callable(self, value: Any, /) -> bool:
        return builtins.callable(self._original(value))

    def hasattr(self, value: Any, name: str, /) -> bool:
        return builtins.hasattr(self._original(value), name)

    def getattr(self, value: Any, name: str, /, *default: Any) -> Any:
        if is_hidden(name):
            unsupported(f"the attribute {name}")
        original = self._original(value)
        if original is not value and not builtins.hasattr(original, name):
            return builtins.getattr(original, name, *default)
        return builtins.getattr(value, name, *default)

    def setattr(self, owner: Any, name: str, value: Any, /) -> None:
        if is_hidden(name):
            unsupported(f"the attribute {name}")
        builtins.setattr(owner, name, value)
