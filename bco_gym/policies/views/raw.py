import numpy as np

from bco_gym.arrays import Array, batch, norm
from bco_gym.losses import Loss
from bco_gym.policies.views.base import AdversaryView, Observation, tilted
from bco_gym.problem import Problem
from bco_gym.protocols import Situation


class RawView(AdversaryView):
    """Sees the centre's and the leader's coordinates. Its action, times β, is the tilt."""

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return 2 * problem.dim + 1, problem.dim + problem.family.extra_actions

    def look(self, state: None, situation: Situation) -> Observation:
        problem, dim = situation.problem, situation.problem.dim
        observation = np.empty((len(situation.center), 2 * dim + 1), order="F")
        observation[:, 1 : dim + 1], observation[:, dim + 1 :] = (
            situation.center,
            situation.leader(),
        )
        observation /= problem.domain.outer_radius
        observation[:, 0] = (situation.t - 1) / problem.horizon
        return Observation(np.minimum(np.maximum(observation, -1), 1), situation)

    def loss(self, state: None, observed: Observation, actions: Array) -> Loss:
        problem = observed.situation.problem
        shares = batch(actions[:, : problem.dim])
        scale = problem.tilt_budget / np.maximum(norm(shares), 1)
        return tilted(observed.situation, scale[:, None] * shares, actions[:, -1])
