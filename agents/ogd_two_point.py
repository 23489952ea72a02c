from dataclasses import dataclass

from bco_gym.agents.common import Descent, check_strongly_convex, slope
from bco_gym.agents.probing import checked_radius
from bco_gym.arrays import Array, add_scaled
from bco_gym.errors import InputError, positive
from bco_gym.problem import Problem
from bco_gym.protocols import Learner, Pair
from bco_gym.streams import Stream


@dataclass(frozen=True)
class OgdTwoPoint(Learner[Descent]):
    """Algorithm 1 of Haishan Ye's paper, with the parameters of its Theorem 1.

    `step_scale` multiplies η_t = 2/(μt), and `step` is a constant η instead. `radius` replaces
    α = log(eT)/T, which is made for values without noise.
    """

    step_scale: float = 1.0
    step: float | None = None
    radius: float | None = None

    def __post_init__(self) -> None:
        positive("step_scale", self.step_scale, or_zero=True)
        if self.radius is not None:
            positive("radius", self.radius)
        if self.step is not None:
            positive("step", self.step, or_zero=True)
            if self.step_scale != 1:
                raise InputError("Give either step or step_scale, not both.")

    def start(self, problem: Problem, stream: Stream) -> Descent:
        if self.step is None:
            check_strongly_convex(problem, "ogd-two-point")
        radius = checked_radius(self.radius or problem.probe_radius, problem)
        return Descent.at_origin(problem, len(stream), radius, margin=2 * radius)  # ξ = 2α/r.

    def probe(self, state: Descent, t: int, stream: Stream) -> Pair:
        return Pair(state.center, stream.sphere(t, state.problem.dim), state.radius)

    def update(self, state: Descent, t: int, probe: Pair, values: Array) -> Descent:
        # x_t - η_t·g_t, where g_t = d·slope·u_t is Eq. (3).
        factor = -self.step_size(state.problem, t) * state.problem.dim
        moved = add_scaled(state.center, factor, slope(probe, values), probe.direction)
        return state.moved_to(moved, overwrite=True)  # The projection onto (1 - ξ)K.

    def step_size(self, problem: Problem, t: int) -> float:
        return self.step_scale * 2 / (problem.mu * t) if self.step is None else float(self.step)
