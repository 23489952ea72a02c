import math
from dataclasses import dataclass

import numpy as np

from bco_gym.agents.l2_two_point import L2TwoPoint
from bco_gym.arrays import Array, row_sums
from bco_gym.errors import one_of
from bco_gym.problem import Problem
from bco_gym.streams import Stream


@dataclass(frozen=True)
class L1TwoPoint(L2TwoPoint):
    """Akhavan, Chzhen, Pontil and Tsybakov (2022): adaptive dual averaging, with ℓ1 directions.

    The radius is that of the authors' code, 3D(d + 1)/(400√t) for d ≥ 8. With `probes=algorithm-1`
    it is Algorithm 1's α over √t, and the centre keeps to Algorithm 1's shrunk K.
    """

    probes: str = "authors"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("probes", self.probes, ("authors", "algorithm-1"))

    def noise_gain(self, dim: int) -> float:
        return dim * math.sqrt(dim / 2)

    def direction(self, problem: Problem, t: int, stream: Stream) -> Array:
        signed = 2 * stream.uniform(t, problem.dim) - 1
        sizes = -np.log(np.abs(signed))  # Laplace variables, scaled, are uniform on the ℓ1 sphere.
        return np.asarray(np.copysign(sizes / row_sums(sizes)[:, None], signed))

    def normals(self, problem: Problem, directions: Array) -> tuple[Array, int]:
        return np.sign(directions), problem.dim

    def first_radius(self, problem: Problem) -> float:
        if self.probes == "algorithm-1":
            return problem.probe_radius
        dim = problem.dim
        spread = math.e * math.log(dim) / math.sqrt(dim) if 1 < dim < 8 else 2
        return 3 * problem.domain.outer_radius * (dim + 1) / (200 * spread)

    def margin(self, problem: Problem, t: int) -> float:
        least = 2 * problem.probe_radius if self.probes == "algorithm-1" else 0.0
        return max(least, super().margin(problem, t))
