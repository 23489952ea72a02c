"""The view in which nothing has d entries, so that one policy plays any dimension."""

import math

import numpy as np

from bco_gym.arrays import Array, along
from bco_gym.kernels import kernel
from bco_gym.losses import Loss
from bco_gym.losses.quadratic import TiltTotal
from bco_gym.policies.views.base import AdversaryView, Observation, clock, tilted
from bco_gym.problem import Problem
from bco_gym.protocols import Situation

FEATURES = 10


class InvariantView(AdversaryView):
    """The tilt is along a_1·f_1 + a_2·f_2: f_1 is along x - z, f_2 the leader's part across it."""

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return FEATURES, 2 + problem.family.extra_actions

    def look(self, state: object, situation: Situation) -> Observation:
        first = along(situation.offset(), 1.0)
        observation, second = describe(situation, situation.leader(), first, tilt_sum(situation))
        return Observation(observation, situation, (first, second))

    def loss(self, state: object, observed: Observation, actions: Array) -> Loss:
        tilts = along(mix(actions, *observed.frame[:2]), observed.situation.problem.tilt_budget)
        return tilted(observed.situation, tilts, actions[:, -1])


def describe(
    situation: Situation, leader: Array, first: Array, tilts: Array
) -> tuple[Array, Array]:
    """The view's observations, and f_2. `first` is f_1, and `tilts` the sum of the past ones."""
    problem, t = situation.problem, situation.t
    radius, budget = problem.domain.outer_radius, problem.tilt_budget
    jitter = min(1.0, 2 * budget * math.sqrt(problem.dim) / (problem.stiffness(t) * radius))
    sum_scale = 1 / (budget * (t - 1)) if budget and t > 1 else 0.0
    scales = sum_scale, radius, jitter, *clock(problem, t)
    return _features(situation.center, leader, first, tilts, *scales)


def tilt_sum(situation: Situation) -> Array:
    total = getattr(situation.total, "slopes", situation.total)
    return total.tilt_sum if isinstance(total, TiltTotal) else 0 * situation.center


@kernel
def mix(actions: Array, first: Array, second: Array) -> Array:
    episodes, dim = first.shape
    mixed = np.empty((dim, episodes)).T
    for j in range(dim):
        for i in range(episodes):
            mixed[i, j] = actions[i, 0] * first[i, j] + actions[i, 1] * second[i, j]
    return mixed


@kernel
def _features(
    center: Array,
    leader: Array,
    first: Array,
    tilt_sum: Array,
    sum_scale: float,
    radius: float,
    jitter: float,
    elapsed: float,
    log_elapsed: float,
) -> tuple[Array, Array]:
    episodes, dim = center.shape
    ahead, lead, size = np.zeros(episodes), np.zeros(episodes), np.zeros(episodes)
    pull, across = np.zeros(episodes), np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            ahead[i] += leader[i, j] * first[i, j]
            lead[i] += center[i, j] * first[i, j]
            size[i] += center[i, j] ** 2
            pull[i] += tilt_sum[i, j] ** 2
    second = np.empty((dim, episodes)).T
    for j in range(dim):
        for i in range(episodes):
            second[i, j] = leader[i, j] - ahead[i] * first[i, j]
            across[i] += second[i, j] ** 2
    seen = np.empty((FEATURES, episodes))
    seen[0], seen[1], seen[6] = elapsed, jitter, log_elapsed
    inverse, tiny = 1 / radius, 1e-12 * radius
    for i in range(episodes):
        size[i], across[i] = np.sqrt(size[i]) * inverse, np.sqrt(across[i])
        seen[2, i] = min(size[i], 1.0)
        seen[5, i] = min(np.sqrt(pull[i]) * sum_scale, 1.0)
        seen[9, i] = size[i] / (size[i] + jitter + 1e-12)
    for i in range(episodes):
        seen[3, i] = min(max(ahead[i] * inverse, -1.0), 1.0)
        seen[4, i] = min(across[i] * inverse, 1.0)
    for i in range(episodes):
        # The way from the leader to the centre, which keeps its size where both are near 0.
        scale = 1 / (np.sqrt((lead[i] - ahead[i]) ** 2 + across[i] ** 2) + tiny)
        seen[7, i], seen[8, i] = (lead[i] - ahead[i]) * scale, -across[i] * scale
    for i in range(episodes):
        across[i] = 1 / across[i] if across[i] > tiny else 0.0
    for j in range(dim):
        for i in range(episodes):
            second[i, j] *= across[i]
    return seen.T, second
