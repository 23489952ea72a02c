"""Independent searches, which share nothing but their batches. Their gap is the search's luck.

Each island searches every space of attacks, and gives a space generations for as long as it gains.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bco_gym.problem import Regret
from bco_gym.runs.steps import Steps
from bco_gym.search.arena import Arena
from bco_gym.search.objective import Statistic
from bco_gym.search.space import Estimate, Space

AGREEMENT = 0.05
"""Searches agree if their figures differ by at most this share of the best."""
_GAIN = 0.015
"""A rise by less than this share of the island's best figure is no gain."""
_WEAKNESS = 0.05
"""The learner has shown a weakness once an attack beats the usual ones by this share."""
_FIRST_GENERATIONS, _EXPLORING_SHARE = 2, 0.25
"""Until it has, each space gets so many generations, or what this share of the budget buys."""
_CHEAP_ROUNDS = 10**6
"""So few rounds are not worth saving, so a small budget is not cut to that share."""
_PATIENCE = 6
"""From then on, a space stops once it has gained too little in so many generations."""
_CONFIRMED_PATIENCE = 3
"""The same, where the islands have reached one figure by different ways."""
_NOISY, _NOISY_PATIENCE = 0.008, 14
"""Where the best figure's standard error is this share of it, gains take long to show."""
_FAR_BEHIND, _SHORT_PATIENCE = 0.3, 2
"""A space that climbs by small steps gets less time while it is this share behind."""


@dataclass(frozen=True)
class Effort:
    """How a stage of the search divides its episodes."""

    founders: int
    """The random programs of each island's first generation."""
    size: int
    """The episodes of one generation, for each space of each island."""
    reserve: int
    """What is kept for the final race."""
    persistent: bool
    """Whether spaces go on for as long as they gain, even where no weakness has shown."""

    @classmethod
    def of(cls, episodes: int, statistic: Statistic, persistent: bool = False) -> "Effort":
        founders = min(max(episodes // 16, min(episodes // 6, 400)), 4096)
        reserve = episodes // (10 if statistic.delta is None else 4)
        return cls(founders, min(max(episodes // 48, 64), 768), reserve, persistent)


@dataclass(eq=False)
class _Course:
    """How one space has fared on one regret."""

    records: list[float] = field(default_factory=list)
    """After each generation: its figure at its last gain."""

    def add(self, estimate: Estimate, scale: float) -> None:
        record = self.records[-1] if self.records else -math.inf
        figure = estimate.doubted
        self.records.append(figure if figure > record + _GAIN * scale else record)

    def gain(self, generations: int) -> float:
        """Over the last so many."""
        if len(self.records) <= generations:
            return math.inf
        return self.records[-1] - self.records[-1 - generations]


class Island:
    def __init__(
        self, spaces: Sequence[Space], aims: Mapping[Regret, float], weak: bool = False
    ) -> None:
        """`aims` has each regret to search on, with what is known to be forced already."""
        self.spaces, self.aims, self._weak = spaces, aims, weak
        self.courses = {(space, kind): _Course() for space in spaces for kind in aims}

    def best(self, kind: Regret) -> Estimate:
        return max((space.best(kind) for space in self.spaces), key=lambda e: e.doubted)

    def found_weakness(self) -> bool:
        """Whether an attack beats what is known, on any regret."""
        if not all(course.records for course in self.courses.values()):
            return False
        return self._weak or any(
            self.best(kind).beats(self._known(kind), _WEAKNESS) for kind in self.aims
        )

    def _known(self, kind: Regret) -> Estimate:
        """Where no figure was given, the usual attacks set the standard."""
        if math.isfinite(self.aims[kind]):
            return Estimate(self.aims[kind], 0.0)
        return max(space.usual(kind) for space in self.spaces)

    def gaining(self, space: Space, kind: Regret, confirmed: bool) -> bool:
        """Whether it still rises, and at that pace would soon be the island's best."""
        best = self.best(kind)
        behind, scale = max(best.figure - space.best(kind).figure, 0), abs(best.figure)
        patience = _CONFIRMED_PATIENCE if confirmed else _PATIENCE
        if best.error > _NOISY * scale:
            patience = _NOISY_PATIENCE
        if space.gradual and behind > _FAR_BEHIND * scale:
            patience = _SHORT_PATIENCE
        return 5 * self.courses[space, kind].gain(patience) > behind

    def rising(self, kind: Regret) -> bool:
        """Whether its best figure rose by more than searches may differ, in its last
        generations."""
        best = self.best(kind).figure
        return self.found_weakness() and any(
            space.best(kind).figure == best
            and self.courses[space, kind].gain(2) > AGREEMENT * abs(best)
            for space in self.spaces
        )

    def note(self, space: Space, aims: Sequence[Regret]) -> None:
        for kind in aims:
            self.courses[space, kind].add(space.best(kind), abs(self.best(kind).figure))


def climb(arena: Arena, islands: Sequence[Island], effort: Effort) -> Steps[None]:
    """Generations, until no space gains or only the reserve is left."""
    while True:
        due = [*_due(arena, islands, effort)]
        if not due or (arena.played and arena.left - effort.reserve < effort.size * len(due)):
            return
        # Much of a batch's time does not depend on its size, so the last spaces get larger ones.
        size = min(
            effort.size * (2 if len(due) <= 2 else 1), (arena.left - effort.reserve) // len(due)
        )
        size = max(size, effort.size)
        asked = [space.ask(size, aims, island.found_weakness()) for island, space, aims in due]
        results = iter((yield from arena.play([tryout for some in asked for tryout in some])))
        for (_, space, _), tryouts in zip(due, asked, strict=True):
            space.tell([next(results) for _ in tryouts])
        for island, space, aims in due:
            island.note(space, aims)


def _due(
    arena: Arena, islands: Sequence[Island], effort: Effort
) -> Iterator[tuple[Island, Space, list[Regret]]]:
    """The spaces that get another generation, each with the regrets that it aims at."""
    cheap = _CHEAP_ROUNDS / arena.problem.horizon
    exploring = arena.played < max(_EXPLORING_SHARE * arena.episodes, cheap)
    weak = effort.persistent or any(island.found_weakness() for island in islands)
    confirmed = {kind: _agree(islands, kind) for kind in islands[0].aims}

    def goes_on(island: Island, place: int, kind: Regret) -> bool:
        space = island.spaces[place]
        if len(island.courses[space, kind].records) < _FIRST_GENERATIONS:
            return True
        if not weak:
            return exploring
        return island.gaining(space, kind, confirmed[kind]) or _lags(island, place, kind, islands)

    for island in islands:
        for place, space in enumerate(island.spaces):
            if aims := [kind for kind in island.aims if goes_on(island, place, kind)]:
                yield island, space, aims


def _agree(islands: Sequence[Island], kind: Regret) -> bool:
    figures = [island.best(kind).figure for island in islands]
    return max(figures) - min(figures) <= _GAIN * abs(max(figures))


def _lags(island: Island, place: int, kind: Regret, islands: Sequence[Island]) -> bool:
    """If so, it knows that this space has more to find, but not where."""
    own, leader = island.best(kind), max(islands, key=lambda other: other.best(kind).doubted)
    theirs = leader.spaces[place].best(kind)
    return theirs.beats(own, 0.7 * AGREEMENT) and not leader.best(kind).beats(theirs, _FAR_BEHIND)
