"""Lists that only grow. Their old entries are put away, so that no branch has to copy them."""

import math
import operator
from typing import Any, NoReturn

from bco_gym.vectoriser.attempt import Stop

Reach = dict[Any, float]
"""For the name of each list, how many of its last entries the code has been seen to read."""


class Recall(Stop):
    """The code reads further back in a list than the entries that are at hand."""

    def __init__(self, name: str, depth: float) -> None:
        super().__init__("")
        self.name, self.depth = name, depth


class Past:
    """Stands for the list of this name, of which `_count` entries lie before `_recent`.

    An episode's are in row `_row` of the anatomy `_chunk`, as [earlier chunk, its row, entries].
    """

    __slots__ = ("_chunk", "_count", "_name", "_recent", "_row")
    _chunk: Any
    _count: Any
    _name: str
    _recent: list[Any]
    _row: Any

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return list

    def append(self, entry: Any) -> None:
        self._recent.append(entry)

    def __len__(self) -> int:
        return operator.index(self._count) + len(self._recent)

    def __bool__(self) -> bool:
        return bool(self._recent or self._count)

    def __getitem__(self, index: Any) -> Any:
        start = index
        if type(index) is slice and index.step is None and (index.stop or -1) < 0:
            start = index.start
        if type(start) is not int or start >= 0:
            self._recall()
        if -start > len(self._recent):
            raise Recall(self._name, -start)
        return self._recent[index]

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._recall()

    def _recall(self, *arguments: Any) -> NoReturn:
        raise Recall(self._name, math.inf)


for _name in {*vars(list), "__radd__", "__reduce_ex__"} - {*vars(Past), "__getattribute__"}:
    if _name.startswith("__") and _name not in ("__new__", "__init__"):
        setattr(Past, _name, Past._recall)
