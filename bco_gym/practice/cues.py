"""Fits a `CuePredictor`, by regressing u_t·u_tᵀ on the f·fᵀ of the cues f."""

from typing import Any

import numpy as np

from bco_gym.arrays import Array, along
from bco_gym.practice.games import Oblivious, drifting_tilts, practice_match, watch
from bco_gym.prediction.cues import CUE_COUNT, CuePredictor, CueTracker
from bco_gym.problem import Problem
from bco_gym.protocols import Learner

_EPISODES, _ROUNDS = 32, 400
_RIDGE = 0.02
_LEAST_WEIGHT = 0.02


def fit_cues(problem: Problem, learner: Learner[Any]) -> tuple[CuePredictor, float]:
    """The predictor, and the share that the last direction explains with no other cue.

    The weights are fitted on one half of the episodes, and tested on the other.
    """
    dim, rounds = problem.dim, min(problem.horizon, _ROUNDS)
    match = practice_match(problem, learner, Oblivious(drifting_tilts), _EPISODES)
    tracker = CueTracker.start(_EPISODES, dim)
    # For each episode, the products of the traceless parts of u·uᵀ (index 0) and each f·fᵀ.
    products = np.zeros((_EPISODES, 1 + CUE_COUNT, 1 + CUE_COUNT))
    across_episodes = 0.0
    for played in watch(match, rounds):
        vectors = np.stack([along(played.offsets, 1.0), *tracker.cues(played.center)], axis=1)
        inner = np.einsum("ejd,ekd->ejk", vectors, vectors)
        sizes = np.einsum("ejj->ej", inner)
        products += (dim * inner**2 - sizes[:, :, None] * sizes[:, None]) / (dim - 1)
        cosines = np.einsum("ed,ed->e", vectors[1:, 0], vectors[:-1, 0])
        across_episodes += float((cosines**2).mean())
        tracker.observe(played)
    fitted, tested = (half.mean(axis=0) / rounds for half in np.split(products, 2))

    def regress_on_first(count: int) -> tuple[Array, float]:
        cues = slice(1, 1 + count)
        weights = np.linalg.solve(fitted[cues, cues] + _RIDGE * np.eye(count), fitted[0, cues])
        weights = np.where(np.abs(weights) > _LEAST_WEIGHT, weights, 0).round(3)
        return weights, float(weights @ (2 * tested[0, cues] - tested[cues, cues] @ weights))

    # Episodes that meet different losses have only the learner's fixed bias in common.
    bias = max(0.0, (dim * across_episodes / rounds - 1) / (dim - 1))
    weights, explained = regress_on_first(CUE_COUNT)
    predictor = CuePredictor(weights=weights, explained=explained, explained_by_bias=bias)
    return predictor, regress_on_first(1)[1]
