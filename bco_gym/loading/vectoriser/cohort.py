"""Episodes that share one object, whose numbers are batched."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Indices
from bco_gym.loading.vectoriser import anatomy, generators
from bco_gym.loading.vectoriser.anatomy import Anatomy
from bco_gym.loading.vectoriser.attempt import ATTEMPT, Attempt, Stop
from bco_gym.loading.vectoriser.containers import Snapshot
from bco_gym.loading.vectoriser.draws import Draws
from bco_gym.loading.vectoriser.moves import Misfit, Move, Seat
from bco_gym.loading.vectoriser.operators import equip
from bco_gym.loading.vectoriser.shadow import Shadows

equip()
RNG = Draws()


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
        self.seat = anatomy.assemble(part.state, RNG, shadows, len(part.places))
        everyone = len(self.places) == batch and (self.places == np.arange(batch)).all()
        self.index: Any = slice(None) if everyone else part.places
        """`places` as an index, which is quicker where they are the whole batch in order."""

    def part(self, keep_views: bool = True) -> Part:
        state = anatomy.dissect(self.seat, RNG, self.shadows, keep_views)
        return Part(self.places, state, self.generators)

    def attempt(self, move: Move) -> Attempt:
        """Make the move. If the attempt has a `stop`, the state is as it was before."""
        self._before = Snapshot(self.seat, self.shadows), self.generators
        attempt = Attempt(len(self.places), self.generators)
        token = ATTEMPT.set(attempt)
        try:
            with np.errstate(all="ignore"):
                move.record(move.together(self.seat, self.index), self.index)
        except Stop:
            pass
        except Misfit:
            Stop("its answer is not float64 numbers of the expected shape. Return those")
        except (Exception, SystemExit) as error:
            Stop.after(error)
        finally:
            ATTEMPT.reset(token)
        self.generators = attempt.generators
        if attempt.stop:
            self.undo(attempt)
        return attempt

    def undo(self, attempt: Attempt) -> None:
        snapshot, self.generators = self._before
        snapshot.restore(attempt.overwritten)
