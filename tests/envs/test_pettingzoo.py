import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import api_test, seed_test
from pettingzoo.test.state_test import test_state as check_state

from bco_gym import InputError
from bco_gym.envs import pettingzoo


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("views", [{}, {"learner_view": "step", "adversary_view": "raw"}])
def test_pettingzoos_own_tests_pass(views):
    api_test(pettingzoo.env(horizon=16, **views), num_cycles=100)
    seed_test(lambda: pettingzoo.env(horizon=16, **views))


def test_turns_alternate_and_the_rewards_sum_to_the_regret():
    game = pettingzoo.env(horizon=16)
    assert not game.metadata["is_parallelizable"]
    with pytest.warns(UserWarning, match="unknown"):
        game.reset(seed=0, options={"unknown": 1})
    turns, returns = [], dict.fromkeys(game.agents, 0.0)
    for agent in game.agent_iter():
        _, reward, terminated, _, info = game.last()
        turns.append(agent)
        returns[agent] += reward
        if not terminated:
            with pytest.raises(InputError):
                game.step(np.full(game.action_space(agent).shape, np.nan))
        game.step(None if terminated else np.full(game.action_space(agent).shape, 0.2))
    assert turns[:32] == ["learner", "adversary"] * 16
    assert [-returns["learner"], returns["adversary"]] == pytest.approx(
        [info["regret_hindsight"]] * 2
    )
    with pytest.raises(ResetNeeded):
        game.step(np.zeros(8))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_state_is_the_turn_and_both_observations():
    game = pettingzoo.env(horizon=16)
    with pytest.raises(ResetNeeded):
        game.state()
    check_state(game, 40)
    game.reset(seed=0)
    for turn in (0, 1, 0):
        assert game.state().tolist() == [turn, *game.observe("learner"), *game.observe("adversary")]
        game.step(game.action_space(game.agent_selection).sample())
