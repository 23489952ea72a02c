"""What must not play as a batch is refused, with its line, and the guards catch a wrong batch."""

import itertools
import logging
import math
import pickle
import random
import runpy
import sys
from typing import ClassVar

import numpy as np
import pytest
from support import EXAMPLES, Plain, match

from bco_gym.errors import PlayerError
from bco_gym.vectoriser import NotVectorisable, functions, vectorise

CALLS = 0
LOGGER = logging.getLogger(__name__)
GENERATOR = np.random.default_rng(0)


def vectorised(given, role="learner", horizon=64):
    game = match(**{role: given}, episodes=1, horizon=horizon)
    return vectorise(getattr(game, role), game.problem)


def doing(deed, when=lambda self: self.t == 30):
    class Learner(Plain):
        shared: ClassVar = []

        def tell(self, values):
            super().tell(values)
            if when(self):
                deed(self)

    return Learner


def count(self):
    global CALLS
    CALLS += 1


def rarely(self):
    return self.t > 70 and self.rng.random() < 0.002


AT_THEIR_LINE = {
    "randomness of its own": [
        lambda self: np.random.uniform(),
        lambda self: random.random(),
        lambda self: GENERATOR.normal(),
        lambda self: np.random.default_rng(0),
    ],
    "may act outside": [
        lambda self: print(self.t),
        lambda self: np.save("log", self.center),
    ],
    "one episode at a time": [
        lambda self: self.center.astype(np.float32),
        lambda self: f"{self.center[0]:.2f}",
        lambda self: math.isfinite(self.u[0]) is False,
    ],
    "too many ways": [
        lambda self: [x for x in self.rng.random(12) if x > 0.5],
    ],
}


@pytest.mark.parametrize(
    ("reason", "deed"), [(text, deed) for text, deeds in AT_THEIR_LINE.items() for deed in deeds]
)
def test_the_refusal_is_one_line_with_the_users_place(reason, deed, capsys):
    with pytest.raises(NotVectorisable) as caught:
        vectorised(doing(deed, lambda self: True))
    text = str(pickle.loads(pickle.dumps(caught.value)))
    assert reason in text.partition(f"{__file__}, line {deed.__code__.co_firstlineno}, ")[2]
    assert "\n" not in text
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("deed", "reason"),
    [
        (count, "changes CALLS"),
        (lambda self: self.shared.append(1), "it changes a"),
        (lambda self: setattr(type(self), "best", self.center), "attribute of the class Learner"),
        (lambda self: setattr(self, "counter", itertools.count()), "keeps a count"),
    ],
)
def test_shared_or_foreign_state_is_refused_in_the_trial_or_in_a_rare_branch(deed, reason):
    with pytest.raises(NotVectorisable, match=reason):
        vectorised(doing(deed))
    player = vectorised(doing(deed, rarely))
    with pytest.raises(NotVectorisable, match=reason):
        match(player, episodes=128, horizon=100).play()


def test_an_adversary_with_losses_of_its_own_is_refused():
    with pytest.raises(NotVectorisable, match=r"my_adversary\.py, line \d+, it returns loss"):
        vectorised(f"{EXAMPLES}/my_adversary.py:MyLosses", "adversary")


def test_a_long_past_is_refused_only_if_it_is_read_and_branches_copy_it():
    def log(self):
        vars(self).setdefault("past", []).append(self.center)

    def read(self):
        log(self)
        return self.past[0]

    def branching(self):
        return self.u[0] > 0 or True

    assert vectorised(doing(read, lambda self: True), horizon=10_000).round_bytes > 100
    assert vectorised(doing(log, branching), horizon=10_000).round_bytes > 100
    with pytest.raises(NotVectorisable, match="maxlen"):
        vectorised(doing(read, branching), horizon=10_000)


def keep_an_iterator(self):
    self.ticks = itertools.count()


@pytest.mark.parametrize(("deed", "below"), [(keep_an_iterator, 1), (count, 2)])
def test_state_that_no_batch_can_hold_is_refused_where_it_is_assigned(deed, below):
    with pytest.raises(NotVectorisable, match=f"line {deed.__code__.co_firstlineno + below}, it"):
        vectorised(doing(deed))


def test_a_logger_is_no_obstacle_while_it_is_silent(caplog):
    learner = doing(lambda self: LOGGER.debug("at %s", self.center))
    assert vectorised(learner).batched
    with caplog.at_level(logging.DEBUG, LOGGER.name), pytest.raises(NotVectorisable, match="debug"):
        vectorised(learner)


def test_a_learner_of_an_installed_package_is_vectorised(tmp_path):
    file = tmp_path / "site-packages" / "descent.py"
    file.parent.mkdir()
    file.write_text((EXAMPLES / "my_learner.py").read_text())
    assert vectorised(runpy.run_path(str(file), run_name="descent")["MyLearner"]).batched


@pytest.mark.parametrize(
    "deed", [lambda self: 1 / float(0 * self.u[0]), lambda self: sys.exit(), lambda self: [][0]]
)
def test_a_rare_error_is_reported_from_the_plain_object(deed):
    player = vectorised(doing(deed, rarely))
    with pytest.raises(PlayerError, match=f"line {deed.__code__.co_firstlineno}") as caught:
        match(player, episodes=128, horizon=100).play()
    with pytest.raises((PlayerError, SystemExit)) as plain:
        match(player.plain, episodes=128, horizon=100).play()
    assert plain.type is SystemExit or str(caught.value) == str(plain.value)
    assert "vectoriser/herd" not in str(caught.value)


def shrink(self):
    self.center = self.center * math.exp(-abs(self.u[0]))


@pytest.mark.parametrize("when", [lambda self: self.t == 80, rarely], ids=["late", "rare"])
def test_the_guards_catch_an_error_in_the_last_bit(when, monkeypatch):
    player = vectorised(doing(shrink, when))
    match(player, episodes=128, horizon=100).play()
    right = functions.RULES[math.exp]
    monkeypatch.setitem(functions.RULES, math.exp, lambda *given: right(*given) * (1 - 2e-16))
    with pytest.raises(NotVectorisable, match="part ways in round"):
        match(player, episodes=2048, horizon=100).play()


def test_a_row_that_is_kept_while_its_matrix_changes_is_caught():
    class Keeper(Plain):
        def tell(self, values):
            super().tell(values)
            rows = vars(self).setdefault("rows", np.zeros((3, self.problem.dim)))
            rows[self.t % 3] = self.center
            if rarely(self):
                self.kept = rows[self.rng.integers(3)]

    with pytest.raises(NotVectorisable, match="part ways in round"):
        match(vectorised(Keeper), episodes=2048, horizon=100).play()


def test_the_users_class_and_module_stay_untouched():
    before = dict(vars(Plain)), dict(Plain.ask.__globals__)
    match(vectorised(Plain), episodes=16).play(5)
    assert before == (dict(vars(Plain)), Plain.ask.__globals__)
