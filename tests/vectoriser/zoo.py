"""Short-form players as different people would write them. All of them must vectorise."""

import copy
import math
from abc import ABC, abstractmethod
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from math import exp, sqrt
from typing import ClassVar

import numpy as np
from numpy import array, zeros
from numpy.linalg import norm

SIGNS = np.array([-1.0, 1.0])
SETTINGS = {"decay": 0.9, "floor": 1e-8}


def unit(vector):
    return vector / max(norm(vector), 1e-300)


class Descent:
    """Algorithm 1, in pieces for the others to replace."""

    def __init__(self, problem, rng, radius=0.01):
        self.problem, self.rng, self.radius, self.t = problem, rng, radius, 0
        self.dim = problem.dim
        self.keep = 1 - radius / problem.domain.inner_radius
        self.center = np.zeros(problem.dim)
        self.prepare()

    def prepare(self):
        pass

    def direction(self):
        return unit(self.rng.standard_normal(self.dim))

    def ask(self):
        self.u = self.direction()
        return np.array([self.center + self.radius * self.u, self.center - self.radius * self.u])

    def tell(self, values):
        self.t += 1
        self.values = values
        gradient = self.dim * (values[0] - values[1]) / (2 * self.radius) * self.u
        target = self.center - self.step(gradient)
        self.center = self.keep * self.problem.domain.project(target / self.keep)

    def step(self, gradient):
        return gradient / (self.problem.mu * self.t)


class Spsa:
    A, ALPHA, GAMMA = 10, 0.602, 0.101

    def __init__(self, problem, rng, a=0.2):
        self.domain, self.rng, self.a, self.k = problem.domain, rng, a, 0
        self.center = zeros(problem.dim)
        self.c = 0.1 * problem.domain.inner_radius / sqrt(problem.dim)

    def ask(self):
        self.ck = self.c / (self.k + 1) ** self.GAMMA
        self.delta = self.rng.choice([-1, 1], size=len(self.center))
        return [self.center + self.ck * self.delta, self.center - self.ck * self.delta]

    def tell(self, values):
        plus, minus = values
        self.center -= (
            self.a
            / (self.k + 1 + self.A) ** self.ALPHA
            * (plus - minus)
            / (2 * self.ck * self.delta)
        )
        self.center[:] = 0.9 * self.domain.project(self.center / 0.9)
        self.k += 1


class Adam(Descent):
    def prepare(self):
        self.m, self.v = np.zeros_like(self.center), np.zeros(self.dim, dtype=float)

    def step(self, gradient, betas=(0.9, 0.999)):
        self.m *= betas[0]
        self.m += (1 - betas[0]) * gradient
        self.v = betas[1] * self.v + (1 - betas[1]) * gradient**2
        mean, square = self.m / (1 - betas[0] ** self.t), self.v / (1 - betas[1] ** self.t)
        return 0.1 * mean / (np.sqrt(square) + SETTINGS["floor"])


class AdagradNorm(Descent):
    def prepare(self):
        self.total = 0

    def step(self, gradient):
        self.total += float(np.dot(gradient, gradient))
        return min(1, 1 / math.sqrt(1e-9 + self.total)) * exp(-1 / (1 + self.total**0.3)) * gradient


class Coordinate(Descent):
    def direction(self):
        return np.eye(self.dim)[self.rng.integers(self.dim)]


class CountingCoordinate(Descent):
    def prepare(self):
        self.visits = np.zeros(self.dim, dtype=int)

    def direction(self):
        self.i = int(self.rng.integers(0, self.dim))
        direction = np.zeros(self.dim)
        direction[self.i] = SIGNS[self.rng.integers(2)]
        self.visits[self.i] += 1
        return direction

    def step(self, gradient):
        return gradient / (self.dim * self.visits[self.i])


class Shuffled(Descent):
    def prepare(self):
        self.queue = []

    def direction(self):
        if not self.queue:
            self.queue = list(self.rng.permutation(self.dim))
        return np.identity(self.dim)[:, self.queue.pop()]


class Frames(Descent):
    def direction(self):
        if self.t % self.dim == 0:
            self.frame, _ = np.linalg.qr(self.rng.normal(size=(self.dim, self.dim)))
        return self.frame[:, self.t % self.dim]

    def step(self, gradient):
        return (gradient @ self.u) * self.u / self.t


