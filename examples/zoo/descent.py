"""Algorithm 1 in the short form, in parts that the rest of the zoo replaces one at a time."""

import numpy as np


def unit(vector):
    return vector / max(np.linalg.norm(vector), 1e-300)


class Descent:
    def __init__(self, problem, rng):
        self.problem, self.rng, self.dim, self.t = problem, rng, problem.dim, 0
        self.center = np.zeros(problem.dim)
        self.radius, self.room = problem.probe_radius, problem.shrunk_domain

    def direction(self):
        return unit(self.rng.standard_normal(self.dim))

    def ask(self):
        self.u = self.direction()
        return self.center + self.radius * self.u, self.center - self.radius * self.u

    def tell(self, values):
        self.t += 1
        self.center = self.room.project(self.target(self.estimate(values)))

    def estimate(self, values):
        return self.dim * (values[0] - values[1]) / (2 * self.radius) * self.u

    def target(self, gradient):
        return self.center - self.step() * gradient

    def step(self):
        return 2 / (self.problem.mu * self.t)
