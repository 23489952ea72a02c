"""Models as the command line names them, and in stored results."""

import base64
import importlib
import json
import pickle
import shutil
import sys
import zipfile
from collections import OrderedDict
from pathlib import Path

import pytest
import trained as rig
import yaml
from stable_baselines3 import PPO
from support import HERE, regrets, write
from trained import HORIZON, PLAY, case, trained

import bco_gym
from bco_gym import InputError
from bco_gym.cli import main
from bco_gym.commands import stored
from bco_gym.plumbing import files

RECURRENT = "RecurrentPPO-adversary"


def copy_of(name, folder="."):
    shutil.copytree((own := trained(case(name))).folder, folder, dirs_exist_ok=True)
    return own


def rl_zoo_run(name, **config):
    """The files of a run, where the RL Zoo puts them."""
    own, run = trained(case(name)), Path("logs/algorithm/bco_gym-Env-v1_1")
    (beside := run / "bco_gym-Env-v1").mkdir(parents=True)
    for model in ("bco_gym-Env-v1.zip", "best_model.zip"):
        shutil.copy(own.folder / "model.zip", run / model)
    if config.get("normalize"):
        shutil.copy(own.folder / "statistics.pkl", beside / "vecnormalize.pkl")
    (beside / "config.yml").write_text(yaml.dump(OrderedDict(config)))
    arguments = OrderedDict(env_kwargs={"view": case(name).view})
    (beside / "args.yml").write_text(yaml.dump(arguments))
    return run, own.scores


TIMED = {"gymnasium.wrappers.TimeAwareObservation": {"flatten": False, "normalize_time": True}}


@pytest.mark.parametrize(
    ("name", "config"),
    [
        (RECURRENT, {"normalize": True}),
        ("PPO-learner-timed", {"env_wrapper": [TIMED], "normalize": True, "frame_stack": 3}),
        ("A2C-learner-rewarded", {"env_wrapper": ["mine.ShowsReward", "mine.Counts"]}),
        (
            "A2C-learner-plain-frames",
            {
                "vec_env_wrapper": [
                    {"stable_baselines3.common.vec_env.VecFrameStack": {"n_stack": 3}}
                ],
                "normalize": "dict(norm_reward=False)",
            },
        ),
    ],
)
def test_an_rl_zoo_run_brings_its_wrappers_and_statistics(name, config):
    shutil.copy(rig.__file__, "mine.py")
    run, scores = rl_zoo_run(name, **config)
    trust = ",trust=true" if "mine." in str(config) else ""
    for given in (f"{run}/{model}{trust}" for model in ("bco_gym-Env-v1.zip", "best_model.zip")):
        assert regrets(**{case(name).seat: given}, **PLAY) == pytest.approx(scores, rel=1e-4)


def test_an_rl_zoo_run_that_lost_its_statistics_is_refused():
    run, _ = rl_zoo_run(RECURRENT, normalize=True)
    next(run.glob("*/vecnormalize.pkl")).unlink()
    with pytest.raises(InputError, match=r"vecnormalize\.pkl"):
        regrets(adversary=run / "best_model.zip", **PLAY)


RUNS = "open('ran', 'w').close()"


class Runs:
    def __reduce__(self):
        return exec, (RUNS,)


@pytest.mark.parametrize("name", ["sent", "sent.zip"])
def test_a_folder_never_stands_for_its_model(name):
    run = rl_zoo_run(RECURRENT, normalize=True)[0].rename(name)
    with zipfile.ZipFile(run / "bco_gym-Env-v1.zip", "w") as archive:
        pickled = base64.b64encode(pickle.dumps(Runs())).decode()
        archive.writestr("data", json.dumps({"policy_class": {":serialized:": pickled}}))
    with pytest.raises(InputError, match=rf"name its file.*{name}.bco_gym-Env-v1\.zip"):
        regrets(adversary=run, **PLAY)
    assert not Path("ran").exists()
    with pytest.raises(InputError):
        regrets(adversary=run / "bco_gym-Env-v1.zip", **PLAY)
    assert Path("ran").exists()