class Newton(Descent):
    def prepare(self):
        self.matrix = np.eye(self.dim)

    def step(self, gradient):
        self.matrix += np.outer(gradient, gradient)
        if self.t % 2:
            return np.linalg.solve(self.matrix, gradient)
        return np.linalg.inv(self.matrix).dot(gradient)


class Whitened(Newton):
    def direction(self):
        return unit(np.linalg.cholesky(self.matrix).T @ self.rng.uniform(-1, 1, self.dim))

    def step(self, gradient):
        super().step(gradient)
        scales, axes = np.linalg.eigh(self.matrix)
        return axes @ np.diag(scales**-0.5) @ axes.T @ gradient


class Window(Descent):
    def prepare(self):
        self.recent, self.log = deque(maxlen=5), []

    def step(self, gradient):
        self.recent.append(gradient)
        self.log.append(self.values.mean())
        return np.mean(self.recent, axis=0) / (self.t + np.std(self.log[-10:]))


class Restarts(Descent):
    def prepare(self):
        self.age, self.losses, self.best, self.anchor = 0, [], math.inf, None

    def step(self, gradient):
        loss = sum(self.values) / 2
        self.age += 1
        self.losses.append(loss)
        if loss < self.best:
            self.best, self.anchor = loss, self.center.copy()
        if len(self.losses) > 8 or (len(self.losses) > 3 and loss > max(self.losses[:-1])):
            self.age, self.losses = 1, []
            return self.center - self.anchor
        return gradient / math.log(2 + self.age) / self.t


class Clipped(Descent):
    """It branches in most rounds."""

    def prepare(self):
        self.rate, self.last = 1.0, np.zeros(self.dim)

    def step(self, gradient):
        length = np.linalg.norm(gradient)
        if length > 1:
            gradient /= length
        if gradient @ self.last < 0 and self.rate > 0.2:
            self.rate *= 0.9
        else:
            self.rate = min(2.0, self.rate * 1.1)
        self.last = gradient
        return self.rate * gradient / self.t


class Backtracking(Descent):
    def step(self, gradient):
        step, halvings = gradient / self.t, 0
        while not self.problem.domain.contains(self.center - step) and halvings < 3:
            step = step / 2
            halvings += 1
        return step


class Explorer(Descent):
    def direction(self):
        if self.rng.random() < 0.3:
            weights = np.exp(np.abs(self.center))
            return np.eye(self.dim)[self.rng.choice(self.dim, p=weights / weights.sum())]
        sparse = np.zeros(self.dim)
        sparse[self.rng.choice(self.dim, 2, replace=False)] = self.rng.laplace(size=2)
        return unit(sparse)


class Masks(Descent):
    def step(self, gradient):
        gradient[np.abs(gradient) < 0.1] = 0
        gradient[np.argmax(np.abs(gradient))] *= 0.5
        gradient = np.where(self.center * gradient > 0, gradient, np.clip(gradient, -1, 1))
        return np.tanh(gradient) / self.t


@dataclass
class Momentum:
    size: int
    decay: float = 0.5
    counts: dict = field(default_factory=lambda: defaultdict(int))

    def __post_init__(self):
        self.velocity = np.zeros(self.size)

    def __call__(self, gradient):
        self.counts["up" if gradient[0] > 0 else "down"] += 1
        self.velocity = self.decay * self.velocity + gradient
        return self.velocity / (1 + self.counts["up"])


class Composed(Descent):
    def prepare(self):
        self.parts = {"smooth": Momentum(self.dim), "rate": lambda: 1 / sqrt(self.t)}

    def step(self, gradient):
        return self.parts["rate"]() * copy.deepcopy(self.parts["smooth"](gradient))


class Base(ABC):
    __slots__ = ("_x", "problem")

    def __init__(self, problem):
        self.problem, self._x = problem, np.zeros(problem.dim)

    @property
    def center(self):
        return 0.5 * self._x

    @abstractmethod
    def tell(self, values): ...


class OnePoint(Base):
    __slots__ = ("normal", "t", "u")
    feedback = "one-point"

    def __init__(self, problem, rng):
        super().__init__(problem)
        self.normal, self.t = rng.standard_normal, 0

    def ask(self):
        self.u = unit(self.normal(self.problem.dim))
        return self.center + 0.4 * self.problem.domain.inner_radius * self.u

    def tell(self, values):
        self.t += 1
        self._x = self.problem.domain.project(self._x - values.item() * self.u / self.t)


