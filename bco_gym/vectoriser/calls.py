"""Calling a function without side effects on batched values.

The function itself is called on the first episode's plain values. That settles whatever does
not depend on the numbers: whether the arguments are legal, and the answer's type, shape and layout.
A rule then does for all episodes the very sums that the function does for one. Where there is no
rule, or it declines, raises or gives the first episode another answer, the function is called for
each episode. A call that is like an earlier one follows its precedent instead.
"""

import operator
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from bco_gym.vectoriser import layout, precedents
from bco_gym.vectoriser.attempt import ATTEMPT, Stop, agreed, unsupported, users_line
from bco_gym.vectoriser.batched import (
    ARRAY,
    FORMS,
    LARGEST_INT,
    SEQUENCES,
    Batched,
    allowed,
    concrete,
    episode,
    numbers,
    own_rows,
    refuse_as_numbers,
)
from bco_gym.vectoriser.stand_ins import ConvertingType, StandIn, is_constant, is_named_tuple

Function = Callable[..., Any]
Rule = Callable[..., Any]
"""Takes the function and its arguments. Returns the stacked answers, or None to decline."""
RULES: dict[str, Rule] = {}


def rule_for(names: str) -> Callable[[Rule], Rule]:
    """Register a rule for NumPy's functions of these names, and for the array's methods."""

    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), rule))
        return rule

    return register


def also_in_float32(rule: Rule) -> Rule:
    """Marks a rule that rounds as the function does in float32 too. No other is given that type."""
    rule.also_in_float32 = True  # type: ignore[attr-defined]
    return rule


def call(function: Function, rule: Rule | None, /, *arguments: Any, **options: Any) -> Any:
    signature = precedents.signature(rule, function, arguments, options)
    if (answer := precedents.followed(signature, rule, function, arguments, options)) is not None:
        return answer
    given = Arguments(arguments, options)
    first = given.answer(function, 0)
    if given.size > 1 and rule and not isinstance(first, Exception):
        answer = by_rule(rule, function, given, first)
        precedents.remember(signature, answer)
        if answer is not None:
            return answer
    if given.size > 1:
        ATTEMPT.get().loops.append(users_line())
    others = [given.answer(function, row) for row in range(1, given.size)]
    return gathered([first, *others], given)


