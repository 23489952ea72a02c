"""The best attack on two-point gradient descent, for the unit ball and μ = 1.

By rotation symmetry the state is three numbers: m = |S|/(t - 1) for the sum S of the tilts, the
centre's length, and the angle θ between the centre and S. The table holds the value to go less the
comparator's part so far, which is smooth. Its axes are uniform in m/(1 + m), |x| and cos(θ/2).
The last is finest where the centre points at the leader, as it mostly does: uniform in sin(θ/2)
instead, the attack loses 2%.
A tilt has full length and lies in the plane of x and S, so a move is one angle, measured from x.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bco_gym.arrays import Array
from bco_gym.kernels import inlined, kernel
from bco_gym.plumbing.progress import progress
from bco_gym.problem import Regret

ALONG, ACROSS, OFF_PLANE, WEIGHT = range(4)
"""The rows of `gauss_nodes`. Kernels take plain arrays, so these stand in for fields."""


@dataclass(frozen=True)
class Resolution:
    grid: tuple[int, int, int]
    """The number of points for m, for |x| and for θ."""
    angles: int = 7
    refinements: int = 6
    """Further tries around the best of the `angles`."""
    nodes: tuple[int, int] = (6, 6)
    """The number of Gauss nodes for the size of ⟨v, u⟩, and for u's angle around v."""


_FOR_THE_MEAN = {
    "fixed": Resolution((4, 33, 4)),  # Only |x| matters for it.
    "hindsight": Resolution((25, 17, 17)),
}
_COMPARATOR_FOLLOWS_TILTS = {"fixed": False, "hindsight": True}


@dataclass(frozen=True)
class UnitGame:
    """A problem and its learner with D = μ = 1, where a loss is μD² times smaller."""

    dim: int
    budget: float
    reach: float
    """The radius of the shrunk ball."""
    steps: tuple[float, ...]
    """η_t for each round."""

    def places(self, pulls: Array, sizes: Array, cosines: Array) -> Array:
        """Where each episode's m, |x| and cos θ lie on the table's axes, from 0 to 1."""
        return np.array(
            (
                pulls / (1 + pulls) / max(self.budget / (1 + self.budget), 1e-300),
                sizes / max(self.reach, 1e-300),
                np.sqrt(np.clip((1 + cosines) / 2, 0, 1)),
            )
        )


@dataclass(frozen=True, eq=False)
class Solution:
    value: float
    angles: NDArray[np.float32]
    """Shape (horizon, *grid): the best move."""

    def move(self, t: int, places: Array) -> tuple[Array, Array]:
        """The best move's cosine and sine, not normalised."""
        angles = self.angles[t - 1].astype(np.float64)
        return _look_up(np.cos(angles), np.sin(angles), places)


@lru_cache(maxsize=4)
def solve(game: UnitGame, regret: Regret) -> Solution:
    """The attack with the largest mean regret."""
    horizon, resolution = len(game.steps), _FOR_THE_MEAN[regret]
    angles = np.empty((horizon, *resolution.grid), dtype=np.float32)
    with progress("Solving for the optimal attack", horizon, quiet=horizon < 64) as advance:
        for t, values, moves in backwards(game, resolution, regret):
            angles[t - 1], value = moves, float(values[0, 0, 0])
            advance(1)
    return Solution(value, angles)


def backwards(
    game: UnitGame, resolution: Resolution, regret: Regret, risk: float = 0.0
) -> Iterator[tuple[int, Array, Array]]:
    """Each round with its values and best angles, from the last round to the first.

    With a `risk` λ > 0, a value is log E exp(λ·regret to come)/λ in place of the mean.
    """
    hindsight = _COMPARATOR_FOLLOWS_TILTS[regret]
    values, nodes = np.zeros(resolution.grid), gauss_nodes(game.dim, *resolution.nodes)
    moves = (resolution.angles, resolution.refinements) if game.dim > 1 else (2, 0)
    for t in range(len(game.steps), 0, -1):
        gain = game.dim * game.steps[t - 1]
        values, angles = _back_up(
            values, nodes, t, game.budget, game.reach, gain, hindsight, *moves, risk
        )
        yield t, values, angles


def gauss_nodes(dim: int, sizes: int, bearings: int) -> Array:
    """Gauss nodes for the learner's step ⟨v, u⟩·u, where |v| = 1 and u is uniform on the sphere.

    Each column has the step's parts along v, across v in the plane of play and off that plane, and
    then the node's weight.
    """
    from scipy.special import roots_jacobi

    if dim == 1:
        return np.array([[1.0], [0.0], [0.0], [1.0]])
    both_signs = roots_jacobi(2 * sizes, (dim - 3) / 2, (dim - 3) / 2)
    cosines, weights = (part[sizes:, None] for part in both_signs)
    if dim == 2:
        turns, shares = np.array([-1.0, 1.0]), np.ones(2)
    else:
        turns, shares = roots_jacobi(bearings, (dim - 4) / 2, (dim - 4) / 2)
    sideways, joint = cosines * np.sqrt(1 - cosines**2), weights * shares
    parts = cosines**2 + 0 * turns, sideways * turns, sideways * np.sqrt(1 - turns**2)
    return np.array([*parts, joint / joint.sum()]).reshape(4, -1)


@inlined
def _stencil(place: float, size: int) -> tuple[int, float, float, float, float]:
    """The first of four grid points around `place` in [0, 1], and their cubic weights."""
    position = min(place, 1.0) * (size - 1)
    first = min(max(int(position) - 1, 0), size - 4)
    s = position - first
    low, high = s * (s - 1), (s - 2) * (s - 3)
    return first, (1 - s) * high * (1 / 6), s * high / 2, low * (3 - s) / 2, low * (s - 2) * (1 / 6)


