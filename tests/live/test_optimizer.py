from pathlib import Path

import numpy as np
import pytest
from support import match

from bco_gym import InputError, Optimizer

BOX = "box,low=[0,1],high=[2,3]"


def test_it_is_the_games_algorithm_in_the_users_coordinates():
    game = match(episodes=1, seed=3, domain=BOX)
    optimizer = Optimizer(domain=BOX, horizon=64, seed=3)
    for t in range(1, 65):
        queries = np.concatenate(game.play(t).probe.points) + np.array([1, 2])
        np.testing.assert_array_equal(optimizer.ask(), queries)
        optimizer.tell(game.values[0])


def test_on_the_simplex_it_asks_for_probability_vectors_and_converges():
    optimizer, goal = Optimizer(dim=3, domain="simplex", horizon=500, mu=2, seed=0), [0.2, 0.5, 0.3]
    for _ in range(500):
        queries = optimizer.ask()
        assert (queries >= 0).all()
        np.testing.assert_allclose(queries.sum(axis=1), 1)
        optimizer.tell(((queries - goal) ** 2).sum(axis=1))
    np.testing.assert_allclose(optimizer.center, goal, atol=1e-2)


def test_a_restored_state_goes_on_alike_even_between_ask_and_tell():
    optimizer = Optimizer(domain=BOX)
    for _ in range(3):
        optimizer.tell(optimizer.ask()[:, 0] / 10)
    values = optimizer.ask()[:, 1] / 10
    optimizer.save("state.json")
    restored = Optimizer.load("state.json")
    optimizer.tell(values)
    restored.tell(values)
    assert np.array_equal(optimizer.ask(), restored.ask())


@pytest.mark.parametrize("values", [[np.nan, 1], [1, np.inf], [1], "ab", [1e308, -1e308], None])
def test_bad_values_are_refused_and_change_nothing(values):
    optimizer = Optimizer()
    asked = optimizer.ask()
    with pytest.raises(InputError, match="two finite numbers"):
        optimizer.tell(values)
    assert optimizer.rounds == 0
    assert np.array_equal(optimizer.ask(), asked)


def test_telling_twice_and_a_damaged_state_are_refused():
    optimizer = Optimizer()
    optimizer.tell(optimizer.ask()[:, 0])
    with pytest.raises(InputError, match="Call ask"):
        optimizer.tell([0, 0])
    Path("state.json").write_text('{"format_version": 1}')
    with pytest.raises(InputError, match="damaged"):
        Optimizer.load("state.json")