class Arguments:
    """The arguments of one call. Making it checks that a plain function may be given them."""

    def __init__(self, positional: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.size = 1
        """The number of different episodes among them."""
        self.owners: set[int] = set()
        self.has_float32 = False
        self.positional = tuple(map(self._admitted, positional))
        self.named = named and {name: self._admitted(value) for name, value in named.items()}

    def _admitted(self, value: Any) -> Any:
        kind = type(value)
        self.has_float32 |= kind is np.float32
        if kind is Batched:
            stacked = value.stacked
            self.has_float32 |= stacked.dtype == layout.FLOAT32
            self.size = max(self.size, len(stacked))
            self.owners.add(id(layout.owner(stacked)))
            return Batched(stacked) if value.pick else value
        if kind in FORMS or kind is type or is_constant(value):
            return value
        if kind in SEQUENCES:
            return kind(map(self._admitted, value))
        if kind is ConvertingType:
            return value.original
        if issubclass(kind, StandIn) and type(value._original) is type:
            return value._original
        if is_named_tuple(kind):
            return tuple(map(self._admitted, value))
        refuse_as_numbers(value)

    def answer(self, function: Function, row: int) -> Any:
        """What the function returns for one episode, or the exception that it raises."""
        positional = [_plain(value, row) for value in self.positional]
        named = self.named and {name: _plain(value, row) for name, value in self.named.items()}
        try:
            return function(*positional, **named)
        except Exception as error:
            return error


def _plain(value: Any, row: int) -> Any:
    kind = type(value)
    if kind is Batched:
        plain = episode(value, row)
        if value.form == ARRAY:
            plain.setflags(write=False)  # A write to it could not be undone, so it must raise.
        return plain
    if kind is tuple or kind is list or kind is deque:
        return kind([_plain(part, row) for part in value])
    return value


def by_rule(rule: Rule, function: Function, given: Arguments, first: Any) -> Any:
    if given.has_float32 and not hasattr(rule, "also_in_float32"):
        return None
    try:
        stacked = rule(function, *given.positional, **given.named)
    except Exception:  # The rule does not take these arguments, or a later episode fails.
        return None
    return _like_first(stacked, first, given)


def _like_first(stacked: Any, first: Any, given: Arguments) -> Any:
    """A rule's answers in the form of the function's first one, or None if they differ from it."""
    if isinstance(stacked, tuple) and isinstance(first, tuple):
        parts = [_like_first(*pair, given) for pair in zip(stacked, first, strict=True)]
        return None if any(part is None for part in parts) else _rebuilt(first, parts)
    is_array = type(first) is np.ndarray
    if type(stacked) is not np.ndarray or not (is_array or type(first) in FORMS):
        return None
    model = np.asarray(first)
    if (stacked.dtype, stacked.shape) != (model.dtype, (given.size, *model.shape)):
        return None
    if stacked[0].tobytes() != model.tobytes() or id(layout.owner(model)) in given.owners:
        return None
    if id(layout.owner(allowed(stacked))) in given.owners:
        stacked = stacked.copy()
    if is_array:
        stacked = layout.laid_out_like(stacked, model)
        return None if stacked is None else Batched(stacked)
    if type(first) is int and not -LARGEST_INT <= stacked.min() <= stacked.max() <= LARGEST_INT:
        return None
    return Batched(stacked, FORMS[type(first)])


def _rebuilt(first: Any, parts: list[Any]) -> Any:
    return getattr(first, "_make", type(first))(parts)


def gathered(answers: list[Any], given: Arguments) -> Any:
    """The episodes' plain answers as one. Episodes whose answers differ in type divide."""
    if len(answers) > 1:
        known: dict[Any, int] = {}
        labels = [known.setdefault(_structure(answer), len(known)) for answer in answers]
        if len(known) > 1:
            agreed(np.array(labels))
    first = answers[0]
    if isinstance(first, Exception):
        raise Stop.after(first)
    if type(first) in (tuple, list) or is_named_tuple(type(first)):
        return _rebuilt(first, [gathered(list(x), given) for x in zip(*answers, strict=True)])
    if type(first) is np.ndarray:
        if any(id(layout.owner(answer)) in given.owners for answer in answers):
            unsupported("a function that returns a view", "Index the array instead")
        stacked = layout.laid_out_like(allowed(np.array(answers)), first)
        if stacked is None or not first.flags.writeable:
            unsupported("a function that returns part of an array of its own")
        return Batched(stacked)
    if fits_a_batch(first):
        return numbers(np.array(answers), FORMS[type(first)])
    if is_constant(first) and all(repr(answer) == repr(first) for answer in answers):
        return first
    unsupported(f"a function that returns this {type(first).__name__}")


def fits_a_batch(value: Any) -> bool:
    return type(value) in FORMS and (type(value) is not int or abs(value) <= LARGEST_INT)


def _structure(answer: Any) -> Any:
    """All about an answer that the episodes of a group must have in common."""
    if type(answer) is np.ndarray:
        return answer.dtype, answer.shape, answer.strides
    if isinstance(answer, tuple | list):
        return type(answer), *map(_structure, answer)
    if isinstance(answer, str | np.integer) and type(answer) is not np.int64:
        return type(answer), answer
    return type(answer), fits_a_batch(answer)


def view(function: Function, rule: Rule | None, /, array: Any, *more: Any, **options: Any) -> Any:
    """Call a function that may return its first argument, or a view of it, as `reshape` does."""
    if type(array) is not Batched or array.form != ARRAY:
        return call(function, rule, array, *more, **options)
    given = Arguments(more, options)
    more = _made_concrete(given.positional)
    options = {name: _made_concrete(value) for name, value in given.named.items()}
    first = episode(array, 0)
    answer = function(first, *more, **options)
    if answer is first:
        return array
    if type(answer) is not np.ndarray or layout.owner(answer) is not layout.owner(first):
        return call(function, rule, array, *more, **options)
    stacked = own_rows(array)
    answer = allowed(function(stacked[0, ...], *more, **options))
    if layout.owner(answer) is not layout.owner(stacked):
        return call(function, rule, array, *more, **options)
    if len(stacked) == 1:
        return Batched(answer[None])
    buffer = layout.buffer_of(stacked)
    return Batched(layout.placed(buffer, layout.placement(answer, buffer)))


def _made_concrete(value: Any) -> Any:
    return type(value)(map(_made_concrete, value)) if type(value) in SEQUENCES else concrete(value)


def axis_of(axis: Any, stacked: Any) -> Any:
    """The axis of the stacked values that is this axis of each episode's."""
    if type(axis) is tuple:
        return tuple(axis_of(one, stacked) for one in axis)
    if type(axis) is Batched:
        raise TypeError("the axis differs between episodes")
    return range(1, stacked.ndim)[operator.index(axis)]
