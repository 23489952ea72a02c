"""Flawed learners from papers and libraries, written after the general attacks were finished.

None was made for an adaptive adversary. Most are followed by an attack that knows the flaw.
"""

import math

import numpy as np
from descent import Descent, unit
from flawed import Attack, Bowl


class SpallGains(Descent):
    """SPSA with the gains that Spall (1998) recommends: the radius falls only like t^-0.101."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.radius, self.room = 0.4, problem.with_margin(0.4)

    def target(self, gradient):
        self.radius = 0.4 / (self.t + 1) ** 0.101
        self.room = self.problem.with_margin(1.001 * self.radius)
        return self.center - 0.5 / (self.t + 20) ** 0.602 * gradient


class Adam(Descent):
    """Adam with a short memory, which Reddi, Kale and Kumar (2018) showed not to converge."""

    feedback, square = "gradient", 0.0

    def estimate(self, values):
        return np.array(values)

    def target(self, gradient):
        self.square = 0.1 * self.square + 0.9 * gradient**2
        return self.center - gradient / (np.sqrt(self.square) + 1e-8) / math.sqrt(self.t)


class RareLargeGradient(Attack):
    """Their counterexample: one large gradient outweighs two small ones, but moves Adam less."""

    def choose(self, t, x):
        return (self.beta if t % 5 < 2 else -1.5) * self.axes[0]


class SignDescent(Descent):
    """ZO-signSGD (Liu, Chen, Chen and Hong, 2019): only the sign of each coordinate counts."""

    def target(self, gradient):
        return self.center - 3 * self.step() * np.sign(gradient)


class Outvote(Attack):
    """A bare majority of rounds carries the vote, with tilts that barely outweigh the bowl."""

    def choose(self, t, x):
        return (self.beta if t % 5 < 2 else -1.05) * self.axes[0]


class Guided(Descent):
    """Guided search (Maheswaranathan et al., 2019): most of a direction is the last gradient's."""

    guide = 0.0

    def direction(self):
        return unit(0.1 * super().direction() + self.rng.standard_normal() * self.guide)

    def target(self, gradient):
        self.guide = unit(0.9 * self.guide + 0.1 * unit(gradient))
        return super().target(gradient)


class AcrossTheGuide(Attack):
    """The centre comes back only along the guide. So this pushes it across, from the leader."""

    last = total = 0.0

    def choose(self, t, x):
        leader = self.problem.domain.project(0 * x - self.total / (self.problem.mu * max(t - 1, 1)))
        aim = unit(x - leader + 1e-9)
        tilt = self.beta * unit(aim - 0.25 * self.last * np.sum(self.last * aim))
        self.total = self.total + tilt
        return tilt

    def observe(self, queries, values):
        self.last = unit(queries[0] - queries[1])


class Residual(Descent):
    """Residual feedback (Zhang, Zhou, Ji and Zavlanos, 2022): one point, less the last value."""

    feedback, last = "one-point", 0.0

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.radius, self.room = 0.05, problem.with_margin(0.05)

    def ask(self):
        self.u = self.direction()
        return self.center + self.radius * self.u

    def estimate(self, values):
        change, self.last = values[0] - self.last, values[0]
        return self.dim * change / self.radius * self.u / 8


class Seesaw(Attack):
    def choose(self, t, x):
        most = self.problem.lipschitz * self.problem.domain.outer_radius
        return Bowl(self.problem.mu, self.beta * unit(x + 1e-9), level=(-1) ** t * most)


class Kesten(Descent):
    """Kesten's rule (1958): the step size falls only when two gradients in a row disagree."""

    feedback, turns, last = "gradient", 1, 0.0

    def estimate(self, values):
        self.turns = self.turns + (np.sum(self.last * values) < 0)
        self.last = np.array(values)
        return self.last

    def step(self):
        return 0.5 / (self.problem.mu * self.turns)


class Circle(Attack):
    """Turns its tilt by just under a right angle, so that the gradients never disagree."""

    def choose(self, t, x):
        return self.beta * (math.cos(1.3 * t) * self.axes[0] + math.sin(1.3 * t) * self.axes[1])


class Averaged(Descent):
    """Plays the Polyak-Ruppert average of its iterates, and takes the gradient there."""

    iterate = 0.0

    def target(self, gradient):
        self.iterate = self.room.project(self.iterate - self.step() * gradient)
        return self.center + (self.iterate - self.center) / self.t


class PushLate(Attack):
    """Waits until the centre has all but stopped moving."""

    def choose(self, t, x):
        return (t > 0.4 * self.horizon) * self.beta * self.axes[0]


class Quantised(Descent):
    """Rounds its centre to 6 bits, so that small steps vanish (Gupta et al., 2015)."""

    def target(self, gradient):
        return np.round(32 * self.room.project(super().target(gradient))) / 32


class SkipsSpikes(Descent):
    """Skips a step whose gradient is far above the recent ones, as large training runs do."""

    typical = 16.0

    def estimate(self, values):
        gradient = super().estimate(values)
        size = np.linalg.norm(gradient)
        kept = size <= 3 * self.typical
        self.typical = self.typical + 0.05 * kept * (size - self.typical)
        return kept * gradient


class CalmThenPush(Attack):
    def choose(self, t, x):
        return (t > 200) * self.beta * self.axes[0]


class WarmRestarts(Descent):
    """SGDR (Loshchilov and Hutter, 2017): the step size follows a cosine, again and again."""

    def step(self):
        return 0.1 * (1 + math.cos(math.pi * (self.t % 200) / 200))
