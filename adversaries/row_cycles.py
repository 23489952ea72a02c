from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bco_gym.arrays import Array, Indices, batch, multiply
from bco_gym.losses import Rows
from bco_gym.losses.rows import family_of
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream

_RANDOM_ROW = -1


class State(NamedTuple):
    """Each episode's entries of the `rows` and the `timings`."""

    rows: Indices
    timings: Array


@dataclass(frozen=True, eq=False)
class RowCycles(Adversary):
    """Repeats one row of a table in each of two phases. It is how `phases` plays a table."""

    rows: Indices
    """For each script, the row of each phase."""
    timings: Array
    """For each script, its period and the first phase's share of that."""
    plays_rows = True

    @classmethod
    def along(cls, problem: Problem, pushes: Array, timings: Array) -> "RowCycles":
        """`pushes` has shape (scripts, phases, dim)."""
        family = family_of(problem)
        slopes = family.slope(np.zeros(len(family.targets)), family.targets)
        gradients = batch(slopes[:, None] * family.features)
        rows = [
            multiply(gradients, push[:, None]).argmax() if push.any() else _RANDOM_ROW
            for push in pushes.reshape(-1, problem.dim)
        ]
        return cls(np.array(rows).reshape(-1, 2), timings)

    def start(self, problem: Problem, stream: Stream) -> State:
        scripts = stream.episodes % len(self.rows)
        return State(self.rows[scripts], self.timings[scripts])

    def choose(self, state: State, situation: Situation, stream: Stream) -> Rows:
        (first, second), (period, turn), t = state.rows.T, state.timings.T, situation.t
        rows = np.where((t - 0.5) % period < turn * period, first, second)
        drawn = stream.integers(t, len(family_of(situation.problem).targets))
        return Rows(situation.problem, np.where(rows == _RANDOM_ROW, drawn, rows))
