"""Tilted quadratics with a constant added: ℓ(x) + c, where |c| ≤ GD."""

from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, zeros
from bco_gym.losses.base import Fault, Loss
from bco_gym.losses.quadratic import Tilt, TiltTotal
from bco_gym.problem import Problem


def highest_level(problem: Problem) -> float:
    return problem.lipschitz * problem.domain.outer_radius


@dataclass(eq=False, kw_only=True)
class Raised(Tilt):
    levels: Array

    def values(self, points: Array) -> Array:
        return super().values(points) + self.levels

    def pair_values(self, centers: Array, directions: Array, radius: float) -> Array:
        return super().pair_values(centers, directions, radius) + self.levels[:, None]

    def fault(self, episodes: int, t: int) -> Fault | None:
        most = highest_level(self.problem)
        if self.levels.shape != (episodes,) or not np.abs(self.levels).max() <= most:
            return 0, f"its levels must be {episodes} numbers of size at most GD = {most:.10g}."
        return super().fault(episodes, t)

    def new_total(self, episodes: int) -> "RaisedTotal":
        return RaisedTotal(self.problem, 0, zeros(episodes, self.problem.dim))


@dataclass(eq=False)
class RaisedTotal(TiltTotal):
    """The comparator pays each level too, so no regret depends on them."""

    def add(self, loss: Loss) -> Array:
        assert isinstance(loss, Raised)
        return super().add(loss) + loss.levels
