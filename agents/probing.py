"""How far a learner's queries lie from its centre, where the values may carry noise."""

import math
from dataclasses import dataclass

from bco_gym.errors import InputError, positive
from bco_gym.problem import Problem


def checked_radius(radius: float, problem: Problem) -> float:
    if radius > problem.domain.inner_radius:
        raise InputError(
            f"A radius of {radius:g} is above r = {problem.domain.inner_radius:.6g}, so the "
            "queries would leave K. Lower it."
        )
    return float(radius)


@dataclass(frozen=True, kw_only=True)
class Probing:
    """Two options: `radius` sets the distance, and `assumed_noise` the σ that its default follows.

    Noise σ adds about σ·`noise_gain`/α to the length of a gradient's estimate. A radius α costs
    about Gα·D/r in each round, as it keeps the centre from the wall. The default balances the two
    in the regret bound of gradient descent, by a rule that is this project's choice.
    """

    radius: float | None = None
    assumed_noise: float | None = None

    def __post_init__(self) -> None:
        if self.radius is not None:
            positive("radius", self.radius)
        if self.assumed_noise is not None:
            positive("assumed_noise", self.assumed_noise, or_zero=True)

    def noise(self, problem: Problem) -> float:
        return problem.noise if self.assumed_noise is None else self.assumed_noise

    def noise_gain(self, dim: int) -> float:
        """That of a central difference along a unit direction."""
        return dim / math.sqrt(2)

    def convex_radius(self, problem: Problem, exact: float, rounds: int) -> float:
        """For steps like 1/√t. `exact` is the radius for values without noise."""
        shake = self.noise(problem) * self.noise_gain(problem.dim)
        square = shake * problem.domain.inner_radius / (problem.lipschitz * math.sqrt(rounds))
        return self._radius(problem, exact, math.sqrt(square))

    def strongly_convex_radius(self, problem: Problem, exact: float) -> float:
        """For steps like 1/(μt)."""
        domain, rounds = problem.domain, problem.horizon
        shake = self.noise(problem) * self.noise_gain(problem.dim)
        wall = problem.lipschitz * domain.outer_radius / domain.inner_radius
        cube = shake**2 * math.log(rounds) / (problem.mu * wall * rounds)
        return self._radius(problem, exact, cube ** (1 / 3))

    def steepness(self, problem: Problem, radius: float) -> float:
        """G, raised so that d·G² is still the mean square of the gradient's estimate."""
        shake = self.noise(problem) * self.noise_gain(problem.dim) / radius
        return math.hypot(problem.lipschitz, shake / math.sqrt(problem.dim))

    def _radius(self, problem: Problem, exact: float, noisy: float) -> float:
        if self.radius is not None:
            return checked_radius(self.radius, problem)
        inner = problem.domain.inner_radius
        return min(max(exact, min(noisy, inner / 2)), inner)
