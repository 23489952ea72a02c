"""Lists that only grow. A batch drops their old entries, so that no branch has to copy them.

If the code reads a dropped entry after all, its episodes go on as plain objects, which have them.
"""

import copy
import math
import operator
from typing import Any, NoReturn

from bco_gym.vectoriser.attempt import Stop
from bco_gym.vectoriser.stand_ins import USES

Lookback = dict[str, float]
"""For the name of each list, how many of its last entries the code has been seen to read."""


class EntryDropped(Stop):
    """The code reads further back in a list than the entries that were kept."""

    def __init__(self, name: str, depth: float) -> None:
        super().__init__(f"it reads old entries of {name}, which the batch had dropped")
        self.name, self.depth = name, depth

    def widen(self, lookback: Lookback) -> None:
        if self.depth > (known := lookback[self.name]):
            lookback[self.name] = max(self.depth, 2 * known)


class TrimmedList:
    """Stands for the list called `_name`. Its first `_dropped` entries are gone."""

    __slots__ = ("_dropped", "_name", "_recent")
    __array_ufunc__ = None
    _dropped: Any
    _name: str
    _recent: list[Any]

    def append(self, entry: Any, /) -> None:
        self._recent.append(entry)

    def __len__(self) -> int:
        return operator.index(self._dropped) + len(self._recent)

    def __bool__(self) -> bool:
        return bool(self._recent or self._dropped)

    def __getitem__(self, index: Any) -> Any:
        start = index
        if type(index) is slice and index.step is None:
            to_the_end = index.stop is None or (type(index.stop) is int and index.stop < 0)
            start = index.start if to_the_end else None
        if type(start) is not int or start >= 0:
            self._needs_all()
        if -start > len(self._recent):
            raise EntryDropped(self._name, -start)
        return self._recent[index]

    def __deepcopy__(self, memo: dict[int, Any]) -> "TrimmedList":
        copied = memo[id(self)] = TrimmedList()
        copied._name, copied._dropped = self._name, self._dropped
        copied._recent = copy.deepcopy(self._recent, memo)
        return copied

    def __getattr__(self, name: str) -> NoReturn:
        self._needs_all()

    def _needs_all(self, *arguments: Any, **options: Any) -> NoReturn:
        raise EntryDropped(self._name, math.inf)


for _name in {*USES, "__reduce_ex__"} - vars(TrimmedList).keys():
    setattr(TrimmedList, _name, TrimmedList._needs_all)
