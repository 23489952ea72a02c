"""What a batch has learnt from calling a function on its first episode's plain values.

Whether a call is legal, and its answer's type, shape and layout, follow from its arguments' types,
shapes and layouts, and from its constants. So a later call that is alike in all of those can go
straight to its rule. Whatever depends on the numbers is the rule's to notice, as it is for every
episode but the first in any case.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from bco_gym.vectoriser import layout
from bco_gym.vectoriser.attempt import ATTEMPT
from bco_gym.vectoriser.batched import PYTHON, Batched

_PLAIN = frozenset((float, int, bool, str, type(None)))
_MOST = 1024
"""A constant that changes in every round would otherwise leave a precedent in each."""


class Precedent(NamedTuple):
    dtype: Any
    shape: tuple[int, ...]
    """Of one episode's answer."""
    form: int


def signature(rule: Any, function: Any, arguments: Any, options: dict[str, Any]) -> Hashable | None:
    """All that makes two calls alike. It is None for arguments that would take long to compare."""
    parts = [rule, function, *options]
    for value in (*arguments, *options.values()) if options else arguments:
        kind = type(value)
        if kind is Batched and value.pick is None:
            stacked = value.stacked
            shape = stacked.shape
            parts += value.form, stacked.dtype, shape[0] > 1, shape[1:], stacked.strides[1:]
        elif kind in _PLAIN:
            parts += kind, value
        else:
            return None
    return tuple(parts)


def remember(signature: Hashable | None, answer: Any) -> None:
    """`answer` is a rule's, and has agreed with the function's own for the first episode."""
    if signature is None or type(answer) is not Batched:
        return
    stacked, known = answer.stacked, ATTEMPT.get().precedents
    # Python's ints must be checked for their size in every call.
    if stacked.flags.c_contiguous and (answer.form != PYTHON or stacked.dtype.kind != "i"):
        if len(known) >= _MOST:
            known.clear()
        known[signature] = Precedent(stacked.dtype, stacked.shape[1:], answer.form)


def followed(
    precedent: Precedent, rule: Any, function: Any, arguments: Any, options: dict[str, Any]
) -> Batched | None:
    """The rule's answer, or None if it is not of the precedent's kind."""
    try:
        stacked = rule(function, *arguments, **options)
    except Exception:  # Some episode fails.
        return None
    dtype, shape, form = precedent
    size = ATTEMPT.get().size
    if type(stacked) is not np.ndarray or stacked.dtype != dtype or stacked.shape != (size, *shape):
        return None
    whole = layout.owner(stacked)
    own = stacked.flags.carray and whole.size == stacked.size
    for value in (*arguments, *options.values()) if options else arguments:
        own = own and (type(value) is not Batched or layout.owner(value.stacked) is not whole)
    return Batched(stacked if own else stacked.copy(), form)
