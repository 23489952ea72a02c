"""All that a batch was told, and a checksum of all that each episode answered.

From this, any episode can be played again by a plain object, from round 1. That is the only way in
which an episode ever becomes a plain object, so no plain object starts from a batch's state.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bco_gym.arrays import Array, Indices, Mask
from bco_gym.errors import USER_ERRORS
from bco_gym.kernels import kernel
from bco_gym.vectoriser.moves import Move

Instances = Any
"""The plain objects of a short-form player, as `loading/short_form.py` holds them."""


class Resampling(NamedTuple):
    """Each place went on from the episode at `indices`, as that object or as a copy of it."""

    indices: Indices
    copies: Mask
    number: int


class Disagreement(Exception):
    """A plain object did not answer as the batch did. The argument is its place in the batch."""


@dataclass(eq=False)
class Transcript:
    checksums: Any
    events: list[Move | Resampling] = field(default_factory=list)
    _room: Array = field(default_factory=lambda: np.empty(0))

    def kept(self, given: Array) -> Array:
        """A copy in C order, for a move's input. Memory comes much faster in large blocks."""
        if given.size > len(self._room):
            self._room = np.empty(given.size * max(1, min(len(self.events), 2**21 // given.size)))
        copy, self._room = self._room[: given.size].reshape(given.shape), self._room[given.size :]
        copy[...] = given
        return copy

    def add(self, move: Move, answers: Any) -> None:
        self.events.append(move)
        if answers is not None:
            _fold(
                self.checksums, answers.reshape(-1, len(self.checksums)).astype(float, copy=False)
            )

    def after(self, resampling: Resampling) -> "Transcript":
        return Transcript(self.checksums[resampling.indices], [*self.events, resampling])

    def replay(self, player: Any, whole: Instances, places: Indices) -> Instances:
        """New plain objects for these places, which have made every move so far.

        `player` makes plain objects, and `whole` has the problem and the stream of all places.
        """
        lineage = [places]
        for event in reversed(self.events):
            if isinstance(event, Resampling):
                lineage.append(event.indices[lineage[-1]])
        rows = lineage.pop()
        plain = player.start(whole.problem, whole.stream.take(rows))
        checksums = np.zeros(len(places), np.uint64)
        for event in self.events:
            if isinstance(event, Resampling):
                rows = lineage.pop()
                for index in np.flatnonzero(event.copies[rows]).tolist():
                    rng = whole.generator_of_copy(int(rows[index]), event.number)
                    plain.members[index], plain.generators[index] = plain.copy_of(index, rng), rng
                continue
            answers: list[Any] = []
            try:
                for given in event.rows_for(plain.members, rows):
                    answers.append(event.act(*given))
                if event.shape is not None:
                    _fold(checksums, _columns(answers))
            except USER_ERRORS as error:
                raise Disagreement(places[len(answers) % len(places)]) from error
        if (differs := checksums != self.checksums[places]).any():
            raise Disagreement(places[differs.argmax()])
        return plain


def _columns(answers: list[Any]) -> Array:
    try:
        return np.array(answers, float).reshape(len(answers), -1).T
    except ValueError:  # Some episodes gave a single query bare, and others in a list.
        return np.array([np.ravel(answer) for answer in answers], float).T


@kernel
def _fold(checksums: Any, answers: Array) -> None:
    """Mix each column of answers into its checksum. A change in any one bit changes the sum."""
    for j in range(answers.shape[0]):
        for i in range(answers.shape[1]):
            bits = np.float64(answers[j, i] + 0.0).view(np.uint64)  # The game takes -0.0 for 0.0.
            mixed = (checksums[i] ^ bits) * np.uint64(0x9E3779B97F4A7C15)
            checksums[i] = mixed ^ (mixed >> np.uint64(32))
