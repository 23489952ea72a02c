"""What a release stored must open, whole, for good.

Commit aa29861 made `version-1`, and commit 6836ed3 made `version-2`. Both projects have since been
moved from /project. Pages, figures and the tail's cache are left out, as they are made again from
the rest, and of `reproduce` only the result is kept.
"""

import json
import pickle
import shutil
from pathlib import Path

import pandas
import pytest
from support import HERE, check_in_a_notebook

import bco_gym
from bco_gym.loading.fingerprint import KIND, fingerprint

PLAYED = {1: ["run", "table", "stress", "attack", "defence", "compare"]}
PLAYED[2] = [*PLAYED[1], "forecast", "gambler", "phases", "bend", "growth", "harden"]
WITH_EPISODES = [(version, folder) for version, folders in PLAYED.items() for folder in folders]
WITHOUT_EPISODES = [(version, folder) for version in PLAYED for folder in ("tail", "reproduce")]


@pytest.fixture(autouse=True)
def _project(_own_folder, version):
    shutil.copytree(Path(__file__).with_name(f"version-{version}"), ".", dirs_exist_ok=True)


def holds(found, stored):
    """Whether every stored value is there. A later release may add keys."""
    if isinstance(stored, dict):
        return all(holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return all(holds(*pair) for pair in zip(found, stored, strict=True))
    return found == stored


def stored(version, folder):
    document = json.loads(Path("results", folder, "result.json").read_text())
    for key in ("format_version", "package_version", "checksum"):
        document.pop(key, None)
    if version == 2:  # It stores paths relative to the folder.
        for key in document.keys() & {"out", "report"}:
            document[key] = str(Path("results", folder, document[key]))
        for name, path in document.get("policies", {}).items():
            document["policies"][name] = str(Path("results", folder, path))
    return document


@pytest.mark.parametrize(("version", "folder"), WITH_EPISODES + WITHOUT_EPISODES)
def test_a_result_loads_whole(version, folder):
    found = bco_gym.load(f"results/{folder}").to_json()
    assert holds(found, stored(version, folder))
    assert not holds(found, stored(version, folder) | {"out": "elsewhere"})


@pytest.mark.parametrize(("version", "folder"), WITH_EPISODES + WITHOUT_EPISODES)
def test_a_result_suits_a_notebook(folder):
    check_in_a_notebook(bco_gym.load(f"results/{folder}"))


@pytest.mark.parametrize(
    ("version", "folder", "shown"),
    [
        (1, "stress", "37.81 ± 0.85"),
        (1, "attack", "27.08 ± 1.77"),
        (1, "defence", "14.15 ± 3.22"),
        (1, "compare", "29.72 ± 0.60"),
        (1, "tail", "0.00573 to 0.00631"),
        (1, "reproduce", "13 of 13 claims"),
        (2, "stress", "33.22 ± 0.91"),
        (2, "attack", "27.08 ± 1.77"),
        (2, "defence", "14.15 ± 3.22"),
        (2, "compare", "29.72 ± 0.60"),
        (2, "growth", "0.457 (0.180 to 0.735)"),
        (2, "harden", "from 26.07 to 22.06"),
        (2, "tail", "0.00573 to 0.00631"),
        (2, "reproduce", "13 of 13 claims"),
    ],
)
def test_a_page_is_made_again(folder, shown):
    assert shown in Path(bco_gym.render(f"results/{folder}").report).read_text()


@pytest.mark.parametrize(("version", "folder"), WITH_EPISODES)
def test_every_run_replays_its_stored_episodes(folder):
    rows = pandas.read_parquet(f"results/{folder}/episodes").query("episode == 5")
    assert len(rows)
    for row in rows.itertuples():
        regret = bco_gym.replay(f"results/{folder}", run=row.run, episode=5, rows=1).regret
        assert list(regret.values()) == pytest.approx(
            [row.regret_fixed, row.regret_hindsight], 1e-6
        )


@pytest.mark.parametrize("version", PLAYED)
@pytest.mark.parametrize("folder", ["attack", "defence"])
def test_a_policy_plays_as_it_did(folder):
    trained = bco_gym.load(f"results/{folder}")
    players = {trained.seat: f"results/{folder}"}
    if trained.seat == "learner":
        players["adversary"] = trained.evaluation.adversary[len("pool(") : -1].split()
    again = bco_gym.run(dim=2, horizon=16, episodes=8, **players, **HERE)
    assert again.regret.hindsight.mean == pytest.approx(trained.evaluation.regret.hindsight.mean)


@pytest.mark.parametrize("version", PLAYED)
def test_an_optimiser_goes_on():
    optimizer = bco_gym.Optimizer.load("optimizer.json")
    assert optimizer.ask()[0] == pytest.approx([1.5045395240775505, 2.247692140522247])
    optimizer.tell(((optimizer.ask() - [1.5, 2.2]) ** 2).sum(axis=1))
    assert optimizer.center == pytest.approx([1.5050859682436148, 2.2479949808796027])


@pytest.mark.parametrize("version", [2])
def test_an_optimiser_with_a_users_learner_goes_on():
    optimizer = bco_gym.Optimizer.load("own-optimizer.json", learner="learner.py:Mine")
    assert optimizer.ask()[0] == pytest.approx([1.4912437776855096, 2.2527434636274393])
    optimizer.tell(((optimizer.ask() - [1.5, 2.2]) ** 2).sum(axis=1))
    assert optimizer.center == pytest.approx([1.5045933196981842, 2.1997301069370527])


@pytest.mark.parametrize("version", [2])
@pytest.mark.parametrize(("folder", "mean"), [("tuned", 32.04399), ("tuned-fixed", 38.675392)])
def test_a_tuned_attack_plays_as_it_did(folder, mean):
    players = {"learner": "learner.py:Mine", "adversary": f"results/stress/{folder}"}
    again = bco_gym.run(dim=2, horizon=24, episodes=8, **players, **HERE)
    assert again.regret.hindsight.mean == pytest.approx(mean)


@pytest.mark.parametrize("version", PLAYED)
@pytest.mark.parametrize(("file", "folder"), [("steps.py", "run"), ("plots.csv", "table")])
def test_a_changed_file_is_still_refused(file, folder):
    Path(file).write_text(Path(file).read_text().replace("mu * t", "t").replace("7.5", "7.6"))
    with pytest.raises(bco_gym.InputError, match="has changed"):
        bco_gym.replay(f"results/{folder}")


@pytest.mark.parametrize("version", [2])
def test_a_problem_keeps_its_fingerprint():
    """`replay` would otherwise refuse a class from a notebook that has a global `problem`."""
    problem = bco_gym.make_problem(dim=2, horizon=30)
    assert fingerprint(problem).removeprefix(KIND).startswith("5f0f5aa84abf99b5")
    assert pickle.loads(pickle.dumps(problem)).regrets == ("fixed", "hindsight")
