"""A batch drops the old entries of a list, and every way of reading them still finds them."""

import math

import numpy as np
import pytest
from support import Plain, match

from bco_gym.vectoriser import vectorise


def keeper(read, ragged=False):
    """It branches in every round, and from round 30 on what it reads back moves its centre."""

    class Keeper(Plain):
        def __init__(self, problem, rng):
            super().__init__(problem, rng)
            self.log = [{"x": self.center, "value": 0.0} for _ in range(6)]

        def tell(self, values):
            super().tell(values)
            if values[0] > values[1] or not ragged:
                self.log.append({"x": self.center, "value": values[0]})
            if self.t >= 30:
                self.center = self.center / (1 + abs(read(self)))

    return Keeper


def through_another_name(self):
    if self.t == 30:
        self.kept = self.log[-1]
    self.kept["value"] += 0.01
    return sum(entry["value"] for entry in self.log) if self.t == 45 else 0


READS = {
    "never": (lambda self: 0, 0),
    "length": (lambda self: 1 / len(self.log) if self.log else 0, 0),
    "recent": (lambda self: self.log[-5]["x"][0], 5),
    "window": (lambda self: sum(entry["value"] for entry in self.log[-6:-1]), 6),
    "first": (lambda self: self.log[5]["value"], math.inf),
    "joined": (lambda self: np.mean([entry["x"] for entry in [*self.log]]), math.inf),
    "popped": (lambda self: self.log.pop()["value"] if self.t == 41 else 0, math.inf),
    "aliased": (through_another_name, math.inf),
}


@pytest.mark.parametrize(
    ("name", "ragged"), [*((name, False) for name in READS), ("never", True), ("recent", True)]
)
@pytest.mark.usefixtures("_stopped_clock")
def test_a_list_reads_as_a_plain_one_does(name, ragged):
    def played(learner):
        game = match(learner, episodes=32, horizon=48)
        game.play(26).resample(np.arange(32) * 3 // 4)
        return game.play()

    read, lookback = READS[name]
    plain = played(keeper(read, ragged))
    # This trial ends before anything is read, so the batch drops entries that are needed later.
    unwarned = played(vectorise(plain.learner, match(horizon=20).problem))
    np.testing.assert_array_equal(unwarned.center, plain.center)
    assert len(unwarned.learner_state.plain_places) == 32 * (lookback > 0)

    warned = played(vectorise(plain.learner, plain.problem))
    np.testing.assert_array_equal(warned.center, plain.center)
    state = warned.learner_state
    assert (state.lookback["log"], len(state.plain_places)) == (lookback, 0)
    if lookback < math.inf:
        assert [len(group.holder[0].log._recent) for group in state.groups] == [lookback]
