"""Plays a user's short-form class, unchanged, as one batch. `docs/vectorising.md` explains how."""

from typing import Any

from bco_gym.problem import Problem
from bco_gym.vectoriser.attempt import NotVectorisable

__all__ = ["NotVectorisable", "vectorise"]


def vectorise(player: Any, problem: Problem) -> Any:
    """The batched form of a short-form player. Raises `NotVectorisable` if it has none."""
    from bco_gym.vectoriser.trial import examined  # It imports Numba, which takes time.

    return examined(player, problem)
