"""The invariant view, with a memory of the learner and a sense of K's walls."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, along, zeros
from bco_gym.kernels import kernel
from bco_gym.losses import Loss
from bco_gym.moves.observer import blind_axis
from bco_gym.policies.views.base import Observation, tilted
from bco_gym.policies.views.invariant import InvariantView, mix, tilt_sum
from bco_gym.problem import Problem
from bco_gym.protocols import Pair, Probe, Situation
from bco_gym.streams import Stream

DIRECTIONS = ("chase", "move", "drift", "mean tilt", "last tilt", "corner", "blind axis")
REACH = 3.0  # Lets one of these directions outweigh what a starting policy does in the plane.


@dataclass(eq=False)
class Memory:
    center: Array
    """The learner's centre in the last round."""
    trail: Array
    """A running mean of its centres."""
    tilt: Array
    attention: Array
    """How much its queries have spread along each axis."""


class ExtendedView(InvariantView):
    """Adds seven directions to mix in, and the size and the bearing of each.

    Its first observations and actions are the invariant view's, so any policy for that view is
    a start for this one.
    """

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return super().sizes(problem)[0] + 3 * len(DIRECTIONS), 3 + len(DIRECTIONS)

    def start(self, problem: Problem, stream: Stream) -> Memory:
        return Memory(*(zeros(len(stream), problem.dim) for _ in range(4)))

    def look(self, state: Any, situation: Situation) -> Observation:
        observed, problem, center = (
            super().look(state, situation),
            situation.problem,
            situation.center,
        )
        radius, slope = problem.domain.outer_radius, problem.lipschitz
        first, second = observed.frame
        # Far along f_1, the nearest point of K is a corner, where K has any.
        corner = problem.domain.nearest(8 * radius * first)
        vectors = np.empty((len(DIRECTIONS), problem.dim, len(center))).T
        np.subtract(center, situation.leader(), out=vectors[:, :, 0])
        np.subtract(center, state.center, out=vectors[:, :, 1])
        np.subtract(center, state.trail, out=vectors[:, :, 2])
        vectors[:, :, 3], vectors[:, :, 4] = tilt_sum(situation), state.tilt
        np.subtract(corner, center, out=vectors[:, :, 5])
        vectors[:, :, 6] = blind_axis(state.attention, center)
        step = radius * observed.features[0, 1] + 1e-12 * radius
        scales = np.array([radius, step, 4 * step, slope * situation.t, slope, radius, 1.0])
        observation = _describe(observed.features, vectors, scales, first, second)
        return Observation(observation, situation, (first, second, vectors))

    def loss(self, state: Any, observed: Observation, actions: Array) -> Loss:
        first, second, vectors = observed.frame
        situation = observed.situation
        mixed = _mix_in(mix(actions, first, second), actions, vectors)
        state.tilt = along(mixed, situation.problem.tilt_budget)
        state.center = situation.center.copy(order="F")
        state.trail += (situation.center - state.trail) / 16
        return tilted(situation, state.tilt, actions[:, 2])

    def observe(self, state: Memory, t: int, probe: Probe, values: Array) -> None:
        spread = (
            probe.radius * probe.direction
            if isinstance(probe, Pair)
            else probe.points[0] - state.center
        )
        state.attention += spread * spread


@kernel
def _describe(basics: Array, vectors: Array, scales: Array, first: Array, second: Array) -> Array:
    """Scale `vectors` to length 1, and add their sizes and bearings to the observation."""
    episodes, dim, directions = vectors.shape
    known = basics.shape[1]
    seen = np.empty((known + 3 * directions, episodes))
    for row in range(known):
        for i in range(episodes):
            seen[row, i] = basics[i, row]
    for k in range(directions):
        size, ahead, across = np.zeros(episodes), np.zeros(episodes), np.zeros(episodes)
        for j in range(dim):
            for i in range(episodes):
                size[i] += vectors[i, j, k] ** 2
                ahead[i] += vectors[i, j, k] * first[i, j]
                across[i] += vectors[i, j, k] * second[i, j]
        row, scale = known + 3 * k, scales[k]
        for i in range(episodes):
            length = np.sqrt(size[i])
            size[i] = 1 / (length + 1e-9 * scale)
            seen[row, i] = length / (length + scale)
        for i in range(episodes):
            seen[row + 1, i], seen[row + 2, i] = ahead[i] * size[i], across[i] * size[i]
        for j in range(dim):
            for i in range(episodes):
                vectors[i, j, k] *= size[i]
    return seen.T


@kernel
def _mix_in(mixed: Array, actions: Array, vectors: Array) -> Array:
    episodes, dim, directions = vectors.shape
    for k in range(directions):
        for j in range(dim):
            for i in range(episodes):
                mixed[i, j] += REACH * actions[i, 3 + k] * vectors[i, j, k]
    return mixed