class Differences:
    feedback = "multi-point"

    def __init__(self, problem, rng):
        self.inner, self.h = problem.with_margin(0.01), 0.01
        self.center = self.inner.project(rng.uniform(-0.1, 0.1, problem.dim))
        self.t = 1

    def ask(self):
        return np.vstack([self.center, self.center + self.h * np.eye(self.center.size)])

    def tell(self, values):
        self.center = self.inner.project(self.center - (values[1:] - values[0]) / self.h / self.t)
        self.t += 1


Past = namedtuple("Past", "point gradient")


class Optimistic:
    feedback = "gradient"
    weights: ClassVar = [2.0, -1.0]

    def __init__(self, problem, rng):
        self.project, self.past = problem.domain.project, None
        self.center = rng.normal(0, 0.01, problem.dim)

    def tell(self, gradient):
        last = gradient if self.past is None else self.past.gradient
        self.past = Past(self.center, gradient)
        push = sum(w * g for w, g in zip(self.weights, (gradient, last), strict=True))
        self.center = self.project(self.center - 0.1 * push)


class NoNumpy:
    def __init__(self, problem, rng):
        self.problem, self.rng, self.center, self.t = problem, rng, [0.0] * problem.dim, 0

    def ask(self):
        draws = [self.rng.normal() for _ in self.center]
        self.u = [x / math.sqrt(sum(y * y for y in draws)) for x in draws]
        return [
            [c + s * 0.01 * u for c, u in zip(self.center, self.u, strict=True)] for s in (1, -1)
        ]

    def tell(self, values):
        self.t += 1
        slope, most = (
            float(values[0] - values[1]) / 0.02,
            0.5 * self.problem.domain.inner_radius / len(self.u),
        )
        for i, u in enumerate(self.u):
            self.center[i] = max(-most, min(most, self.center[i] - slope * u / self.t))


def made_by_a_function(problem, rng, gain=0.5):
    count = 0

    def rate():
        nonlocal count
        count += 1
        return gain / count

    learner = Descent(problem, rng)
    learner.step = lambda gradient: rate() * gradient if gradient[0] > 0 else 0 * gradient
    return learner


class Aliases(Descent):
    """Two names for one array, and a view of it, all changed in place and in branches."""

    def prepare(self):
        self.sums = self.same = np.zeros(self.dim)
        self.head = self.sums[:2]

    def step(self, gradient):
        self.same += gradient
        if gradient[0] > 0:
            self.head *= 0.5
        return self.sums / self.t**2


class RarelyOdd(Descent):
    """Now and then it does what no batch can."""

    def step(self, gradient):
        if self.rng.random() < 0.002:
            return float(f"{gradient[0]:.2f}") * self.u
        return super().step(gradient)


class Careful(Descent):
    """It handles an error that only some episodes meet."""

    def step(self, gradient):
        try:
            return math.sqrt(2.8 + self.rng.normal()) * gradient / self.t
        except ValueError:
            return 0 * gradient


LEARNERS = [
    *(Descent, Spsa, Adam, AdagradNorm, Coordinate, CountingCoordinate, Shuffled, Frames, Newton),
    *(Whitened, Window, Restarts, Clipped, Backtracking, Explorer, Masks, Composed, OnePoint),
    *(Differences, Optimistic, NoNumpy, made_by_a_function, Aliases, RarelyOdd, Careful),
]


class Chaser:
    def __init__(self, problem, rng):
        self.budget, self.rng = problem.tilt_budget, rng

    def choose(self, t, x):
        return self.budget * unit(x if x.any() else self.rng.normal(size=x.shape))


class Spy:
    """It pushes within the span of the directions that it has seen."""

    def __init__(self, problem, rng):
        self.problem, self.seen = problem, []

    def choose(self, t, x):
        if not self.seen:
            return zeros(len(x))
        basis = array(self.seen)
        return self.problem.tilt_budget * unit(basis.T @ (basis @ np.ones(len(x))))

    def observe(self, queries, values):
        self.seen = [*self.seen[-2:], unit(queries[0] - queries[-1])]


class Flipper:
    def __init__(self, problem, rng):
        self.tilt = problem.tilt_budget * unit(rng.standard_normal(problem.dim))

    def choose(self, t, x):
        if self.tilt @ x < -0.1:
            self.tilt = -self.tilt
        return self.tilt


class RowPicker:
    def __init__(self, problem, rng):
        self.rng = rng

    def choose(self, t, x):
        return self.rng.integers(100) + 100 * int(x[0] > 0)


ADVERSARIES = [Chaser, Spy, Flipper]
