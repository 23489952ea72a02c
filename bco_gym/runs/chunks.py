"""The piece of work that a worker plays: some episodes of one learner, and what is kept of them."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.errors import InputError
from bco_gym.game.ledger import Ledger
from bco_gym.game.lockstep import LockstepMatches
from bco_gym.problem import PerRegret, Problem, Regret, regret_key
from bco_gym.protocols import Adversary, Learner
from bco_gym.runs.comparators import MEAN, MOST_SUMMARIES, WIDEST_SUMMARY, Comparators, fit_key
from bco_gym.runs.failures import or_error
from bco_gym.runs.sums import GroupSums

Chunk = dict[str, Any]
"""Named arrays. Each regret has its `regret_key` and, if the chunk is traced, its `trace_key`."""

PAID = "paid"
"""Where a traced chunk has the sum of the charges at each of its times."""


def trace_key(kind: Regret) -> str:
    return f"trace_{kind}"


@dataclass(frozen=True, eq=False)
class Piece:
    """The work that gives one `Chunk` for each of its adversaries."""

    problem: Problem
    learner: Learner[Any]
    adversaries: tuple[Adversary, ...]
    seed: int
    purpose: str
    episodes: range
    batch: int
    """The episodes that play each adversary at once."""
    times: tuple[int, ...]
    """The rounds at which a trace is taken."""
    traced: int
    """The episodes with numbers below this get one."""
    in_step: int
    """The most adversaries that are worth playing at once."""
    fitted_for: float | None = None
    """The δ for which each batch fits a comparator, if it does."""

    @property
    def at_once(self) -> int:
        """The episodes of its largest batch against one adversary."""
        return min(self.batch, len(self.episodes))

    def play(self, tolerant: bool) -> list[Chunk | InputError]:
        """A chunk for each adversary. With `tolerant`, one that fails gives its error."""
        played = or_error(partial(_play, self)) if tolerant else _play(self)
        if not isinstance(played, InputError):
            return [*played]
        if len(self.adversaries) == 1:
            return [played]
        return [replace(self, adversaries=(one,)).play(tolerant)[0] for one in self.adversaries]


def lockstep_groups(
    pieces: Sequence[Piece], seconds: Sequence[float], workers: int
) -> list[list[int]]:
    """The pieces' indices, in groups that play as `LockstepMatches`. That changes no episode.

    Like pieces get their share of the workers by their `seconds`. The longest group comes first,
    so that no worker is left with it at the end.
    """

    def cost(places: Iterable[int]) -> float:
        return math.fsum(seconds[place] for place in places)

    alike: dict[object, list[int]] = {}
    for place, piece in enumerate(pieces):
        game = id(piece.problem), id(piece.learner), piece.seed, piece.purpose
        key = game, piece.episodes, piece.at_once, piece.times, piece.fitted_for
        alike.setdefault(key if piece.in_step > 1 else place, []).append(place)
    groups, whole = [], cost(range(len(pieces)))
    for places in alike.values():
        most = min(pieces[place].in_step for place in places)
        share = math.ceil(workers * (cost(places) / whole))
        count = min(len(places), share * math.ceil(len(places) / (most * share)))
        groups += [places[start::count] for start in range(count)]
    return sorted(groups, key=cost, reverse=True)


def joined(pieces: Sequence[Piece]) -> Piece:
    """One piece with the adversaries of all, which must be alike in everything else."""
    return replace(pieces[0], adversaries=sum((piece.adversaries for piece in pieces), ()))


def course_rounds(horizon: int) -> list[int]:
    """The rounds at which a run's worst episode is recorded. They are part of the stored format."""
    rounds = [1]
    while rounds[-1] < horizon:
        rounds.append(min(horizon, rounds[-1] + 1 + rounds[-1] // 16))
    return rounds


@dataclass
class _Batch:
    """What is noted of one batch against one adversary while it plays."""

    ledger: Ledger
    episodes: Indices
    times: tuple[int, ...]
    traced: int
    """So many of its first episodes get a trace."""
    course: list[Array] = field(default_factory=list)
    """The fixed regret at each of the `course_rounds` so far."""
    snapshots: list[dict[Regret, Array]] = field(default_factory=list)
    """The regrets at each of the `times` so far, but for the last."""
    paid: list[Array] = field(default_factory=list)

    def trace(self, kind: Regret, final: Array) -> Array:
        return np.vstack([self._before_the_end(kind), final[: self.traced]])

    def _before_the_end(self, kind: Regret) -> Array:
        if self.ledger.accounts[kind].recalls:
            return self.ledger.course(kind, np.array(self.times), self.traced)[:-1]
        noted, source = (
            np.array([s[kind] for s in self.snapshots]),
            self.ledger.problem.source_of(kind),
        )
        return noted if source == kind else self._before_the_end(source) - noted


@dataclass
class _Record:
    """What is kept of all the batches against one adversary."""

    arrays: Chunk = field(default_factory=dict)
    sums: GroupSums = field(default_factory=GroupSums)
    worst: float = -math.inf
    checked_plainly: int = 0
    liberties: Counter[str] = field(default_factory=Counter)

    def add(self, batch: _Batch, fitted_for: float | None) -> None:
        """Call it once the batch has played its last round."""
        regrets = batch.ledger.regrets()
        for kind, final in regrets.items():
            self._append(regret_key(kind), final)
            if batch.traced:
                self._append(trace_key(kind), batch.trace(kind, final))
        if batch.traced:
            self._append(PAID, np.array([*batch.paid, batch.ledger.paid[: batch.traced]]))
        if regrets.hindsight.max() > self.worst:
            self.worst = regrets.hindsight.max()
            self.arrays["course"] = np.array(batch.course)[:, regrets.hindsight.argmax()].copy()
        if batch.ledger.variation:
            self._append("variation", batch.ledger.variation.total)
        total = batch.ledger.total
        assert total is not None
        if (summary := total.summary()) is not None:
            self.sums.add_episodes(summary, batch.episodes)
        if fitted_for and batch.episodes[0] < MOST_SUMMARIES:
            short = isinstance(summary, np.ndarray) and summary.shape[1] <= WIDEST_SUMMARY
            if summary is not None and short and total.from_summary(total.problem, summary):
                self._append("summaries", summary.T)
            else:
                self._fit_comparators(batch.ledger, regrets, fitted_for)

    def _fit_comparators(self, ledger: Ledger, regrets: PerRegret[Array], delta: float) -> None:
        assert ledger.total is not None
        tried = Comparators(ledger.total, ledger.fixed, regrets.hindsight, many=False)
        for kind in filter(ledger.problem.is_fixed, regrets):
            for level in {delta, MEAN}:
                [fit, *_] = tried.fits(regrets[kind], level)
                self._append(fit_key(kind, level), fit.row()[:, None])

    def chunk(self) -> Chunk:
        counts = {"checked_plainly": self.checked_plainly, **self.liberties}
        return self.arrays | self.sums.arrays() | counts

    def _append(self, key: str, by_episode: Array) -> None:
        earlier = [self.arrays[key]] if key in self.arrays else []
        self.arrays[key] = np.concatenate([*earlier, by_episode], axis=-1)


def _play(piece: Piece) -> list[Chunk]:
    problem, players = piece.problem, (piece.learner, piece.adversaries)
    records, marks = [_Record() for _ in piece.adversaries], set(course_rounds(problem.horizon))
    began = 0.0
    for start in range(0, len(piece.episodes), piece.batch):
        numbers = np.array(piece.episodes[start : start + piece.batch])
        lockstep = LockstepMatches(problem, *players, piece.seed, numbers, piece.purpose)
        traced = int((numbers < piece.traced).sum())
        batches = [_Batch(m.game.ledger, numbers, piece.times, traced) for m in lockstep.matches]
        traced_times = set(piece.times[:-1] if traced else ())
        for t in sorted(marks | traced_times):
            lockstep.play(t)
            began = began or time.time()  # The clock starts after round 1, which loads the kernels.
            for batch in batches:
                if t in marks:
                    batch.course.append(batch.ledger.running("fixed"))
                if t in traced_times:
                    batch.snapshots.append(batch.ledger.snapshot(traced))
                    batch.paid.append(batch.ledger.paid[:traced])
        for record, batch, match in zip(records, batches, lockstep.matches, strict=True):
            record.checked_plainly += match.check_plainly()
            for name, counts in match.learner.liberties_taken(match.learner_state).items():
                record.liberties[name] += int(counts.sum())
            record.add(batch, piece.fitted_for)
    ended = began + (time.time() - began) / len(records)  # The adversaries share the time equally.
    return [record.chunk() | {"began": began, "ended": ended} for record in records]
