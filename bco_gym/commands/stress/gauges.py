"""What can be measured of a learner from outside, while an attack plays against it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, along, dot, norm
from bco_gym.game.match import Match
from bco_gym.prediction import offsets_of
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Adversary, Learner
from bco_gym.runs.budget import Budget

PARTS = 10


@dataclass(frozen=True)
class Gauges:
    """Means over episodes, in the tenth of the game that added the most regret."""

    rounds: tuple[int, int]
    regret: float
    """What those rounds added."""
    radius: float
    """Of the queries around the centre."""
    probing: float
    """What the queries cost beyond the loss at the centre."""
    progress: float
    """The move downhill, as a share of what projected gradient descent would have made."""
    stride: float
    """The size of a step, as a multiple of a two-point learner's usual one."""
    attention: float
    """The square of the direction's part along the gradient. 1 for a uniform direction."""

    @classmethod
    def of(cls, sums: dict[str, Array]) -> "Gauges":
        part = int(sums["regret"].argmax())
        at = {name: float(values[part]) for name, values in sums.items()}
        first = int(sums["rounds"][:part].sum()) + 1

        def share(name: str, whole: str) -> float:
            return at[name] / at[whole] if at[whole] > 0 else 1.0

        return cls(
            (first, first + int(at["rounds"]) - 1),
            at["regret"],
            share("radius", "rounds"),
            at["probing"],
            share("downhill", "descent"),
            math.sqrt(share("steps", "usual steps")),
            share("attention", "slope"),
        )


def measure(
    problem: Problem, learner: Learner[Any], adversary: Adversary, seed: int, kind: Regret
) -> dict[str, Array]:
    """Sums over each tenth of the game, for `Gauges`."""
    episodes = Budget.of(problem, learner, adversary).measuring
    match = Match(problem, learner, adversary, seed, np.arange(episodes), "diagnosis")
    sums: dict[str, Array] = defaultdict(lambda: np.zeros(PARTS))
    before = 0.0
    for part, last in enumerate(np.linspace(0, problem.horizon, PARTS + 1)[1:].round()):
        while match.game.t <= last:
            for name, values in _play_round(match).items():
                sums[name][part] += values.sum() / episodes
        regret = float(match.game.ledger.regret(kind).mean()) if last else 0.0
        sums["regret"][part], before = regret - before, regret
    return dict(sums)


def _play_round(match: Match) -> dict[str, Array]:
    problem, t = match.problem, match.game.t
    center = match.commit().center.copy(order="F")
    match.play_round()
    loss, points, step = match.loss, match.probe.points, 1 / problem.stiffness(t)
    gradients = np.asfortranarray(loss.gradients(center))
    slope, directions = dot(gradients, gradients), along(offsets_of(match.probe, center), 1.0)
    # Both in units of the step size, so that each round counts alike.
    descent = (problem.shrunk_domain.nearest(center - step * gradients) - center) / step
    moved = descent if match.game.over else (match.commit().center - center) / step
    return {
        "rounds": np.ones(len(center)),
        "radius": norm(points[0] - center) / 2 + norm(points[-1] - center) / 2,
        "probing": sum(map(loss.values, points)) / len(points) - loss.values(center),
        "downhill": dot(moved, descent),
        "descent": dot(descent, descent),
        "steps": dot(moved, moved),
        "usual steps": 4 * problem.dim * slope,
        "attention": problem.dim * dot(directions, gradients) ** 2,
        "slope": slope,
    }
