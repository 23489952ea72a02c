"""Learners whose directions can be predicted, each in another way."""

from dataclasses import dataclass

import numpy as np
from support import Plain

from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import repeat
from bco_gym.protocols import Pair


@dataclass(frozen=True)
class Directions(OgdTwoPoint):
    rule: str = "held"

    def probe(self, state, t, stream):
        dim = state.problem.dim
        directions = {
            "held": lambda: stream.sphere((t - 1) // 4, dim),
            "axes": lambda: np.asfortranarray(np.eye(dim)[(stream.integers(0, dim) + t) % dim]),
            "one table": lambda: repeat(stream.sphere(t, dim)[0], len(stream)),
            "late": lambda: stream.sphere(t if t <= 128 else 129 + (t - 1) // 2, dim),
            "cycle": lambda: stream.sphere((t - 1) % 100, dim),
            "ahead": lambda: stream.sphere(t + 1, dim),
        }
        return Pair(state.center, directions[self.rule](), state.radius)


class Guided(Plain):
    """Leans towards its momentum."""

    momentum = 0.0

    def direction(self):
        leaning = super().direction() + 1.5 * self.momentum / (np.linalg.norm(self.momentum) + 1e-9)
        return leaning / np.linalg.norm(leaning)

    def tell(self, values):
        self.momentum = 0.9 * self.momentum + (values[0] - values[1]) * self.u
        super().tell(values)


class Hashed(Plain):
    """Draws nothing, but scrambles its centre."""

    def direction(self):
        scrambled = np.sin(1e4 * self.center.sum() + self.t * np.arange(1, 4) + 1)
        return scrambled / np.linalg.norm(scrambled)
