"""The learner's two views."""

import math

import numpy as np

from bco_gym.arrays import Array, add_scaled, dot, norm
from bco_gym.kernels import kernel
from bco_gym.policies.views.base import LearnerMemory, LearnerView, clock, squash
from bco_gym.problem import Problem

STEP_RANGE = 16.0


class CenterView(LearnerView):
    """Sees its last centre, direction, slope and values. Its action, times D, is the centre."""

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return 2 * problem.dim + 4, problem.dim

    def look(self, state: LearnerMemory, t: int) -> Array:
        problem = state.problem
        scales = (t - 1) / problem.horizon, problem.domain.outer_radius, problem.lipschitz
        return _last_round(state.center, state.direction, state.slope, state.values, *scales)

    def act(self, state: LearnerMemory, t: int, actions: Array) -> None:
        problem = state.problem
        state.center = problem.shrunk_domain.nearest(problem.domain.outer_radius * actions)


class StepView(LearnerView):
    """Picks the step along the two-point estimate: 16^action times Algorithm 1's.

    Where μ = 0, that step gives way to 2D/(G√(dt)).
    """

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return 7, 1

    def look(self, state: LearnerMemory, t: int) -> Array:
        problem, radius = state.problem, state.problem.domain.outer_radius
        slope = squash(state.slope, problem.lipschitz / math.sqrt(problem.dim))
        distance, trend = norm(state.center), norm(state.trend)
        observation = np.empty((len(slope), 7), order="F")
        observation[:, :2] = clock(problem, t)
        observation[:, 2] = np.minimum(distance / radius, 1)
        observation[:, 3] = np.abs(slope)
        observation[:, 4] = slope * dot(state.direction, state.center) / (distance + 1e-12 * radius)
        observation[:, 5] = squash(trend, problem.lipschitz)
        observation[:, 6] = slope * dot(state.direction, state.trend) / (trend + 1e-300)
        return observation

    def act(self, state: LearnerMemory, t: int, actions: Array) -> None:
        problem, dim = state.problem, state.problem.dim
        lengths = STEP_RANGE ** actions[:, 0] * state.slope
        factor = -2 / problem.stiffness(max(t - 1, 1)) * dim
        moved = add_scaled(state.center, factor, lengths, state.direction)
        state.center = problem.shrunk_domain.nearest(moved)
        state.trend = add_scaled((1 - 0.25 / dim) * state.trend, 0.25, state.slope, state.direction)


@kernel
def _last_round(
    center: Array,
    direction: Array,
    slope: Array,
    values: Array,
    elapsed: float,
    radius: float,
    lipschitz: float,
) -> Array:
    episodes, dim = center.shape
    observation = np.empty((2 * dim + 4, episodes)).T
    for j in range(dim):
        for i in range(episodes):
            observation[i, 1 + j] = center[i, j] / radius
            observation[i, 1 + dim + j] = direction[i, j]
    for i in range(episodes):
        observation[i, 0] = elapsed
        observation[i, -3] = min(max(slope[i] / lipschitz, -1), 1)
        for k in range(2):
            observation[i, k - 2] = values[i, k] / (abs(values[i, k]) + lipschitz * radius)
    return observation
