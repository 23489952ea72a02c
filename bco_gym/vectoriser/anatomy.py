"""A player's state as a skeleton and its numbers.

States with the same skeleton can be joined into one batch, and any episodes can be taken from one.
The skeleton records which names share an object or a buffer, so changes in place keep their reach.
"""

import collections
import functools
import types
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bco_gym.domains import Domain
from bco_gym.vectoriser import layout
from bco_gym.vectoriser.arithmetic import kind_of
from bco_gym.vectoriser.batched import ARRAY, Batched
from bco_gym.vectoriser.containers import is_fixed, opened, refill, unknown
from bco_gym.vectoriser.libraries import Facade
from bco_gym.vectoriser.past import Past
from bco_gym.vectoriser.shadow import CONSTANTS, Shadows

_NUMBERS = {float: "number", int: "number", bool: "truth"}
_NUMBERS |= {np.float64: "number", np.int64: "number", np.bool_: "truth"}


@dataclass(eq=False)
class Anatomy:
    nodes: tuple[Any, ...]
    """The containers and their contents, in the order of a walk."""
    placings: tuple[Any, ...]
    """For each array of the walk: the number of its buffer, and how it lies there.

    That is a `Placing`, or for an array with a buffer of its own, whether it has gaps.
    """
    numbers: list[Any]
    buffers: list[Any]
    identities: set[int]
    """Of the objects and buffers that it was read from and that can change."""

    @property
    def skeleton(self) -> Any:
        return self.nodes, self.placings

    @property
    def nbytes(self) -> int:
        scalars = [x.data for x in self.numbers if type(x) is Batched]
        return sum(data.nbytes for data in [*scalars, *self.buffers])

    def arrays(self, size: int) -> Iterator[Any]:
        buffers = self.buffers.copy()
        for index, where, *_ in self.placings:
            data = buffers[index]
            if where is True:
                yield layout.spaced(data)
            elif where is False:
                yield data if data.flags.c_contiguous and data.flags.writeable else data.copy()
            else:
                buffers[index] = data if len(data) == size else data.repeat(size, axis=0)
                yield layout.placed(buffers[index], where)

    def take(self, rows: Any) -> "Anatomy":
        numbers = [
            Batched(_rows(x.data, rows), x.kind) if type(x) is Batched else x for x in self.numbers
        ]
        return replace(self, numbers=numbers, buffers=[_rows(x, rows) for x in self.buffers])


def _rows(data: Any, rows: Any) -> Any:
    return data.take(rows, axis=0) if len(data) > 1 else data.copy()


def joined(parts: list[Anatomy], sizes: list[int]) -> Anatomy:
    """One batch of states that have the same skeleton."""

    def stacked(pieces: Any) -> Any:
        first = pieces[0]
        if all(len(piece) == 1 and piece.tobytes() == first.tobytes() for piece in pieces):
            return first
        whole = np.empty((sum(sizes), *first.shape[1:]), first.dtype)
        for piece, end, size in zip(pieces, ends, sizes, strict=True):
            whole[end - size : end] = piece
        return whole

    def number(values: Any) -> Any:
        first = values[0]
        if type(first) is not Batched and all(
            type(x) is type(first) and x == first for x in values
        ):
            return first
        pieces = [x.data if type(x) is Batched else np.full(1, x) for x in values]
        wide = [x if len(x) == n else x.repeat(n) for x, n in zip(pieces, sizes, strict=True)]
        return Batched(np.concatenate(wide), max(map(kind_of, values)))

    ends = np.cumsum(sizes).tolist()
    numbers = map(number, zip(*(part.numbers for part in parts), strict=True))
    buffers = map(stacked, zip(*(part.buffers for part in parts), strict=True))
    return replace(parts[0], numbers=list(numbers), buffers=list(buffers))


def dissect(root: Any, rng: Any, shadows: Shadows, keep_views: bool = True) -> Anatomy:
    """`root` is plain or batched. Without `keep_views`, arrays part as they do in a deep copy."""
    nodes: list[Any] = []
    numbers: list[Any] = []
    arrays: list[Any] = []
    seen: dict[int, int] = {}

    def walk(item: Any) -> None:
        kind = type(item)
        if kind is Batched and item.kind != ARRAY:
            nodes.append("truth" if item.data.dtype == bool else "number")
            numbers.append(item)
        elif kind in _NUMBERS and (kind is not int or abs(item) < 2**53):
            nodes.append(_NUMBERS[kind])
            numbers.append(item)
        elif item is rng:
            nodes.append("rng")
        elif id(item) in shadows.pairs:
            nodes.append(("shared", id(shadows.pairs[id(item)][0])))
        elif id(item) in seen:
            nodes.append(("again", seen[id(item)]))
        elif kind is Batched or (kind is np.ndarray and item.dtype in layout.DTYPES):
            seen[id(item)] = len(nodes)
            nodes.append("array")
            arrays.append(item.data if kind is Batched else item[None])
        elif isinstance(getattr(item, "__self__", None), np.random.Generator | Domain):
            nodes.append(("method", item.__name__))
            walk(item.__self__)
        elif parts := opened(item, shadows):
            if not issubclass(kind, tuple | types.MethodType):
                seen[id(item)] = len(nodes)
            plain = shadows.pairs[id(kind)][0] if kind in shadows.slots else kind
            nodes.append(("container", plain, parts[0], len(parts[1])))
            for part in parts[1]:
                walk(part)
        else:
            nodes.append(_fixed(item, shadows))

    walk(root)
    owners = [layout.owner(data) for data in arrays]
    placings, buffers = _buffers(arrays, owners, shadows, keep_views)
    return Anatomy(tuple(nodes), placings, numbers, buffers, {*seen, *map(id, owners)})


