"""The tutorial's learner: two-point descent whose step adapts to the slopes that it has seen."""

import numpy as np


class Adaptive:
    def __init__(self, problem, rng, gain=1.0):
        self.problem, self.rng, self.gain = problem, rng, gain
        self.center = np.zeros(problem.dim)
        self.energy = 1e-12  # The sum of the estimates' squared lengths.

    def ask(self):
        normal = self.rng.standard_normal(self.problem.dim)
        self.direction = normal / np.linalg.norm(normal)
        offset = self.problem.probe_radius * self.direction
        return self.center + offset, self.center - offset

    def tell(self, values):
        problem = self.problem
        length = problem.dim * (values[0] - values[1]) / (2 * problem.probe_radius)
        self.energy += length**2
        step = self.gain * problem.domain.outer_radius / np.sqrt(self.energy)
        self.center = problem.shrunk_domain.project(self.center - step * length * self.direction)
