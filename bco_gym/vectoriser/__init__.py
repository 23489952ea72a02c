"""Plays a user's short-form class, unchanged, as one batch: `docs/explanation/vectorising.md`."""

from typing import Any

from bco_gym.problem import Problem
from bco_gym.vectoriser.attempt import NotVectorisable
from bco_gym.vectoriser.pace import LEAST_BATCH

__all__ = ["LEAST_BATCH", "NotVectorisable", "vectorise"]


def vectorise(player: Any, problem: Problem) -> Any:
    """The batched form of a short-form player. Raises `NotVectorisable` if it has none."""
    # The imports are late, as Numba takes time, and a new release may lack what the draws need.
    try:
        from bco_gym.vectoriser.draws import differing_draw

        fault = (name := differing_draw()) and f"rng.{name} gives other numbers"
    except Exception as error:
        fault = " ".join(repr(error).split())[:80]
    if fault:
        raise NotVectorisable(
            f"{player.name} plays slowly, one episode at a time. A batch cannot draw its random "
            f"numbers with the installed versions of NumPy and Numba: {fault}."
        )
    from bco_gym.vectoriser.trial import examined

    return examined(player, problem)
