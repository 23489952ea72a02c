"""What the programs for the tail yield: a worst-case curve, and the attack that follows it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bco_gym.arrays import Array, Indices
from bco_gym.kernels import inlined, kernel

LEAST_DELTA = 1e-12


def kept_rounds(horizon: int, count: int) -> Indices:
    """The rounds whose tables are kept. They are densest at both ends, where play changes fast."""
    early = np.geomspace(1, horizon, count)
    rounds = np.concatenate([early, horizon + 1 - early, np.linspace(1, horizon, count)])
    return np.unique(rounds.round().astype(np.int64))


@dataclass(frozen=True, eq=False)
class TailPlan:
    """For each state, a ladder of moves from safe to bold. The regret still needed picks one."""

    rounds: Indices
    needs: NDArray[np.float32]
    """Shape (rounds, *grid, rungs): the regret still needed from which each rung is played."""
    angles: NDArray[np.float16]
    """The same shape: each rung's move."""
    warp: float = 1.0
    """The grid is uniform in |x| to this power."""

    def move(self, t: int, places: Array, needed: Array) -> tuple[Array, Array]:
        """The move's cosine and sine, not normalised."""
        after = max(1, int(self.rounds.searchsorted(t)))
        share = (t - self.rounds[after - 1]) / (self.rounds[after] - self.rounds[after - 1])
        needs = (1 - share) * self.needs[after - 1] + share * self.needs[after]
        angles = self.angles[after - (share < 0.5)].astype(np.float64)
        places = np.array([places[0], places[1] ** self.warp, places[2]])
        return _choose_rungs(needs, np.cos(angles), np.sin(angles), places, needed)


@dataclass(frozen=True, eq=False)
class WorstTail:
    """No tilts take the regret past `regrets[i]` with a chance above exp(-`taus[i]`)."""

    taus: Array
    regrets: Array
    slack: float
    """Where this curve has the chance exp(-τ), `plan` gets about exp(-τ - `slack`·√τ)."""
    plan: TailPlan
    excess: float = 0.0
    """How much the grid's errors tend to add to `regrets`."""

    def quantile(self, delta: float) -> float:
        return float(np.interp(-np.log(delta), self.taus, self.regrets))

    def target(self, delta: float) -> float:
        """A regret that `plan` passes with a chance a little above δ."""
        easier = delta * np.exp(self.slack * np.sqrt(-np.log(delta)))
        return self.quantile(easier) - self.excess


@inlined
def _cell(place: float, size: int) -> tuple[int, float]:
    """The grid point below `place` in [0, 1], and the share of the one above."""
    position = min(place, 1.0) * (size - 1)
    below = max(0, min(int(position), size - 2))
    return below, position - below


@kernel
def _choose_rungs(
    needs: Array, cosines: Array, sines: Array, places: Array, needed: Array
) -> tuple[Array, Array]:
    """The highest rung that each episode needs, with linear interpolation between states."""
    pulls, sizes, turns, rungs = needs.shape
    needs, cosines, sines = needs.ravel(), cosines.ravel(), sines.ravel()
    x, y = np.zeros(len(needed)), np.zeros(len(needed))
    starts, weights = np.empty(8, np.int64), np.empty(8)
    for n in range(len(needed)):
        (i, p), (j, s) = _cell(places[0, n], pulls), _cell(places[1, n], sizes)
        (k, q), corners = _cell(places[2, n], turns), 0
        for a, b, c in np.ndindex(min(pulls, 2), 2, min(turns, 2)):
            starts[corners] = (((i + a) * sizes + j + b) * turns + k + c) * rungs
            weights[corners] = abs((1 - a - p) * (1 - b - s) * (1 - c - q))
            corners += 1
        low, high = 0, rungs
        while high - low > 1:
            middle, need = (low + high) // 2, 0.0
            for corner in range(corners):
                need += weights[corner] * needs[starts[corner] + middle]
            low, high = (middle, high) if need <= needed[n] else (low, middle)
        for corner in range(corners):
            x[n] += weights[corner] * cosines[starts[corner] + low]
            y[n] += weights[corner] * sines[starts[corner] + low]
    return x, y
