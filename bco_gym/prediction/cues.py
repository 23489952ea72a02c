"""For directions that depend on the values seen, as in guided, greedy and CMA-like search.

A cue is a unit vector f that such a rule might follow, and the prediction of u_t·u_tᵀ is a
weighted sum of the f·fᵀ.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bco_gym.arrays import Array, add_scaled, along, dot, norm, zeros
from bco_gym.errors import InputError
from bco_gym.prediction.base import DirectionPredictor, Round
from bco_gym.problem import Problem
from bco_gym.protocols import Learner
from bco_gym.streams import Stream

_DECAYS = (0.5, 0.9, 0.98)
CUE_COUNT = 5 + len(_DECAYS)


@dataclass(eq=False)
class CueTracker:
    """Follows the learner's queries and values, and works out the cues."""

    last_direction: Array
    last_steep_direction: Array
    """The last direction if its slope was steeper than most, and otherwise 0."""
    mean_square_slope: Array
    mean_gradients: tuple[Array, ...]
    """Running means of the estimates of the gradient, one for each of the `_DECAYS`."""
    slope_by_axis: Array
    """The size of the slope when each axis was last probed."""
    principal_axis: Array
    """The main axis of the estimates' second moment, by Oja's rule."""

    @classmethod
    def start(cls, episodes: int, dim: int) -> "CueTracker":
        zero = zeros(episodes, dim)
        diagonal = along(zero + 1.0, 1.0)
        return cls(zero, zero, np.zeros(episodes), (zero,) * len(_DECAYS), zero, diagonal)

    def cues(self, center: Array) -> list[Array]:
        """Stored weights refer to the cues by their places in this list."""
        steepest_axis = np.zeros_like(self.slope_by_axis)
        steepest_axis[np.arange(len(center)), self.slope_by_axis.argmax(axis=1)] = 1.0
        return [
            self.last_direction,
            self.last_steep_direction,
            steepest_axis,
            self.principal_axis,
            *(along(gradient, 1.0) for gradient in self.mean_gradients),
            along(center, 1.0),
        ]

    def observe(self, played: Round) -> None:
        self.last_direction = direction = along(played.offsets, 1.0)
        slopes = (played.values[:, 0] - played.values[:, 1]) / (norm(played.offsets) + 1e-300)
        usual = self.mean_square_slope
        self.mean_square_slope = usual + max(0.02, 1 / played.t) * (slopes**2 - usual)
        steepness = slopes**2 / (self.mean_square_slope + 1e-300)
        self.last_steep_direction = direction * (steepness > 0.5)[:, None]
        self.mean_gradients = tuple(
            add_scaled(decay * mean, 1 - decay, slopes, direction)
            for decay, mean in zip(_DECAYS, self.mean_gradients, strict=True)
        )
        by_axis = self.slope_by_axis
        self.slope_by_axis = by_axis + direction**2 * (np.abs(slopes)[:, None] - by_axis)
        pull = np.minimum(steepness, 10) * dot(direction, self.principal_axis)
        self.principal_axis = along(add_scaled(self.principal_axis, 0.05, pull, direction), 1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class CuePredictor(DirectionPredictor):
    """M_t = I + Σ_k weight_k·(d·f_k·f_kᵀ - |f_k|²·I), over the cues f_k."""

    kind = "cues"
    weights: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", np.asarray(self.weights, dtype=np.float64))
        if self.weights.shape != (CUE_COUNT,) or not np.isfinite(self.weights).all():
            raise ValueError(f"it needs {CUE_COUNT} finite weights.")

    @property
    def source(self) -> str:
        return "the centre and the values that the learner has seen"

    def against(self, problem: Problem, learner: Learner[Any]) -> Self:
        if learner.feedback != "two-point":
            raise InputError("This attack follows two-point slopes. It needs a two-point learner.")
        return self

    def start(self, problem: Problem, stream: Stream) -> CueTracker:
        return CueTracker.start(len(stream), problem.dim)

    def apply(self, state: CueTracker, t: int, center: Array, vectors: Array) -> Array:
        dim, applied = center.shape[1], vectors
        for weight, cue in zip(self.weights.tolist(), state.cues(center), strict=True):
            if weight:
                applied = add_scaled(applied, dim * weight, dot(cue, vectors), cue)
                applied = add_scaled(applied, -weight, dot(cue, cue), vectors)
        return applied

    def observe(self, state: CueTracker, played: Round) -> None:
        state.observe(played)
