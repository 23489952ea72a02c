"""What a learner's past queries give away of its next direction, learnt from practice games.

For each round, u_t·u_tᵀ is regressed on the same products of earlier rounds, with one weight for
each lag. That needs only the squares (u_s·u_t)², and never a d×d matrix. A longer cycle, as
from a table of directions, shows in the autocorrelation of a few projections of u_t·u_tᵀ.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.adversaries.oblivious import Constant
from bco_gym.adversaries.sight import Seen, Sight, offsets_of
from bco_gym.arrays import Array, Indices, along, dot
from bco_gym.game.match import Match
from bco_gym.kernels import kernel
from bco_gym.problem import Problem
from bco_gym.protocols import Learner
from bco_gym.streams import Stream

PRACTICE_ROUNDS = 20_160
"""A longer game repeats the forecasts of their second half, whose length most cycles divide."""
_EPISODES = 128
_DEEPEST = 64
_RIDGE = 0.02


@dataclass(frozen=True, eq=False)
class Foresight(Sight):
    lags: Indices
    """Those that say something."""
    weights: Array
    """Shape (rounds, lags)."""
    shared: Array
    """Shape (rounds, dim): the round's direction if all episodes take the same, and else 0."""
    share: float
    uneven: float = 0.0

    @property
    def depth(self) -> int:
        return int(self.lags.max(initial=0))

    @property
    def source(self) -> str:
        past = "the last query" if self.depth == 1 else f"the last {self.depth} queries"
        return past if self.depth else "other episodes, which take the same ones"

    def footprint(self, problem: Problem) -> float:
        return 8 * problem.dim * self.depth

    def start(self, problem: Problem, stream: Stream) -> Array:
        """A ring of past directions."""
        return np.zeros((len(stream), problem.dim, self.depth + 1), order="F")

    def remember(self, past: Array, seen: Seen) -> None:
        past[:, :, seen.t % past.shape[2]] = along(seen.offsets, 1.0)

    def visible(self, past: Array, t: int, center: Array, tilts: Array) -> Array:
        row, (rounds, dim) = t - 1, self.shared.shape
        if row >= rounds:
            cycle = max(1, rounds // 2 // dim) * dim
            row = rounds - 1 - (rounds - 1 - row) % min(cycle, rounds)
        if self.shared[row].any():
            past[:, :, t % past.shape[2]] = self.shared[row]
            return _visible(past, t, np.zeros(1, dtype=np.int64), np.ones(1), tilts)
        return _visible(past, t, self.lags, self.weights[row], tilts)


def foresee(problem: Problem, learner: Learner[Any]) -> Foresight:
    """Watch the learner's queries in practice games, which are the same for every seed."""
    dim = problem.dim
    if dim == 1 or learner.feedback not in ("one-point", "two-point"):  # It sees every direction.
        return Foresight(np.zeros(0, dtype=np.int64), np.zeros((1, 0)), np.zeros((1, dim)), 0.0)
    halves, shared, sketch = _watch(problem, learner)
    free = np.count_nonzero(shared, axis=1) == 0
    # The product of two independent estimates has a mean of 0 where there is nothing to see.
    signal = halves[0, :, 1:] * halves[1, :, 1:] * free[:, None]
    strength = signal.mean(axis=0)
    clear = np.flatnonzero(strength > 5 * signal.std(axis=0) / np.sqrt(len(signal)) + 1e-12)
    lags = np.sort(clear[np.argsort(-strength[clear], kind="stable")][: 2 * dim + 8]) + 1
    weights, explained = np.zeros((len(free), len(lags))), np.zeros(len(free))
    for rounds in np.array_split(np.arange(len(free)), -(-len(free) // 256)) if len(lags) else ():
        (gram, target), (test_gram, test_target) = (_equations(h, rounds, lags) for h in halves)
        trial = _solve(gram, target)
        explained[rounds] = np.einsum("tk,tk->t", trial, 2 * test_target) - np.einsum(
            "tj,tjk,tk->t", trial, test_gram, trial
        )
        weights[rounds] = _solve((gram + test_gram) / 2, (target + test_target) / 2)
    share, uneven = (
        np.where(free, explained, 1).mean(),
        halves[:, len(free) // 2 :].mean(axis=(0, 1)),
    )
    near = Foresight(lags, weights, shared, max(0.0, float(share)), max(0.0, float(uneven.min())))
    far = _long_cycle(sketch, shared) if len(free) > _DEEPEST + 1 else near
    return far if far.share > near.share + 0.05 else near


def _long_cycle(sketch: Array, shared: Array) -> Foresight:
    """The forecast from the one distant lag that says most."""
    rounds, centred = len(sketch), sketch - sketch.mean(axis=0)
    power = (np.abs(np.fft.rfft(centred, 2 * rounds, axis=0)) ** 2).sum(axis=1)
    products, overlaps = np.fft.irfft(power)[:rounds], 1 - np.arange(rounds) / rounds
    # A direction that never changes leaves only rounding, which the 1e-9 outweighs.
    correlations = np.clip(products / (products[0] + 1e-9) / overlaps, 0, 1).round(3)
    shares = correlations**2 * overlaps
    lag = _DEEPEST + 1 + int(shares[_DEEPEST + 1 :].argmax())
    weights = correlations[lag] * (np.arange(rounds) >= lag)[:, None]
    return Foresight(np.array([lag]), weights, shared, float(shares[lag]))


def _watch(problem: Problem, learner: Learner[Any]) -> tuple[Array, Array, Array]:
    """For each half of the episodes, round and lag, the correlation of the two rounds' u·uᵀ.

    Then the directions that all episodes share, and a sketch of each round's u·uᵀ.
    """
    dim, episodes = problem.dim, _EPISODES
    rounds = min(problem.horizon, PRACTICE_ROUNDS)
    match = Match(problem, learner, Constant(), 0, np.arange(episodes), "practice")
    past = np.zeros((episodes, dim, _DEEPEST + 1), order="F")
    squares, shared = np.zeros((2, rounds, _DEEPEST + 1)), np.zeros((rounds, dim))
    sketch = np.zeros((rounds, episodes))
    left, right = (match.adversary_stream.sphere(0, dim, draw) for draw in (1, 2))
    for t in range(1, rounds + 1):
        center = match.commit().center.copy(order="F")
        match.play_round()
        directions = along(offsets_of(match.probe, center), 1.0)
        past[:, :, t % past.shape[2]] = directions
        squares[:, t - 1] = _mean_squares(past, t)
        sketch[t - 1] = dim * dot(directions, left) * dot(directions, right)
        if np.abs(directions @ directions[0]).min() > 1 - 1e-6:
            shared[t - 1] = directions[0]
    played = np.arange(_DEEPEST + 1) <= np.arange(rounds)[:, None]
    return played * (dim * squares - 1) / (dim - 1), shared, sketch


def _equations(correlations: Array, rounds: Indices, lags: Indices) -> tuple[Array, Array]:
    """The normal equations of each round."""
    later = rounds[:, None, None] - np.minimum.outer(lags, lags)
    gram = correlations[np.maximum(later, 0), np.abs(np.subtract.outer(lags, lags))]
    return gram, correlations[rounds[:, None], lags]


def _solve(gram: Array, target: Array) -> Array:
    ridge = _RIDGE * np.eye(target.shape[1])
    return np.asarray(np.linalg.solve(gram + ridge, target[..., None])[..., 0])


@kernel
def _mean_squares(past: Array, t: int) -> Array:
    episodes, dim, depth = past.shape
    means, now, half = np.zeros((2, depth)), t % depth, episodes // 2
    products = np.empty(episodes)
    for lag in range(depth):
        then = (t - lag) % depth
        products[:] = 0.0
        for j in range(dim):
            for i in range(episodes):
                products[i] += past[i, j, now] * past[i, j, then]
        first = second = 0.0
        for i in range(half):
            first += products[i] ** 2
            second += products[half + i] ** 2
        means[0, lag], means[1, lag] = first / half, second / half
    return means


@kernel
def _visible(past: Array, t: int, lags: Indices, weights: Array, tilts: Array) -> Array:
    episodes, dim, depth = past.shape
    seen, rest = np.empty((dim, episodes)).T, 1 - weights.sum()
    for j in range(dim):
        for i in range(episodes):
            seen[i, j] = rest * tilts[i, j]
    for k in range(len(lags)):
        then, weight, products = (t - lags[k]) % depth, dim * weights[k], np.zeros(episodes)
        for j in range(dim):
            for i in range(episodes):
                products[i] += past[i, j, then] * tilts[i, j]
        for j in range(dim):
            for i in range(episodes):
                seen[i, j] += weight * products[i] * past[i, j, then]
    return seen
