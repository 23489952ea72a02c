import math
from dataclasses import dataclass

from bco_gym.agents.common import slope
from bco_gym.agents.probing import Probing, checked_radius
from bco_gym.arrays import Array, add_scaled, zeros
from bco_gym.domains import Domain
from bco_gym.errors import InputError, positive
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream


@dataclass(eq=False)
class State:
    problem: Problem
    shrunk_domain: Domain
    radius: float
    step: float
    unprojected: Array
    center: Array


@dataclass(frozen=True)
class Shamir(Probing, Learner[State]):
    """Shamir (2017): lazy projection with η = D/(G√(dT)), for losses that are merely convex.

    The paper allows any radius up to D√(d/T), and queries outside K. Here the radius is also at
    most Algorithm 1's, and the centre keeps to Algorithm 1's shrunk K. Noise widens both.
    `margin` sets the centre's distance from the wall instead, and the radius is then at most that.
    """

    margin: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.margin is not None and positive("margin", self.margin) < (self.radius or 0):
            raise InputError("A radius above the margin would take the queries out of K.")

    def start(self, problem: Problem, stream: Stream) -> State:
        outer, dim, rounds = problem.domain.outer_radius, problem.dim, problem.horizon
        exact = min(outer * math.sqrt(dim / rounds), problem.probe_radius)
        radius = self.convex_radius(problem, exact, rounds)
        radius = checked_radius(min(radius, self.margin or radius), problem)
        room = problem.with_margin(self.margin or max(radius, 2 * problem.probe_radius))
        step = outer / (self.steepness(problem, radius) * math.sqrt(dim * rounds))
        return State(problem, room, radius, step, zeros(len(stream), dim), zeros(len(stream), dim))

    def probe(self, state: State, t: int, stream: Stream) -> Pair:
        return Pair(state.center, stream.sphere(t, state.problem.dim), state.radius)

    def update(self, state: State, t: int, probe: Pair, values: Array) -> State:
        factor = -state.step * state.problem.dim
        moved = add_scaled(state.unprojected, factor, slope(probe, values), probe.direction)
        state.unprojected, state.center = moved, state.shrunk_domain.nearest(moved)
        return state
