"""For directions that repeat earlier ones, or that are the same in every episode."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bco_gym.arrays import Array, Indices, along
from bco_gym.errors import InputError
from bco_gym.kernels import kernel
from bco_gym.prediction.base import DirectionPredictor, Round
from bco_gym.problem import Problem
from bco_gym.protocols import Learner
from bco_gym.streams import Stream


@dataclass(frozen=True, eq=False, kw_only=True)
class LagPredictor(DirectionPredictor):
    """M_t = I + Σ_k weight_tk·(d·u_s·u_sᵀ - I), where s = t - lag_k.

    A game that is longer than the tables repeats their second half.
    """

    kind = "lags"
    lags: Indices
    weights: Array
    """Shape (rounds, lags)."""
    common_directions: Array
    """Shape (rounds, dim): the round's direction if all episodes take the same, and otherwise 0."""

    def __post_init__(self) -> None:
        for name, dtype in ("lags", np.int64), ("weights", float), ("common_directions", float):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=dtype))
        # The kernel does not check its indices, so arrays from a file are checked here.
        rounds, _ = self.common_directions.shape
        if not rounds or self.lags.ndim != 1 or self.weights.shape != (rounds, len(self.lags)):
            raise ValueError("it needs one weight for each round and lag.")
        finite = np.isfinite(self.weights).all() and np.isfinite(self.common_directions).all()
        if not finite or (self.lags < 1).any():
            raise ValueError("its lags must be positive, and its numbers finite.")

    @property
    def longest_lag(self) -> int:
        return int(self.lags.max(initial=0))

    @property
    def source(self) -> str:
        if not self.longest_lag:
            return "other episodes, which take the same ones"
        return "the last query" if self.longest_lag == 1 else f"the last {self.longest_lag} queries"

    def against(self, problem: Problem, learner: Learner[Any]) -> Self:
        if (dim := self.common_directions.shape[1]) != problem.dim:
            raise InputError(f"This attack was fitted at d = {dim}, and not at d = {problem.dim}.")
        return self

    def round_bytes(self, problem: Problem) -> float:
        return 8 * problem.dim * self.longest_lag / problem.horizon

    def start(self, problem: Problem, stream: Stream) -> Array:
        """A ring buffer of past directions, with round t's at index t modulo its length."""
        return np.zeros((len(stream), problem.dim, self.longest_lag + 1), order="F")

    def apply(self, state: Array, t: int, center: Array, vectors: Array) -> Array:
        row = self._row(t)
        if self.common_directions[row].any():
            # The direction is known. It goes into this round's slot, and has all the weight.
            state[:, :, t % state.shape[2]] = self.common_directions[row]
            return _apply(state, t, np.zeros(1, dtype=np.int64), np.ones(1), vectors)
        return _apply(state, t, self.lags, self.weights[row], vectors)

    def observe(self, state: Array, played: Round) -> None:
        state[:, :, played.t % state.shape[2]] = along(played.offsets, 1.0)

    def _row(self, t: int) -> int:
        rounds, dim = self.common_directions.shape
        if t <= rounds:
            return t - 1
        # The part that repeats is a multiple of d long, so that a cycle over the axes goes on.
        cycle = max(1, rounds // 2 // dim) * dim
        return int(rounds - 1 - (rounds - t) % min(cycle, rounds))


@kernel
def _apply(ring: Array, t: int, lags: Indices, weights: Array, vectors: Array) -> Array:
    episodes, dim, length = ring.shape
    applied, rest = np.empty((dim, episodes)).T, 1 - weights.sum()
    for j in range(dim):
        for i in range(episodes):
            applied[i, j] = rest * vectors[i, j]
    for k in range(len(lags)):
        slot, weight, products = (t - lags[k]) % length, dim * weights[k], np.zeros(episodes)
        for j in range(dim):
            for i in range(episodes):
                products[i] += ring[i, j, slot] * vectors[i, j]
        for j in range(dim):
            for i in range(episodes):
                applied[i, j] += weight * products[i] * ring[i, j, slot]
    return applied
