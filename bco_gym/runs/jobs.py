"""One learner against one adversary, cut into chunks that any worker can play."""

import hashlib
import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypedDict

from bco_gym.arrays import Array, Indices
from bco_gym.errors import InputError
from bco_gym.game.cost import is_vectorised
from bco_gym.game.match import Match, checkpoint_rounds, dry_run
from bco_gym.loading.players import Loaded
from bco_gym.loading.setting import Setting
from bco_gym.losses import Kink
from bco_gym.problem import Problem
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.chunks import Piece
from bco_gym.runs.estimate import Games

MAX_EPISODES = 10**7
MAX_WORK = 10**13
"""The limit on episodes × horizon × dim, which is about a day's work on one core."""
_CHUNK_WORK = 2**27
_MOST_IN_STEP = 4
"""More would save few further draws, and an interrupted command would lose more work."""


class Identity(TypedDict):
    """All that decides a job's numbers."""

    problem: dict[str, Any]
    learner: str
    adversary: str
    seed: int
    episodes: int
    purpose: str
    traced: bool


@dataclass(frozen=True, eq=False)
class Job:
    setting: Setting
    problem: Problem
    learner: Loaded[Learner[Any]]
    adversary: Loaded[Attack]
    seed: int
    episodes: int
    purpose: str = "play"
    traced: bool = False
    """Whether the first episodes also record their regret over time."""
    fitted_for: float | None = None
    """The δ, or 1 for the mean, for which it also fits the worst comparator to its episodes."""

    def __post_init__(self) -> None:
        work = self.episodes * self.problem.horizon * self.problem.dim
        if work > MAX_WORK:
            raise InputError(
                f"episodes × horizon × dim is {work:.1e}, past the limit of {MAX_WORK:.0e}. "
                "Lower one of them."
            )

    @cached_property
    def identity(self) -> Identity:
        return {
            "problem": self.setting.identity(self.problem),
            "learner": self.learner.identity,
            "adversary": self.adversary.identity,
            "seed": self.seed,
            "episodes": self.episodes,
            "purpose": self.purpose,
            "traced": self.traced,
        }

    @cached_property
    def key(self) -> str:
        labels = f"{self.learner.label} {self.adversary.label}"
        named = [self.identity, labels.replace(os.path.join(os.getcwd(), ""), "")]  # It may move.
        named += [str(self.fitted_for)] if self.fitted_for else []
        return hashlib.sha256(json.dumps(named).encode()).hexdigest()[:16]

    def judged_at(self, point: Array) -> "Job":
        """The same play, with fixed regret counted against this point."""
        setting, problem = self.setting.judged_at(self.problem, point)
        return replace(self, setting=setting, problem=problem, fitted_for=None)

    @property
    def comparator(self) -> list[float]:
        """The point of its fixed regret, in the user's own coordinates."""
        problem, typed = self.problem, self.setting.judge_at
        if isinstance(typed, list):
            return [*map(float, typed)]
        point = problem.comparator if problem.judged_point is None else problem.judged_point
        coordinates: list[float] = problem.domain.to_user(point).tolist()
        return coordinates

    @property
    def screens(self) -> bool:
        """Whether it is the first look at one of many attacks."""
        return self.purpose == "screen"

    @property
    def trusted(self) -> bool:
        return self.learner.trusted and self.adversary.trusted and self.setting.trusted

    @cached_property
    def dry_run(self) -> Match:
        return dry_run(self.problem, self.learner.player, self.adversary.player, self.seed)

    @cached_property
    def times(self) -> Indices:
        """The rounds at which a trace is taken: fewer where each needs a solver."""
        early, even = (8, 65) if self.needs_solver else (32, 251)
        return checkpoint_rounds(self.problem.horizon, early, even)

    @property
    def needs_solver(self) -> bool:
        """Whether the best point of the losses so far is costly to find."""
        loss = self.dry_run.loss
        return self.problem.family.cost != 1 or not loss.certified or isinstance(loss, Kink)

    @property
    def traced_episodes(self) -> int:
        """The most that record their regret over time."""
        return (32 if self.needs_solver else 256) * self.traced

    def games(self) -> Games:
        """For the estimate of a command's time."""
        return Games(self.problem, self.learner.player, [self.dry_run.adversary], self.episodes)

    def chunks(self) -> list[tuple[Piece, float]]:
        """Each chunk's work and its rough seconds. The number of workers does not affect them."""
        problem, match = self.problem, self.dry_run
        size = largest = match.batch_size()
        slow = problem.family.table or not match.batched
        # Small jobs are cut finer than is fastest, so that several cores can share them.
        # Screenings come many at a time, and plain Python's batches are small already.
        # A record of every round makes a batch small enough as it is.
        roomy = size >= 1024 or size < match.capacity()
        if roomy if match.batched else (not self.screens and self.episodes < 2 * size):
            least = min(size // 2, 128) if slow else size // 2
            size = min(size, max(least, -(-self.episodes // 8)))
            # A few episodes that are left over would cost nearly as much as a whole batch.
            parts = max(round(self.episodes / size), -(-self.episodes // largest))
            size = -(-self.episodes // parts) if parts <= 8 else size
        batches = _CHUNK_WORK // (size * problem.horizon * max(problem.dim, 8))
        length = size * (1 if slow else max(1, min(batches, self.episodes // (8 * size))))
        times = tuple(self.times.tolist() if self.traced else ())
        trace = times, self.traced_episodes
        chunks = []
        for start in range(0, self.episodes, length):
            episodes = range(start, min(start + length, self.episodes))
            players = match.learner, (match.adversary,)
            in_step = self._in_step(min(size, len(episodes)))
            work = Piece(
                problem, *players, self.seed, self.purpose, episodes, size, *trace, in_step
            )
            work = replace(work, fitted_for=self.fitted_for)
            chunks.append((work, match.seconds(len(episodes), -(-len(episodes) // size))))
        return chunks

    def _in_step(self, batch: int) -> int:
        """How many such batches may play as `LockstepMatches`."""
        match = self.dry_run
        if is_vectorised(match.learner):
            return match.batch_size() // batch
        # Only the project's own players are known to keep nothing outside their states.
        return min(_MOST_IN_STEP, match.capacity() // batch) if self.trusted else 1
