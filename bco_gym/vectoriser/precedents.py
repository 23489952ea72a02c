"""What a batch has learnt from calling a function on its first episode's plain values.

Whether a call is legal, and its answer's type, shape and layout, follow from its arguments' types,
shapes and layouts, and from its constants. So once a rule has agreed with the function on many
calls that are alike in all of those, later ones go straight to it. Whatever depends on the numbers
is the rule's to notice, as it is for every episode but the first in any case.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from bco_gym.vectoriser import layout
from bco_gym.vectoriser.attempt import ATTEMPT
from bco_gym.vectoriser.batched import PYTHON, Batched

_PLAIN = frozenset((float, int, bool, str, type(None)))
_AGREEMENTS = 16
"""A rule that rounds in another way may well agree on the zeros that a state begins with."""
_MOST = 1024
"""A constant that changes in every round would otherwise leave a precedent in each."""


class Precedent(NamedTuple):
    dtype: Any
    shape: tuple[int, ...]
    """Of one episode's answer."""
    form: int


def signature(rule: Any, function: Any, arguments: Any, options: dict[str, Any]) -> Hashable | None:
    """All that makes two calls alike. It is None for a call that sets no precedent."""
    parts = [rule, function, *options]
    for value in (*arguments, *options.values()) if options else arguments:
        kind = type(value)
        if kind is Batched and value.pick is None:
            stacked = value.stacked
            shape = stacked.shape
            if len(shape) == 1 and stacked.dtype.kind != "f":  # It may be a size or an option.
                return None
            parts += value.form, stacked.dtype, shape[0] > 1, shape[1:], stacked.strides[1:]
        elif kind in _PLAIN:
            parts += kind, value
        else:
            return None
    return tuple(parts)


def remember(signature: Hashable | None, answer: Any) -> None:
    """`answer` is the rule's if it agreed with the function for the first episode, or else None."""
    if signature is None:
        return
    known = ATTEMPT.get().precedents
    if len(known) >= _MOST:
        known.clear()
    if not _is_plain(answer):
        known[signature] = None  # For good.
    elif type(agreed := known.get(signature, 0)) is int:
        precedent = Precedent(answer.stacked.dtype, answer.stacked.shape[1:], answer.form)
        known[signature] = precedent if agreed + 1 == _AGREEMENTS else agreed + 1


def _is_plain(answer: Any) -> bool:
    """Python's ints are not, as they must be checked for their size in every call."""
    if type(answer) is not Batched or not answer.stacked.flags.c_contiguous:
        return False
    return bool(answer.form != PYTHON or answer.stacked.dtype.kind != "i")


def followed(
    signature: Hashable | None, rule: Any, function: Any, arguments: Any, options: dict[str, Any]
) -> Batched | None:
    """The rule's answer. None if there is no precedent, or the answer is not of its kind."""
    attempt = ATTEMPT.get()
    if type(precedent := attempt.precedents.get(signature)) is not Precedent:
        return None
    try:
        stacked = rule(function, *arguments, **options)
    except Exception:  # Some episode fails.
        return None
    dtype, shape, form = precedent
    size = attempt.size
    if type(stacked) is not np.ndarray or stacked.dtype != dtype or stacked.shape != (size, *shape):
        return None
    whole = layout.owner(stacked)
    own = stacked.flags.carray and whole.size == stacked.size
    for value in (*arguments, *options.values()) if options else arguments:
        own = own and (type(value) is not Batched or layout.owner(value.stacked) is not whole)
    return Batched(stacked if own else stacked.copy(), form)
