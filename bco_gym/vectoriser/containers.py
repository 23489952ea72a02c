"""The containers that a player's state may be made of: taking them apart, and filling them."""

import collections
import functools
import types
from typing import Any

from bco_gym.vectoriser.attempt import TRANSLATED, Stop
from bco_gym.vectoriser.batched import FORMS, Batched, episode
from bco_gym.vectoriser.draws import Draw, Draws
from bco_gym.vectoriser.libraries import Facade, LibraryFunction
from bco_gym.vectoriser.stand_ins import is_constant, is_named_tuple
from bco_gym.vectoriser.translation import DICTS, Translation, cell_contents
from bco_gym.vectoriser.trimmed_lists import Lookback, TrimmedList

_LEAVES = {Batched, Draw, Draws, Facade, LibraryFunction, str, type(None), *FORMS}


class UnknownState(Stop):
    def __init__(self, item: Any) -> None:
        reason = f"it keeps a {type(item).__name__}, which a batch cannot copy"
        super().__init__(f"{reason}. Keep numbers, arrays, lists, dicts and objects of your own")
        self.item = item


def opened(item: Any, translation: Translation) -> tuple[Any, list[Any]] | None:
    """A container's label and its contents, which together are all that it holds."""
    kind = type(item)
    if kind in translation.slots or kind is types.SimpleNamespace:
        fields = translation.fields(item)
        return (*fields,), [*fields.values()]
    if kind is list or kind is tuple:
        return None, list(item)
    if kind is TrimmedList:
        return item._name, [item._dropped, item._recent]
    if kind is collections.deque:
        return item.maxlen, list(item)
    if kind in DICTS and not getattr(item, "__dict__", None):
        return tuple(map(_key, item)), [*item.values(), getattr(item, "default_factory", None)]
    if kind is types.CellType:
        return None, cell_contents(item)
    if kind is types.FunctionType and TRANSLATED in item.__globals__:
        parts = [item.__closure__, item.__defaults__, item.__kwdefaults__, vars(item)]
        return FunctionLabel(item), parts
    if kind is types.MethodType:
        return None, [item.__func__, item.__self__]
    if kind is functools.partial and not vars(item):
        return None, [item.func, item.args, item.keywords]
    return (None, list(item)) if is_named_tuple(kind) else None


class FunctionLabel:
    """What a function holds besides its closure, its defaults and its attributes."""

    def __init__(self, function: types.FunctionType) -> None:
        self.code, self.scope = function.__code__, function.__globals__

    def __hash__(self) -> int:
        return id(self.code)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self.code is other.code and self.scope is other.scope


def _key(key: Any) -> Any:
    """A dict's key with its type and its text, since 1, 1.0 and True are equal as keys."""
    if type(key) is str:
        return key
    if type(key) is tuple:
        return tuple, tuple(map(_key, key)), None
    if type(key) is Batched:
        key = episode(key, 0)  # Hashing it has divided the episodes that disagree.
    if not is_constant(key):
        raise UnknownState(key)
    return type(key), key, repr(key)


def _plain_key(key: Any) -> Any:
    if type(key) is str:
        return key
    return tuple(map(_plain_key, key[1])) if key[0] is tuple else key[1]


def refill(item: Any, label: Any, contents: list[Any], translation: Translation) -> None:
    """Give a container these contents, if it is one that can change."""
    kind = type(item)
    if kind in translation.slots or kind is types.SimpleNamespace:
        if translation.slots.get(kind):
            for name in list(translation.fields(item)):
                object.__delattr__(item, name)
            for name, value in zip(label, contents, strict=True):
                object.__setattr__(item, name, value)
        elif kind.__dictoffset__:
            vars(item).clear()
            vars(item).update(zip(label, contents, strict=True))
    elif kind is list or kind is collections.deque:
        item.clear()
        item.extend(contents)
    elif kind in DICTS:
        item.clear()
        for key, value in zip(label, contents, strict=False):
            item[_plain_key(key)] = value
        if kind is collections.defaultdict:
            item.default_factory = contents[-1]
    elif kind is TrimmedList:
        item._name, item._dropped, item._recent = label, *contents
    elif kind is types.CellType and contents:
        item.cell_contents = contents[0]
    elif kind is types.CellType:
        del item.cell_contents


def is_leaf(item: Any, translation: Translation) -> bool:
    """Whether something that is no container may be part of a state."""
    return type(item) in _LEAVES or is_constant(item) or translation.is_shared(item)


class Snapshot:
    """The containers of a state before an attempt. Writes to arrays are noted as they happen."""

    def __init__(self, root: Any, translation: Translation) -> None:
        self.translation = translation
        self.containers: dict[int, tuple[Any, Any, list[Any]]] = {}
        pending = [root]
        for item in pending:
            if id(item) in self.containers or translation.is_shared(item):
                continue
            if parts := opened(item, translation):
                self.containers[id(item)] = item, *parts
                pending += [part for part in parts[1] if type(part) not in _LEAVES]
            elif not is_leaf(item, translation):
                raise UnknownState(item)

    def restore(self) -> None:
        for item, label, contents in self.containers.values():
            refill(item, label, contents, self.translation)

    def trim_lists(self, lookback: Lookback) -> bool:
        """Drop the old entries of each list that has a single name. Says whether there is one."""
        holders = collections.Counter(
            id(x) for *_, parts in self.containers.values() for x in parts
        )
        lists = [item for item, _, _ in self.containers.values() if type(item) is TrimmedList]
        for owner, label, contents in self.containers.values():
            named = type(owner) in self.translation.slots or type(owner) in DICTS
            for index, name in enumerate(label if named else ()):
                item = contents[index]
                own = type(item) is list and id(item) in self.containers and holders[id(item)] == 1
                if own and type(name) is str and len(item) > lookback.setdefault(name, 0):
                    lists.append(trimmed := TrimmedList())
                    trimmed._name, trimmed._dropped, trimmed._recent = name, 0, item
                    contents[index] = trimmed
                    refill(owner, label, contents, self.translation)
        for trimmed in lists:
            if (count := len(trimmed._recent) - lookback[trimmed._name]) > 0:
                del trimmed._recent[: int(count)]
                trimmed._dropped = _plus(trimmed._dropped, int(count))
        return bool(lists)


def _plus(count: Any, more: int) -> Any:
    return Batched(count.stacked + more, count.form) if type(count) is Batched else count + more
