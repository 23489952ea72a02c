"""The state of a group of episodes, packed into its structure and its numbers.

States with the same structure can be joined into one, and any episodes can be taken from one. The
structure holds the exact type of each value, and says which names share an object or a buffer, so
that a change in place reaches all that it would reach in a plain object.
"""

import collections
import functools
import math
import types
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bco_gym.vectoriser import layout
from bco_gym.vectoriser.attempt import Stop
from bco_gym.vectoriser.batched import ARRAY, FORMS, Batched, picked, plain_type
from bco_gym.vectoriser.calls import fits_a_batch
from bco_gym.vectoriser.containers import UnknownState, is_leaf, opened, refill
from bco_gym.vectoriser.libraries import Facade, LibraryFunction
from bco_gym.vectoriser.stand_ins import is_constant
from bco_gym.vectoriser.translation import Translation


@dataclass(eq=False)
class PackedState:
    nodes: tuple[Any, ...]
    """The containers and their contents, in the order of a walk."""
    arrays: tuple[Any, ...]
    """For each array of the walk, the number of its buffer and its `Placement` there.

    An array in C order that shares no memory is its own buffer, and has a dtype and a shape.
    """
    numbers: list[Any]
    buffers: list[Any]
    constants: list[Any]

    @property
    def structure(self) -> Any:
        return self.nodes, self.arrays

    @property
    def nbytes(self) -> int:
        numbers = [x.stacked for x in self.numbers if type(x) is Batched]
        return sum(stacked.nbytes for stacked in [*numbers, *self.buffers])

    def take(self, rows: Any) -> "PackedState":
        numbers = [
            Batched(x.stacked.take(rows), x.form) if type(x) is Batched else x for x in self.numbers
        ]
        buffers = [x.take(rows, axis=0) if len(x) > 1 else x.copy() for x in self.buffers]
        return replace(self, numbers=numbers, buffers=buffers)


def joined(states: list[PackedState], sizes: list[int]) -> PackedState:
    """One state for all the episodes of states that have the same structure."""
    ends = np.cumsum(sizes).tolist()

    def stacked(pieces: Any, dtype: Any, shape: tuple[int, ...] = ()) -> Any:
        whole = np.empty((ends[-1], *shape), dtype)
        for piece, end, size in zip(pieces, ends, sizes, strict=True):
            whole[end - size : end] = piece
        return whole

    def buffer(pieces: Any) -> Any:
        first = pieces[0]
        if all(len(piece) == 1 and piece.tobytes() == first.tobytes() for piece in pieces):
            return first
        return stacked(pieces, first.dtype, first.shape[1:])

    def number(values: Any) -> Any:
        first = values[0]
        if type(first) is not Batched and all(
            x is first or (type(x) is not Batched and _same_number(x, first)) for x in values
        ):
            return first
        kind = plain_type(first) if type(first) is Batched else type(first)
        pieces = [x.stacked if type(x) is Batched else x for x in values]
        return Batched(stacked(pieces, kind), FORMS[kind])

    numbers = map(number, zip(*(state.numbers for state in states), strict=True))
    buffers = map(buffer, zip(*(state.buffers for state in states), strict=True))
    return replace(states[0], numbers=list(numbers), buffers=list(buffers))


def _same_number(a: Any, b: Any) -> bool:
    return bool(a == b and math.copysign(1, a) == math.copysign(1, b))


