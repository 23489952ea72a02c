"""Taking apart and filling the containers that a player's state is made of."""

import collections
import functools
import types
from typing import Any

import numpy as np

from bco_gym.domains import Domain
from bco_gym.vectoriser.attempt import Obstacle
from bco_gym.vectoriser.batched import SCALAR, Batched
from bco_gym.vectoriser.draws import Draws
from bco_gym.vectoriser.libraries import Facade
from bco_gym.vectoriser.past import Past, Reach
from bco_gym.vectoriser.shadow import CONSTANTS, Shadows

_DICTS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)
_INERT = {Batched, Draws, Facade, float, int, bool, str, type(None), np.float64, np.int64, np.bool_}
_UNCHANGING = (types.ModuleType, Domain, np.random.Generator, type)


def unknown(item: Any) -> Obstacle:
    name = type(item).__name__ + (f" of {item.dtype}" if type(item) is np.ndarray else "")
    reason = f"it keeps a {name}. Keep numbers, float64 arrays, containers and own objects"
    return Obstacle(reason, item)


def opened(item: Any, shadows: Shadows) -> tuple[Any, list[Any]] | None:
    """A container's label and its contents. The label is all that `refill` needs besides."""
    kind = type(item)
    if kind in shadows.slots or kind is types.SimpleNamespace:
        fields = shadows.fields(item)
        return (*fields,), [*fields.values()]
    if kind is list or issubclass(kind, tuple):
        return None, list(item)
    if kind is Past:
        return item._name, [item._chunk, item._row, item._count, item._recent]
    if kind is collections.deque:
        return item.maxlen, list(item)
    if kind in _DICTS:
        factory = getattr(item, "default_factory", None)
        return tuple(map(_key, item)), [*item.values(), factory]
    if kind is set:
        return tuple(map(_key, item)), []
    if kind is types.CellType:
        return None, [] if item == types.CellType() else [item.cell_contents]
    if kind is types.FunctionType and shadows.is_users(item.__globals__):
        scope = shadows.pairs.get(id(item.__globals__), [item.__globals__])[0]
        shadows.scope(scope, item.__code__)
        contents = [item.__closure__, item.__defaults__, item.__kwdefaults__]
        return (item.__code__, id(scope)), contents
    if kind is types.MethodType and type(item.__self__) in shadows.slots:
        return None, [item.__func__, item.__self__]
    if kind is functools.partial:
        return None, [item.func, item.args, item.keywords]
    if not issubclass(kind, type) and shadows.is_users_class(kind):
        shadows.of(kind)
        return opened(item, shadows)
    return None


def _key(key: Any) -> Any:
    if type(key) is tuple:
        return tuple(map(_key, key))
    if type(key) is Batched:
        return key.episode(0)  # Hashing it has parted the episodes that disagree.
    if not isinstance(key, CONSTANTS):
        raise unknown(key)
    return key


def refill(item: Any, label: Any, contents: list[Any], shadows: Shadows) -> None:
    """Give a mutable container these contents."""
    kind = type(item)
    if kind in shadows.slots or kind is types.SimpleNamespace:
        if shadows.slots.get(kind):
            for name in shadows.fields(item).keys() - set(label):
                object.__delattr__(item, name)
            for name, value in zip(label, contents, strict=True):
                object.__setattr__(item, name, value)
        else:
            vars(item).clear()
            vars(item).update(zip(label, contents, strict=True))
    elif kind in (list, collections.deque):
        item.clear()
        item.extend(contents)
    elif kind in _DICTS:
        item.clear()
        for key, value in zip(label, contents, strict=False):
            item[key] = value
        if kind is collections.defaultdict:
            item.default_factory = contents[-1]
    elif kind is Past:
        item._name, item._chunk, item._row, item._count, item._recent = label, *contents
    elif kind is set:
        item.clear()
        item.update(label)
    elif kind is types.CellType and contents:
        item.cell_contents = contents[0]


class Snapshot:
    """The containers of a state before an attempt. Batched arrays log their own changes."""

    def __init__(self, root: Any, shadows: Shadows) -> None:
        self.shadows = shadows
        self.containers: dict[int, tuple[Any, Any, list[Any]]] = {}
        self.arrays: list[tuple[Any, Any]] = []
        pending, shared = [root], shadows.pairs
        for item in pending:
            if id(item) in self.containers:
                continue
            if parts := opened(item, shadows):
                self.containers[id(item)] = item, *parts
                if not _INERT.issuperset(map(type, parts[1])):
                    pending += [x for x in parts[1] if not (type(x) in _INERT or id(x) in shared)]
            elif type(item) is np.ndarray:
                self.arrays.append((item, item.copy()))
            elif not is_fixed(item):
                raise unknown(item)

    def restore(self) -> None:
        for array, before in self.arrays:
            if array.flags.writeable:
                array[...] = before
        for item, label, contents in self.containers.values():
            refill(item, label, contents, self.shadows)

    def pasts(self, reach: Reach, size: int) -> list[Past]:
        """Replace each list that has a single name and may be put away. Returns all `Past`s."""
        held = [id(x) for _, _, contents in self.containers.values() for x in contents]
        pasts = [item for item, _, _ in self.containers.values() if type(item) is Past]
        for owner, label, contents in self.containers.values():
            named = type(owner) in self.shadows.slots or type(owner) in _DICTS
            for index, (name, item) in enumerate(
                zip(label if named else (), contents, strict=False)
            ):
                own = type(item) is list and id(item) in self.containers
                if own and len(item) >= reach.setdefault(name, 0) and held.count(id(item)) == 1:
                    pasts.append(past := Past())
                    nothing = Batched(np.full(size, None), SCALAR)
                    refill(past, name, [nothing, 0, 0, item], self.shadows)
                    contents[index] = past
                    refill(owner, label, contents, self.shadows)
        return pasts


def is_fixed(item: Any) -> bool:
    """Whether something that is no container has no state that a call could change."""
    if type(item) is Facade or isinstance(item, (*CONSTANTS, type, np.ufunc, types.ModuleType)):
        return True
    owner = getattr(item, "__self__", None)
    return callable(item) and (owner is None or isinstance(owner, _UNCHANGING))
