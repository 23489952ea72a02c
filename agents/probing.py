"""How far a learner's queries lie from its centre, where the values may carry noise."""

import math
from dataclasses import dataclass

from bco_gym.errors import InputError, positive
from bco_gym.problem import Problem

MAX_RADII = 1e11
"""Of D over the distance from a centre to its queries. A slope then keeps five digits."""


def checked_radius(radius: float, problem: Problem) -> float:
    """A distance to the queries that K has room for, and that float64 can resolve."""
    if (outer := problem.domain.outer_radius) > MAX_RADII * radius * (1 + 1e-9):
        raise InputError(
            f"D = {outer:.3g} is past the limit of {MAX_RADII:.0e} probe radii, as the queries "
            f"would lie only {radius:.3g} from the centre. Their values would cancel in float64. "
            "Give the learner a larger radius, or rescale the domain."
        )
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
        """The factor on σ/α, here for a central difference along a unit direction."""
        return dim / math.sqrt(2)

    def convex_radius(self, problem: Problem, exact: float, rounds: int) -> float:
        """The radius for steps like 1/√t. `exact` is the one for values without noise."""
        spread = self.noise(problem) * self.noise_gain(problem.dim)
        square = spread * problem.domain.inner_radius / (problem.lipschitz * math.sqrt(rounds))
        return self._radius(problem, exact, math.sqrt(square))

    def strongly_convex_radius(self, problem: Problem, exact: float) -> float:
        """The radius for steps like 1/(μt)."""
        domain, rounds = problem.domain, problem.horizon
        spread = self.noise(problem) * self.noise_gain(problem.dim)
        wall = problem.lipschitz * domain.outer_radius / domain.inner_radius
        cube = spread**2 * math.log(rounds) / (problem.mu * wall * rounds)
        return self._radius(problem, exact, cube ** (1 / 3))

    def steepness(self, problem: Problem, radius: float) -> float:
        """G, raised so that d·G² is still the mean square of the gradient's estimate."""
        spread = self.noise(problem) * self.noise_gain(problem.dim) / radius
        return math.hypot(problem.lipschitz, spread / math.sqrt(problem.dim))

    def _radius(self, problem: Problem, exact: float, noisy: float) -> float:
        if self.radius is not None:
            return checked_radius(self.radius, problem)
        inner = problem.domain.inner_radius
        return checked_radius(min(max(exact, min(noisy, inner / 2)), inner), problem)
