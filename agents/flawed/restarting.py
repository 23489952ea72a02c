from dataclasses import dataclass

import numpy as np

from bco_gym.agents.flawed.base import Flawed, State
from bco_gym.arrays import Array, add_scaled, norm, zeros
from bco_gym.problem import Problem
from bco_gym.streams import Stream

_FAST, _SLOW = 0.15, 0.03
"""The weights of the newest gradient in the two running means."""
_APART = 0.5
"""The gap between the means that counts as a change, in units of G."""
_LEAST_AGE = 10


@dataclass(eq=False)
class Detector:
    fast: Array
    slow: Array
    age: Array
    """The rounds since the last restart."""


@dataclass(frozen=True)
class Restarting(Flawed[Detector]):
    """Flawed: its steps start long again when a fast and a slow mean of its gradients part."""

    def first_memory(self, problem: Problem, stream: Stream) -> Detector:
        zero = zeros(len(stream), problem.dim)
        return Detector(zero, zero, np.zeros(len(stream)))

    def target(self, state: State[Detector], t: int, gradient: Array) -> Array:
        problem, seen = state.problem, state.memory
        seen.fast = seen.fast + _FAST * (gradient - seen.fast)
        seen.slow = seen.slow + _SLOW * (gradient - seen.slow)
        changed = norm(seen.fast - seen.slow) > _APART * problem.lipschitz
        seen.age = 1 + seen.age * ~(changed & (seen.age > _LEAST_AGE))
        return add_scaled(state.center, -2 / problem.mu, 1 / seen.age, gradient)
