import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from support import MY_LEARNER, regrets

from bco_gym import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*out of date")
NAMES = ["bco_gym/Adversary-v0", "bco_gym/Learner-v0"]


def play(envs, steps, seed=0):
    envs.reset(seed=seed)
    actions = np.full(envs.action_space.shape, 0.25, np.float32)
    return [envs.step(actions) for _ in range(steps)]


@pytest.mark.parametrize("name", NAMES)
def test_next_step_is_the_default_and_ignores_the_action_after_an_ending(name):
    envs = gymnasium.make_vec(name, 3, horizon=8)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    *earlier, (_, _, terminated, truncated, info) = play(envs, 8)
    assert not any(step[2].any() or step[4] for step in earlier)
    assert (terminated.all(), truncated.any(), info["_regret_fixed"].all()) == (True, False, True)
    observations, rewards, terminated, _, info = envs.step(np.full(envs.action_space.shape, np.nan))
    assert not np.any([observations[:, 0], rewards, terminated])
    assert info == {}


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("name", [*NAMES, "bco_gym/Learner-v1"])
def test_it_steps_exactly_as_gymnasiums_own_vectoriser(name, mode):
    native = gymnasium.make_vec(name, 1, horizon=8, autoreset_mode=mode)
    sync = gymnasium.make_vec(name, 1, "sync", {"autoreset_mode": mode}, horizon=8)
    for ours, theirs in zip(play(native, 20), play(sync, 20), strict=True):
        np.testing.assert_equal(ours[:4], theirs[:4])
        assert ours[4].keys() == theirs[4].keys()
        for key, value in ours[4].items():
            np.testing.assert_equal(
                *(v[0] if key == "final_obs" else v for v in (value, theirs[4][key]))
            )


def test_place_i_plays_episodes_i_and_i_plus_n_and_seeds_share_none():
    def finals(seed):
        envs = gymnasium.make_vec(NAMES[0], 4, horizon=16)
        envs.reset(seed=seed)
        infos = [envs.step(np.tile([1.0, 0], (4, 1)))[4] for _ in range(33)]
        return np.concatenate([info["regret_hindsight"] for info in infos if info])

    np.testing.assert_allclose(finals(0), regrets(horizon=16), rtol=1e-9)
    assert not set(finals(0)) & set(finals(1))


@pytest.mark.parametrize("mode", list(AutoresetMode)[:2])
def test_the_vector_wrappers_work(mode):
    envs = gymnasium.make_vec(NAMES[0], 3, horizon=8, autoreset_mode=mode)
    envs = wrappers.DictInfoToList(wrappers.ClipAction(wrappers.RecordEpisodeStatistics(envs)))
    info = play(envs, 8)[-1][4][1]
    assert info["episode"]["r"] == pytest.approx(info.get("final_info", info)["regret_hindsight"])


def test_normalising_wrappers_work():
    envs = wrappers.NormalizeObservation(gymnasium.make_vec(NAMES[1], 3, horizon=8))
    assert np.isfinite(play(wrappers.NormalizeReward(envs), 20)[-1][0]).all()


def test_the_async_vectoriser_agrees_with_the_sync_one():
    found = []
    for mode, options in (("sync", {}), ("async", {"context": "spawn"})):
        envs = gymnasium.make_vec(NAMES[0], 2, mode, options, horizon=8)
        found.append(play(envs, 8, seed=[10, 20])[-1][4]["regret_fixed"].tolist())
        envs.close()
    assert found[0] == found[1]


def test_bad_steps_raise_and_a_pickle_goes_on_alike():
    envs = gymnasium.make_vec(NAMES[0], 2, horizon=8)
    with pytest.raises(ResetNeeded):
        envs.step(np.zeros((2, 2)))
    play(envs, 3)
    other = pickle.loads(pickle.dumps(envs))
    for actions in ([[0, 1], [np.nan, 0]], [0, 1]):
        with pytest.raises(InputError):
            envs.step(actions)
    np.testing.assert_equal(envs.step(np.ones((2, 2))), other.step(np.ones((2, 2))))


@pytest.mark.parametrize("learner", [MY_LEARNER, [MY_LEARNER, "shamir"]])
def test_a_short_form_opponent_plays_as_one_batch_and_to_the_same_bit(learner):
    found = []
    for vectorise in (True, False):
        envs = gymnasium.make_vec(NAMES[0], 32, horizon=8, learner=learner, vectorise=vectorise)
        assert envs.core.learner.batched == vectorise
        play(envs, 3)
        envs = copy.deepcopy(envs)
        found.append([envs.step(np.ones((32, 2))) for _ in range(8)])
    np.testing.assert_equal(*found)
