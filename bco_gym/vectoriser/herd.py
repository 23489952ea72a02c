"""The state of a vectorised player: cohorts, and a plain object for each episode that fits none.

An episode's numbers are the same in either form, so how they are arranged changes only the speed.
"""

import collections
import copy
import inspect
import math
from typing import Any, NoReturn

import numpy as np

from bco_gym.arrays import Indices
from bco_gym.errors import InputError, user_frames
from bco_gym.problem import Problem
from bco_gym.streams import Stream
from bco_gym.vectoriser import anatomy, generators
from bco_gym.vectoriser.attempt import NotVectorisable, SideEffect, Slip, Stop, reason_for
from bco_gym.vectoriser.batched import Batched
from bco_gym.vectoriser.cohort import RNG, Cohort, Part, merged
from bco_gym.vectoriser.guards import Disagreement, Guards
from bco_gym.vectoriser.moves import Move, Seat, begin
from bco_gym.vectoriser.past import Reach, Recall
from bco_gym.vectoriser.shadow import Shadows

Factory = Any
Instances = Any
REVIEW_EVERY, _PUT_AWAY_EVERY = 16, 4
# Rough costs, in calls of a plain object.
_ATTEMPT_COST, _NODE_COST, _BYTE_COST = 10, 0.3, 3e-5
_LOOPED = "this function works on one episode at a time. Use NumPy's common ones"


