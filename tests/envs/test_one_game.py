"""The same seed and moves give the same regret through every door."""

import gymnasium
import numpy as np
import pytest
from support import HERE, match

import bco_gym
from bco_gym.envs import pettingzoo
from bco_gym.envs.sb3 import make_vec_env

PROBLEM = {"dim": 3, "horizon": 100, "domain": "box", "comparator": "0.1,0,-0.2"}


@pytest.fixture
def recorded():
    game = match(adversary="random", episodes=1, seed=7, **PROBLEM)
    problem, moves = game.problem, {"learner": [], "adversary": []}
    for t in range(1, 101):
        moves["learner"].append(game.play(t).center[0] / problem.domain.outer_radius)
        moves["adversary"].append(game.loss.tilts[0] / problem.tilt_budget)
    regret = bco_gym.run(adversary="random", episodes=1, seed=7, **PROBLEM, **HERE).regret
    expected = {"regret_fixed": regret.fixed.mean, "regret_hindsight": regret.hindsight.mean}
    return moves, pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seat", ["learner", "adversary"])
def test_the_runner_and_each_seat_in_every_form(recorded, seat):
    (moves, expected), name = recorded, f"bco_gym/{seat.title()}-v1"
    options = PROBLEM | {"view": "raw"} | ({"adversary": "random"} if seat == "learner" else {})
    single, native = gymnasium.make(name, **options), gymnasium.make_vec(name, 2, **options)
    batched = make_vec_env(name, 2, seed=7, **options)
    single.reset(seed=7)
    native.reset(seed=7)
    batched.reset()
    for move in moves[seat]:
        infos = single.step(move)[4], native.step([move] * 2)[4], batched.step([move] * 2)[3][0]
    for info in infos:
        assert {key: np.ravel(info[key])[0] for key in info if key.startswith("regret")} == expected


def test_pettingzoo(recorded):
    (moves, expected), game = recorded, pettingzoo.env(adversary_view="raw", **PROBLEM)
    game.reset(seed=7)
    for _ in range(200):
        game.step(moves[game.agent_selection].pop(0))
    assert game.infos["learner"] == expected
