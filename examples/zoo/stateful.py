"""Learners whose flaws lie in what they remember, and show under none of the named attacks."""

import numpy as np
from descent import Descent


class SurrogateFit(Descent):
    """Takes the gradient of a ridge regression on its last two slopes."""

    ridge = 0.02
    earlier, earlier_slope = 0.0, 0.0

    def estimate(self, values):
        slope = (values[0] - values[1]) / (2 * self.radius)
        overlap, diagonal = np.sum(self.u * self.earlier), 1 + self.ridge
        fitted = (diagonal * slope - overlap * self.earlier_slope) * self.u
        fitted = fitted + (diagonal * self.earlier_slope - overlap * slope) * self.earlier
        self.earlier, self.earlier_slope = self.u, slope
        return fitted / (diagonal**2 - overlap**2)


class Float16Values(Descent):
    """Rounds the values to 11 significant bits, by Veltkamp's splitting."""

    def estimate(self, values):
        scaled = (2.0**42 + 1) * values
        return super().estimate(scaled - (scaled - values))


class Blocking(Descent):
    """Takes no step after the loss has risen by more than 2GD, as Spall suggests for SPSA."""

    previous = np.inf

    def estimate(self, values):
        mean = (values[0] + values[1]) / 2
        calm = mean - self.previous <= 2 * self.problem.lipschitz * self.problem.domain.outer_radius
        self.previous = mean
        return calm * super().estimate(values)


class DoublingClip(Descent):
    """In epochs that double, it clips each slope to twice the steepest of their first eight."""

    epoch, ceiling = 0, 1e-6

    def estimate(self, values):
        slope = (values[0] - values[1]) / (2 * self.radius)
        if self.t > max(16, 2 * self.epoch):
            self.epoch, self.ceiling = self.t - 1, 1e-6
        if self.t - self.epoch <= 8:
            self.ceiling = np.maximum(self.ceiling, 2 * np.abs(slope))
        return self.dim * np.minimum(np.maximum(slope, -self.ceiling), self.ceiling) * self.u


class BusyWorker(Descent):
    """An asynchronous worker, which ignores all rounds until its last gradient has landed."""

    free, waiting, landed = True, 0.0, 0

    def target(self, gradient):
        self.waiting = np.where(self.free, gradient, self.waiting)
        self.free = self.rng.random() >= 0.6
        self.landed = self.landed + self.free
        step = 2 / (self.problem.mu * np.maximum(self.landed, 1))
        return self.center - self.free * step * self.waiting


class Restart(Descent):
    """Starts its clock again when a fast and a slow mean of its gradients are far apart."""

    age, fast, slow = 0, 0.0, 0.0

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.radius = problem.domain.inner_radius / problem.horizon
        self.room = problem.with_margin(2 * self.radius)

    def target(self, gradient):
        self.fast = self.fast + 0.15 * (gradient - self.fast)
        self.slow = self.slow + 0.03 * (gradient - self.slow)
        apart = np.linalg.norm(self.fast - self.slow) > 0.6 * self.problem.lipschitz
        self.age = 1 + np.where(apart & (self.age > 10), 0, self.age)
        return self.center - 1.5 / (self.problem.mu * self.age) * gradient


class GreedyHedge(Descent):
    """For μ = 0 on a ball: Hedge over step sizes, which never rescales its past weights."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        size, horizon = problem.domain.outer_radius, problem.horizon
        self.radius = size * min(0.5, self.dim / np.sqrt(horizon))
        self.room, self.reach = problem.with_margin(self.radius), size - self.radius
        self.largest_loss = 2 * self.dim * problem.lipschitz * size
        k = 1 + np.arange(1 + int(np.ceil(np.log2(1 + horizon / 3.5) / 2)))
        self.steps = 2.0**k * size**2 * np.sqrt(3.5 / horizon) / self.largest_loss
        self.trust, self.experts = 1 / (k * (k + 1)), np.zeros((len(k), self.dim))

    def target(self, gradient):
        rate = 2 / (self.largest_loss * np.sqrt(self.t))
        trust = self.trust * np.exp(-rate * (self.experts @ gradient))
        self.trust = trust / np.sum(trust)
        experts = self.experts - self.steps[:, None] * gradient
        lengths = np.sqrt(np.sum(experts * experts, axis=1))
        self.experts = experts / np.maximum(lengths / self.reach, 1.0)[:, None]
        return self.trust @ self.experts
