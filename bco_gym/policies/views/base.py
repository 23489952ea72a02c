"""What every view offers. A view is a player that waits for an agent's action."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, zeros
from bco_gym.errors import InputError
from bco_gym.losses import Loss, Tilt
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Pair, Situation
from bco_gym.streams import Stream


def clock(problem: Problem, t: int) -> tuple[float, float]:
    """The share of the game that is over before round t, on a plain and on a log scale."""
    return (t - 1) / problem.horizon, math.log(t) / math.log(problem.horizon + 1)


def squash(values: Array, scale: float) -> Array:
    return values / (np.abs(values) + scale)


@dataclass(eq=False, slots=True)
class Observation:
    """What the agent is shown, and what its action will be read against."""

    features: Array
    situation: Situation
    frame: tuple[Array, ...] = ()
    """The directions that an action mixes."""


class AdversaryView(Adversary):
    @abstractmethod
    def sizes(self, problem: Problem) -> tuple[int, int]:
        """The lengths of an observation and of an action."""

    @abstractmethod
    def look(self, state: Any, situation: Situation) -> Observation: ...

    @abstractmethod
    def loss(self, state: Any, observed: Observation, actions: Array) -> Loss: ...

    def choose(self, state: Any, situation: Situation, stream: Stream) -> Loss:
        raise NotImplementedError("A view needs an agent's action.")

    def check_fits(self, problem: Problem) -> None:
        if self.plays_rows != bool(problem.family.table):
            raise InputError("The views 'rows' and 'sampled-rows' go with a table, and no others.")


def tilted(situation: Situation, tilts: Array, action: Array) -> Loss:
    """The family's loss for these tilts, and the entry of the action that shapes it."""
    problem = situation.problem
    loss: Loss = problem.family.shape(Tilt(problem, tilts), situation.center, action)
    return loss


@dataclass(eq=False)
class LearnerMemory:
    """What a learning agent knows: its last round, and a running mean of its gradient estimates."""

    problem: Problem
    center: Array
    direction: Array
    values: Array
    slope: Array
    trend: Array


class LearnerView(Learner[LearnerMemory]):
    """The agent picks the centre. The directions and the radius are Algorithm 1's."""

    plays_alone = False

    @abstractmethod
    def sizes(self, problem: Problem) -> tuple[int, int]:
        """The lengths of an observation and of an action."""

    @abstractmethod
    def look(self, state: LearnerMemory, t: int) -> Array: ...

    @abstractmethod
    def act(self, state: LearnerMemory, t: int, actions: Array) -> None:
        """Set the centre of round t."""

    def start(self, problem: Problem, stream: Stream) -> LearnerMemory:
        origin = zeros(len(stream), problem.dim)
        return LearnerMemory(
            problem, origin, origin, zeros(len(stream), 2), np.zeros(len(stream)), origin
        )

    def probe(self, state: LearnerMemory, t: int, stream: Stream) -> Pair:
        return Pair(state.center, stream.sphere(t, state.problem.dim), state.problem.probe_radius)

    def update(self, state: LearnerMemory, t: int, probe: Pair, values: Array) -> LearnerMemory:
        # In float64: as float32 observations, two values so close would lose their difference.
        state.slope = (values[:, 0] - values[:, 1]) / (2 * probe.radius)
        state.direction, state.values = probe.direction, values
        return state
