"""Sound learners, each of which looks like one of the flawed ones."""

import numpy as np
from descent import Descent, unit


class DrawsAhead(Descent):
    """Draws a block of directions at a time, but they are independent."""

    def direction(self):
        if self.t % self.dim == 0:
            self.block = self.rng.standard_normal((self.dim, self.dim))
        return unit(self.block[self.t % self.dim])


class RandomAxis(Descent):
    """Probes along the axes, all of them and in no order."""

    def direction(self):
        return np.eye(self.dim)[self.rng.integers(self.dim)]


class Signs(Descent):
    """Probes along a random diagonal, as SPSA does."""

    def direction(self):
        return np.sign(self.rng.standard_normal(self.dim)) / np.sqrt(self.dim)


class Narrows(Descent):
    """Starts with a wide probe, which shrinks like 1/t."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.radius = problem.domain.inner_radius / 2
        self.room = problem.with_margin(self.radius)

    def target(self, gradient):
        self.radius = self.problem.domain.inner_radius / (2 + 2 * self.t)
        self.room = self.problem.with_margin(1.01 * self.radius)
        return super().target(gradient)


class OneSided(Descent):
    """Compares one probe with the centre, but within one round."""

    def ask(self):
        self.u = self.direction()
        return self.center + self.radius * self.u, self.center

    def estimate(self, values):
        return 2 * super().estimate(values)


class ClipsLate(Descent):
    """Clips its estimate, but only at dG, which no honest estimate passes."""

    def estimate(self, values):
        gradient, most = super().estimate(values), self.dim * self.problem.lipschitz
        return gradient * most / max(np.linalg.norm(gradient), most)


class LightMomentum(Descent):
    """Momentum that forgets within two rounds."""

    velocity = 0.0

    def target(self, gradient):
        self.velocity = 0.3 * self.velocity + 0.7 * gradient
        return super().target(self.velocity)
