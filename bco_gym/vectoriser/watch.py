"""Noticing a change to what all episodes share, such as a global list or a class's attribute."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False, slots=True)
class _Entry:
    name: str
    read: Callable[[], Iterable[Any]]
    before: tuple[Any, ...]


class Watch:
    def __init__(self, same: Callable[[Any, Any], bool] = operator.is_) -> None:
        self._same = same
        self._entries: list[_Entry] = []

    def add(self, name: str, read: Callable[[], Iterable[Any]]) -> None:
        """`read` gives what an object holds directly. What lies deeper has its own entry."""
        self._entries.append(_Entry(name, read, tuple(read())))

    def changed(self) -> str | None:
        """The name of the first thing that has changed since it was added."""
        for entry in self._entries:
            now = tuple(entry.read())
            if len(now) != len(entry.before) or not all(map(self._same, now, entry.before)):
                return entry.name
        return None
