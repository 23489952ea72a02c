from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, dot, norm, zeros
from bco_gym.kernels import kernel
from bco_gym.losses import Rows
from bco_gym.losses.rows import Candidates, family_of
from bco_gym.policies.views.base import AdversaryView, Observation, clock, squash
from bco_gym.problem import Problem
from bco_gym.protocols import Situation
from bco_gym.streams import Stream


@dataclass(eq=False)
class Follower:
    """Gradient descent on the rows played so far: a stand-in for the leader, with no solver."""

    point: Array
    candidates: Candidates | None = None
    refreshed: Array | None = None
    """The point as of the last refresh."""
    gains: Array | None = None
    """For each candidate, ℓ(z) less its loss there. A large table's would not fit in memory."""
    due: int = 1

    def gains_in(self, part: slice) -> Array:
        if self.gains is not None:
            return self.gains[part]
        assert self.candidates is not None
        assert self.refreshed is not None
        return self.candidates.at_comparator - self.candidates.fits(self.refreshed[part])


@dataclass(frozen=True)
class RowsView(AdversaryView):
    """Plays the row on which the learner does worst, compared with z and the leader.

    a_1 is the leader's share of that comparison. a_2 is a bonus for long rows, which move the
    learner most. The action (0, 0) is `data-hardest`. With `among`, it chooses from a sample of
    so many rows, which it draws again whenever it refreshes the leader's losses.
    """

    among: int | None = None
    plays_rows = True

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return 6, 2

    def start(self, problem: Problem, stream: Stream) -> Follower:
        return Follower(zeros(len(stream), problem.dim))

    def look(self, state: Follower, situation: Situation) -> Observation:
        problem, center, leader = situation.problem, situation.center, state.point
        radius = problem.domain.outer_radius
        observation = np.empty((len(center), 6), order="F")
        observation[:, :2] = clock(problem, situation.t)
        for column, vectors in enumerate((center, leader, center - leader), start=2):
            observation[:, column] = squash(norm(vectors), radius / 4)
        observation[:, 5] = dot(center, leader) / (norm(center) * norm(leader) + 1e-12 * radius**2)
        return Observation(observation, situation)

    def loss(self, state: Follower, observed: Observation, actions: Array) -> Rows:
        problem, center = observed.situation.problem, observed.situation.center
        t, z = observed.situation.t, problem.comparator
        candidates = self._refresh(state, problem, t)
        bonuses = actions[:, 1] * norm(center - z - actions[:, :1] * (state.point - z)) / 4
        places = np.empty(len(center), dtype=np.int64)
        for part in candidates.parts(len(center)):
            fits, gains = candidates.fits(center[part]), state.gains_in(part)
            weights = actions[part, 0], bonuses[part]
            scores = _scores(fits, candidates.at_comparator, gains, candidates.lengths, *weights)
            places[part] = scores.argmax(axis=1)
        loss = Rows(problem, candidates.rows(places))
        step = loss.gradients(state.point) / problem.stiffness(t)
        state.point = problem.domain.nearest(state.point - step)
        return loss

    def _refresh(self, state: Follower, problem: Problem, t: int) -> Candidates:
        """The follower's steps shrink like 1/t, so its gains are refreshed ever more rarely."""
        if state.candidates is None or t >= state.due:
            family = family_of(problem)
            state.candidates = family.candidates(problem.comparator, t, self.among)
            state.refreshed, state.gains, state.due = state.point, None, t + 1 + t // 16
            if self.among or not family.large:
                state.gains = state.gains_in(slice(None))
        return state.candidates


@kernel
def _scores(
    fits: Array, at_comparator: Array, gains: Array, lengths: Array, shares: Array, bonuses: Array
) -> Array:
    scores = np.empty(fits.shape)
    for i in range(len(fits)):
        share, bonus = shares[i], bonuses[i]
        for k in range(len(lengths)):
            scores[i, k] = fits[i, k] - at_comparator[k] + share * gains[i, k] + bonus * lengths[k]
    return scores
