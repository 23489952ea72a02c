"""One call that the game makes of a player, and the answers of all episodes to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.vectoriser.attempt import Obstacle
from bco_gym.vectoriser.batched import Batched, as_batched

_EPISODE_LAST = {1: (0,), 2: (1, 0), 3: (1, 2, 0)}

Seat = list[Any]
"""Holds the user's object. Before the first move it holds the factory, the problem and `rng`."""


@dataclass(eq=False, slots=True)
class Move:
    t: int
    act: Callable[..., Any]
    """Takes a seat, and then a row of each of the inputs."""
    inputs: tuple[Any, ...] = ()
    answers: Any = None
    """Receives the results, with the episode on its last axis, as the game's batches have it."""

    def plainly(self, seat: Seat, place: int) -> Any:
        return self.act(seat, *[given[place].copy() for given in self.inputs])

    def together(self, seat: Seat, places: Any) -> Any:
        return self.act(
            seat, *[Batched(np.array(given[places], order="C")) for given in self.inputs]
        )

    def record(self, answer: Any, places: Any) -> None:
        if self.answers is not None:
            _write(answer, self.answers, places)

    def matches(self, answer: Any, place: int) -> bool:
        """Whether a plain answer is the one that was recorded for its episode."""
        if self.answers is None:
            return True
        plain, recorded = np.asarray(answer), self.answers[..., place]
        return plain.tobytes() == recorded.tobytes() or (
            plain.size == recorded.size
            and plain.dtype.kind in "fi"
            and np.array_equal(plain.ravel(), recorded.ravel(), equal_nan=True)
        )


def _write(answer: Any, answers: Any, places: Any) -> None:
    if type(answer) in (tuple, list) and answers.ndim == 3 and len(answer) == len(answers) > 1:
        for index in range(len(answer)):
            _write(answer[index], answers[index], places)
        return
    plain = type(places) is int
    if type(answer) is not Batched and hasattr(answer, "gradient"):
        raise Obstacle("it returns loss objects. Only tilts and rows can play as one batch")
    data = np.asarray(answer)[None] if plain else as_batched(answer).data
    if data.ndim == 2 and answers.ndim == 3 and len(answers) == 1:
        answers = answers[0]  # A single query may come bare.
    if data.shape[1:] != answers.shape[:-1] or data.dtype not in (answers.dtype, np.int64):
        raise Obstacle("its answer is not an array of float64 in the usual shape. Return one")
    answers[..., places] = data[0] if plain else data.transpose(_EPISODE_LAST[data.ndim])


def begin(seat: Seat) -> None:
    factory, problem, rng = seat
    seat[:] = [factory(problem, rng)]