@inlined
def _comparator_gain(length: float, rounds: int) -> float:
    """-min L, after `rounds` tilts whose sum has this length."""
    return length**2 / (2 * max(rounds, 1)) if length <= rounds else length - rounds / 2


@inlined
def _soft_maximum(values: Array, weights: Array, risk: float) -> float:
    """log E exp(λ·value)/λ."""
    top, mean = -np.inf, 0.0
    for n in range(len(weights)):
        top = max(top, values[n])
    for n in range(len(weights)):
        mean += weights[n] * np.exp(risk * (values[n] - top))
    return float(top + np.log(mean) / risk)


@kernel
def _expectation(
    values: Array,
    nodes: Array,
    work: Array,
    pull: float,
    size: float,
    gradient: tuple[float, float],
    bearing: tuple[float, float],
    reach: float,
    risk: float,
) -> float:
    """The mean value after the learner's step. `gradient` is already scaled by d·η."""
    (pulls, sizes, turns), (along, across) = values.shape, gradient
    for n in range(nodes.shape[1]):
        x = size - nodes[ALONG, n] * along + nodes[ACROSS, n] * across
        y = -nodes[ALONG, n] * across - nodes[ACROSS, n] * along
        length = np.sqrt(x * x + y * y + nodes[OFF_PLANE, n] ** 2 * (along**2 + across**2))
        cosine = (x * bearing[0] + y * bearing[1]) / (length + 1e-300)
        work[0, n], work[1, n] = length / reach, np.sqrt(max(0.0, (1 + cosine) / 2))
    i, p0, p1, p2, p3 = _stencil(pull, pulls)
    flat, slab = values.reshape(pulls, sizes * turns), work[2]
    for k in range(sizes * turns):
        slab[k] = p0 * flat[i, k] + p1 * flat[i + 1, k] + p2 * flat[i + 2, k] + p3 * flat[i + 3, k]
    mean = 0.0
    for n in range(nodes.shape[1]):
        j, s0, s1, s2, s3 = _stencil(work[0, n], sizes)
        k, a, b, c, d = _stencil(work[1, n], turns)
        value = 0.0
        for row, weight in enumerate((s0, s1, s2, s3)):
            at = (j + row) * turns + k
            value += weight * (
                a * slab[at] + b * slab[at + 1] + c * slab[at + 2] + d * slab[at + 3]
            )
        mean += nodes[WEIGHT, n] * value
        work[0, n] = value
    return _soft_maximum(work[0], nodes[WEIGHT], risk) if risk else mean


@kernel
def _back_up(
    values: Array,
    nodes: Array,
    t: int,
    budget: float,
    reach: float,
    gain: float,
    hindsight: bool,
    moves: int,
    refinements: int,
    risk: float,
) -> tuple[Array, Array]:
    """Round t's values and best angles, from round t + 1's values."""
    pulls, sizes, turns = values.shape
    top = max(budget / (1 + budget), 1e-300)
    best, angles = np.full_like(values, -np.inf), np.empty_like(values)
    work, middle = np.empty((3, sizes * turns)), 0.0
    for i, j, k in np.ndindex(pulls, sizes, turns):
        squeezed, size = top * i / (pulls - 1), reach * j / (sizes - 1)
        total, theta = (t - 1) * squeezed / (1 - squeezed), 2 * np.arccos(k / (turns - 1))
        sum_x, sum_y, spacing = total * np.cos(theta), total * np.sin(theta), np.pi / (moves - 1)
        for move in range(moves + refinements):
            if move < moves:
                angle = move * spacing
            elif (move - moves) % 2 == 0:  # Close in: try each side of the best so far.
                spacing, middle = spacing / 2.5, float(angles[i, j, k])
                angle = middle + spacing
            else:
                angle = middle - spacing
            tilt_x, tilt_y = budget * np.cos(angle), budget * np.sin(angle)
            length = np.sqrt((sum_x + tilt_x) ** 2 + (sum_y + tilt_y) ** 2) + 1e-300
            score = size * size / 2 + tilt_x * size
            if hindsight:
                score += _comparator_gain(length, t) - _comparator_gain(total, t - 1)
            score += _expectation(
                values,
                nodes,
                work,
                length / (t + length) / top,
                size,
                (gain * (size + tilt_x), gain * tilt_y),
                ((sum_x + tilt_x) / length, (sum_y + tilt_y) / length),
                reach + 1e-300,
                risk,
            )
            if score > best[i, j, k] + 1e-12:
                best[i, j, k], angles[i, j, k] = score, angle
    return best, angles


@kernel
def _look_up(cosines: Array, sines: Array, places: Array) -> tuple[Array, Array]:
    """Trilinear interpolation of the move as a vector."""
    episodes = places.shape[1]
    x, y, shares, corner = (
        np.zeros(episodes),
        np.zeros(episodes),
        np.empty(3),
        np.empty(3, np.int64),
    )
    for n in range(episodes):
        for axis in range(3):
            position = min(places[axis, n], 1.0) * (cosines.shape[axis] - 1)
            corner[axis] = min(int(position), cosines.shape[axis] - 2)
            shares[axis] = position - corner[axis]
        for i, j, k in np.ndindex(2, 2, 2):
            weight = abs((1 - i - shares[0]) * (1 - j - shares[1]) * (1 - k - shares[2]))
            x[n] += weight * cosines[corner[0] + i, corner[1] + j, corner[2] + k]
            y[n] += weight * sines[corner[0] + i, corner[1] + j, corner[2] + k]
    return x, y
