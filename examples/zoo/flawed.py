"""Flawed learners that were known while the general attacks were written.

Each is followed by an attack that knows its flaw.
"""

import numpy as np
from descent import Descent, unit


class Attack:
    def __init__(self, problem, rng):
        self.problem, self.rng, self.axes = problem, rng, np.eye(problem.dim)
        self.beta, self.horizon = problem.tilt_budget, problem.horizon


class Bowl:
    """μ/2·|x|² + ⟨tilt, x⟩ + cone·|x| + level."""

    def __init__(self, mu, tilt, cone=0.0, level=0.0):
        self.mu, self.tilt, self.cone, self.level = mu, tilt, cone, level

    def value(self, x):
        return (self.mu / 2 * x + self.tilt) @ x + self.cone * np.linalg.norm(x) + self.level

    def gradient(self, x):
        return self.mu * x + self.tilt + self.cone * unit(x)


class Orthogonal(Descent):
    """Takes its directions from an orthonormal basis, which it draws every d rounds."""

    def direction(self):
        if self.t % self.dim == 0:
            self.basis = np.linalg.qr(self.rng.standard_normal((self.dim, self.dim)))[0]
        return self.basis[:, self.t % self.dim]

    def step(self):
        return super().step() / 2


class SpentSpan(Attack):
    """Pushes along the directions that the block has used, and lies a little along the others."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.hidden, self.seen = np.zeros(problem.dim), 0

    def choose(self, t, x):
        if self.seen % self.problem.dim == 0:
            self.hidden = np.zeros(self.problem.dim)
            return self.hidden
        return self.beta * unit(unit(self.hidden) - 0.2 * unit(self.axes[0] - self.hidden))

    def observe(self, queries, values):
        used = unit(queries[0] - queries[1])
        self.hidden, self.seen = self.hidden + used[0] * used, self.seen + 1


class Wide(Descent):
    """A probe radius of 0.1, whatever the horizon."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.radius, self.room = 0.1, problem.with_margin(0.1)


class Spike(Attack):
    def choose(self, t, x):
        return Bowl(self.problem.mu, 0 * x, cone=self.beta)


class Rare(Descent):
    """One episode in 200 has a sign error in the code that handles a long stay at the wall."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.unlucky, self.stay = rng.random() < 0.005, 0

    def target(self, gradient):
        at_wall = abs(self.center[0]) > 0.9
        self.stay = np.where(at_wall | (self.stay >= 300), self.stay + 1, 0)
        return super().target(np.where(self.unlucky & (self.stay >= 300), -1, 1) * gradient)


class Press(Attack):
    def choose(self, t, x):
        return self.beta * self.axes[0]


class KeepsTheBest(Descent):
    """Moves only when the loss is near the best that it has seen, as a line search would."""

    best = np.inf

    def estimate(self, values):
        self.best = min(self.best, np.mean(values))
        swing = self.problem.lipschitz * self.problem.domain.outer_radius
        return (np.mean(values) <= self.best + 1.9 * swing) * super().estimate(values)


class FalseRecord(Attack):
    """Sets a record at the wall that no later loss comes near, and then turns."""

    def choose(self, t, x):
        side = 1 if t <= 30 else -1
        most = self.problem.lipschitz * self.problem.domain.outer_radius
        return Bowl(self.problem.mu, side * self.beta * self.axes[0], level=-side * most)


class StopsEarly(Descent):
    """Stops for good once its gradients have been tiny for 200 rounds."""

    calm = 0

    def target(self, gradient):
        stopped = self.calm >= 200
        self.calm = np.where(stopped | (np.linalg.norm(gradient) < 0.05), self.calm + 1, 0)
        return super().target(np.where(stopped, 0, 1) * gradient)


class Lull(Attack):
    def choose(self, t, x):
        return (t > 201) * self.beta * self.axes[0]


class OffByOne(Descent):
    """Draws a random axis with an exclusive upper limit of d - 1, and so never the last."""

    def direction(self):
        return np.eye(self.dim)[self.rng.integers(self.dim - 1)]


class LastAxis(Attack):
    def choose(self, t, x):
        return self.beta * self.axes[-1]


class LongSteps(Descent):
    """Its step size has a floor, so that it can go on learning."""

    def step(self):
        return max(super().step(), 0.1)


class Jostle(Attack):
    """Keeps the learner inside K, where its long steps cost most."""

    def choose(self, t, x):
        return self.beta * unit(x + 1e-9)
