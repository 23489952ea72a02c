"""One rule for both seats: a model scores what it does in its own environment, or is refused."""

import copy
import os
from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
import trained as rig
from gymnasium import wrappers
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize
from support import HERE, match, regrets
from trained import CASES, HORIZON, PLAY, SEED, case, trained

import bco_gym
from bco_gym import InputError, PolicyAdversary, PolicyLearner
from bco_gym.loading.players import load_player
from bco_gym.policies.outside.baselines import LastObservations
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.runs.workers import Workers

each_case = pytest.mark.parametrize("case", CASES, ids=str)


def close(scores):
    return pytest.approx(scores, rel=1e-4)


@each_case
def test_it_scores_as_under_evaluate_policy_in_python_and_from_a_file(case):
    own = trained(case)
    in_python = regrets(**{case.seat: own.model}, **PLAY)
    assert in_python == close(own.scores)
    os.chdir(own.folder)
    assert regrets(**{case.seat: own.spec}, **PLAY).tolist() == in_python.tolist()


def final_regrets(game):
    return game.play().game.ledger.regret("hindsight").tolist()


def test_two_workers_play_them_all_as_one_does():
    games = []
    for each in CASES:
        os.chdir((own := trained(each)).folder)
        games += [match(**{each.seat: given}, **PLAY) for given in (own.model, own.spec)]
    pieces = [partial(final_regrets, game) for game in games]
    assert Workers(2).map(pieces, seconds=1e6) == [piece() for piece in pieces]


@each_case
def test_an_episode_is_the_same_to_the_last_bit_in_any_batch(case):
    player = {case.seat: load_player(case.seat, trained(case).model).player, "horizon": HORIZON}
    among = regrets(**player, episodes=[64, 3, 1, 0, 128, 67, 3])
    assert among[[1, 4]].tolist() == [regrets(**player, episodes=[e])[0] for e in (3, 128)]


