"""Directions that depend on the values seen, as in guided, greedy and covariance-adapting search.

Each cue is a unit vector f that such a rule might follow, and u_t·u_tᵀ is regressed on the f·fᵀ.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.adversaries.sight import Seen, Sight, offsets_of
from bco_gym.arrays import Array, add_scaled, along, dot, norm, zeros
from bco_gym.game.match import Match
from bco_gym.losses import Tilt
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Situation
from bco_gym.streams import Stream

_DECAYS = (0.5, 0.9, 0.98)
_EPISODES, _ROUNDS = 32, 400


@dataclass(eq=False)
class Memory:
    last: Array
    """The last direction."""
    steep: Array
    """The same where its slope was above the usual, and else 0."""
    usual: Array
    """A running mean of the slopes' squares."""
    means: tuple[Array, ...]
    """Running means of the gradient's estimates."""
    by_axis: Array
    """The size of the slope when each axis was last probed."""
    principal: Array
    """The main axis of the estimates' second moment, by Oja's rule."""

    def cues(self, center: Array) -> list[Array]:
        steepest = np.zeros_like(self.by_axis)
        steepest[np.arange(len(center)), self.by_axis.argmax(axis=1)] = 1.0
        loose = [along(vector, 1.0) for vector in (*self.means, center)]
        return [self.last, self.steep, steepest, self.principal, *loose]


@dataclass(frozen=True, eq=False)
class Cues(Sight):
    weights: Array
    share: float
    uneven: float = 0.0
    plain_share: float = 0.0
    """What the last direction alone explains."""

    @property
    def source(self) -> str:
        return "the centre and the values that the learner has seen"

    def start(self, problem: Problem, stream: Stream) -> Memory:
        size, nothing = len(stream), zeros(len(stream), problem.dim)
        first = along(nothing + 1.0, 1.0)
        return Memory(nothing, nothing, np.zeros(size), (nothing,) * len(_DECAYS), nothing, first)

    def remember(self, past: Memory, seen: Seen) -> None:
        past.last = last = along(seen.offsets, 1.0)
        slopes = (seen.values[:, 0] - seen.values[:, 1]) / (norm(seen.offsets) + 1e-300)
        past.usual = past.usual + max(0.02, 1 / seen.t) * (slopes**2 - past.usual)
        surprise = slopes**2 / (past.usual + 1e-300)
        past.steep = last * (surprise > 0.5)[:, None]
        past.means = tuple(
            add_scaled(decay * mean, 1 - decay, slopes, last)
            for decay, mean in zip(_DECAYS, past.means, strict=True)
        )
        past.by_axis = past.by_axis + last**2 * (np.abs(slopes)[:, None] - past.by_axis)
        pull = np.minimum(surprise, 10) * dot(last, past.principal)
        past.principal = along(add_scaled(past.principal, 0.05, pull, last), 1.0)

    def visible(self, past: Memory, t: int, center: Array, tilts: Array) -> Array:
        dim, seen = center.shape[1], tilts
        for weight, cue in zip(self.weights.tolist(), past.cues(center), strict=True):
            if weight:
                seen = add_scaled(seen, dim * weight, dot(cue, tilts), cue)
                seen = add_scaled(seen, -weight, dot(cue, cue), tilts)
        return seen


class _Varied(Adversary):
    """A random tilt with a drift that turns now and then, so that the cues point different ways."""

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        problem, t = situation.problem, situation.t
        drift, jolt = stream.sphere(t // 50, problem.dim, draw=1), stream.sphere(t, problem.dim)
        return Tilt(problem, along(drift + jolt, problem.tilt_budget))


def fit_cues(problem: Problem, learner: Learner[Any]) -> Cues:
    """On one half of some practice games, and tested on the other."""
    dim, blank = problem.dim, Cues(np.zeros(0), 0.0)
    match = Match(problem, learner, _Varied(), 0, np.arange(_EPISODES), "practice")
    past, products = blank.start(problem, match.adversary_stream), 0.0
    alike = 0.0
    for t in range(1, (rounds := min(problem.horizon, _ROUNDS)) + 1):
        center = match.commit().center.copy(order="F")
        cues = past.cues(center)
        match.play_round()
        offsets = offsets_of(match.probe, center)
        vectors = np.stack([along(offsets, 1.0), *cues], axis=1)
        inner = np.einsum("ejd,ekd->ejk", vectors, vectors)
        sizes = np.einsum("ejj->ej", inner)
        products += (dim * inner**2 - sizes[:, :, None] * sizes[:, None]) / (dim - 1)
        alike += float((np.einsum("ed,ed->e", vectors[1:, 0], vectors[:-1, 0]) ** 2).mean())
        blank.remember(past, Seen(t, center, match.loss, offsets, match.values))
    fitted, tested = (half.mean(axis=0) / rounds for half in np.split(np.asarray(products), 2))

    def fit(count: int) -> tuple[Array, float]:
        some = slice(1, 1 + count)
        weights = np.linalg.solve(fitted[some, some] + 0.02 * np.eye(count), fitted[0, some])
        weights = np.where(np.abs(weights) > 0.02, weights, 0).round(3)
        return weights, float(weights @ (2 * tested[0, some] - tested[some, some] @ weights))

    # Episodes that meet different losses have only the learner's fixed leanings in common.
    uneven = max(0.0, (dim * alike / rounds - 1) / (dim - 1))
    return Cues(*fit(len(fitted) - 1), uneven, plain_share=fit(1)[1])
