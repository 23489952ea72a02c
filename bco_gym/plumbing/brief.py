"""A `repr` for the parts of results that a person can read."""

import dataclasses
from collections.abc import Mapping
from typing import Any

_MOST_ENTRIES = 8
_DEEPEST = 2


class Brief:
    """A dataclass that shows seven digits, and only the fields that are not at their default."""

    def __init_subclass__(cls) -> None:
        # `dataclass` writes its own `repr` unless the class itself has one, inherited or not.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return _fields(self, 1)


def _fields(value: Any, depth: int) -> str:
    parts = {field: getattr(value, field.name) for field in dataclasses.fields(value)}
    shown = (
        f"{field.name}={_shown(part, depth)}"
        for field, part in parts.items()
        if part != field.default
    )
    return f"{type(value).__name__}({', '.join(shown)})"


def _shown(value: Any, depth: int) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, Brief) and type(value).__repr__ is not Brief.__repr__:
        return repr(value)
    if dataclasses.is_dataclass(value):
        return _fields(value, depth + 1) if depth < _DEEPEST else f"{type(value).__name__}(…)"
    if isinstance(value, Mapping):
        if depth >= _DEEPEST:
            return "{…}"
        entries = (f"{key!r}: {_shown(part, depth + 1)}" for key, part in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, tuple):
        return f"({', '.join(_shown(part, depth) for part in value)})"
    if isinstance(value, list):
        if len(value) > _MOST_ENTRIES or not all(isinstance(x, int | float | None) for x in value):
            return f"[{len(value):,} {'entry' if len(value) == 1 else 'entries'}]"
        return f"[{', '.join(_shown(part, depth) for part in value)}]"
    return repr(value)
