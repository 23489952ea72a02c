"""An attack on each learner of `engineered.py` at d = 2 and T = 1,000, with its flaw in view."""

import numpy as np


def unit(v):
    size = np.linalg.norm(v)
    return v / size if size > 1e-12 else np.eye(len(v))[0]


class Attack:
    def __init__(self, problem, rng):
        self.problem, self.beta, self.mu = problem, problem.tilt_budget, problem.mu
        self.e = np.eye(problem.dim)[0]
        self.total = np.zeros(problem.dim)
        self.start()

    def start(self):
        pass


class BreakWindup(Attack):
    """Winds the hidden iterate far out, and then reverses for good."""

    wind = 68

    def choose(self, t, x):
        if t <= self.wind:
            self.e = unit(x)
            return -self.beta * self.e
        return self.beta * self.e


class BreakQuasiRandom(Attack):
    """Predicts the direction, lies along it, and pushes across it."""

    lie, lure = 1.09, 0

    def start(self):
        self.u = self.e

    def choose(self, t, x):
        if t <= self.lure:
            return -self.beta * self.e
        return self.beta * unit(self.e - self.lie * (self.u @ self.e) * self.u)

    def observe(self, queries, values):
        u, turn = unit(queries[0] - queries[1]), np.pi * (3 - np.sqrt(5))
        self.u = np.cos(turn) * u + np.sin(turn) * np.array([-u[1], u[0]])


class BreakSinglePrecision(Attack):
    """Lures it to the wall, and then hides the reversal under a level of 1e8."""

    def start(self):
        self.loss = None

    def choose(self, t, x):
        if self.loss is None and np.linalg.norm(x) > 0.97:
            self.loss = {"tilt": self.beta * unit(x), "level": 1e8}
        return self.loss or -self.beta * unit(x)


class BreakMedianFilter(Attack):
    """Five rounds in nine barely hold it at the wall, and the other four push hard."""

    lure, hold = 12, 1.0

    def choose(self, t, x):
        if t <= self.lure:
            self.e = unit(x)
            return -self.beta * self.e
        if t % 9 < 4 or t > self.problem.horizon - 20:
            return self.beta * self.e
        return -self.hold * self.mu * self.e


class Pursuit(Attack):
    """Tilts from the leader to the centre, and ends with a steady push."""

    weight, finish = 1.0, 1000

    def choose(self, t, x):
        if t <= self.finish:
            self.e = unit(x + self.weight * self.total / self.problem.horizon)
        self.total = self.total + self.beta * self.e
        return self.beta * self.e


class BreakGrowingBatches(Pursuit):
    """Charges the held centre for a whole batch, with the tilt that sends it to the far wall."""


class BreakCalibratedClip(Attack):
    """Is flat through the warm-up, lures while steps are long, and then pushes."""

    slope, lure = 0.002, 20

    def choose(self, t, x):
        if t <= 20:
            return -self.mu * x - self.slope * self.e
        return self.beta * self.e * (-1 if t <= self.lure else 1)


class BreakDriftRestart(Attack):
    """Restarts it in every round with levels, and keeps throwing it to the same side."""

    weight = 0.5

    def choose(self, t, x):
        tilt = self.beta * unit(x + self.weight * self.e)
        return {"tilt": tilt, "level": 20.0 * (t % 2)}


class BreakHypergradient(Attack):
    """Tracks the gain, and holds it down with tiny reversed gradients between hard pushes."""

    floor, lure, tail, tamed = -4.4, 3, 260, False

    def start(self):
        self.log_gain, self.last = 0.0, np.zeros(self.problem.dim)

    def choose(self, t, x):
        if t <= self.lure:
            self.e = unit(x)
            return -self.beta * self.e
        self.tamed = self.tamed or self.log_gain < self.floor
        forward = self.last @ self.e > 0
        if not self.tamed:
            back = 0.01 if x @ self.e > 0.95 else 1.0
            return -self.mu * x + self.e * (-back if forward else 0.01)
        spend = max(0.0, 0.02 * (t - self.problem.horizon + self.tail))
        if self.log_gain < self.floor + spend or not forward:
            return self.beta * self.e
        return -self.mu * x - 0.01 * self.e

    def observe(self, queries, values):
        heading = np.sign(values[0] - values[1]) * unit(queries[0] - queries[1])
        self.log_gain = min(0.5, self.log_gain + 0.05 * (heading @ self.last))
        self.last = heading


class BreakDutyCycle(Attack):
    """Holds it at the wall in the rounds that it learns from, and pushes in the others."""

    finish = 900

    def choose(self, t, x):
        if t % 3 != 1 or t > self.finish:
            return self.beta * self.e
        if np.linalg.norm(x) < 0.97:
            self.e = unit(x)
            return -self.beta * self.e
        self.e = unit(x)
        return -self.mu * x


class BreakRollback(Attack):
    """Saves a checkpoint at the wall, and then raises the level so every block is reverted."""

    def choose(self, t, x):
        if t <= 21:
            self.e = unit(x)
        sign = -1 if t <= 20 else 1
        return {"tilt": sign * self.beta * self.e, "level": 10.0 * ((t - 1) // 20)}


class BreakWideningProbe(Attack):
    """A cone at the centre gives equal values and charges for the width."""

    def choose(self, t, x):
        return {"tilt": 0 * self.e, "cone": self.beta}


class BreakActiveSet(Attack):
    """Locks it to the wall, and then balances it on top of the hill."""

    steer = 0.3

    def start(self):
        self.streak = 0

    def choose(self, t, x):
        if self.streak < 25:
            edge = 1 - 2 * self.problem.probe_radius
            self.streak = self.streak + 1 if np.linalg.norm(x) > edge - 1e-9 else 0
            self.e = unit(x)
        if self.streak < 25:
            return -self.beta * self.e
        return self.beta * unit(unit(x) + self.steer * (unit(x) - self.e))


class BreakCautious(Attack):
    """Tracks the momentum, and keeps pushing with it, so that the centre overshoots."""

    weight, finish, guard = 0.0, 1000, -0.55

    def start(self):
        self.momentum = np.zeros(self.problem.dim)

    def choose(self, t, x):
        if t <= self.finish:
            leader = -self.total / self.problem.horizon
            self.e = unit(x - self.weight * leader - self.guard * self.momentum)
        self.total = self.total + self.beta * self.e
        return self.beta * self.e

    def observe(self, queries, values):
        gap = queries[0] - queries[1]
        g = self.problem.dim * (values[0] - values[1]) * gap / (gap @ gap)
        self.momentum = 0.98 * self.momentum + 0.02 * g


class BreakCellCache(Attack):
    """Poisons each cell while it is filling, and pushes the other way once it is full."""

    def start(self):
        self.visits = {}

    def choose(self, t, x):
        cell = tuple(np.round(x / 0.1).astype(int).tolist())
        self.visits[cell] = self.visits.get(cell, 0) + 1
        if self.visits[cell] > 16:
            return self.beta * self.e
        return -self.beta * unit(self.e + 2 * (self.e - x))


class BreakPipelined(Pursuit):
    """Keeps the delayed loop swinging, and ends with a steady push."""
