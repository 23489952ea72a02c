"""Hindsight minimisers where no closed form exists.

Each holds a lower bound on the minimum that strong convexity or duality certifies, and stops when
its point is that close. A solver that cannot get there raises: it never returns a guess.
Where μ = 0, the lower bound is the least value on K of a plane that lies below the total.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from bco_gym.arrays import Array, Indices, add_scaled, dot, take
from bco_gym.errors import InputError
from bco_gym.kernels import kernel
from bco_gym.losses.newton import MAX_DIM, Kinks, SmoothTotal, proposals
from bco_gym.problem import Problem

GAP = 1e-6
"""The gap that is promised, relative to max(1, |regret|)."""
_AIM = 1e-9
"""The gap that a solver tries for, while steps are cheap."""


class Smooth(Protocol):
    problem: Problem
    rounds: int

    def gain_and_gradients(self, points: Array) -> tuple[Array, Array]: ...


def _allowed(regret: Array | float, step: int, patience: int) -> Array:
    return np.asarray((_AIM if step < patience else GAP / 2) * np.maximum(1, np.abs(regret)))


def _uncertified(advice: str) -> InputError:
    return InputError(f"The best point in hindsight could not be certified to {GAP:g}. {advice}")


def _descent_left(problem: Problem, point: Array, slope: Array) -> float:
    """By how much a plane with this slope falls from `point` to the lowest point of K."""
    return float(slope @ (point - problem.domain.lowest(slope[None])[0]))


def minimise_smooth(total: Smooth, fixed: Array, start: Array) -> tuple[Array, Array]:
    """Spectral projected gradient. Each episode stops on its own, whatever shares its batch."""
    domain, strength = total.problem.domain, total.problem.mu * total.rounds
    answers, gains = start.copy(order="F"), np.zeros(len(fixed))
    points, active = start, np.arange(len(fixed))
    gain, gradients = total.gain_and_gradients(points)
    stiffness = total.problem.stiffness(total.rounds)
    least_bend = strength or 1e-6 * stiffness
    steps, floor = np.full(len(fixed), 1 / stiffness), gain
    for iteration in range(50_000):
        # L is above its tangent plus strength/2·|y - x|², and `best` minimises that over K.
        best = (
            domain.nearest(points - gradients / strength) if strength else domain.lowest(gradients)
        )
        best -= points
        gap = -dot(gradients, best) - strength / 2 * dot(best, best)
        answers[active], gains[active] = points, gain
        unsolved = np.flatnonzero(~(gap <= _allowed(fixed[active] + gain, iteration, 200)))
        if not len(unsolved):
            return answers, gains
        if len(unsolved) < len(active):
            state = (total, active, points, gain, gradients, steps, floor)
            total, active, points, gain, gradients, steps, floor = take(state, unsolved)
        if iteration == 1000 and not strength and domain.dim <= MAX_DIM:
            for place, episode in enumerate(active):
                own = take(total, np.array([place]))
                answers[episode], gains[episode] = _finish(own, points[place], fixed[episode])
            return answers, gains
        trial = domain.nearest(add_scaled(points, -1.0, steps, gradients))
        trial_gain, trial_gradients = total.gain_and_gradients(trial)
        moves = trial - points
        bend, lengths = dot(moves, trial_gradients - gradients), dot(moves, moves)
        spectral = lengths / np.maximum(bend, least_bend * lengths + 1e-300)
        # These steps converge fastest when they may go uphill for a while: `floor` trails the gain.
        kept = trial_gain >= floor - 1e-13 * np.abs(floor)
        points = np.asfortranarray(np.where(kept[:, None], trial, points))
        gradients = np.asfortranarray(np.where(kept[:, None], trial_gradients, gradients))
        gain = np.where(kept, trial_gain, gain)
        floor = np.where(kept, 0.9 * floor + 0.1 * gain, floor)
        steps = np.where(kept, spectral, np.minimum(spectral, steps / 2))
    raise _uncertified("The losses are too ill-conditioned: raise --mu.")


def _finish(total: Smooth, start: Array, fixed: float) -> tuple[Array, float]:
    """One episode without μ, on which gradient steps were too slow."""
    problem = total.problem

    def gradients(points: Array) -> Array:
        return take(total, np.zeros(len(points), dtype=np.int64)).gain_and_gradients(points)[1]

    curved = SmoothTotal(gradients, 1e-6 * problem.domain.outer_radius)
    for stage, point in enumerate(proposals(problem, total.rounds, curved, start)):
        [gain], [gradient] = total.gain_and_gradients(point[None])
        if _descent_left(problem, point, gradient) <= _allowed(fixed + gain, stage, 8):
            return point, gain
    raise _uncertified("The losses are too ill-conditioned: raise --mu.")


def minimise_kinked(
    problem: Problem,
    rounds: int,
    normals: Array,
    places: Array,
    below: Array,
    above: Array,
    fixed: float,
) -> tuple[Array, float]:
    """One episode's Σ max(below·s, above·s) + rounds·μ/2·|x|², where s = ⟨normal, x⟩ - place.

    Coordinate ascent on the dual, which has one slope for each kink and one block for K's wall.
    """
    strength, z = problem.mu * rounds, problem.comparator
    at_comparator = _sums(normals, places, below, above, below, z)[0] + strength / 2 * (z @ z)
    if not strength:
        kinks = Kinks(normals, places, below, above)
        for stage, point in enumerate(proposals(problem, rounds, kinks, z)):
            value, gap = _sums(normals, places, below, above, kinks.slopes, point)
            gap += _descent_left(problem, point, kinks.slopes @ normals)
            if gap <= _allowed(fixed + at_comparator - value, stage, 8):
                return point, float(at_comparator - value)
        raise _uncertified("The losses are too ill-conditioned: raise --mu.")
    slopes, free, wall = np.zeros(len(places)), np.zeros(problem.dim), np.zeros(problem.dim)
    for iteration in range(50_000):
        held = free - wall
        _ascend(normals, places, below, above, strength, slopes, held, iteration)
        free = _free_minimiser(normals, slopes, strength)
        point = problem.domain.project(free)
        wall = free - point
        value, gap = _sums(normals, places, below, above, slopes, point)
        gain = float(at_comparator - value - strength / 2 * (point @ point))
        if gap <= _allowed(fixed + gain, iteration, 30):
            return point, gain

    def oracle(x: Array) -> tuple[float, Array]:
        value = _sums(normals, places, below, above, below, x)[0] + strength / 2 * (x @ x)
        sides = np.where(normals @ x < places, below, above)
        return float(value - at_comparator), sides @ normals + strength * x

    # Many kinks that nearly coincide stall the ascent, but not a method that sees only their sum.
    return minimise_oracle(problem, rounds, oracle, fixed)


@kernel
def _residual(normals: Array, places: Array, k: int, x: Array) -> float:
    residual: float = -places[k]
    for j in range(len(x)):
        residual += normals[k, j] * x[j]
    return residual


@kernel
def _sums(
    normals: Array, places: Array, below: Array, above: Array, slopes: Array, x: Array
) -> tuple[float, float]:
    """The kinks' value at x, and by how much the dual's slopes fall short of it."""
    value, gap = 0.0, 0.0
    for k in range(len(places)):
        residual = _residual(normals, places, k, x)
        term = max(below[k] * residual, above[k] * residual)
        value += term
        gap += term - slopes[k] * residual
    return value, gap


@kernel
def _free_minimiser(normals: Array, slopes: Array, strength: float) -> Array:
    x = np.zeros(normals.shape[1])
    for k in range(len(slopes)):
        for j in range(len(x)):
            x[j] -= slopes[k] * normals[k, j] / strength
    return x


@kernel
def _ascend(
    normals: Array,
    places: Array,
    below: Array,
    above: Array,
    strength: float,
    slopes: Array,
    x: Array,
    seed: int,
) -> None:
    """One sweep over all kinks, then a few sweeps' worth of work on those that still move."""
    moving: Indices = np.arange(len(places))
    size, work, scramble = len(places), 0, seed
    while size and work < 4 * len(places) + 200:
        for index in range(size - 1, 0, -1):  # A fixed order can be slower by far.
            scramble = (scramble * 1103515245 + 12345) & 0x7FFFFFFF
            other = (scramble >> 4) % (index + 1)
            moving[index], moving[other] = moving[other], moving[index]
        work, still = work + size, 0
        for index in range(size):
            k, square = moving[index], 1e-300
            for j in range(len(x)):
                square += normals[k, j] ** 2
            wanted = slopes[k] + strength * _residual(normals, places, k, x) / square
            change = min(max(wanted, below[k]), above[k]) - slopes[k]
            if change != 0:
                slopes[k] += change
                for j in range(len(x)):
                    x[j] -= change / strength * normals[k, j]
                moving[still] = k
                still += 1
        size = still


