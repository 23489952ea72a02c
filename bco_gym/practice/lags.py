"""Fits a `LagPredictor`.

For each round, u_t·u_tᵀ is regressed on the same products of earlier rounds, with one weight for
each lag. That needs only the squares (u_s·u_t)², and never a d×d matrix. A longer cycle, as
from a table of directions, shows in the autocorrelation of a few projections of u_t·u_tᵀ.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices, along, dot
from bco_gym.kernels import kernel
from bco_gym.practice import games
from bco_gym.practice.games import MOST_ROUNDS
from bco_gym.prediction.lags import LagPredictor
from bco_gym.problem import Problem
from bco_gym.protocols import Learner

_EPISODES = 128
_LONGEST_LAG = 64
"""Of the regression. Only `_fit_long_cycle` looks further back."""
_RIDGE = 0.02


@dataclass(frozen=True, eq=False)
class _Watched:
    """What the practice games showed of the learner's directions."""

    correlations: Array
    """Shape (2, rounds, lags): of u·uᵀ with an earlier round's, in each half of the episodes."""
    common_directions: Array
    projections: Array
    """Shape (rounds, episodes): one fixed random projection of each round's u·uᵀ."""


def fit_lags(problem: Problem, learner: Learner[Any]) -> LagPredictor:
    if problem.dim == 1 or learner.feedback not in ("one-point", "two-point"):
        # Such a learner measures the whole gradient, so no tilt can hide from it.
        return LagPredictor(
            lags=np.zeros(0, dtype=np.int64),
            weights=np.zeros((1, 0)),
            common_directions=np.zeros((1, problem.dim)),
            explained=0.0,
        )
    watched = _watch(problem, learner)
    short = _fit_short_lags(watched)
    if len(watched.projections) <= _LONGEST_LAG + 1:
        return short
    long = _fit_long_cycle(watched)
    return long if long.explained > short.explained + 0.05 else short


def _fit_short_lags(watched: _Watched) -> LagPredictor:
    halves, (rounds, dim) = watched.correlations, watched.common_directions.shape
    varies = np.count_nonzero(watched.common_directions, axis=1) == 0
    # The product of two independent estimates has a mean of 0 at a lag that says nothing.
    signal = halves[0, :, 1:] * halves[1, :, 1:] * varies[:, None]
    strength = signal.mean(axis=0)
    clear = np.flatnonzero(strength > 5 * signal.std(axis=0) / np.sqrt(rounds) + 1e-12)
    lags = np.sort(clear[np.argsort(-strength[clear], kind="stable")][: 2 * dim + 8]) + 1

    weights, explained = np.zeros((rounds, len(lags))), np.zeros(rounds)
    blocks = np.array_split(np.arange(rounds), -(-rounds // 256)) if len(lags) else []
    for block in blocks:
        (gram, target), (test_gram, test_target) = (_equations(h, block, lags) for h in halves)
        # The first half's weights are tested on the second. Both halves give the final weights.
        trial = _solve(gram, target)
        explained[block] = np.einsum("tk,tk->t", trial, 2 * test_target) - np.einsum(
            "tj,tjk,tk->t", trial, test_gram, trial
        )
        weights[block] = _solve((gram + test_gram) / 2, (target + test_target) / 2)
    # A correlation that is there at every lag, late in the game, comes from a fixed bias.
    bias = halves[:, rounds // 2 :].mean(axis=(0, 1)).min()
    return LagPredictor(
        lags=lags,
        weights=weights,
        common_directions=watched.common_directions,
        explained=max(0.0, float(np.where(varies, explained, 1).mean())),
        explained_by_bias=max(0.0, float(bias)),
    )


def _fit_long_cycle(watched: _Watched) -> LagPredictor:
    """The predictor from the one distant lag that explains most."""
    rounds = len(watched.projections)
    centred = watched.projections - watched.projections.mean(axis=0)
    power = (np.abs(np.fft.rfft(centred, 2 * rounds, axis=0)) ** 2).sum(axis=1)
    products, overlaps = np.fft.irfft(power)[:rounds], 1 - np.arange(rounds) / rounds
    # A direction that never changes leaves only rounding errors, which the 1e-9 outweighs.
    correlations = np.clip(products / (products[0] + 1e-9) / overlaps, 0, 1).round(3)
    explained = correlations**2 * overlaps
    lag = _LONGEST_LAG + 1 + int(explained[_LONGEST_LAG + 1 :].argmax())
    return LagPredictor(
        lags=np.array([lag]),
        weights=correlations[lag] * (np.arange(rounds) >= lag)[:, None],
        common_directions=watched.common_directions,
        explained=float(explained[lag]),
    )


def _watch(problem: Problem, learner: Learner[Any]) -> _Watched:
    dim, rounds = problem.dim, min(problem.horizon, MOST_ROUNDS)
    match = games.practice_match(problem, learner, games.Oblivious(games.constant_tilts), _EPISODES)
    ring = np.zeros((_EPISODES, dim, _LONGEST_LAG + 1), order="F")
    squares, common = np.zeros((2, rounds, _LONGEST_LAG + 1)), np.zeros((rounds, dim))
    projections = np.zeros((rounds, _EPISODES))
    left, right = (match.adversary_stream.sphere(0, dim, draw) for draw in (1, 2))
    for played in games.watch(match, rounds):
        t, directions = played.t, along(played.offsets, 1.0)
        ring[:, :, t % ring.shape[2]] = directions
        squares[:, t - 1] = _mean_squares(ring, t)
        projections[t - 1] = dim * dot(directions, left) * dot(directions, right)
        if np.abs(directions @ directions[0]).min() > 1 - 1e-6:
            common[t - 1] = directions[0]
    lag_exists = np.arange(_LONGEST_LAG + 1) <= np.arange(rounds)[:, None]
    return _Watched(lag_exists * (dim * squares - 1) / (dim - 1), common, projections)


def _equations(correlations: Array, rounds: Indices, lags: Indices) -> tuple[Array, Array]:
    """The normal equations of each round."""
    later = rounds[:, None, None] - np.minimum.outer(lags, lags)
    gram = correlations[np.maximum(later, 0), np.abs(np.subtract.outer(lags, lags))]
    return gram, correlations[rounds[:, None], lags]


def _solve(gram: Array, target: Array) -> Array:
    ridge = _RIDGE * np.eye(target.shape[1])
    return np.asarray(np.linalg.solve(gram + ridge, target[..., None])[..., 0])


@kernel
def _mean_squares(ring: Array, t: int) -> Array:
    """For each half of the episodes and each lag, the mean of ⟨u_t, u_(t - lag)⟩²."""
    episodes, dim, depth = ring.shape
    means, now, half = np.zeros((2, depth)), t % depth, episodes // 2
    products = np.empty(episodes)
    for lag in range(depth):
        then = (t - lag) % depth
        products[:] = 0.0
        for j in range(dim):
            for i in range(episodes):
                products[i] += ring[i, j, now] * ring[i, j, then]
        first = second = 0.0
        for i in range(half):
            first += products[i] ** 2
            second += products[half + i] ** 2
        means[0, lag], means[1, lag] = first / half, second / half
    return means