def test_a_wide_network_is_too():
    """At this size a plain batch does round differently from a single row."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(10, 250), torch.nn.ELU(), torch.nn.Linear(250, 2))
    among = regrets(adversary=network, horizon=HORIZON, episodes=150)
    alone = [regrets(adversary=network, horizon=HORIZON, episodes=[e])[0] for e in (0, 77, 149)]
    assert among[[0, 77, 149]].tolist() == alone


@each_case
def test_its_memory_goes_with_a_copied_episode(case):
    """A place goes on with its own randomness, so its own past must lead to its own end."""
    player = {case.seat: load_player(case.seat, trained(case).model).player, **PLAY}
    game = match(**player).play(5)
    game.resample(np.array([2, 0, 1]))
    game.resample(np.array([1, 1, 0]))
    found, expected = final_regrets(game), regrets(**player)
    assert [found[0], found[2]] == [expected[0], expected[2]]
    assert found[1] not in expected


@pytest.mark.parametrize(
    ("name", "options", "remedy"),
    [
        ("PPO-adversary-plain-VecNormalize", "", "normalize=FILE"),
        ("SAC-adversary-plain-VecNormalize", "", "normalize=FILE"),
        ("RecurrentPPO-adversary", "", "normalize=FILE"),
        ("PPO-learner-rescaled", "", r"actions of 1 in \[0, 4\].*wrap="),
        ("PPO-adversary-normalised", "", "wrap="),
        ("PPO-adversary-normalised", f",wrap={rig.__file__}:normalised", "obs_rms"),
        ("A2C-learner-plain-frames", ",normalize={folder}/statistics.pkl", "wrap="),
        ("PPO-adversary-plain", ",view=raw", "do not fit"),
    ],
)
def test_a_file_without_what_it_was_trained_with_is_refused(name, options, remedy):
    folder = trained(case(name)).folder
    with pytest.raises(InputError, match=remedy):
        regrets(**{case(name).seat: f"{folder}/model.zip{options.format(folder=folder)}"}, **PLAY)


@pytest.mark.parametrize("name", ["SAC-adversary-mirrored", "RecurrentPPO-adversary"])
def test_the_comparison_would_notice_a_missing_wrapper(name):
    own = trained(case(name))
    bare = regrets(adversary=f"{own.folder}/model.zip,normalize=false", **PLAY)
    assert bare != pytest.approx(own.scores, rel=1e-2)


def test_a_loaded_model_needs_its_statistics_too():
    own = trained(case("PPO-adversary-plain-VecNormalize"))
    loaded = PPO.load(own.folder / "model.zip")
    with pytest.raises(InputError, match="normalize=FILE"):
        regrets(adversary=loaded, **PLAY)
    player = PolicyAdversary(loaded, normalize=own.model.get_vec_normalize_env())
    assert regrets(adversary=player, **PLAY) == close(own.scores)


@pytest.mark.parametrize("steps", [11, 12, 13, 30])
@pytest.mark.parametrize("normalise", [None, {"norm_obs": False}, {"clip_obs": 1.0}])
def test_an_off_policy_file_tells_whether_it_was_normalised(normalise, steps):
    """Observations that are clipped to 1 stay in their space, so only their clock can tell."""
    plain = case("SAC-learner")
    env = rig.environment(plain)
    env = env if normalise is None else VecNormalize(env, **normalise)
    SAC("MlpPolicy", env, buffer_size=64, policy_kwargs={"net_arch": []}).learn(steps).save("m.zip")
    if normalise and "clip_obs" in normalise:
        with pytest.raises(InputError, match="normalize=FILE"):
            match("m.zip", **PLAY)
    else:
        match("m.zip", **PLAY)


@pytest.mark.parametrize("name", ["SAC-adversary-plain-VecNormalize", "SAC-learner"])
def test_an_off_policy_model_that_was_loaded_and_saved_again_is_asked_about(name):
    own, seat = trained(case(name)), case(name).seat
    again = SAC.load(own.folder / "model.zip", rig.environment(replace(case(name), vectorised=())))
    again.save("again.zip")
    for given in ("again.zip", again):
        with pytest.raises(InputError, match=r"does not show.*normalize=FILE.*normalize=false"):
            regrets(**{seat: given}, **PLAY)
    which = own.folder / "statistics.pkl" if case(name).vectorised else "false"
    assert regrets(**{seat: f"again.zip,normalize={which}"}, **PLAY) == close(own.scores)


def test_an_off_policy_file_whose_wrapper_hides_the_clock_is_asked_about():
    own = trained(case("SAC-adversary-mirrored"))
    with pytest.raises(InputError, match="does not show"):
        regrets(adversary=own.spec.removesuffix(",normalize=false"), **PLAY)


def test_a_model_that_was_saved_without_its_last_observations_is_asked_about():
    model = PPO.load(trained(case("PPO-adversary-plain-VecNormalize")).folder / "model.zip")
    model.save("bare.zip", exclude=["_last_obs", "_last_original_obs"])
    with pytest.raises(InputError, match="does not show"):
        regrets(adversary="bare.zip", **PLAY)


def test_a_new_vec_normalize_does_not_pass_for_the_statistics():
    normalised = case("PPO-adversary-plain-VecNormalize")
    loaded = PPO.load(trained(normalised).folder / "model.zip", rig.environment(normalised))
    with pytest.raises(InputError, match="normalize=FILE"):
        regrets(adversary=loaded, **PLAY)


def test_a_stored_run_replays_without_being_asked_about_its_statistics(monkeypatch):
    own = trained(case("SAC-adversary-mirrored"))
    with monkeypatch.context() as patch:  # As a release that did not ask.
        patch.setattr(LastObservations, "normalised", lambda *_, **__: False)
        unsaid = own.spec.removesuffix(",normalize=false")
        result = bco_gym.run(adversary=unsaid, out="run", **PLAY, **HERE)
    assert bco_gym.replay("run").regret.hindsight == result.regret.hindsight.max


class Repeats(gymnasium.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class Doubles(VecEnvWrapper):
    def reset(self):
        return 2 * self.venv.reset()

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return 2 * observations, *rest


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"single": Repeats}, "skip or repeat rounds"),
        ({"single": rig.ShowsReward}, "show it its rewards"),
        ({"vectorised": (Doubles,)}, "Doubles, which cannot be played"),
        ({"seat": "learner", "view": "step"}, "trained as the learner"),
    ],
)
def test_what_cannot_be_played_is_refused(change, cause):
    odd = replace(CASES[0], **change)
    with pytest.raises(InputError, match=cause):
        regrets(adversary=rig.untrained(odd, rig.environment(odd)), **PLAY)


def test_a_view_that_the_spaces_do_not_tell_comes_from_the_environment_or_must_be_named():
    view = GamblingView("fixed", target=30.0)
    own = trained(rig.Case(PPO, "adversary", view))
    assert regrets(adversary=own.model, **PLAY) == close(own.scores)
    with pytest.raises(InputError, match="gambling and gambling-fixed"):
        regrets(adversary=own.spec, **PLAY)
    named = PolicyAdversary(own.folder / "model.zip", view)
    assert regrets(adversary=named, **PLAY) == close(own.scores)


def test_a_raw_view_keeps_to_its_dimension_and_others_do_not():
    with pytest.raises(InputError, match="dimension"):
        match(adversary=trained(case("PPO-adversary-plain-VecNormalize")).model, dim=3)
    assert regrets(trained(case("RecurrentPPO-learner")).model, dim=3, horizon=20).all()


def test_a_random_wrapper_draws_from_the_episodes_own_stream():
    sticky = PolicyAdversary(lambda seen: seen[7:9], wrap=lambda e: wrappers.StickyAction(e, 0.5))
    among = regrets("idle", sticky, horizon=HORIZON, episodes=4)
    assert among[2] == regrets("idle", sticky, horizon=HORIZON, episodes=[2])[0]
    stepper = PolicyLearner(lambda seen: seen[:1], "step", wrap=sticky.actor.policy.wrap)
    copies = match(stepper, "constant", dim=1, episodes=2).play(1)
    copies.resample(np.zeros(2, dtype=np.int64))
    assert len(set(final_regrets(copies))) == 2


def test_an_opponent_is_a_snapshot_and_its_environment_can_be_copied():
    changing = case("PPO-adversary-plain-VecNormalize")
    model = rig.untrained(changing, rig.environment(changing)).learn(16)
    before = regrets(lambda seen: np.zeros(8), model, **PLAY)[0]
    identity = load_player("adversary", model).identity
    env = gymnasium.make("bco_gym/Learner-v1", adversary=model, horizon=HORIZON)
    model.learn(16)
    for each in (copy.deepcopy(env), env, gymnasium.make(env.spec)):
        each.reset(seed=SEED)
        infos = [each.step(np.zeros(8))[4] for _ in range(HORIZON)]
        assert infos[-1]["regret_hindsight"] == before
    assert regrets(lambda seen: np.zeros(8), model, **PLAY)[0] != before
    assert load_player("adversary", model).identity != identity


@each_case
def test_its_identity_does_not_depend_on_where_its_environment_stands(case):
    model = trained(case).model
    before = load_player(case.seat, model).identity
    model.env.step(np.array([model.env.action_space.sample()]))
    model.env.envs[0].action_space.sample()
    model.predict(model.env.observation_space.sample())
    if case.single is not rig.normalised:  # Whose statistics of rewards run on.
        assert load_player(case.seat, model).identity == before


@pytest.mark.parametrize("form", ["single", "sync", "native"])
def test_a_torch_network_brings_the_wrappers_of_the_environment_that_it_is_given(form):
    name, options = "bco_gym/Adversary-v1", {"horizon": HORIZON}
    if form == "native":
        envs = wrappers.vector.NormalizeObservation(gymnasium.make_vec(name, 1, **options))
        statistics = envs
    else:
        layers = [wrappers.ClipAction, wrappers.NormalizeObservation]
        envs = gymnasium.make_vec(name, 1, "sync", wrappers=layers, **options)
        statistics = envs.envs[0]
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(10, 2), torch.nn.Dropout())

    def episode():
        seen, _ = envs.reset(seed=SEED)
        for _ in range(HORIZON):
            seen, *_, info = envs.step(network(torch.as_tensor(seen)).detach().numpy())
        return info["regret_hindsight"][0]

    episode()
    player = PolicyAdversary(network, env=statistics if form == "single" else envs)
    assert network.training
    network.eval()
    statistics.update_running_mean = False
    assert regrets(adversary=player, **PLAY)[0] == close(episode())


def test_a_module_without_a_forward_pass_is_refused():
    with pytest.raises(InputError, match="actor_mean"):
        PolicyAdversary(torch.nn.ModuleDict())
