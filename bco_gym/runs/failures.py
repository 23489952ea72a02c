"""A failure as a value, so that the rest of the work can go on."""

from collections.abc import Callable
from typing import TypeVar

from bco_gym.errors import InputError
from bco_gym.vectoriser import NotVectorisable

T = TypeVar("T")


def or_error(work: Callable[[], T]) -> T | InputError:
    try:
        return work()
    except NotVectorisable:  # No failure of the player: the whole command falls back.
        raise
    except InputError as error:
        return error
