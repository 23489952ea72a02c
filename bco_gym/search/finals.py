"""The last race of a search, in which the islands' champions all meet the same new episodes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.problem import Regret
from bco_gym.runs.steps import Steps
from bco_gym.search.arena import Arena
from bco_gym.search.islands import Island
from bco_gym.search.objective import Statistic
from bco_gym.search.space import Estimate, Space

_FIRST_EPISODE = 10**10
_PRECISION = 0.008
"""The race ends once the leaders' standard errors are this share of their figures."""


@dataclass(eq=False)
class Finalist:
    island: Island
    space: Space
    candidate: Any
    estimates: dict[Regret, Estimate]
    """What its own search measured, until it has raced."""
    regrets: dict[Regret, Array] = field(default_factory=dict)


def finalists(islands: Sequence[Island], statistic: Statistic) -> list[Finalist]:
    """Each space's champions for each regret.

    A quantile takes so many episodes to measure that only the likeliest one can have enough.
    """
    chosen: list[Finalist] = []
    most = None if statistic.delta is None else 1
    for island in islands:
        for space in island.spaces:
            own: dict[bytes, Finalist] = {}
            for kind in island.aims:
                for candidate in space.champions(kind)[:most]:
                    key = candidate.tobytes() if isinstance(candidate, np.ndarray) else candidate
                    unknown = dict.fromkeys(island.aims, Estimate(-math.inf, 0.0))
                    finalist = own.setdefault(key, Finalist(island, space, candidate, unknown))
                    finalist.estimates[kind] = space.best(kind)
            chosen += own.values()
    return chosen


def race(arena: Arena, entrants: Sequence[Finalist], statistic: Statistic) -> Steps[None]:
    """The episodes double for each that may be its island's best, until their figures are clear."""
    least = 16 if statistic.delta is None else math.ceil(3 / statistic.delta)
    racing, played = list(entrants), 0
    while racing and (more := min(max(least, 2 * played), arena.left // len(racing))) >= 2:
        episodes = _FIRST_EPISODE + played + np.arange(more)
        results = yield from arena.play([f.space.tryout(f.candidate, episodes) for f in racing])
        played += more
        for finalist, regrets in zip(racing, results, strict=True):
            for kind in finalist.estimates:
                sample = np.concatenate([finalist.regrets.get(kind, ()), regrets[kind]])
                finalist.regrets[kind] = sample
                finalist.estimates[kind] = Estimate.of(sample, statistic)
        racing = [f for f in racing if any(_undecided(f, racing, kind) for kind in f.estimates)]
        if arena.left < len(racing) * played // 2:
            return


def leader(entrants: Sequence[Finalist], kind: Regret) -> Finalist:
    """Of equals, the first."""
    return max(entrants, key=lambda finalist: finalist.estimates[kind].doubted)


def _undecided(finalist: Finalist, racing: Sequence[Finalist], kind: Regret) -> bool:
    own = finalist.estimates[kind]
    rivals = [other for other in racing if other.island is finalist.island]
    vague = own.error > _PRECISION * abs(own.figure)
    return vague and not leader(rivals, kind).estimates[kind].beats(own, 0.0)