def minimise_oracle(
    problem: Problem, rounds: int, oracle: Callable[[Array], tuple[float, Array]], fixed: float
) -> tuple[Array, float]:
    """One episode's total, known only by `oracle(x)`: L(x) - L(z) and a subgradient.

    Each answer gives a quadratic below L. A mixture of them is below L too and has a minimiser in
    closed form, so the best mixture gives both the certificate and the next point to ask about.
    Where μ = 0 they are planes, and a pull towards the best point keeps the next one near. It
    weakens when it hides most of the gap, and grows when it hides little.
    """
    strength = problem.mu * rounds
    stiffness = problem.stiffness(rounds)
    x = best = problem.comparator
    least, tilts, heights, weights = np.inf, np.empty((0, problem.dim)), np.empty(0), np.empty(0)
    for iteration in range(2000):
        value, gradient = oracle(x)
        if value < least:
            best, least = x, value
        tilts = np.vstack([tilts, gradient - strength * x])
        heights = np.append(heights, value - gradient @ x + strength / 2 * (x @ x))
        weights = np.append(weights, 0.0 if iteration else 1.0)
        allowed = float(_allowed(fixed - least, iteration, 15))
        pivot = np.zeros(problem.dim) if strength else best
        weights, x, lower = _best_mixture(
            problem, stiffness, pivot, tilts, heights, weights, least, allowed
        )
        if not strength:
            slope, promised = weights @ tilts, least - lower
            lower = float(weights @ heights + slope @ x) - _descent_left(problem, x, slope)
            share = promised / max(least - lower, allowed)
            stiffness *= 0.5 if share < 0.1 else 1.5 if share > 0.5 else 1.0
        if least - lower < -GAP * max(1, abs(fixed - least), strength * float(x @ x)):
            raise _uncertified("The loss's gradient does not fit its values, or μ is too large.")
        if least - lower <= allowed:
            return best, -least
        kept = (weights > 0) | (np.arange(len(weights)) >= len(weights) - 2 * problem.dim - 20)
        tilts, heights, weights = tilts[kept], heights[kept], weights[kept]
    raise _uncertified("Check that the loss's gradient(x) fits its value(x).")


