"""One population of particle splitting: episodes that are copied where their regret looks high.

Each particle is weighted by exp(λ·its score's latest increase), the population is resampled when
the weights grow uneven, and the weights are undone at the end. Any score gives an unbiased
estimate. The best is the final regret to be expected from the state, and a guide learns that.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bco_gym.arrays import Array, Indices, dot, multiply, norm, repeat, take
from bco_gym.game.match import Match, checkpoint_rounds
from bco_gym.losses import Kink, Tilt
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Attack, Learner, Situation, as_center
from bco_gym.streams import derive

STRIDE = 1.3
"""How many standard deviations each pressure is meant to push regret beyond the one before."""


@dataclass(frozen=True)
class Experiment:
    problem: Problem
    learner: Learner[Any]
    adversary: Attack
    regret: Regret
    seed: int
    particles: int


@dataclass(frozen=True)
class Selection:
    """How strongly, and by what score, particles are selected. The default is plain sampling."""

    pressure: float = 0.0
    guide: Array = field(default_factory=lambda: np.empty(0))
    """Shape (stages, 3, features): weights, and the range to clip each feature to."""


class _Stage(NamedTuple):
    """A population at one of the `stages`."""

    running: Array
    features: Array
    parents: Indices
    """The particles that went on from here."""


def stages(horizon: int) -> Indices:
    """The rounds after which particles are scored. Early rounds have the largest steps."""
    return checkpoint_rounds(horizon, early=96, even=48)


def populate(
    experiment: Experiment, selection: Selection, purpose: str, learn: bool = False
) -> dict[str, Array]:
    """Final regrets, with weights whose sum over any event estimates its probability.

    With `learn`, the result also has the `center` and the `spread` of the selected regrets, and the
    `next_pressure` and the `guide` that would push a population further.
    """
    pressure, guide = selection.pressure, selection.guide
    problem, size = experiment.problem, experiment.particles
    players = experiment.learner, experiment.adversary
    match = Match(problem, *players, experiment.seed, np.arange(size), purpose)
    generator = np.random.default_rng(derive(experiment.seed, purpose, "resampling"))
    scores, log_weights, log_scale = np.zeros(size), np.zeros(size), 0.0
    history: list[_Stage] = []
    for stage, t in enumerate(stages(problem.horizon)[:-1] if pressure or learn else ()):
        running, features = _describe(match.play(int(t)), experiment.regret)
        updated = running + _regret_to_come(guide[stage], features) if pressure else scores
        log_weights += pressure * (updated - scores)
        weights = np.exp(log_weights - log_weights.max())
        parents, scores = np.arange(size), updated
        if weights.sum() ** 2 < 0.6 * size * (weights**2).sum():
            log_scale += log_weights.max() + math.log(weights.mean())
            marks = (generator.random() + np.arange(size)) / size * weights.sum()
            parents = np.minimum(weights.cumsum().searchsorted(marks), size - 1)
            match.resample(parents)
            scores, log_weights = scores[parents], np.zeros(size)
        if learn:
            history.append(_Stage(running, features, parents))
    regrets = match.play().game.ledger.regret(experiment.regret)
    match.check_plainly()
    log_weights -= pressure * scores
    result = {"regrets": regrets, "weights": np.exp(log_scale + log_weights) / size}
    if learn:
        selected = np.exp((logs := log_weights + pressure * regrets) - logs.max())
        mean = np.average(regrets, weights=selected)
        spread = math.sqrt(np.average((regrets - mean) ** 2, weights=selected))
        random = spread > 1e-9 * max(1, abs(mean))
        following = pressure + STRIDE / spread if random else pressure
        result["center"], result["spread"] = np.array(mean), np.array(spread if random else 0.0)
        result["next_pressure"] = np.array(following)
        result["guide"] = _fit_guide(history, regrets, following)
    return result


def _describe(match: Match, regret: Regret) -> tuple[Array, Array]:
    """Regret so far, and the features of the state from which the rest is predicted."""
    problem, ledger, t = match.problem, match.game.ledger, match.game.t
    center = as_center(match.learner.center(match.learner_state, t))
    situation = Situation(problem, t, center, ledger.total)
    offset = situation.offset()
    columns = [np.ones(len(center)), norm(offset), dot(offset, offset), dot(center, center)]
    if isinstance(match.loss, Tilt | Kink):
        leader = situation.leader()
        columns += [norm(leader), dot(leader, leader), dot(center, leader), norm(center - leader)]
        columns += [dot(leader, repeat(problem.comparator, len(center)))]
    moved = problem.judged_point is not None and problem.is_fixed(regret)
    running = ledger.regret(regret) if moved else ledger.running(regret)
    return running, np.array([*columns, running - ledger.fixed]).T


def _regret_to_come(guide: Array, features: Array) -> Array:
    weights, low, high = guide
    return multiply(np.asfortranarray(np.clip(features, low, high)), weights[:, None])[:, 0]


def _fit_guide(history: list[_Stage], regrets: Array, pressure: float) -> Array:
    """Backwards through the stages, fit log E[exp(λ·next score)]/λ to the features.

    Resampling changes which states are seen, but not how a state moves on, so the fit is sound.
    """
    guide, later = [], regrets
    for running, features, parents in reversed(history):
        seen, target = take(features, parents), later - running[parents]
        mean, spread = seen.mean(axis=0), seen.std(axis=0)
        varies = spread > 1e-9 * np.abs(mean) + 1e-100
        scale = np.where(varies, 1 / np.where(varies, spread, 1), 0)
        design = (seen - mean) * scale
        gram = design.T @ design + 1e-3 * len(seen) * np.eye(len(mean))
        slopes, level = np.linalg.solve(gram, design.T @ target), target.mean()
        if pressure:
            # One Newton step leads from the mean towards the soft maximum, which favours variance.
            lifts = np.exp(np.clip(pressure * (target - level - design @ slopes), -30, 3))
            slopes += np.linalg.solve(gram, design.T @ (lifts / lifts.mean() - 1)) / pressure
            level += math.log(lifts.mean()) / pressure
        weights = slopes * scale
        weights[0] = level - weights @ mean
        guide.append(
            np.array([weights, seen.min(axis=0) - 2 * spread, seen.max(axis=0) + 2 * spread])
        )
        later = running + _regret_to_come(guide[-1], features)
    return np.array(guide[::-1])
