import numpy as np
from steps import step_size


class Mine:
    def __init__(self, problem, rng, gain=1.5):
        self.problem, self.rng, self.gain, self.t = problem, rng, gain, 0
        self.center = np.zeros(problem.dim)

    def ask(self):
        normal = self.rng.standard_normal(self.problem.dim)
        self.direction = normal / np.linalg.norm(normal)
        offset = self.problem.probe_radius * self.direction
        return self.center + offset, self.center - offset

    def tell(self, values):
        problem = self.problem
        self.t += 1
        slope = problem.dim * (values[0] - values[1]) / (2 * problem.probe_radius)
        moved = self.center - step_size(self.gain, problem.mu, self.t) * slope * self.direction
        self.center = problem.shrunk_domain.project(moved)
