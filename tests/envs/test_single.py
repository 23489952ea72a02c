import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3_env
from support import MY_LEARNER, TABLE, match, regrets

from bco_gym import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*out of date")
ADVERSARY, LEARNER = "bco_gym/Adversary-v0", "bco_gym/Learner-v0"
VIEWS = [(ADVERSARY, view) for view in ("invariant", "extended", "raw")]
VIEWS += [(LEARNER, "raw"), (LEARNER, "step")]


def make(name, **options):
    return gymnasium.make(name, **{"horizon": 32, **options})


def finish(env, act=None):
    steps = []
    while not (steps and steps[-1][2]):
        steps.append(env.step(np.full(env.action_space.shape, 0.3) if act is None else act()))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dim", [1, 2, 8])
@pytest.mark.parametrize("domain", ["ball", "box"])
@pytest.mark.parametrize(("name", "view"), VIEWS)
def test_both_checkers_pass(name, view, domain, dim):
    env = make(name.replace("v0", "v1"), view=view, domain=domain, dim=dim).unwrapped
    check_env(env)
    check_sb3_env(env)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {"view": view, "domain": "box", "dim": 3}) for name, view in VIEWS),
        *((name, {"view": view, "loss": "kink"}) for name, view in VIEWS),
        (ADVERSARY, TABLE),
        (LEARNER, TABLE | {"noise": 0.0}),
    ],
)
def test_every_action_in_the_box_is_legal_and_every_observation_in_its_box(name, options):
    env, rng = make(name, **options), np.random.default_rng(0)
    env.reset(seed=0)
    steps = finish(env, lambda: rng.choice([-1.0, 0.0, 1.0], env.action_space.shape))
    assert len(steps) == 32
    assert env.spec.max_episode_steps == 32
    assert env.action_space.dtype == np.float32
    for observation, reward, terminated, truncated, info in steps:
        assert env.observation_space.contains(observation)
        assert (type(reward), type(terminated), truncated) == (float, bool, False)
        assert list(info) == (["regret_fixed", "regret_hindsight"] if terminated else [])
    assert [step[0][0] for step in steps] == pytest.approx(np.arange(1, 33) / 32)
    assert not np.shares_memory(steps[0][0], steps[1][0])
    total = sum(step[1] for step in steps) * (1 if name == ADVERSARY else -1)
    assert total == pytest.approx(info["regret_hindsight"], abs=1e-9)


def test_the_learners_reward_is_no_third_query():
    env = make(LEARNER, adversary="random", comparator=[0.3] * 8)
    env.reset(seed=0)
    for _ in range(31):
        reward = env.step(np.zeros(8))[1]
        assert reward == -env.unwrapped.core.match.values.mean()


def test_the_slope_survives_float32():
    env = make(LEARNER, adversary="constant", horizon=10**8, dim=1)
    env.reset(seed=0)
    _, _, direction, slope, plus, minus = env.step(np.array([0.9]))[0]
    assert abs(plus - minus) < 1e-6
    assert slope * direction == pytest.approx((3 + 0.9) / 4, rel=1e-6)


@pytest.mark.parametrize("name", [ADVERSARY, LEARNER])
def test_bad_steps_raise_and_leave_the_episode_as_it_was(name):
    env, other = make(name).unwrapped, make(name).unwrapped
    shape = env.action_space.shape
    with pytest.raises(ResetNeeded):
        env.step(np.zeros(shape))
    env.reset(seed=1)
    other.reset(seed=1)
    for action in (np.full(shape, np.nan), np.zeros(11), np.zeros((1, *shape)), "left", None):
        with pytest.raises(InputError, match="action"):
            env.step(action)
    assert finish(env)[-1][4] == finish(other)[-1][4]
    with pytest.raises(ResetNeeded):
        env.step(np.zeros(shape))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    ("name", "options"),
    [(ADVERSARY, {"learner": MY_LEARNER}), (LEARNER, {"adversary": ["learned", "random"]})],
)
def test_a_copy_made_mid_episode_goes_on_alike(name, options, clone):
    env = make(name, **options)
    env.reset(seed=2)
    env.step(env.action_space.sample())
    other = clone(env)
    assert finish(env)[-1][4] == finish(other)[-1][4]


def test_an_opponent_is_swapped_between_episodes():
    env = make(ADVERSARY, horizon=64)
    env.reset(seed=0)
    env.unwrapped.set_opponent("shamir")
    found = [finish(env, lambda: [1, 0])[-1][4]]
    env.reset()
    found.append(finish(env, lambda: [1, 0])[-1][4])
    expected = regrets()[0], regrets("shamir")[1]
    assert [info["regret_hindsight"] for info in found] == pytest.approx(expected, rel=1e-4)


def test_a_function_is_an_opponent_in_one_line():
    assert regrets(adversary=lambda seen: [1, 0], horizon=24) == pytest.approx(regrets(horizon=24))
    assert match(lambda seen: np.full(8, 0.1)).commit().center == pytest.approx(0.1)


def test_the_standard_wrappers_work():
    env = wrappers.RecordEpisodeStatistics(make(ADVERSARY))
    env = wrappers.FrameStackObservation(wrappers.NormalizeObservation(wrappers.ClipAction(env)), 2)
    env.reset(seed=0)
    info = finish(wrappers.NormalizeReward(env))[-1][4]
    assert info["episode"]["r"] == pytest.approx(info["regret_hindsight"])


@pytest.mark.parametrize("dim", [1, 2, 8])
def test_a_frame_shows_all_its_marks(dim):
    env = make(ADVERSARY, dim=dim, render_mode="rgb_array")
    env.reset(seed=0)
    blank = env.render()
    env.step(np.ones(2))
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((400, 400, 3), np.uint8)
    for colour in ([0, 114, 178], [86, 180, 233], [213, 94, 0], [0, 158, 115]):
        assert (frame[:370] == colour).all(axis=2).any()
    assert not (blank[:370] == [213, 94, 0]).all(axis=2).any()


def test_record_video(tmp_path):
    env = wrappers.RecordVideo(make(LEARNER, horizon=8, render_mode="rgb_array"), "videos")
    env.reset(seed=0)
    finish(env)
    env.close()
    assert next(tmp_path.glob("videos/*.mp4")).stat().st_size > 1000
