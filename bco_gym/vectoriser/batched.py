"""The stand-in for a number or an array that differs between episodes."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bco_gym.vectoriser import layout
from bco_gym.vectoriser.attempt import ATTEMPT, agreed, place_of, unsupported, user_frame

# What each episode's plain value is. The three differ in their powers, their errors and `+=`.
PYTHON, SCALAR, ARRAY = range(3)
SEQUENCES = (list, tuple, deque)
_NEW_AXES = [(slice(None), *[None] * count) for count in range(64)]
_PYTHON_TYPES = {"f": float, "i": int, "b": bool}


class Batched:
    """`data` has a hidden first axis, of length 1 while all episodes have the same array.

    `operators.py` gives it its arithmetic and its methods.
    """

    __slots__ = ("data", "kind")

    def __init__(self, data: Any, kind: int = ARRAY) -> None:
        self.data, self.kind = data, kind

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """What `isinstance` sees."""
        if self.kind == ARRAY:
            return np.ndarray
        return _PYTHON_TYPES[self.dtype.kind] if self.kind == PYTHON else self.dtype.type

    @property
    def shape(self) -> Any:
        return self.data.shape[1:]

    @property
    def ndim(self) -> Any:
        return self.data.ndim - 1

    @property
    def size(self) -> Any:
        return self.data.size // len(self.data)

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    def __len__(self) -> int:
        return len(self.data[0])

    def episode(self, index: int) -> Any:
        """One episode's plain value. An array is a view."""
        index = index if len(self.data) > 1 else 0
        if self.kind == ARRAY:
            return self.data[index, ...]
        return self.data[index].item() if self.kind == PYTHON else self.data[index]

    def concrete(self) -> Any:
        """The plain number, where Python insists on one."""
        if self.size != 1 or (self.dtype.kind == "f" and (self.data != self.data[0]).any()):
            unsupported("what is done with this value")
        return agreed(self.data.reshape(-1))

    def viewable(self) -> Any:
        """`data`, ready for views: should episodes write to it later, each needs its own row."""
        if len(self.data) == 1 and self.data.flags.writeable and ATTEMPT.get().size > 1:
            self.data = layout.repeated(self.data, ATTEMPT.get().size)
        return self.data

    def writable(self) -> Any:
        """`data`, about to be changed in a way that the attempt can undo."""
        data = self.viewable()
        if not data.flags.writeable:
            unsupported("changing an array that all episodes share", "Change a copy of it")
        ATTEMPT.get().overwritten.append((data, data.copy()))
        return data


def result(data: Any) -> Any:
    """What NumPy returns: an array, or a scalar where no axis is left."""
    if data.ndim > 1:
        return Batched(data)
    return Batched(data, SCALAR) if len(data) > 1 else data[0]


def found_in(value: Any) -> Iterator[Batched]:
    if type(value) is Batched:
        yield value
    elif type(value) in SEQUENCES:
        for part in value:
            yield from found_in(part)


def differs(*values: Any) -> bool:
    """Whether any of the values is batched, or holds one that is."""
    return next(found_in(values), None) is not None


def as_batched(value: Any) -> Batched:
    """What `np.asarray` makes of a value, with the hidden axis."""
    if type(value) is Batched:
        return value
    if type(value) not in SEQUENCES or not differs(value):
        return Batched(checked(np.asarray(value))[None])
    parts = [as_batched(part).data for part in value]
    if len({part.shape[1:] for part in parts}) > 1:
        raise ValueError("the parts of an array differ in shape")
    shape = (max(map(len, parts)), len(parts), *parts[0].shape[1:])
    data = np.empty(shape, np.result_type(*{part.dtype for part in parts}))
    for index, part in enumerate(parts):
        data[:, index] = part
    return Batched(data)


def aligned(*values: Any) -> list[Any]:
    """The values' data, such that NumPy broadcasts each episode's as it would alone."""
    parts = [as_batched(value) if type(value) in SEQUENCES else value for value in values]
    ndim = max([getattr(part, "ndim", 0) for part in parts])
    return [padded(part.data, ndim) if type(part) is Batched else part for part in parts]


def padded(data: Any, ndim: int) -> Any:
    missing = ndim + 1 - data.ndim
    return data[_NEW_AXES[missing]] if missing > 0 else data


def checked(array: Any) -> Any:
    if array.dtype not in layout.DTYPES:
        unsupported(f"the type {array.dtype}", "Use float64, int64 or bool")
    return array


def each(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a function on each episode's plain values. It is slow, but serves for any function."""
    inputs = list(found_in([arguments, list(options.values())]))

    def call(index: int) -> Any:
        plain = _plain(arguments, index)
        answer = function(*plain, **{name: _plain(x, index) for name, x in options.items()})
        return (
            arguments[0] if type(answer) is np.ndarray and plain and answer is plain[0] else answer
        )

    if type(first := call(0)) is Batched:
        return first
    for given in inputs:
        if _looks_at(first, given.data):
            if len(inputs) > 1:
                unsupported("a view that differs between episodes", "Index the array instead")
            rows = layout.rows_of(given.viewable())
            return _views(call(0), rows)
    size = max([len(given.data) for given in inputs], default=1)
    if size > 1:
        ATTEMPT.get().loops.append(place_of(user_frame()))
    return gathered([first, *map(call, range(1, size))])


def _plain(value: Any, index: int) -> Any:
    if type(value) is Batched:
        plain = value.episode(index)
        if value.kind == ARRAY:
            plain.flags.writeable = False  # No change could be undone.
        return plain
    if type(value) in SEQUENCES:
        return type(value)([_plain(part, index) for part in value])
    return value


def _looks_at(value: Any, data: Any) -> bool:
    if type(value) in SEQUENCES:
        return any(_looks_at(part, data) for part in value)
    return type(value) is np.ndarray and layout.owner(value) is layout.owner(data)


def _views(first: Any, rows: Any) -> Any:
    if type(first) in SEQUENCES:
        return type(first)([_views(part, rows) for part in first])
    if not _looks_at(first, rows):
        unsupported("a function that returns both views and copies")
    return Batched(layout.placed(rows, layout.placing(first, rows)))


def gathered(answers: list[Any]) -> Any:
    """The episodes' plain answers, as one."""
    first = answers[0]
    if isinstance(first, tuple | list):
        agreed(np.array([len(answer) for answer in answers]))
        parts = [gathered(list(part)) for part in zip(*answers, strict=True)]
        return getattr(first, "_make", type(first))(parts)
    if type(first) is np.ndarray:
        if len({answer.shape for answer in answers}) > 1:
            agreed(np.array([hash(answer.shape) for answer in answers]))
        if len(answers) == 1 and first.flags.writeable:
            return Batched(checked(first)[None])
        if first.flags.f_contiguous and not first.flags.c_contiguous:
            data = checked(np.array([answer.T for answer in answers]))
            return Batched(data.transpose(0, *range(first.ndim, 0, -1)))
        return Batched(checked(np.array(answers)))
    if all(answer is first for answer in answers):
        return first
    numbers = np.array(answers, np.int64 if type(first) is np.int32 else None)  # A rank, say.
    return Batched(checked(numbers), SCALAR if isinstance(first, np.generic) else PYTHON)
