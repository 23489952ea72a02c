import numpy as np
import pytest
from gymnasium.wrappers import ClipReward
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize
from support import HERE, regrets

import bco_gym
from bco_gym.envs.sb3 import make_vec_env

ADVERSARY = "bco_gym/Adversary-v0"


def episode(env):
    return [env.step(np.tile([1.0, 0], (env.num_envs, 1))) for _ in range(16)]


def finals(env):
    return [info["regret_hindsight"] for info in episode(env)[-1][3]]


def test_it_resets_in_the_same_step_and_fills_infos_only_then():
    env = VecMonitor(make_vec_env(ADVERSARY, 3, seed=0, horizon=16))
    first = env.reset()
    *earlier, (observations, _, dones, infos) = episode(env)
    assert all(step[3] == [{}] * 3 for step in earlier)
    assert not np.shares_memory(earlier[0][0], earlier[1][0])
    assert dones.all()
    assert np.array_equal(observations, first)
    assert infos[0]["terminal_observation"][0] == 1
    assert env.get_attr("render_mode") == [None] * 3
    # The monitor's sum is float32, and the ledger's regret is not.
    assert infos[2]["episode"]["r"] == pytest.approx(infos[2]["regret_hindsight"], rel=1e-5)
    assert infos[2]["regret_hindsight"] == pytest.approx(regrets(horizon=16)[2], rel=1e-9)


def test_a_seed_takes_effect_at_the_next_reset_and_seeds_share_no_episode():
    env = make_vec_env(ADVERSARY, 4, seed=0, horizon=16)
    env.reset()
    env.seed(1)
    zero = finals(env) + finals(env)
    np.testing.assert_allclose(zero, regrets(horizon=16), rtol=1e-9)
    env.reset()
    assert not set(zero) & set(finals(env) + finals(env))


def test_subprocesses_work_and_their_wrappers_must_be_named():
    single = {"wrapper_class": ClipReward, "wrapper_kwargs": {"max_reward": 1.0}}
    single |= {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "spawn"}}
    env = make_vec_env(ADVERSARY, 2, seed=0, env_kwargs={"horizon": 16}, **single)
    env.reset()
    assert finals(env)[0] == pytest.approx(regrets(horizon=16)[0])
    model = PPO("MlpPolicy", env)
    with pytest.raises(bco_gym.InputError, match=r"\(ClipReward\) live in the processes"):
        regrets(adversary=model)
    assert regrets(adversary=bco_gym.PolicyAdversary(model, wrap=lambda env: env)).all()
    env.close()


def test_it_takes_the_arguments_of_sb3s_own():
    monitor = {"monitor_dir": "logs", "monitor_kwargs": {"info_keywords": ["regret_fixed"]}}
    env = make_vec_env("bco_gym/Adversary-v1", 2, seed=0, env_kwargs={"horizon": 16}, **monitor)
    env.reset()
    finals(env)
    env.close()
    logged = load_results("logs")
    assert sorted(logged.regret_fixed) == pytest.approx(
        sorted(regrets(horizon=16, kind="fixed")[:2])
    )


@pytest.mark.parametrize(("name", "view"), [(ADVERSARY, "raw"), ("bco_gym/Learner-v0", "step")])
def test_a_model_is_an_opponent_with_its_normalisation(name, view):
    env = VecNormalize(make_vec_env(name, 4, horizon=16, view=view))
    model = PPO("MlpPolicy", env, n_steps=16, batch_size=64, seed=0).learn(128)
    env.training = False
    env.seed(5)
    observations = env.reset()
    for _ in range(16):
        observations, _, _, infos = env.step(model.predict(observations, deterministic=True)[0])
    seat = {"adversary" if name == ADVERSARY else "learner": model}
    played = regrets(**seat, episodes=4, seed=5, horizon=16)
    assert played == pytest.approx([info["regret_hindsight"] for info in infos], rel=1e-3)


def test_a_stored_run_knows_its_model_again():
    def model(seed):
        return PPO("MlpPolicy", bco_gym.envs.sb3.make_vec_env(ADVERSARY, horizon=16), seed=seed)

    run = bco_gym.run(adversary=model(0), horizon=16, episodes=1, out="run", **HERE)
    assert bco_gym.replay("run", adversary=model(0)).regret["fixed"] == run.regret.fixed.max
    with pytest.raises(bco_gym.InputError, match="has changed"):
        bco_gym.replay("run", adversary=model(1))