class Herd:
    thrifty = True
    """Whether episodes leave their cohorts where plain objects are quicker."""
    escorted = 1

    def __init__(
        self, empty: Instances, factory: Factory, problem: Problem, stream: Stream, reach: Reach
    ) -> None:
        size = len(stream)
        loners = copy.copy(empty)
        loners.stream, loners.members, loners.generators = stream, [None] * size, [RNG] * size
        self._furnish(factory, loners, reach)
        _, first, again = np.unique(stream.episodes, return_index=True, return_inverse=True)
        words = np.array([generators.words_of(stream.generator(i)) for i in first], np.uint64)
        state = anatomy.dissect([self.factory, problem, RNG], RNG, self.shadows)
        self._arrange([Part(np.arange(size), state, words[again])])
        self._post_escorts()
        self.play(Move(0, begin))
        self._regroup()

    def _furnish(self, factory: Factory, loners: Instances, reach: Reach) -> None:
        self.reach = reach.copy()
        self.factory, self.loners, self.problem = factory, loners, loners.problem
        self.size = len(loners.members)
        self.alone = [place for place, seat in enumerate(loners.members) if seat]
        self.cohorts: list[Cohort] = []
        self.shadows, self.guards = Shadows(*_authors(factory)), Guards(self._play_plainly)
        self.shadows.of((factory, loners.problem, loners.problem.domain))
        self.delays: collections.Counter[tuple[str, str]] = collections.Counter()
        """What each place in the user's code has cost since the last review, with the reason."""
        self.next_regrouping, self.patience = 0, REVIEW_EVERY

    def play(self, move: Move) -> Any:
        try:
            self._play_cohorts(move)
            for place in self.alone:
                move.record(self._play_plainly(move, self.loners.members[place], place), place)
            self.guards.escort(move)
        except Disagreement as error:
            self.check_shared()
            reason = f"a batch and a plain object part ways in round {move.t}. Copy any view"
            raise self.refusal(str(error), reason + " before you change its array") from None
        except Exception as error:
            self._give_up(error)
        return move.answers

    def _give_up(self, error: Exception) -> NoReturn:
        if isinstance(error, InputError):
            raise error
        seats = [cohort.seat for cohort in self.cohorts] + list(filter(None, self.loners.members))
        fields = [field for seat in seats for field in self.shadows.fields(seat[0]).items()]
        name = next((name for name, value in fields for x in error.args[1:] if value is x), "")
        raise self.refusal(name and self.shadows.place_of(name), reason_for(error)) from error

    def stored(self, name: str) -> Any:
        """The data of an attribute, if one array holds it for the whole batch in order."""
        if len(self.cohorts) != 1 or self.cohorts[0].index is self.cohorts[0].places:
            return None
        member = self.cohorts[0].seat[0]
        value = getattr(member, "__dict__", {}).get(name)
        return value.data if type(value) is Batched and not hasattr(type(member), name) else None

    def _play_cohorts(self, move: Move) -> None:
        pending, done, parted = self.cohorts.copy(), [], False
        while pending:
            cohort = pending.pop()
            attempt = cohort.attempt(move)
            for place in attempt.loops:
                self.delays[place, _LOOPED] += len(cohort.places)
            if attempt.stop:
                pending += self._divide(cohort.undo(attempt), attempt.stop)
                parted = True
            else:
                eventful = attempt.turns or attempt.overwritten
                done.append(self.guards.audit(cohort, move, attempt) if eventful else cohort)
        self.cohorts = done
        if parted and len(done) > 1:
            self._arrange([cohort.part() for cohort in done])

    def _divide(self, part: Part, stop: Stop) -> list[Cohort]:
        if isinstance(stop, Slip) or (isinstance(stop, SideEffect) and not self.thrifty):
            raise self.refusal(stop.place, stop.reason)
        if isinstance(stop, Recall):
            if stop.depth > (known := self.reach[stop.name]):
                self.reach[stop.name] = max(stop.depth, 2 * known)
            whole = [part.whole(row, self.shadows) for row in range(len(part.places))]
            return [Cohort(group, self.shadows) for group in merged(whole)]
        if stop.sides is None:
            self.delays[stop.place, stop.reason] += len(part.places)
            self._set_loose(part)
            return []
        sides = (False, True) if stop.sides.dtype == bool else np.unique(stop.sides)
        cost = len(sides) * (_ATTEMPT_COST + _NODE_COST * len(part.state.nodes))
        self.delays[stop.place, stop.reason] += round(cost + _BYTE_COST * part.state.nbytes)
        return [
            Cohort(part.take((stop.sides == side).nonzero()[0]), self.shadows) for side in sides
        ]

    def _play_plainly(self, move: Move, seat: Seat, place: int) -> Any:
        try:
            return move.plainly(seat, place)
        except (Exception, SystemExit) as error:
            if isinstance(error, InputError) and not move.t:
                raise
            self.loners.fail(place, move.t, f"it {user_frames(error)}")

    def _arrange(self, parts: list[Part]) -> None:
        self.cohorts = [Cohort(part, self.shadows, self.size) for part in merged(parts)]

    def _set_loose(self, part: Part) -> None:
        for row, place in enumerate(part.places.tolist()):
            self.loners.members[place], self.loners.generators[place] = part.plain(
                row, self.shadows
            )
        self.alone = sorted([*self.alone, *part.places.tolist()])

    def _post_escorts(self) -> None:
        self.guards.escorts = {}
        for cohort in self.cohorts[:1]:
            part = cohort.part()
            for row, place in enumerate(part.places[: self.escorted].tolist()):
                self.guards.escorts[place] = part.plain(row, self.shadows)[0]

    def review(self, t: int) -> None:
        """Call this after each round."""
        try:
            if t % (_PUT_AWAY_EVERY if self._keeps_lists() else REVIEW_EVERY) == 0:
                for cohort in self.cohorts:
                    cohort.put_away(self.reach)
                if len(self.cohorts) > 1:
                    self._arrange([cohort.part() for cohort in self.cohorts])
            if t % REVIEW_EVERY == 0 or t >= self.problem.horizon:
                self._review(t)
        except Exception as error:
            self._give_up(error)

    def _keeps_lists(self) -> bool:
        """Whether any list that has been met may be put away."""
        return min(self.reach.values(), default=math.inf) < math.inf

    def _review(self, t: int) -> None:
        self.check_shared()
        cost = self.delays.total() / REVIEW_EVERY + _ATTEMPT_COST * len(self.cohorts)
        if self.thrifty:
            self.delays.clear()
        if self.thrifty and self.cohorts and cost > 3 * self.size:
            for cohort in self.cohorts:
                self._set_loose(cohort.part())
            self.cohorts, self.patience = [], 4 * self.patience
            self.next_regrouping = t + self.patience
        elif t >= self.next_regrouping and (self.alone or len(self.cohorts) > 1):
            self._regroup()

    def _regroup(self) -> None:
        """Join all episodes that have come to look alike. Those with few of their kind go alone."""
        try:
            parts = [cohort.part() for cohort in self.cohorts]
            for place in self.alone:
                seat, rng = self.loners.members[place], self.loners.generators[place]
                parts.append(Part.of_plain(place, seat, rng, self.shadows))
                if self._keeps_lists():
                    (cohort := Cohort(parts[-1], self.shadows)).put_away(self.reach)
                    parts[-1] = cohort.part()
        except Exception as error:
            self._give_up(error)
        self.alone, self.cohorts = [], []
        self.loners.members, self.loners.generators = [None] * self.size, [RNG] * self.size
        for part in merged(parts):
            if self.thrifty and len(part.places) < _ATTEMPT_COST / 2:
                self._set_loose(part)
            else:
                self.cohorts.append(Cohort(part, self.shadows, self.size))
        if not self.guards.escorts:
            self._post_escorts()

    def any_member(self) -> Any:
        return (self.cohorts[0].seat if self.cohorts else self.loners.members[0])[0]

    def check_shared(self) -> None:
        if name := self.shadows.changed():
            place = self.shadows.place_of(name)
            raise self.refusal(place, f"it changes {name}. Keep all state on self")
        if place := self.shadows.identity_test:
            raise self.refusal(place, "`is` works on one episode at a time. Test the truth itself")

    def refusal(self, place: str, reason: str) -> NotVectorisable:
        return refusal(self.loners.player, self.factory, place, reason)

    def take(self, indices: Indices) -> "Herd":
        """As `Instances.take`, which makes the twins' generators here too."""
        taken = object.__new__(type(self))
        taken._furnish(self.factory, self.loners.take(indices), self.reach)
        taken.shadows, taken.guards.visits = self.shadows, self.guards.visits
        twins = np.array([rng is not RNG for rng in taken.loners.generators])
        parts = []
        for cohort in self.cohorts:
            rows = np.full(self.size, -1)
            rows[cohort.places] = np.arange(len(cohort.places))
            for copies in (False, True):
                places = ((rows[indices] >= 0) & (twins == copies)).nonzero()[0]
                if len(places):
                    part = cohort.part(keep_views=not copies).take(rows[indices[places]])
                    part.places = places
                    parts.append(part)
                for row, place in enumerate(places.tolist() if copies else ()):
                    part.generators[row] = generators.words_of(taken.loners.generators[place])
                    taken.loners.generators[place] = RNG
        taken._arrange(parts)
        taken._post_escorts()
        return taken

    def __getstate__(self) -> tuple[Factory, Instances, Reach]:
        """Plain objects, as shadows cannot be pickled. The next review joins them again."""
        plain = copy.copy(self.loners)
        plain.members, plain.generators = plain.members.copy(), plain.generators.copy()
        for part in [cohort.part() for cohort in self.cohorts]:
            for row, place in enumerate(part.places.tolist()):
                plain.members[place], plain.generators[place] = part.plain(row, self.shadows)
        return self.factory, plain, self.reach

    def __setstate__(self, state: tuple[Factory, Instances, Reach]) -> None:
        self._furnish(*state)
        self._regroup()


def _authors(factory: Any) -> list[Any]:
    """The method that does the player's work, if it is a class, and then the class or function."""
    target = getattr(factory, "func", factory)
    return [*filter(None, (getattr(target, name, None) for name in ("tell", "choose"))), target]


def refusal(player: str, factory: Any, place: str, reason: str) -> NotVectorisable:
    """Without a place, it names the line where the user's class or function begins its work."""
    if not place:
        code = getattr(inspect.unwrap(_authors(factory)[0]), "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}" if code else "its code"
    return NotVectorisable(f"{player} plays slowly, one episode at a time. In {place}, {reason}.")
