"""Episodes that share one object, whose numbers are batched."""

import contextvars
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Indices
from bco_gym.vectoriser import anatomy, generators
from bco_gym.vectoriser.anatomy import Anatomy
from bco_gym.vectoriser.attempt import ATTEMPT, Attempt, Stop
from bco_gym.vectoriser.batched import PYTHON, SCALAR, Batched
from bco_gym.vectoriser.containers import Snapshot
from bco_gym.vectoriser.draws import Draws
from bco_gym.vectoriser.moves import Move, Seat
from bco_gym.vectoriser.operators import equip
from bco_gym.vectoriser.past import Reach
from bco_gym.vectoriser.shadow import Shadows

equip()
RNG: Any = Draws()


@dataclass(eq=False)
class Part:
    """Episodes that are taken apart, on their way from one cohort or plain object to another."""

    places: Indices
    state: Anatomy
    generators: Any

    @classmethod
    def of_plain(cls, place: int, seat: Seat, rng: Any, shadows: Shadows) -> "Part":
        words = np.array([generators.words_of(rng)], np.uint64)
        return cls(np.array([place]), anatomy.dissect(seat, rng, shadows), words)

    def take(self, rows: Indices) -> "Part":
        return Part(self.places[rows], self.state.take(rows), self.generators[rows])

    def plain(self, row: int, shadows: Shadows) -> tuple[Seat, np.random.Generator]:
        rng = generators.restored(self.generators[row])
        return anatomy.assemble(self.state.take(np.array([row])), rng, shadows, None), rng

    def whole(self, row: int, shadows: Shadows) -> "Part":
        """One episode, with nothing put away."""
        return Part.of_plain(int(self.places[row]), *self.plain(row, shadows), shadows)


def merged(parts: list[Part]) -> list[Part]:
    """The same episodes in as few parts as their skeletons allow."""
    alike: dict[Any, list[Part]] = {}
    for part in parts:
        alike.setdefault(part.state.skeleton, []).append(part)
    return [
        Part(
            np.concatenate([part.places for part in group]),
            anatomy.joined([part.state for part in group], [len(part.places) for part in group]),
            np.concatenate([part.generators for part in group]),
        )
        if len(group) > 1
        else group[0]
        for group in alike.values()
    ]


class Cohort:
    def __init__(self, part: Part, shadows: Shadows, batch: int = 0) -> None:
        self.places, self.generators, self.shadows = part.places, part.generators, shadows
        self.batch = batch
        # Python's own floats never warn, so a batch must not. Entering `np.errstate` is slow.
        self._quiet = contextvars.copy_context()
        self._quiet.run(np.seterr, all="ignore")
        self.seat = anatomy.assemble(part.state, RNG, shadows, len(part.places))
        self._source: Part | None = part
        """What it was made from, until it moves. That spares a snapshot and a dissection."""
        everyone = len(self.places) == batch and (self.places == np.arange(batch)).all()
        self.index: Any = slice(None) if everyone else part.places
        """`places` as an index, which is quicker where they are the whole batch in order."""

    def part(self, keep_views: bool = True) -> Part:
        if self._source and keep_views:
            return self._source
        state = anatomy.dissect(self.seat, RNG, self.shadows, keep_views)
        return Part(self.places, state, self.generators)

    def put_away(self, reach: Reach) -> None:
        """Keep no more of each list at hand than the code reads back."""
        size, cuts = len(self.places), []
        if not (pasts := Snapshot(self.seat, self.shadows).pasts(reach, size)):
            return
        for past in pasts:
            if (count := len(past._recent) - reach[past._name]) > 0:
                old = [past._chunk, past._row, past._recent[: int(count)]]
                cuts.append((past, old[2], anatomy.dissect(old, RNG, self.shadows)))
                del past._recent[: int(count)]
        rest = anatomy.dissect(self.seat, RNG, self.shadows)
        held = [*rest.identities, *(key for *_, chunk in cuts for key in chunk.identities)]
        apart = len(set(held)) == len(held)
        for past, entries, chunk in cuts:
            if apart:
                past._chunk = Batched(np.full(size, chunk), SCALAR)
                past._row, past._count = (
                    Batched(np.arange(size), PYTHON),
                    past._count + len(entries),
                )
            else:  # An entry has another name, through which it may still change.
                past._recent[:0] = entries
                reach[past._name] += reach[past._name] < 4  # Often it is only the latest `center`.
        self._source = None

    def attempt(self, move: Move) -> Attempt:
        """Make the move. If the attempt has a `stop`, `undo` must follow."""
        before = self._source or Snapshot(self.seat, self.shadows)
        self._before = before, self.generators
        self._source = None
        attempt = Attempt(len(self.places), self.generators)
        self._quiet.copy().run(self._run, move, attempt)
        self.generators = attempt.generators
        return attempt

    def _run(self, move: Move, attempt: Attempt) -> None:
        ATTEMPT.set(attempt)
        try:
            move.record(move.together(self.seat, self.index), self.index)
        except Stop:
            pass
        except (Exception, SystemExit) as error:
            Stop.after(error)

    def undo(self, attempt: Attempt) -> Part:
        """The episodes as they were before the attempt. The cohort itself is spent."""
        before, self.generators = self._before
        for array, content in reversed(attempt.overwritten):
            array[...] = content
        if isinstance(before, Part):
            return before
        before.restore()
        return self.part()
