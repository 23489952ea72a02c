"""The README's learner: two-point gradient descent that stops once its loss no longer improves."""

import numpy as np


class EarlyStopping:
    def __init__(self, problem, rng):
        self.problem, self.rng = problem, rng
        self.center, self.t, self.best, self.stalled = np.zeros(problem.dim), 0, np.inf, 0

    def ask(self):
        normal = self.rng.standard_normal(self.problem.dim)
        self.offset = self.problem.probe_radius * normal / np.linalg.norm(normal)
        return self.center + self.offset, self.center - self.offset

    def tell(self, values):
        p, self.t = self.problem, self.t + 1
        self.stalled = np.where(values.mean() < self.best, 0, self.stalled + 1)
        self.best = np.minimum(self.best, values.mean())
        step = np.where(self.stalled < 20, 2 / (p.mu * self.t), 0.0)  # Early stopping.
        gradient = p.dim * (values[0] - values[1]) / (2 * p.probe_radius**2) * self.offset
        self.center = p.shrunk_domain.project(self.center - step * gradient)
