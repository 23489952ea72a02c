"""Corners of Python and NumPy in which an array of episodes is not like one episode's value."""

import dataclasses
import enum
import functools
import math
from typing import NamedTuple

import numpy as np
import pytest
from support import HERE, Plain, match

import bco_gym
from bco_gym.vectoriser import vectorise
from bco_gym.vectoriser.pace import Costs
from bco_gym.vectoriser.players import VectorisedLearner


class Scaled(Plain):
    """Its centre shrinks by `shrink(slope)`, which each learner below writes."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.number, self.rows = 1.0, np.zeros((4, problem.dim))
        self.row = self.rows[0]

    def rarely(self):
        return self.rng.random() < 0.01

    def tell(self, values):
        super().tell(values)
        self.center = self.center / (1 + abs(self.shrink(values[0] - values[1])))


class DividesByPythonsZero(Scaled):
    def shrink(self, slope):
        try:
            answer = min(0.1, 1 / self.number)
        except ZeroDivisionError:
            answer = 5.0
        self.number = 0.0 if self.rarely() else 1 + slope**2
        return answer


class AsksForTypes(Scaled):
    def shrink(self, slope):
        kinds = [isinstance(self.number, int), type(self.number) in (float, np.ndarray)]
        kinds += [hasattr(self.number, "shape"), hasattr(self.number, "__len__")]
        self.number = [0, 0.5, np.ones(1)][self.rng.integers(3)] if self.rarely() else slope
        return sum(kind * 2**place for place, kind in enumerate(kinds)) / 50


class CountsTruths(Scaled):
    def shrink(self, slope):
        answer = (self.number + self.number) / 4
        self.number = True if self.rarely() else slope > 0
        return answer


class OutgrowsInt64(Scaled):
    def shrink(self, slope):
        self.number = int(self.number) * (100 if self.number > 1 or self.rarely() else 1)
        return self.number % 7 / 20


class ComparesIdentity(Scaled):
    def is_unset(self):
        return self.number is math.inf

    def shrink(self, slope):
        answer = self.rarely() and self.is_unset()
        self.number = math.inf if slope > 0 else float(slope)
        return answer


class WritesThroughARow(Scaled):
    def shrink(self, slope):
        self.rows[self.rng.integers(4)][int(slope > 0)] += 1
        return self.rows.max() / 50


class KeepsARow(Scaled):
    def shrink(self, slope):
        if self.rarely():
            self.row = self.rows[self.rng.integers(4)]
        self.rows[self.t % 4] = self.u
        return self.row @ self.u


class Spawns(Scaled):
    def shrink(self, slope):
        return self.rng.spawn(1)[0].random() if self.t > 5 and self.rarely() else 0


class Remembers(Scaled):
    @functools.cache  # noqa: B019
    def once(self):
        return self.rng.random()

    def shrink(self, slope):
        return self.once() if self.rarely() else 0


class Mode(enum.Enum):
    SLOW, FAST = 0.5, 0.0


class Switches(Scaled):
    mode = Mode.FAST

    def shrink(self, slope):
        self.mode = Mode.SLOW if self.rarely() else self.mode
        return self.mode.value if self.mode is Mode.SLOW else 0


class Entry(NamedTuple):
    value: float

    def is_pythons(self):
        return type(self.value) is float


class CallsATuplesMethod(Scaled):
    def shrink(self, slope):
        return self.rarely() and Entry(float(slope)).is_pythons()


SCRATCH = []


class BorrowsAGlobalList(Scaled):
    def shrink(self, slope):
        SCRATCH.append(0.1)
        answer = sum(SCRATCH) if slope > 0 else 0
        SCRATCH.clear()
        return answer


class NamesItsOwnDict(Scaled):
    def shrink(self, slope):
        fields = vars(self).setdefault("fields", vars(self))
        if slope > 0:
            fields["number"] += 0.01
        return self.number


class SquaresAPickedMatrix(Scaled):
    def shrink(self, slope):
        bank, k = self.rng.normal(size=(2, 37, 37)), self.rng.integers(2)
        return np.sin(1e12 * (bank[k] @ bank[k].T)).mean() if self.t < 4 else 0


class WritesBesideItsOperand(Scaled):
    def shrink(self, slope):
        pairs = self.rng.random((9, 2))
        np.log1p(pairs[:, 0], out=pairs[:, 1])
        return np.sin(1e15 * pairs).mean()


class WrapsACache(Scaled):
    root = staticmethod(functools.cache(math.sqrt))

    def shrink(self, slope):
        return self.rarely() and self.root(self.t)


@dataclasses.dataclass(frozen=True)
class Settings:
    rate: float = 0.0
    past: list = dataclasses.field(default_factory=list)


class Replaces(Scaled):
    settings = None

    def shrink(self, slope):
        self.settings = self.settings or Settings()
        if slope > 0:
            self.settings = dataclasses.replace(self.settings, rate=slope)
        return self.settings.rate


MOST_THAT_LEAVE = {
    **dict.fromkeys([AsksForTypes, CountsTruths, WritesThroughARow, KeepsARow, Switches], 0),
    **dict.fromkeys([SquaresAPickedMatrix, Replaces], 0),
    **dict.fromkeys([DividesByPythonsZero, OutgrowsInt64, ComparesIdentity, Spawns], 64),
    **dict.fromkeys([Remembers, CallsATuplesMethod, WrapsACache], 64),
    **dict.fromkeys([BorrowsAGlobalList, NamesItsOwnDict, WritesBesideItsOperand], 128),
}


@pytest.mark.parametrize("learner", MOST_THAT_LEAVE, ids=lambda kind: kind.__name__)
def test_every_episode_is_that_of_a_plain_object(learner, clock_runs):
    plain = match(learner, episodes=128, dim=3, horizon=40).play()
    player = VectorisedLearner(plain.learner)  # With no trial, which might refuse it.
    player.lookback, player.costs = {}, Costs(plain_object=2e-5)
    ours = match(player, episodes=128, dim=3, horizon=40).play()
    np.testing.assert_array_equal(ours.game.ledger.fixed, plain.game.ledger.fixed)
    left = len(ours.learner_state.plain_places)
    assert clock_runs or left <= MOST_THAT_LEAVE[learner]


class SumsTheQueries:
    def __init__(self, problem, rng):
        self.tilt = np.zeros(problem.dim)

    def choose(self, t, x):
        return self.tilt

    def observe(self, queries, values):
        self.tilt[:] = np.sin(1e12 * (queries[0] @ queries[1])) / 10


def test_an_adversary_sums_the_queries_alike_alone_among_others_and_in_a_batch(clock_runs):
    plain = match(adversary=SumsTheQueries, dim=37, horizon=20, episodes=32).play()
    player = vectorise(plain.adversary, plain.problem)
    for episodes in (1, 32):
        ours = match(adversary=player, dim=37, horizon=20, episodes=episodes).play()
        np.testing.assert_array_equal(ours.game.ledger.fixed, plain.game.ledger.fixed[:episodes])


class FreezesAfterAnError(Plain):
    """In one episode in fifty, a Python 0.0 raises where NumPy's would not, and it stops."""

    scale, frozen = 1.0, False

    def tell(self, values):
        try:
            1 / self.scale
        except ZeroDivisionError:
            self.frozen = True
        self.scale = 0.0 if self.t == 2 and self.rng.random() < 0.02 else 1 + values[0] ** 2
        before = self.center
        super().tell(values)
        self.center = np.where(self.frozen, before, self.center)


def test_a_rare_failure_reaches_the_figures_of_a_default_run():
    options = {"learner": FreezesAfterAnError, "dim": 2, "horizon": 60, "episodes": 400, **HERE}
    ours, plain = (bco_gym.run(adversary="switch", vectorise=on, **options) for on in (True, False))
    assert (ours.vectorised, ours.regret) == (True, plain.regret)
