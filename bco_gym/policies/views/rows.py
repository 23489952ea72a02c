from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, dot, norm, zeros
from bco_gym.losses import Rows
from bco_gym.losses.rows import family_of
from bco_gym.policies.views.base import AdversaryView, Observation, clock, squash
from bco_gym.problem import Problem
from bco_gym.protocols import Situation
from bco_gym.streams import Stream


@dataclass(eq=False)
class Follower:
    """Gradient descent on the rows played so far: a stand-in for the leader, with no solver."""

    point: Array
    gains: Array
    """For each row, ℓ(z) less its loss at that point, as of the last refresh."""
    due: int = 1


class RowsView(AdversaryView):
    """Plays the row on which the learner does worst, compared with z and the leader.

    a_1 is the leader's share of that comparison. a_2 is a bonus for long rows, which shake the
    learner most. The action (0, 0) is `data-hardest`.
    """

    plays_rows = True

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return 6, 2

    def start(self, problem: Problem, stream: Stream) -> Follower:
        return Follower(zeros(len(stream), problem.dim), zeros(len(stream), 0))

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
        family = family_of(problem)
        t, z = observed.situation.t, problem.comparator
        at_comparator = family.value(family.features @ z, family.targets)
        if t >= state.due:  # The follower's steps shrink like 1/t, so its gains keep ever longer.
            state.gains = at_comparator - family.value(
                state.point @ family.features.T, family.targets
            )
            state.due = t + 1 + t // 16
        bonuses = actions[:, 1] * norm(center - z - actions[:, :1] * (state.point - z)) / 4
        rows = np.empty(len(center), dtype=np.int64)
        run = max(1, 8192 // len(family.targets))  # Scores for this many episodes fit the cache.
        for start in range(0, len(center), run):
            part = slice(start, start + run)
            scores = family.value(center[part] @ family.features.T, family.targets) - at_comparator
            scores += actions[part, :1] * state.gains[part]
            rows[part] = (scores + bonuses[part, None] * family.lengths).argmax(axis=1)
        loss = Rows(problem, rows)
        step = loss.gradients(state.point) / problem.stiffness(t)
        state.point = problem.domain.nearest(state.point - step)
        return loss
