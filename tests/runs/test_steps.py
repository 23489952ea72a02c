"""Steps that are driven together share their work, and keep their failures to themselves."""

from pathlib import Path

import pytest

from bco_gym import InputError
from bco_gym.runs.runner import Runner
from bco_gym.runs.steps import Computation, once, or_failure, results_of, together
from bco_gym.runs.workers import Workers


def drive(steps):
    return Runner(Path(), Workers()).drive(steps, "", 1)


def counting(done, name, steps):
    def work():
        done.append(name)
        if name == "bad":
            raise InputError("It failed.")
        return {"value": 1}

    total = 0
    for step in range(steps):
        [result] = yield from results_of([Computation(f"{name} {step}", work, 0, 1)])
        total += int(result["value"])
    return total


def test_steps_of_any_length_run_side_by_side_and_one_may_fail():
    done = []
    several = [
        counting(done, "long", 3),
        or_failure(counting(done, "bad", 2)),
        counting(done, "short", 1),
    ]
    long, bad, short = drive(together(several))
    assert (long, str(bad), short) == (3, "It failed.", 1)
    assert done == ["long", "bad", "short", "long", "long"]


def test_shared_steps_are_taken_once_and_a_rerun_takes_none():
    done = []
    for _ in range(2):
        assert (
            drive(together(once("key", counting(done, "shared", 2)) for _ in range(3))) == [2] * 3
        )
    assert done == ["shared"] * 2
    with pytest.raises(InputError, match="It failed"):
        drive(together(once("key", counting(done, "bad", 1)) for _ in range(2)))
