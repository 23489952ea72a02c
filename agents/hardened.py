import math
from dataclasses import dataclass

import numpy as np

from bco_gym.agents.common import check_strongly_convex, slope
from bco_gym.agents.probing import Probing
from bco_gym.arrays import Array, add_scaled, zeros
from bco_gym.domains import Domain
from bco_gym.errors import positive
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    problem: Problem
    shrunk_domain: Domain
    radius: float
    energy: Array
    """Σ|g|²."""
    center: Array


@dataclass(frozen=True)
class Hardened(Probing, Learner[State]):
    """Algorithm 1 with short first steps, and constants that `harden` found. It has no proof.

    Its step is η_t = 1/(μt/γ + damping·μd + min(delay·v/(μD²), √(vT)/D)), where v estimates |g|².
    That is nearly constant while the noise in g outweighs the curvature, and then falls like
    γ/(μt). Where μ is too small to help within T rounds, it is the step for merely convex losses.
    """

    gain: float = 1.98
    delay: float = 0.681
    damping: float = 2.72
    doubt: float = 3.27

    def __post_init__(self) -> None:
        super().__post_init__()
        positive("gain", self.gain)
        for name in ("delay", "damping", "doubt"):
            positive(name, getattr(self, name), or_zero=True)

    def start(self, problem: Problem, stream: Stream) -> State:
        check_strongly_convex(problem, "hardened")
        radius = self.strongly_convex_radius(problem, problem.domain.inner_radius / problem.horizon)
        origin = zeros(len(stream), problem.dim)
        return State(problem, problem.with_margin(radius), radius, np.zeros(len(stream)), origin)

    def probe(self, state: State, t: int, stream: Stream) -> Pair:
        return Pair(state.center, stream.sphere(t, state.problem.dim), state.radius)

    def update(self, state: State, t: int, probe: Pair, values: Array) -> State:
        lengths = state.problem.dim * slope(probe, values)  # g_t = d·slope·u_t.
        energy = state.energy + lengths**2
        steps = self.step_size(state.problem, t, energy)
        moved = add_scaled(state.center, -1.0, steps * lengths, probe.direction)
        room = state.shrunk_domain
        return State(state.problem, room, state.radius, energy, room.nearest(moved))

    def step_size(self, problem: Problem, t: int, energy: Array) -> Array:
        mu, dim, outer = problem.mu, problem.dim, problem.domain.outer_radius
        # A γ above 1 pays only against the noise in g, which is a share 1 - 1/d of |g|².
        gamma = 1 + (self.gain - 1) * math.sqrt(1 - 1 / dim)
        # A few slopes may all be small by chance, so the first rounds take v above their mean.
        v = energy / t * (1 + self.doubt * dim / t)
        caution = np.minimum(self.delay * v / (mu * outer**2), np.sqrt(v * problem.horizon) / outer)
        return np.asarray(1 / (mu * t / gamma + self.damping * mu * dim + caution))
