"""A ceiling on the tail of hindsight regret, by Chernoff's bound.

For each λ > 0, the dynamic program gives the most that V = log E exp(λ·regret)/λ can be. No tilts
then take the regret past V + τ/λ with a chance above exp(-τ). A ladder of λ serves every τ, and in
each round the attack plays the λ that bounds its chance of the regret still needed most tightly.
"""

import math

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.optimum.dynamic_program import Resolution, UnitGame, backwards
from bco_gym.optimum.tail_plan import LEAST_DELTA, TailPlan, WorstTail, kept_rounds
from bco_gym.plumbing.progress import progress

_LEAST_TAU, _MOST_TAU = 1.0, -math.log(LEAST_DELTA)
"""The range of τ = log(1/δ) for which the ladder is made tight."""
_MOST_RUNGS = 10
_TOLERANCE = 0.003
_SLACK, _EXCESS_A_ROUND = 1.0, 0.008
"""The `slack` of the `WorstTail`, and its `excess` for each round, as measured in play."""


def solve_hindsight_tail(game: UnitGame) -> WorstTail:
    rounds, quiet = kept_rounds(len(game.steps), 20), len(game.steps) < 64
    ladder: dict[float, Array] = {}
    with progress("Solving for the worst hindsight regret", _MOST_RUNGS, quiet) as advance:
        risk: float | None = 0.0
        while risk is not None and len(ladder) < _MOST_RUNGS:
            ladder[risk] = _tables(game, risk, rounds)
            starts = {tried: float(tables.flat[0]) for tried, tables in ladder.items()}
            risk = _next_risk(starts, first=0.5 / (1 + game.budget**2))
            advance(1)

    risks = np.array(sorted(ladder))
    values, angles = np.stack([ladder[risk] for risk in risks], axis=-1)
    # λ·(V - need) is the log of the bound, and these are the needs at which two rungs tie.
    ties = np.diff(risks * values) / np.diff(risks)
    needs = np.concatenate([values[..., :1], ties], axis=-1)
    plan = TailPlan(rounds, needs.astype(np.float32), angles.astype(np.float16))
    taus = np.linspace(0, _MOST_TAU, 512)
    regrets = (values[0, 0, 0, 0, 1:] + taus[:, None] / risks[1:]).min(axis=1)
    return WorstTail(taus, regrets, _SLACK, plan, _EXCESS_A_ROUND * len(game.steps))


def _tables(game: UnitGame, risk: float, rounds: Indices) -> Array:
    """Shape (2, rounds, *grid): the values and the best angles."""
    # The values bend ever more sharply as steps shrink, and too coarse a grid then inflates them.
    grid = (13, 9, 9) if len(game.steps) <= 256 else (13, 13, 11)
    resolution = Resolution(grid, angles=5, refinements=4, nodes=(4, 4))
    kept = [tables for t, *tables in backwards(game, resolution, "hindsight", risk) if t in rounds]
    return np.array(kept[::-1]).swapaxes(0, 1)


def _next_risk(starts: dict[float, float], first: float) -> float | None:
    """The λ that the ladder lacks most, given V for each λ so far. None if it is tight enough."""
    risks = np.array(sorted(starts)[1:])
    if len(risks) < 2:
        return first * 2.0 ** len(risks)
    values = np.array([starts[risk] for risk in risks])
    least, most, tolerance = _LEAST_TAU, _MOST_TAU, _TOLERANCE * abs(values[0])
    widths = -np.diff(1 / risks)
    ties = np.diff(values) / widths  # The τ at which two rungs give the same ceiling.
    if ties[-1] < most and most / risks[-1] > tolerance:
        return float(risks[-1] * np.clip(math.sqrt(most / max(ties[-1], 1e-9)), 2, 4))
    if ties[0] > 2 * least:
        return float(risks[0] / np.clip(math.sqrt(ties[0] / (2 * least)), 2, 4))
    # V is convex in 1/λ, so this is about what a rung halfway between two others would gain.
    around = np.clip([least, *ties, most], least, most)
    gains = widths * np.log(around[2:] / around[:-2]) * around[1:-1] / 16
    widest = int(gains.argmax())
    return math.sqrt(risks[widest] * risks[widest + 1]) if gains[widest] > tolerance else None
