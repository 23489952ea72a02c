"""The extended view's actions with the invariant view's observations, at half the cost."""

from typing import Any

import numpy as np

from bco_gym.arrays import Array, along
from bco_gym.kernels import kernel
from bco_gym.losses import Loss
from bco_gym.moves.observer import blind_axis
from bco_gym.policies.views.base import Observation, tilted
from bco_gym.policies.views.extended import REACH, ExtendedView
from bco_gym.policies.views.invariant import FEATURES, InvariantView, mix, tilt_sum
from bco_gym.problem import Problem
from bco_gym.protocols import Situation


class SteeringView(ExtendedView):
    """Mixes in the seven directions without describing them, which is all that tuning needs."""

    def sizes(self, problem: Problem) -> tuple[int, int]:
        return FEATURES, super().sizes(problem)[1]

    def look(self, state: Any, situation: Situation) -> Observation:
        return InvariantView.look(self, state, situation)

    def loss(self, state: Any, observed: Observation, actions: Array) -> Loss:
        (first, second), situation = observed.frame, observed.situation
        problem, center, leader = situation.problem, situation.center, situation.leader()
        radius = problem.domain.outer_radius
        corner = problem.domain.nearest(8 * radius * first)
        mixed, least = mix(actions, first, second), 1e-9 * radius
        _steer(mixed, actions[:, 3:], least, center, leader, state.center, state.trail, corner)
        blind = blind_axis(state.attention, center)
        _lean(mixed, actions[:, 3:], tilt_sum(situation), state.tilt, blind)
        state.tilt = along(mixed, problem.tilt_budget)
        return tilted(situation, state.tilt, actions[:, 2])


@kernel
def _steer(
    mixed: Array,
    weights: Array,
    least: float,
    center: Array,
    leader: Array,
    last: Array,
    trail: Array,
    corner: Array,
) -> None:
    """Add the directions that begin or end at the centre, and remember the centre."""
    _add(mixed, weights[:, 0], center, 1.0, leader, least)
    _add(mixed, weights[:, 1], center, 1.0, last, least)
    _add(mixed, weights[:, 2], center, 1.0, trail, least)
    _add(mixed, weights[:, 5], corner, 1.0, center, least)
    for j in range(center.shape[1]):
        for i in range(len(center)):
            last[i, j] = center[i, j]
            trail[i, j] += (center[i, j] - trail[i, j]) / 16


@kernel
def _lean(mixed: Array, weights: Array, total: Array, tilt: Array, blind: Array) -> None:
    _add(mixed, weights[:, 3], total, 0.0, total, 1e-150)
    _add(mixed, weights[:, 4], tilt, 0.0, tilt, 1e-150)
    _add(mixed, weights[:, 6], blind, 0.0, blind, 1e-9)


@kernel
def _add(mixed: Array, weight: Array, end: Array, share: float, start: Array, least: float) -> None:
    """Add the direction of end - share * start. One much shorter than `least` counts as none."""
    episodes, dim = mixed.shape
    scale = np.zeros(episodes)
    for j in range(dim):
        for i in range(episodes):
            scale[i] += (end[i, j] - share * start[i, j]) ** 2
    for i in range(episodes):
        scale[i] = REACH * weight[i] / (np.sqrt(scale[i]) + least)
    for j in range(dim):
        for i in range(episodes):
            mixed[i, j] += scale[i] * (end[i, j] - share * start[i, j])
