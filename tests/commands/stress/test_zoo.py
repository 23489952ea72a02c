"""A small part of the zoo, on short games. `benchmarks/zoo.py` plays all of it."""

import pytest
from support import EXAMPLES, HERE

import bco_gym

# Algorithm 1's worst quantile here is about 190, and a learner that never moves has 1,000.
SHORT = {"dim": 2, "horizon": 400, "bound": "300", "episodes": 100, "delta": 0.05, **HERE}


def stress(name, **options):
    return bco_gym.stress(learner=f"{EXAMPLES}/zoo/{name}", **SHORT | {"tune_rounds": 0} | options)


@pytest.mark.parametrize(
    ("name", "attack", "flaw", "options"),
    [
        ("flawed.py:Orthogonal", "forecast", "foreseeable-directions", {}),
        (
            "flawed.py:Wide",
            "cone",
            "wide-probes",
            {"lipschitz": 4, "mu": 0.5, "dim": 1, "bound": 100},
        ),
        ("literature.py:Residual", "levels", "level-sensitive", {}),
        ("flawed.py:StopsEarly", "phases", "slow-to-move", {"tune_rounds": 600_000}),
        ("flawed.py:OffByOne", "forecast", "blind-direction", {"dim": 3}),
    ],
)
def test_a_flaw_is_found_by_the_attack_that_is_there_for_it(name, attack, flaw, options):
    result = stress(name, **options)
    assert result.verdict == "exceeds"
    assert result.worst.hindsight.adversary.partition(",")[0] == attack
    assert flaw in [finding.kind for finding in result.diagnosis]


def test_a_sound_lookalike_is_within_and_has_no_diagnosis():
    result = stress("sound.py:DrawsAhead", tune_rounds=300_000)
    assert (result.verdict, result.diagnosis) == ("within", [])
