"""What commit aa29861 stored must open, whole, for good. It ran in /project, since moved."""

import json
import shutil
from pathlib import Path

import pandas
import pytest
from support import HERE

import bco_gym

FOLDERS = ["run", "table", "stress", "attack", "defence", "compare", "tail", "reproduce"]


@pytest.fixture(autouse=True)
def _project(_own_folder):
    shutil.copytree(Path(__file__).with_name("version-1"), ".", dirs_exist_ok=True)


def holds(found, stored):
    """Whether every stored value is there. A later release may add keys."""
    if isinstance(stored, dict):
        return all(holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return all(holds(*pair) for pair in zip(found, stored, strict=True))
    return found == stored


def stored(folder):
    document = json.loads(Path("results", folder, "result.json").read_text())
    return {key: value for key, value in document.items() if not key.endswith("_version")}


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_result_loads_whole(folder):
    found = bco_gym.load(f"results/{folder}").to_json()
    assert holds(found, stored(folder))
    assert not holds(found, stored(folder) | {"out": "elsewhere"})


@pytest.mark.parametrize(
    ("folder", "shown"),
    [
        ("stress", "37.81 ± 0.85"),
        ("attack", "27.08 ± 1.77"),
        ("defence", "14.15 ± 3.22"),
        ("compare", "29.72 ± 0.60"),
        ("tail", "0.00573 to 0.00631"),
        ("reproduce", "13 of 13 claims"),
    ],
)
def test_a_page_is_made_again(folder, shown):
    assert shown in Path(bco_gym.render(f"results/{folder}").report).read_text()


@pytest.mark.parametrize("folder", FOLDERS[:6])
def test_every_run_replays_its_stored_episodes(folder):
    for row in pandas.read_parquet(f"results/{folder}/episodes").query("episode == 5").itertuples():
        regret = bco_gym.replay(f"results/{folder}", run=row.run, episode=5, rows=1).regret
        assert list(regret.values()) == pytest.approx(
            [row.regret_fixed, row.regret_hindsight], 1e-6
        )


@pytest.mark.parametrize("folder", ["attack", "defence"])
def test_a_policy_plays_as_it_did(folder):
    trained = bco_gym.load(f"results/{folder}")
    players = {trained.seat: f"results/{folder}"}
    if trained.seat == "learner":
        players["adversary"] = trained.evaluation.adversary[len("pool(") : -1].split()
    again = bco_gym.run(dim=2, horizon=16, episodes=8, **players, **HERE)
    assert again.regret.hindsight.mean == pytest.approx(trained.evaluation.regret.hindsight.mean)


def test_an_optimiser_goes_on():
    optimizer = bco_gym.Optimizer.load("optimizer.json")
    assert optimizer.ask()[0] == pytest.approx([1.5045395240775505, 2.247692140522247])
    optimizer.tell(((optimizer.ask() - [1.5, 2.2]) ** 2).sum(axis=1))
    assert optimizer.center == pytest.approx([1.5050859682436148, 2.2479949808796027])


@pytest.mark.parametrize(("file", "folder"), [("steps.py", "run"), ("plots.csv", "table")])
def test_a_changed_file_is_still_refused(file, folder):
    Path(file).write_text(Path(file).read_text().replace("mu * t", "t").replace("7.5", "7.6"))
    with pytest.raises(bco_gym.InputError, match="has changed"):
        bco_gym.replay(f"results/{folder}")