def _fixed(item: Any, shadows: Shadows) -> Any:
    if isinstance(item, CONSTANTS) and not isinstance(item, slice):
        return "constant", type(item), item
    if type(item) is slice:
        return "slice", item.start, item.stop, item.step
    if isinstance(item, Domain):  # Each plain object has made its own, and equal ones must join.
        domain = getattr(item, "_wrapped", item)
        key = type(domain), domain.inner_radius, domain.outer_radius, domain.anchor.tobytes()
        return "domain", shadows.domains.setdefault(key, domain)
    if not is_fixed(item):
        raise unknown(item)
    shadows.of(item)
    return "shared", id(item)


def _buffers(arrays: list[Any], owners: list[Any], shadows: Shadows, keep_views: bool) -> Any:
    users = collections.Counter(map(id, owners))
    placings: list[Any] = []
    buffers: list[Any] = []
    numbered: dict[int, int] = {}
    for data, owner in zip(arrays, owners, strict=True):
        alone = users[id(owner)] == 1 or id(owner) in shadows.pairs or not keep_views
        if not keep_views and not data.flags.c_contiguous:
            data = owner = data.copy("K")
        dense = layout.is_dense(data)
        if alone and (dense or layout.is_spaced(data)):
            placings.append((len(buffers), not dense, data.dtype, data.shape[1:]))
            buffers.append(data)
            continue
        rows = layout.rows_of(data)
        if alone or id(owner) not in numbered:
            numbered[id(owner)] = len(buffers)
            buffers.append(rows)
        where = layout.placing(data[0, ...], rows)
        placings.append((numbered[id(owner)], where, rows.shape[1]))
    return tuple(placings), buffers


def assemble(anatomy: Anatomy, rng: Any, shadows: Shadows, size: int | None) -> Any:
    """The state of `size` episodes, or with None the plain state of one. It keeps the buffers."""
    side = 0 if size is None else 1
    nodes, numbers = enumerate(anatomy.nodes), iter(anatomy.numbers)
    arrays = anatomy.arrays(size or 1)
    made: dict[int, Any] = {}

    def container(place: int, kind: Any, label: Any, length: int) -> Any:
        if kind is types.FunctionType:
            closure, scope = build(), shadows.pairs[label[1]][side]
            function = made[place] = types.FunctionType(label[0], scope, None, None, closure)
            function.__defaults__, function.__kwdefaults__ = build(), build()
            return function
        if issubclass(kind, tuple):
            return tuple.__new__(kind, [build() for _ in range(length)])
        if kind is types.MethodType:
            return kind(build(), build())
        if kind is functools.partial:
            return made.setdefault(place, kind(build(), *build(), **build()))
        if kind is Past and not size:
            chunk, row, _, recent = (build() for _ in range(length))
            return made.setdefault(place, _recalled(chunk, row, recent, rng, shadows))
        if kind in shadows.slots:
            item = object.__new__(shadows.pairs[id(kind)][side])
        else:
            item = kind(maxlen=label) if kind is collections.deque else kind()
        made[place] = item
        refill(item, label, [build() for _ in range(length)], shadows)
        return item

    def build() -> Any:
        place, node = next(nodes)
        match node:
            case "number" | "truth":
                number = next(numbers)
                if type(number) is not Batched:
                    return number
                return number if size else number.episode(0)
            case "array":
                return made.setdefault(
                    place, Batched(next(arrays)) if size else next(arrays)[0, ...]
                )
            case "rng":
                return rng
            case "container", kind, label, length:
                return container(place, kind, label, length)
            case "shared", key:
                return shadows.pairs[key][side]
            case "again", earlier:
                return made[earlier]
            case "method", name:
                return getattr(build(), name)
            case "domain", domain:
                return Facade(domain, shadows.of) if size else domain
            case "slice", *ends:
                return slice(*ends)
        return node[2]

    return build()


def _recalled(chunk: Anatomy | None, row: int, recent: Any, rng: Any, shadows: Shadows) -> Any:
    """One episode's whole list, from the parts of a `Past`."""
    pieces = [recent]
    while chunk:
        chunk, row, entries = assemble(chunk.take(np.array([row])), rng, shadows, None)
        pieces.append(entries)
    recent[:] = [entry for piece in reversed(pieces) for entry in piece]
    return recent


def same(first: Anatomy, second: Anatomy) -> bool:
    """Whether two states of one episode hold the same values."""

    def values(anatomy: Anatomy) -> list[Any]:
        numbers = [x.data if type(x) is Batched else [x] for x in anatomy.numbers]
        return [*numbers, *anatomy.arrays(1)]

    return first.nodes == second.nodes and all(
        np.array_equal(ours, theirs, equal_nan=True)
        for ours, theirs in zip(values(first), values(second), strict=True)
    )


def same_sharing(first: Anatomy, second: Anatomy) -> bool:
    """Whether the same arrays are views of one buffer."""
    return [where[0] for where in first.placings] == [where[0] for where in second.placings]