@pytest.mark.parametrize("file", ["config.yml", "args.yml"])
def test_an_object_in_an_rl_zoo_config_is_not_made(file):
    run, scores = rl_zoo_run(RECURRENT, normalize=True)
    config = OrderedDict(normalize=True, callback=Runs(), policy_kwargs={"activation_fn": Runs})
    next(run.glob(f"*/{file}")).write_text(yaml.dump(config))
    assert regrets(adversary=run / "best_model.zip", **PLAY) == pytest.approx(scores, rel=1e-4)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("wrapper", "remedy"),
    [
        ("sent.Wrapper", "would run sent.Wrapper.*trust=true"),
        ({"builtins.print": {"end": "ran"}}, "would run builtins.print"),
        ({"gymnasium.wrappers.TransformReward": {"func": exec}}, "would run builtins.exec"),
        ({"gymnasium.wrappers.TransformReward": {"func": Runs()}}, "hold a Python object"),
    ],
)
def test_an_rl_zoo_config_runs_no_wrapper_but_a_librarys(wrapper, remedy):
    write("sent.py", RUNS)
    run, scores = rl_zoo_run(RECURRENT, normalize=True, env_wrapper=[wrapper])
    with pytest.raises(InputError, match=remedy):
        regrets(adversary=run / "best_model.zip", **PLAY)
    named = f"{run}/best_model.zip,wrap={rig.__file__}:plain"
    assert regrets(adversary=named, **PLAY) == pytest.approx(scores, rel=1e-4)
    assert not Path("ran").exists()


def test_the_statistics_beside_a_model_are_read_as_data():
    run, _ = rl_zoo_run(RECURRENT, normalize=True)
    next(run.glob("*/vecnormalize.pkl")).write_bytes(pickle.dumps(Runs()))
    with pytest.raises(InputError, match="takes a VecNormalize"):
        regrets(adversary=run / "best_model.zip", **PLAY)
    assert not Path("ran").exists()


def test_the_working_folder_is_searched_for_a_models_classes_and_no_longer(monkeypatch):
    write("extractor.py", "import torch\nclass Squash(torch.nn.Tanh): pass")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(".")
        options = {"activation_fn": importlib.import_module("extractor").Squash}
        PPO("MlpPolicy", rig.environment(rig.CASES[0]), policy_kwargs=options).save("model.zip")
    del sys.modules["extractor"]
    path = list(sys.path)
    assert regrets(adversary="model.zip", **PLAY).all()
    assert sys.path == path
    del sys.modules["extractor"]


def test_a_run_of_format_2_that_named_an_rl_zoo_folder_replays():
    shutil.copy(rig.__file__, "mine.py")
    run, _ = rl_zoo_run("A2C-learner-rewarded", env_wrapper=["mine.ShowsReward", "mine.Counts"])
    model = "/bco_gym-Env-v1.zip,trust=true"
    result = bco_gym.run(learner=f"{run}{model}", out="run", **PLAY, **HERE)
    [path] = Path("run/runs").iterdir()
    record = files.read_json(path) | {"format_version": 2}
    record["learner"]["spec"] = record["learner"]["spec"].removesuffix(model)
    files.write_json(path, record)
    assert bco_gym.replay("run").regret.hindsight == result.regret.hindsight.max


def test_a_file_may_hold_a_model_a_player_a_network_or_a_function():
    own = copy_of(RECURRENT)
    source = """
        import torch
        from sb3_contrib import RecurrentPPO
        import bco_gym

        model = RecurrentPPO.load("model.zip")
        player = bco_gym.PolicyAdversary(model, normalize="statistics.pkl")
        network = torch.nn.Linear(10, 2)
        network.weight.data, network.bias.data = torch.zeros(2, 10), torch.tensor([1.0, 0])

        def function(observation, turn=1):
            return [1, turn]

        def still(observations):
            return 0 * observations[:, :1]
    """
    write("mine.py", source)
    for name in ("model,normalize=statistics.pkl", "player"):
        assert regrets(adversary=f"mine.py:{name}", **PLAY) == pytest.approx(own.scores, rel=1e-4)
    for name in ("network", "function,turn=0"):
        assert regrets(adversary=f"mine.py:{name}", **PLAY) == pytest.approx(regrets(**PLAY))
    assert regrets("mine.py:still,view=step,batched=true", **PLAY) == pytest.approx(regrets(**PLAY))
    with pytest.raises(InputError, match="other seat"):
        regrets("mine.py:player")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("absent.zip", "no model at absent.zip"),
        ("words.zip", "no model that Stable-Baselines3 can load"),
        (".", "name its file if you trust it: model.zip, words.zip"),
        ("model.zip,trust=no", "true or false"),
        ("model.zip,normalise=statistics.pkl", "Did you mean 'normalize'"),
        ("model.zip,normalize=words.zip", "cannot be read"),
        ("model.zip,normalize=true", "takes a VecNormalize"),
        ("model.zip,wrap=mine.py", "names a function"),
        ("model.zip,wrap=mine.py:forgets", "must return the wrapped environment"),
        ("model.zip,wrap=mine.py:fails", "(?s)mine.py.*ZeroDivisionError"),
    ],
)
def test_bad_input_is_named(given, cause):
    copy_of(RECURRENT)
    write("words.zip", "no archive")
    write("mine.py", "forgets = lambda env: None\nfails = lambda env: 1 / 0")
    with pytest.raises(InputError, match=cause):
        regrets(adversary=given, **PLAY)


