"""A stored episode, played again alone, tells whether the same code is playing.

An adaptive attack turns a difference in the last bit into a percent of regret. So two plays are
judged by their first difference, which is tiny where rounding is the cause.
"""

import sys
from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array
from bco_gym.errors import InputError, PlayerError
from bco_gym.game.cost import is_vectorised
from bco_gym.loading.check_game import ROUNDING, CheckGame
from bco_gym.runs.chunks import course_rounds
from bco_gym.runs.episode import rewatch
from bco_gym.runs.jobs import Job
from bco_gym.vectoriser import NotVectorisable

EARLY = 32
"""Up to this round nearly every one is recorded, so a rounding error is seen before it grows."""


@dataclass(frozen=True)
class Divergence:
    """Where a second play of an episode first differs from the stored one."""

    round: int
    beyond_rounding: bool
    """Whether the first difference is too large to come from rounding."""
    gap: float
    """Between the two plays' fixed regrets, after that round."""

    def __str__(self) -> str:
        return f"the fixed regret first differs by round {self.round:,}, and by {self.gap:.2g}"


@dataclass(frozen=True)
class Witness:
    """One episode of a run, recorded so that playing it again shows whether anything changed."""

    episode: int
    course: list[float]
    """Its fixed regret at each of `course_rounds`."""

    @classmethod
    def worst_of(cls, hindsight: Array, course: Array, first: int = 0) -> "Witness":
        """The episode with the highest hindsight regret, among those from number `first` on."""
        return cls(first + int(hindsight.argmax()), course.tolist())

    def divergence(self, job: Job, until: int | None = None) -> Divergence | None:
        """Where the job's players leave this course. None if they follow it to the last bit."""
        times = np.array(course_rounds(min(until or job.problem.horizon, job.problem.horizon)))
        times = times if times[-1] == job.problem.horizon else times[:-1]
        scale = job.problem.lipschitz * job.problem.domain.outer_radius
        scale *= ROUNDING if _rounding_depends_on_the_batch(job) else 1e-7
        for match, stored in zip(rewatch(job, self.episode, times), self.course, strict=False):
            if gap := abs(match.game.ledger.fixed[0] - stored):
                return Divergence(match.game.t - 1, bool(gap > scale), float(gap))
        return None

    def check_resumed(self, job: Job) -> None:
        """Refuse to add to episodes that other code played."""
        divergence = self.divergence(job)
        # A user's batched player may round by the size of its batch, from any round on.
        if (
            divergence
            and divergence.beyond_rounding
            and (divergence.round <= EARLY or not _rounding_depends_on_the_batch(job))
        ):
            raise InputError(
                f"The folder's episode {self.episode} of {job.learner.label} against "
                f"{job.adversary.label} now plays differently, by round {divergence.round}. "
                "Something that they depend on has changed. Choose another --out."
            )
        if divergence and (divergence.beyond_rounding or not _rounding_depends_on_the_batch(job)):
            print(
                f"The folder's episode {self.episode} drifts when it is played again: "
                f"{divergence}. The cause is not known. Rounding could do that, so the stored "
                "episodes are kept. Choose another --out to play them afresh.",
                file=sys.stderr,
            )

    def check_played(self, job: Job) -> None:
        """A run's worst episode takes rare branches, where the first checks may not have looked."""
        if divergence := self.divergence(job):
            by_role = {"learner": job.learner, "adversary": job.adversary}
            suspects = [f"{role} {p.label}" for role, p in by_role.items() if not p.trusted]
            player = f"The {' or the '.join(suspects or ['domain or loss'])}"
            players = job.dry_run.learner, job.dry_run.adversary
            game = CheckGame(job.problem, *players, job.problem.horizon, job.seed, job.purpose)
            game.check(player, self.episode)
            if divergence.beyond_rounding and any(map(is_vectorised, players)):
                raise NotVectorisable(
                    f"{player} plays slowly, one episode at a time, as its episode {self.episode} "
                    f"differs in a batch by round {divergence.round}."
                )
            if divergence.beyond_rounding and not _rounding_depends_on_the_batch(job):
                raise PlayerError(
                    f"{player} plays episode {self.episode} differently alone and in its batch, by "
                    f"round {divergence.round}. Keep all state on self, not on the class or in a "
                    "global, and draw only from the `rng` that it is given."
                )


def _rounding_depends_on_the_batch(job: Job) -> bool:
    return not all(p.trusted or p.player.short_form for p in (job.learner, job.adversary))