def pack(root: Any, translation: Translation) -> PackedState:
    nodes: list[Any] = []
    numbers: list[Any] = []
    arrays: list[Any] = []
    constants: list[Any] = []
    seen: dict[int, int] = {}
    namespaces: list[Any] = []

    def keep(item: Any, key: Any) -> None:
        nodes.append(("constant", key))
        constants.append(item)

    def walk(item: Any) -> None:
        kind = type(item)
        if kind is Batched and item.form != ARRAY:
            nodes.append(("number", plain_type(item)))
            numbers.append(item)
        elif kind in FORMS and fits_a_batch(item) and item == item:
            nodes.append(("number", kind))
            numbers.append(item)
        elif kind is Facade or kind is LibraryFunction:
            keep(item, item._key)
        elif translation.is_shared(item):
            keep(item, id(item))
        elif id(item) in seen:
            nodes.append(("again", seen[id(item)]))
        elif kind is Batched:
            seen[id(item)] = len(nodes)
            walk_array(item)
        elif parts := opened(item, translation):
            if not issubclass(kind, tuple | types.MethodType):
                seen[id(item)] = len(nodes)
            if kind.__dictoffset__ and (kind in translation.slots or kind is types.SimpleNamespace):
                namespaces.append(item.__dict__)
            nodes.append(("container", kind, parts[0], len(parts[1])))
            for part in parts[1]:
                walk(part)
        elif is_leaf(item, translation):
            # A NaN is equal only to the very same object, and only in a container.
            by_value = is_constant(item) and item == item
            keep(item, (kind, repr(item)) if by_value else id(item))
        else:
            raise UnknownState(item)

    def walk_array(array: Batched) -> None:
        if array.pick:
            nodes.append(("pick",))
            walk(array.pick.source)
            walk(array.pick.key)
        elif id(layout.owner(stacked := array.stacked)) in translation.shared_buffers:
            keep(array, (layout.address(stacked), stacked.dtype, stacked.shape, stacked.strides))
        else:
            nodes.append(("array",))
            arrays.append(stacked)

    walk(root)
    # Unpacking gives each object a new `__dict__`, so that must have no other name.
    for namespace in namespaces:
        if id(namespace) in seen or translation.is_shared(namespace):
            raise Stop("a batch cannot keep an object's __dict__ under another name")
        seen[id(namespace)] = len(nodes)
    placements, buffers = _buffers(arrays)
    return PackedState(tuple(nodes), placements, numbers, buffers, constants)


def _buffers(arrays: list[Any]) -> tuple[tuple[Any, ...], list[Any]]:
    owners = [id(layout.owner(stacked)) for stacked in arrays]
    shared = len(set(owners)) < len(owners) and collections.Counter(owners)
    placements: list[Any] = []
    buffers: list[Any] = []
    numbered: dict[int, int] = {}
    for stacked, owner in zip(arrays, owners, strict=True):
        alone = not shared or shared[owner] == 1 or not stacked.size
        if alone and layout.is_dense(stacked) and stacked.flags.writeable:
            placements.append((len(buffers), stacked.dtype, stacked.shape[1:]))
            buffers.append(stacked)
            continue
        if owner not in numbered:
            numbered[owner] = len(buffers)
            buffers.append(layout.buffer_of(stacked))
        buffer = buffers[numbered[owner]]
        where = layout.placement(stacked[0, ...], buffer)
        placements.append((numbered[owner], where, buffer.shape[1]))
    return tuple(placements), buffers


def unpack(state: PackedState, translation: Translation, size: int) -> Any:
    """The objects of a state of `size` episodes. Their arrays may look at the state's buffers."""
    nodes, placements = enumerate(state.nodes), iter(state.arrays)
    numbers, constants, buffers = iter(state.numbers), iter(state.constants), state.buffers.copy()
    made: dict[int, Any] = {}

    def array() -> Batched:
        index, where, _ = next(placements)
        buffer = buffers[index]
        if type(where) is not layout.Placement:
            return Batched(buffer if buffer.flags.c_contiguous else buffer.copy())
        buffers[index] = buffer if len(buffer) == size else buffer.repeat(size, axis=0)
        return Batched(layout.placed(buffers[index], where))

    def container(place: int, kind: Any, label: Any, length: int) -> Any:
        if kind is types.FunctionType:
            function = made[place] = kind(label.code, label.scope, None, None, build())
            function.__defaults__, function.__kwdefaults__ = build(), build()
            function.__dict__ = build()
            return function
        if issubclass(kind, tuple):
            return tuple.__new__(kind, [build() for _ in range(length)])
        if kind is types.MethodType:
            return kind(build(), build())
        if kind is functools.partial:
            return made.setdefault(place, kind(build(), *build(), **build()))
        if kind in translation.slots:
            item = object.__new__(kind)
        else:
            item = kind(maxlen=label) if kind is collections.deque else kind()
        made[place] = item
        refill(item, label, [build() for _ in range(length)], translation)
        return item

    def build() -> Any:
        place, node = next(nodes)
        match node[0]:
            case "number":
                return next(numbers)
            case "constant":
                return next(constants)
            case "array":
                return made.setdefault(place, array())
            case "pick":
                return made.setdefault(place, picked(build(), build()))
            case "again":
                return made[node[1]]
        return container(place, *node[1:])

    return build()
