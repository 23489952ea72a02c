"""A small part of the zoo, on short games. `benchmarks/zoo.py` plays all of it."""

import re

import numpy as np
import pytest
from support import EXAMPLES, HERE, Plain, regrets

import bco_gym

# Algorithm 1's worst quantile here is about 130, and a learner that never moves has 750.
SHORT = {"dim": 2, "horizon": 300, "bound": "200", "episodes": 16, "delta": 0.2, **HERE}
DORMANT = {
    "Blocking",
    "CalibratedClip",
    "ClipsLate",
    "DoublingClip",
    "DrawsAhead",
    "DriftRestart",
    "KeepsTheBest",
    "SkipsSpikes",
    "StopsEarly",
}
"""Learners that play as Algorithm 1 does until an attack wakes their flaw."""


def stress(name, tune_rounds):
    return bco_gym.stress(learner=f"{EXAMPLES}/zoo/{name}", tune_rounds=tune_rounds, **SHORT)


@pytest.mark.parametrize(
    ("name", "attack", "flaw", "tune_rounds"),
    [
        ("flawed.py:Orthogonal", "forecast", "foreseeable-directions", 0),
        ("literature.py:SkipsSpikes", "program", "ignores-rounds", 600_000),
    ],
)
def test_a_flaw_is_found_by_the_attack_that_is_there_for_it(name, attack, flaw, tune_rounds):
    result = stress(name, tune_rounds)
    assert result.verdict == "exceeds"
    assert result.worst.hindsight.adversary.partition(",")[0] == attack
    assert flaw in [finding.kind for finding in result.diagnosis]


@pytest.mark.parametrize(
    "name", re.findall(r"^class (\w+)", (EXAMPLES / "zoo/engineered.py").read_text(), re.M)
)
def test_each_engineered_flaw_gives_way_to_its_own_attack(name):
    attack = f"{EXAMPLES}/zoo/engineered_attacks.py:Break{name}"
    game = {"episodes": 2, "dim": 2, "horizon": 1000}
    # No attack is known to force more than 190 from Algorithm 1 here.
    assert regrets(f"{EXAMPLES}/zoo/engineered.py:{name}", attack, **game).max() > 350


def test_a_sound_lookalike_is_within_and_has_no_diagnosis():
    result = stress("sound.py:DrawsAhead", 0)
    assert (result.verdict, result.diagnosis) == ("within", [])


@pytest.mark.parametrize(
    "file", ["flawed.py", "literature.py", "stateful.py", "engineered.py", "sound.py"]
)
def test_every_learner_of_the_zoo_learns_from_a_steady_push_and_differs_from_algorithm_one(file):
    """A flaw that any attack would show tests nothing, and neither does a copy of Algorithm 1."""
    path = EXAMPLES / "zoo" / file
    names = re.findall(r"^class (\w+)\(Descent\)", path.read_text(), re.M)
    assert len(names) >= 7
    game = {"episodes": 4, "dim": 2, "horizon": 300}
    idle = regrets("idle", "constant", **game).mean()
    sound = regrets(f"{EXAMPLES}/zoo/descent.py:Descent", "switch", **game)
    for name in names:
        assert regrets(f"{path}:{name}", "constant", **game).mean() < idle / 2, name
        differs = (regrets(f"{path}:{name}", "switch", **game) != sound).any()
        assert differs or name in DORMANT, name


class ForwardOnAxes(Plain):
    def ask(self):
        self.u = np.eye(self.problem.dim)[self.rng.integers(self.problem.dim)]
        return self.center + 2 * self.problem.probe_radius * self.u, self.center


def test_only_differences_to_one_side_meet_kinks_and_only_those_on_axes_fail():
    results = [
        bco_gym.stress(learner=ForwardOnAxes, tune_rounds=0, **SHORT),
        *(stress(f"sound.py:{name}", 0) for name in ("OneSided", "RandomAxis")),
    ]
    assert ["kinks" in result.losses_tried for result in results] == [True, True, False]
    assert [result.verdict for result in results] == ["exceeds", "within", "within"]
    assert [finding.kind for finding in results[0].diagnosis] == ["one-sided-differences"]
