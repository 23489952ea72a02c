"""The worst tail of fixed regret, by a dynamic program on |x| and the regret still needed.

The table holds the largest chance of gaining more than the need. The need is counted from the best
mean regret to come, so that the table changes slowly with |x| and from round to round. Counted from
zero, it would be blurred anew in each of 10,000 rounds.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bco_gym.arrays import Array, Indices
from bco_gym.kernels import kernel
from bco_gym.optimum.dynamic_program import ACROSS, ALONG, OFF_PLANE, WEIGHT, UnitGame, gauss_nodes
from bco_gym.optimum.tail_plan import LEAST_DELTA, TailPlan, WorstTail, kept_rounds
from bco_gym.plumbing.progress import progress

_SIZES, _ANGLES, _NEEDS = 65, 9, 512
_ZERO = _NEEDS // 4
"""The column in which the need equals the mean to come."""
_COLUMNS = np.arange(_NEEDS) - _ZERO
_NEGLIGIBLE = LEAST_DELTA / 100
_GROWTH = 1.25


def solve_fixed_tail(game: UnitGame) -> WorstTail:
    from scipy.interpolate import CubicSpline

    horizon, nodes, reach = len(game.steps), gauss_nodes(game.dim, 6, 6), game.reach + 1e-300
    # The grid is finest near 0, where the centre ends up within a step of the comparator.
    sizes = np.linspace(0, 1, _SIZES) ** 2
    angles = np.linspace(0, np.pi, _ANGLES if game.dim > 1 else 2)
    lengths, tilts = reach * sizes[:, None], game.budget * np.exp(1j * angles)
    gains = lengths**2 / 2 + lengths * tilts.real
    away = np.geomspace(1, _NEEDS - _ZERO - 1, 32).astype(int)
    rungs = _ZERO + np.unique(np.concatenate([-away[away <= _ZERO], [0], away]))
    rounds, needs, moves = kept_rounds(horizon, 40), [], []

    means, spacing = np.zeros(_SIZES), 1e-6 * (1 + game.budget)
    chances = np.tile(_COLUMNS <= 0, (_SIZES, 1)).astype(float)
    with progress("Solving for the worst fixed regret", horizon, quiet=horizon < 64) as advance:
        for t in range(horizon, 0, -1):
            step = game.dim * game.steps[t - 1] * (lengths + tilts)
            landings = np.minimum(_lengths_after(lengths, step, nodes) / reach, 1)
            outcomes = gains[..., None] + CubicSpline(sizes, means)(landings)
            scores = (outcomes * nodes[WEIGHT]).sum(axis=2)
            means, safest = scores.max(axis=1), scores.argmax(axis=1)
            deviations = outcomes - means[:, None, None]
            while _highest_need(chances) + deviations.max() / spacing >= _NEEDS:
                chances, spacing = _coarser(chances), _GROWTH * spacing
            chances, best = _back_up(
                _padded(chances), sizes, landings, deviations / spacing, nodes[WEIGHT], safest
            )
            if t in rounds:
                needs.append(means[:, None] + spacing * (rungs - _ZERO - 0.5))
                moves.append(angles[best[:, rungs]])
            advance(1)

    plan = TailPlan(rounds, _table(needs, np.float32), _table(moves, np.float16), warp=0.5)
    taus = -np.log(np.maximum.accumulate(chances[0, ::-1])[::-1] + 1e-300)
    # The plan is coarser than the table, and loses a little to it in every round.
    slack = 0.15 + 0.085 * math.log(max(horizon / 256, 1))
    return WorstTail(taus, means[0] + spacing * _COLUMNS, slack, plan)


def _table(rounds: list[Array], kind: type) -> NDArray[Any]:
    """From the first round to the last, with one point on the axes that fixed regret lacks."""
    return np.array(rounds[::-1], dtype=kind)[:, None, :, None]


def _lengths_after(lengths: Array, steps: NDArray[np.complex128], nodes: Array) -> Array:
    """|x - ⟨v, u⟩·u| at each node, for v = `steps` in the complex plane whose real axis is x."""
    in_plane = lengths[..., None] - steps[..., None] * (nodes[ALONG] + 1j * nodes[ACROSS])
    squares = (
        in_plane.real**2 + in_plane.imag**2 + (np.abs(steps)[..., None] * nodes[OFF_PLANE]) ** 2
    )
    return np.asarray(np.sqrt(squares))


def _highest_need(chances: Array) -> int:
    return int(np.flatnonzero(chances.max(axis=0) > _NEGLIGIBLE)[-1])


def _padded(chances: Array) -> Array:
    """Below the table a win is sure, and above it there is none."""
    return np.hstack([np.ones_like(chances), chances, np.zeros_like(chances)])


def _coarser(chances: Array) -> Array:
    """The table on wider steps of need, which makes room for a longer tail."""
    return np.array([np.interp(_GROWTH * _COLUMNS, _COLUMNS, row, 1, 0) for row in chances])


@kernel
def _back_up(
    padded: Array, sizes: Array, landings: Array, deviations: Array, weights: Array, safest: Indices
) -> tuple[Array, Indices]:
    """This round's chances and best moves, from the next round's chances."""
    moves, width = landings.shape[1], padded.shape[1] // 3
    best, chosen = np.zeros((len(sizes), width)), np.empty((len(sizes), width), np.int64)
    taps, chance = np.zeros((len(sizes), 2 * width + 4)), np.empty(width)
    for row in range(len(sizes)):
        chosen[row] = safest[row]
        for turn in range(moves):
            move = (safest[row] + turn) % moves
            _mean_chance(
                chance, taps, padded, sizes, landings[row, move], deviations[row, move], weights
            )
            for y in range(width):
                value = min(chance[y], 1.0)
                # Where the game is all but won or lost, the safest move stays.
                gambles = (value > best[row, y] * (1 + 1e-9)) & (value < 0.999) & (value > 1e-20)
                chosen[row, y] = move if gambles else chosen[row, y]
                best[row, y] = max(best[row, y], value * (value > 1e-30))
    return best, chosen


@kernel
def _mean_chance(
    chance: Array,
    taps: Array,
    padded: Array,
    sizes: Array,
    landings: Array,
    deviations: Array,
    weights: Array,
) -> None:
    """Fill `chance` with the mean over u, for every need. `taps` is zero before and after.

    Interpolation is linear in |x|, and cubic in the need: a linear one would add false variance.
    """
    width = len(chance)
    first_row, last_row, first, last = len(sizes), 0, 2 * width, 0
    for n in range(len(weights)):
        row = min(int(np.sqrt(landings[n]) * (len(sizes) - 1)), len(sizes) - 2)
        share = (landings[n] - sizes[row]) / (sizes[row + 1] - sizes[row])
        position = min(max(width - deviations[n], 1.0), 2.0 * width - 6)
        column, s = int(position) - 1, position - int(position)
        low, high = s * (s + 1), (s - 1) * (s - 2)
        cubic = -s * high / 6, (s + 1) * high / 2, low * (2 - s) / 2, low * (s - 1) / 6
        for k, tap in enumerate(cubic):
            taps[row, column + k] += weights[n] * tap * (1 - share)
            taps[row + 1, column + k] += weights[n] * tap * share
        first_row, last_row = min(first_row, row), max(last_row, row + 1)
        first, last = min(first, column), max(last, column + 3)
    chance[:] = 0
    for row in range(first_row, last_row + 1):
        column = first
        while column <= last:
            if taps[row, column] == 0:
                column += 1
                continue
            a, b, c, d = taps[row, column : column + 4]
            source = padded[row, column:]
            for y in range(width):  # Four taps a pass: the loop is bound by its stores.
                chance[y] += (a * source[y] + b * source[y + 1]) + (
                    c * source[y + 2] + d * source[y + 3]
                )
            taps[row, column : column + 4] = 0
            column += 4