def _best_mixture(
    problem: Problem,
    strength: float,
    pivot: Array,
    tilts: Array,
    heights: Array,
    weights: Array,
    least: float,
    allowed: float,
) -> tuple[Array, Array, float]:
    """Raise the mixture's minimum until it is near the best possible, or near `least`."""
    for attempt in reversed(range(200)):
        x = problem.domain.project(pivot - (weights @ tilts) / strength)
        levels = tilts @ x + heights
        lower = float(weights @ levels + strength / 2 * ((x - pivot) @ (x - pivot)))
        if not attempt or levels.max() - weights @ levels <= max(least - lower, allowed) / 100:
            break
        weights = _shift_weights(tilts, -heights, weights, x.copy(), strength)
    return weights, x, lower


@kernel
def _shift_weights(tilts: Array, depths: Array, start: Array, x: Array, strength: float) -> Array:
    """Move weight from the lowest quadratic in the mixture to the highest of all, many times."""
    weights, levels = start.copy(), np.empty(len(start))
    for _ in range(20 * len(weights)):
        high, low = 0, -1
        for k in range(len(weights)):
            levels[k] = _residual(tilts, depths, k, x)
            high = k if levels[k] > levels[high] else high
            low = k if weights[k] > 0 and (low < 0 or levels[k] < levels[low]) else low
        if levels[high] <= levels[low]:
            break
        difference = tilts[high] - tilts[low]
        moved = min(weights[low], strength * (levels[high] - levels[low]) / (difference**2).sum())
        weights[high] += moved
        weights[low] -= moved
        x -= moved / strength * difference
    return weights
