"""What the learners share."""

from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array
from bco_gym.domains import Domain
from bco_gym.errors import PlayerError
from bco_gym.kernels import kernel
from bco_gym.problem import Problem
from bco_gym.protocols import Pair

CONVEX_LEARNERS = (
    *("shamir", "l1-two-point", "l2-two-point", "forward", "spsa", "fkm", "residual"),
    *("pbgd", "covering", "zinkevich", "ader", "idle", "nevergrad", "ogd-two-point,step=0.01"),
)
"""Those that never divide by μ."""


class NeedsMu(PlayerError):
    @classmethod
    def because(cls, why: str) -> "NeedsMu":
        return cls(
            f"{why} Raise --mu above 0, or name a --learner that does not need it: "
            f"{', '.join(CONVEX_LEARNERS)}."
        )


def check_strongly_convex(problem: Problem, learner: str) -> None:
    if not problem.mu:
        raise NeedsMu.because(f"The learner {learner} needs μ > 0, as its step divides by μ.")


@dataclass(eq=False, slots=True)
class Descent:
    """The state of projected gradient descent."""

    problem: Problem
    shrunk_domain: Domain
    radius: float
    center: Array

    @classmethod
    def at_origin(cls, problem: Problem, episodes: int, radius: float, margin: float) -> "Descent":
        """Queries go `radius` from the centre, which stays `margin` from K's wall."""
        center = np.zeros((episodes, problem.dim), order="F")
        return cls(problem, problem.with_margin(margin), radius, center)

    def moved_to(self, points: Array, overwrite: bool = False) -> "Descent":
        """With `overwrite`, the array `points` may be changed and become the centre."""
        domain = self.shrunk_domain
        center = domain.nearest_overwriting(points) if overwrite else domain.nearest(points)
        return Descent(self.problem, domain, self.radius, center)


def slope(probe: Pair, values: Array) -> Array:
    """(ℓ(x + αu) - ℓ(x - αu)) / 2α."""
    return _quotient(values, 2 * probe.radius)


@kernel
def _quotient(values: Array, width: float) -> Array:
    return (values[:, 0] - values[:, 1]) / width