def test_a_moved_project_replays_to_the_bit_and_notices_any_change(monkeypatch):
    own = copy_of("RecurrentPPO-learner", "project")
    shutil.copy(rig.__file__, "project/mine.py")
    monkeypatch.chdir("project")
    given = "model.zip,wrap=mine.py:stacked,normalize=statistics.pkl"
    result = bco_gym.run(learner=given, out="run", **PLAY, **HERE)
    assert result.regret.hindsight.max == pytest.approx(own.scores.max(), rel=1e-4)
    monkeypatch.chdir("..")
    Path("project").rename("moved")
    assert bco_gym.replay("moved/run").regret.hindsight == result.regret.hindsight.max
    statistics = copy_of("RecurrentPPO-learner", "spare").model.get_vec_normalize_env()
    monkeypatch.setattr(statistics, "clip_obs", 9.0)
    statistics.save("moved/statistics.pkl")
    with pytest.raises(InputError, match="changed"):
        bco_gym.replay("moved/run")


def test_the_output_names_each_model_and_what_it_was_played_with(capsys):
    copy_of("A2C-adversary-remembering")
    wrapped = f"model.zip,wrap={rig.__file__}:remembering,label=<whole>"
    small = ["--horizon", str(HORIZON), "--episodes", "8", "--tune-rounds", "0", "--workers", "1"]
    main(["stress", "--adversary", "model.zip", "--adversary", wrapped, *small, "--out", "stress"])
    expected = {
        "adversary model.zip": "the invariant view, with no wrappers",
        "adversary <whole>": "the invariant view, under Smoothed, Changes",
    }
    assert json.loads(Path("stress/result.json").read_text())["models"] == expected
    printed, page = capsys.readouterr().out, Path("stress/report.html").read_text()
    for name, words in expected.items():
        assert f"{name} played in {words}." in printed
        assert f"{name.replace('<', '&lt;').replace('>', '&gt;')} played in {words}." in page


def test_compare_tells_two_models_of_one_algorithm_apart(monkeypatch):
    monkeypatch.setattr(stored, "make_page", Path)
    models = [trained(case(name)).model for name in ("PPO-learner-rescaled", "PPO-learner-timed")]
    attacks = [trained(case(f"PPO-adversary-{name}")).model for name in ("plain", "normalised")]
    small = {"horizon": HORIZON, "episodes": 2, "tune_rounds": 0, **HERE}
    result = bco_gym.compare(learner=models, adversary=attacks, **small)
    pairs = {(run.learner, run.adversary) for run in result.runs}
    assert len({pair for pair in pairs if all(name.startswith("PPO") for name in pair)}) == 4
    assert len(result.models) == 4


def test_tail_splits_a_model_with_memory():
    own = trained(case(RECURRENT))
    sample = regrets(adversary=own.model, horizon=HORIZON, episodes=2048)
    threshold = sorted(sample)[-200]
    options = {"horizon": HORIZON, "threshold": threshold, "max_rounds": 100_000, **HERE}
    [point] = bco_gym.tail(adversary=own.spec, **options).points
    # The sample's own standard error is 7% of that.
    assert point.probability == pytest.approx(199 / 2048, rel=0.3)
