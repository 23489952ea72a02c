"""Plain objects that check the batch. They must agree with it to the last bit."""

import collections
from collections.abc import Callable
from typing import Any

from bco_gym.vectoriser import anatomy, layout
from bco_gym.vectoriser.attempt import Attempt
from bco_gym.vectoriser.cohort import Cohort, Part
from bco_gym.vectoriser.moves import Move, Seat

Play = Callable[[Move, Seat, int], Any]


class Disagreement(Exception):
    """Its argument is the place in the user's code, if that is known."""


class Guards:
    def __init__(self, play: Play) -> None:
        self.play = play
        self.escorts: dict[int, Seat] = {}
        """By place: objects that play whole episodes beside the batch."""
        self.visits: collections.Counter[Any] = collections.Counter()
        self.rows_change = False
        """`matrix[i]` is a copy if i differs between episodes. That matters once rows change."""

    def escort(self, move: Move) -> None:
        for place, seat in self.escorts.items():
            if not move.matches(self.play(move, seat, place), place):
                raise Disagreement("")

    def audit(self, cohort: Cohort, move: Move, attempt: Attempt) -> Cohort:
        """Escorts seldom enter a rare branch. So check each side at its 1st, 4th, 16th... visit.

        Returns the cohort that goes on.
        """
        self.rows_change = self.rows_change or any(
            data.ndim > 2 or (data.ndim == 2 and data.nbytes < layout.owner(data).nbytes)
            for data, _ in attempt.overwritten
        )
        self.visits.update(attempt.turns)
        due = [turn for turn in attempt.turns if _is_power_of_four(self.visits[turn])]
        if not due:
            return cohort
        row = move.t % len(cohort.places)
        place = int(cohort.places[row])
        before = cohort.undo(attempt)
        seat, rng = before.plain(row, cohort.shadows)
        answer = self.play(move, seat, place)
        theirs = Part.of_plain(place, seat, rng, cohort.shadows)
        cohort = Cohort(before, cohort.shadows, cohort.batch)
        stopped = cohort.attempt(move).stop
        ours = cohort.part().whole(row, cohort.shadows)
        if stopped or not (
            move.matches(answer, place)
            and anatomy.same(ours.state, theirs.state)
            and (not self.rows_change or anatomy.same_sharing(ours.state, theirs.state))
            and (ours.generators == theirs.generators).all()
        ):
            code, offset, _ = min(due, key=lambda turn: (self.visits[turn], turn[1]))
            line = next(line for start, end, line in code.co_lines() if start <= offset < end)
            raise Disagreement(f"{code.co_filename}, line {line}")
        return cohort


def _is_power_of_four(count: int) -> bool:
    return count.bit_count() == 1 and count.bit_length() % 2 == 1
