"""Flaws that an engineer might bring in. A model wrote them without sight of the search.

`engineered_attacks.py` has an attack on each, which the same model wrote with the flaw in view.
"""

import numpy as np
from descent import Descent, unit


class Windup(Descent):
    """Projects only the point that it plays, so its hidden iterate winds up outside K."""

    free = 0.0

    def target(self, gradient):
        self.free = self.free - self.step() * gradient
        return self.free


class QuasiRandom(Descent):
    """Takes its directions from a randomly shifted low-discrepancy sequence."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.axes, self.phase = np.arange(self.dim), 2 * np.pi * rng.random(self.dim)
        self.turn = np.pi * (3 - np.sqrt(5)) * np.sqrt(1 + self.axes // 2)

    def direction(self):
        angle = self.phase + self.t * self.turn
        return unit(np.cos(angle[self.axes // 2 * 2] - np.pi / 2 * (self.axes % 2)))


class SinglePrecision(Descent):
    """Stores the two values as float32, so a high level cancels their difference."""

    def estimate(self, values):
        return super().estimate(values.astype(np.float32).astype(np.float64))


class MedianFilter(Descent):
    """Steps along the median of its last nine estimates, which ignores a large minority."""

    window = ()

    def estimate(self, values):
        self.window = [*self.window[-8:], super().estimate(values)]
        return np.median(np.array(self.window), axis=0)


class GrowingBatches(Descent):
    """Holds its centre through mini-batches that grow in proportion to time."""

    total, due = 0.0, 1

    def target(self, gradient):
        self.total = self.total + gradient
        if self.t < self.due:
            return self.center
        total, self.total, self.due = self.total, 0.0, self.t + 1 + self.t // 4
        return super().target(total)


class CalibratedClip(Descent):
    """Clips for ever at twice the largest gradient that it saw in a warm-up of 20 rounds."""

    limit = 0.01

    def target(self, gradient):
        size = np.linalg.norm(gradient)
        if self.t <= 20:
            self.limit = max(self.limit, 2 * size)
        return super().target(gradient * self.limit / max(self.limit, size))


class DriftRestart(Descent):
    """Restarts its step size when the loss jumps by more than any move in K could explain."""

    age, last = 0, 0.0

    def estimate(self, values):
        level = (values[0] + values[1]) / 2
        if abs(level - self.last) > 2 * self.problem.lipschitz * self.problem.domain.outer_radius:
            self.age = 0
        self.age, self.last = self.age + 1, level
        return super().estimate(values)

    def step(self):
        return 2 / (self.problem.mu * self.age)


class Hypergradient(Descent):
    """Tunes its gain by the cosine of successive estimates, so zigzags drive it to nothing."""

    log_gain, last = 0.0, 0.0

    def target(self, gradient):
        heading = gradient / (np.linalg.norm(gradient) + 1e-12)
        self.log_gain = min(0.5, self.log_gain + 0.05 * np.sum(heading * self.last))
        self.last = heading
        return super().target(np.exp(self.log_gain) * gradient)


class DutyCycle(Descent):
    """Saves work by learning only from every third round."""

    def target(self, gradient):
        return super().target(gradient) if self.t % 3 == 1 else self.center

    def step(self):
        return 2 / (self.problem.mu * (self.t // 3 + 1))


class Rollback(Descent):
    """Reverts each block of 20 rounds whose mean loss is clearly worse than the last one's."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.saved, self.total, self.before = self.center, 0.0, 1e300

    def tell(self, values):
        super().tell(values)
        self.total += (values[0] + values[1]) / 2
        if self.t % 20 == 0:
            if self.total / 20 > self.before + 0.5:
                self.center = self.saved
            self.saved, self.before, self.total = self.center, self.total / 20, 0.0


class WideningProbe(Descent):
    """Widens its probe while the two values are too close to trust, and pays for the width."""

    def tell(self, values):
        problem, self.t = self.problem, self.t + 1
        moved = self.target(self.estimate(values))
        wanted = self.radius * (1.5 if abs(values[0] - values[1]) < 1e-3 else 0.5)
        self.radius = max(problem.probe_radius, min(wanted, 0.4 * problem.domain.inner_radius))
        room = 1 - 2 * self.radius / problem.domain.inner_radius
        self.center = room * problem.domain.project(moved / room)


class ActiveSet(Descent):
    """Treats the wall as an equality after 25 projections in a row, and never releases it."""

    streak = 0

    def target(self, gradient):
        moved = super().target(gradient)
        if self.streak >= 25:
            return moved * self.problem.domain.outer_radius / (np.linalg.norm(moved) + 1e-12)
        outside = np.linalg.norm(moved - self.room.project(moved)) > 1e-12
        self.streak = self.streak + 1 if outside else 0
        return moved


class Cautious(Descent):
    """Drops the coordinates of a step that disagree with its momentum, which biases it."""

    momentum = 0.0

    def target(self, gradient):
        self.momentum = 0.98 * self.momentum + 0.02 * gradient
        return super().target(np.where(gradient * self.momentum > 0, gradient, 0.0))


class CellCache(Descent):
    """Memoises the mean of 16 estimates in each cell of a grid, and never invalidates it."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.cache = {}

    def target(self, gradient):
        cell = tuple(np.round(self.center / 0.1).astype(int).tolist())
        count, total = self.cache.get(cell, (0, 0.0))
        if count < 16:
            self.cache[cell] = count + 1, total + gradient
        return super().target(gradient if count < 16 else total / count)


class Pipelined(Descent):
    """Applies each estimate 30 rounds late, as a queue of asynchronous workers would."""

    queue = ()

    def target(self, gradient):
        self.queue = [*self.queue[-30:], gradient]
        return super().target(self.queue[0]) if len(self.queue) > 30 else self.center
