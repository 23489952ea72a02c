"""The registered defaults, drawn problems, and options that change between episodes."""

import copy

import gymnasium
import numpy as np
import pytest
from stable_baselines3 import PPO
from support import TABLE, regrets

from bco_gym import InputError
from bco_gym.envs import pettingzoo
from bco_gym.envs.sb3 import make_vec_env

ADVERSARY, LEARNER = "bco_gym/Adversary-v1", "bco_gym/Learner-v1"
DIMS = [{"dim": 2}, {"dim": 5, "horizon": 12}, {"dim": 9, "mu": 0.5}]


def greedy_regret(env):
    while not (step := env.step(np.array([1.0, 0])))[2]:
        pass
    return step[4]["regret_hindsight"]


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize("name", [ADVERSARY, LEARNER])
def test_v1_is_v0_with_other_defaults(name):
    new, old = gymnasium.spec(name), gymnasium.spec(name.replace("v1", "v0"))
    assert (new.entry_point, new.vector_entry_point) == (old.entry_point, old.vector_entry_point)
    assert old.kwargs == {}
    horizons = [gymnasium.make(spec).unwrapped.problem.horizon for spec in (old, new)]
    assert horizons == [10_000, 256]
    assert make_vec_env(name).problem.horizon == 256


def test_an_untrained_network_beats_algorithm_one_against_greedy_but_not_against_the_pool():
    model, pool = PPO("MlpPolicy", make_vec_env(LEARNER), seed=0), gymnasium.spec(LEARNER).kwargs
    for adversary, sign in (("greedy", -1), (pool["adversary"], 1)):
        own, rival = (regrets(p, adversary, 64, horizon=256) for p in (model, "ogd-two-point"))
        gaps = own - rival
        assert sign * gaps.mean() > 2 * gaps.std() / np.sqrt(len(gaps))


def test_the_pool_gives_way_to_a_tables_own():
    env = gymnasium.make(LEARNER, **TABLE).unwrapped
    assert len(env.core.adversary.members) == len(env.problem.family.scripts)


@pytest.mark.parametrize("problems", [DIMS, lambda rng: DIMS[rng.integers(3)]])
def test_each_episode_draws_its_problem_and_is_that_problems_episode(problems):
    env, dims = gymnasium.make(ADVERSARY, horizon=10, problems=problems), []
    for episode in range(16):
        env.reset(seed=3 if episode == 0 else None)
        dims.append(env.unwrapped.problem.dim)
        drawn = {"horizon": 10} | next(change for change in DIMS if change["dim"] == dims[-1])
        expected = regrets(episodes=[episode], seed=3, **drawn)[0]
        assert greedy_regret(env) == pytest.approx(expected, rel=1e-6)
    assert set(dims) == {2, 5, 9}
    env.reset(seed=3, options={"episode": 6})
    assert env.unwrapped.problem.dim == dims[6]


def test_the_other_forms_draw_problems_too():
    options = {"problems": DIMS, "horizon": 10}
    forms = [
        gymnasium.make_vec(LEARNER, 2, view="step", **options),
        make_vec_env(LEARNER, 2, view="step", seed=0, **options),
        pettingzoo.env(learner_view="step", **options),
    ]
    for env in forms:
        dims = set()
        for seed in range(12):
            env.reset(**{} if env is forms[1] else {"seed": seed})
            dims.add(env.problem.dim)
        assert dims == {2, 5, 9}


def test_reset_options_set_the_problem_from_then_on():
    env = gymnasium.make(ADVERSARY, problems=DIMS)
    env.reset(seed=0, options={"dim": 3, "horizon": 16, "mu": 1, "learner": "shamir"})
    found = [greedy_regret(env), env.reset(), greedy_regret(env)][::2]
    assert found == pytest.approx(regrets("shamir", episodes=2, dim=3, horizon=16), rel=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"horizn": 8}, "Did you mean 'horizon'"),
        ({"view": "step"}, "Unknown option"),
        ({"dim": 3}, "would change the agent's spaces"),
        ({"horizon": 20, "opponent": "nobody"}, "Unknown learner"),
        ({"problems": []}, "takes a list"),
        ({"problems": [3]}, "must be a dict"),
    ],
)
def test_a_bad_reset_option_raises_and_changes_nothing(options, cause):
    env, other = (gymnasium.make(ADVERSARY, view="raw", horizon=8) for _ in range(2))
    env.reset(seed=0)
    with pytest.raises(InputError, match=cause):
        env.reset(seed=1, options=options)
    other.reset(seed=0)
    for each in (env, other):
        each.reset()
    np.testing.assert_equal(env.step(np.ones(8)), other.step(np.ones(8)))


def test_a_view_that_depends_on_d_cannot_draw_it():
    with pytest.raises(InputError, match="any but raw"):
        gymnasium.make(LEARNER, problems=DIMS)


@pytest.mark.parametrize("form", ["sb3", "sync", "vector_entry_point"])
def test_set_attr_changes_an_option_from_the_next_reset(form):
    envs = make_vec_env(ADVERSARY) if form == "sb3" else gymnasium.make_vec(ADVERSARY, 1, form)
    envs.set_attr("horizon", 8)
    envs.set_attr("learner", "idle")
    assert [*envs.get_attr("horizon"), *envs.get_attr("learner")] == [8, "idle"]
    with pytest.raises(InputError, match="view"):
        envs.set_attr("view", "raw")
    envs.reset()
    *_, last = (envs.step(np.array([[1.0, 0]])) for _ in range(8))
    info = last[3][0] if form == "sb3" else last[4]
    assert last[2].all()
    assert info["regret_hindsight"] == pytest.approx(regrets("idle", horizon=8)[0], rel=0.05)


def test_copies_of_a_new_environment_differ_and_those_of_a_seeded_one_do_not():
    def play(env):
        env.reset()
        return greedy_regret(env)

    env = gymnasium.make(ADVERSARY, horizon=16)
    assert play(copy.deepcopy(env)) != play(copy.deepcopy(env))
    env.reset(seed=0)
    assert play(copy.deepcopy(env)) == play(copy.deepcopy(env))
