"""Episodes that share one object of the user's translated class, whose numbers are batched."""

import copy
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Indices
from bco_gym.plumbing.copying import copies_itself
from bco_gym.problem import Problem
from bco_gym.vectoriser import packing
from bco_gym.vectoriser.attempt import ATTEMPT, Attempt, Stop
from bco_gym.vectoriser.containers import Snapshot, UnknownState
from bco_gym.vectoriser.moves import Move
from bco_gym.vectoriser.operators import equip
from bco_gym.vectoriser.packing import PackedState
from bco_gym.vectoriser.translation import Translation
from bco_gym.vectoriser.trimmed_lists import Lookback

equip()


@dataclass(eq=False)
class PackedGroup:
    """Episodes on their way from one group to another."""

    places: Indices
    state: PackedState
    generators: Any

    def take(self, rows: Indices) -> "PackedGroup":
        return PackedGroup(
            self.places[rows], self.state.take(rows), self.generators.take(rows, axis=0)
        )


def merged(groups: list[PackedGroup]) -> list[PackedGroup]:
    """The same episodes in as few groups as their structures allow."""
    alike: dict[Any, list[PackedGroup]] = {}
    for group in groups:
        alike.setdefault(group.state.structure, []).append(group)
    return [
        PackedGroup(
            np.concatenate([group.places for group in same]),
            packing.joined([group.state for group in same], [len(group.places) for group in same]),
            np.concatenate([group.generators for group in same]),
        )
        if len(same) > 1
        else same[0]
        for same in alike.values()
    ]


class Group:
    def __init__(self, packed: PackedGroup, translation: Translation) -> None:
        self.places, self.generators = packed.places, packed.generators
        self.translation = translation
        self._packed: PackedGroup | None = packed
        """The group in packed form, until it changes. That spares a snapshot and a packing."""
        self._holder: list[Any] | None = None
        """A list of the user's object alone, once it has been unpacked."""

    @property
    def holder(self) -> list[Any]:
        if self._holder is None:
            assert self._packed
            self._holder = packing.unpack(self._packed.state, self.translation, len(self.places))
        return self._holder

    def packed(self) -> PackedGroup:
        if self._packed is None:
            state = packing.pack(self.holder, self.translation)
            return PackedGroup(self.places, state, self.generators)
        return self._packed

    def begin(self, factory: Any, problem: Problem) -> Attempt:
        """Make the user's object."""

        def make() -> None:
            translation = self.translation
            self.holder.append(translation.of(factory)(translation.of(problem), translation.rng))

        return self._attempt(make)

    def play(self, move: Move, answers: Any) -> Attempt:
        def act() -> None:
            move.on_group(self.holder[0], self.places, answers)

        return self._attempt(act, move.attribute)

    def _attempt(self, act: Callable[[], None], reads: str | None = None) -> Attempt:
        """If the attempt stops with labels, `undo` must follow."""

        def prepared() -> None:
            holder = self.holder
            if not (reads and self._is_stored(holder[0], reads)):
                self._before = self._packed or Snapshot(holder, self.translation), self.generators
                self._packed, ATTEMPT.get().ran_code = None, True
            act()

        attempt = self.protected(prepared)
        self.generators = attempt.generators
        return attempt

    def _is_stored(self, member: Any, name: str) -> bool:
        """Whether reading this attribute runs none of the user's code."""
        for base in type(member).__mro__:
            if name in vars(base):
                return False
        return name in self.translation.fields(member)

    def protected(self, work: Callable[[], object]) -> Attempt:
        """Do something with the group's objects. Whatever goes wrong becomes the attempt's stop."""
        attempt = Attempt(len(self.places), self.generators, self.translation.precedents)

        def run() -> None:
            ATTEMPT.set(attempt)
            try:
                work()
            except UnknownState as stop:
                stop.place = self._place_of(stop.item)
            except Stop:
                pass
            except (Exception, SystemExit) as error:
                Stop.after(error)

        self.translation.quiet.copy().run(run)
        return attempt

    def _place_of(self, item: Any) -> str:
        fields = self.translation.fields(self.holder[0]) if self.holder else {}
        return next((self.translation.place_of(x) for x in fields if fields[x] is item), "")

    def undo(self, attempt: Attempt) -> PackedGroup:
        """The episodes as they were before the attempt. The group itself is spent."""
        before, self.generators = self._before
        for array, where, content in reversed(attempt.overwritten):
            array[where] = content
        if isinstance(before, PackedGroup):
            return before
        before.restore()
        return self.packed()

    def trim_lists(self, lookback: Lookback) -> None:
        if Snapshot(self.holder, self.translation).trim_lists(lookback):
            self._packed = None

    def copied(self) -> PackedGroup:
        """The copies that particle splitting would make of the plain objects."""
        [member], rng = self.holder, self.translation.rng
        # A deep copy shares its closures with its original, which would tie two episodes together.
        has_closure = any(types.FunctionType in node[1:2] for node in self.packed().state.nodes)
        if has_closure:
            raise Stop("a batch cannot copy an object that has a closure")
        before, own_way = ATTEMPT.get().generators, copies_itself(member)
        if hasattr(type(member), "copy") and not own_way:
            raise Stop("a batch cannot tell what this method `copy` is for")
        made = member.copy(rng=rng) if own_way else copy.deepcopy(member, {id(rng): rng})
        state = packing.pack([made], self.translation)
        if ATTEMPT.get().generators is not before:
            raise Stop("a batch cannot copy an object that draws as it is copied")
        return PackedGroup(self.places, state, self.generators)
