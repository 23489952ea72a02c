import shutil
from pathlib import Path

import pytest
from PIL import Image
from support import EXAMPLES, HERE, write

import bco_gym
from bco_gym import InputError


def test_the_worst_episode_replays_exactly_in_the_users_coordinates():
    run = bco_gym.run(domain="box,low=[0,1],high=[2,3]", horizon=40, episodes=50, out="run", **HERE)
    replay = bco_gym.replay("run", rows=40, gif="episode.gif")
    assert replay.episode == run.regret.hindsight.worst_episode
    assert replay.regret["hindsight"] == run.regret.hindsight.max
    assert (len(replay.rounds), replay.rounds[0].center) == (40, [1, 2])
    with Image.open("episode.gif") as animation:
        assert animation.n_frames == 40
    with pytest.raises(InputError, match="episodes 0 to 49"):
        bco_gym.replay("run", episode=50)


@pytest.mark.usefixtures("_untrained_policies_play")
def test_a_moved_stress_folder_replays_its_tuned_attack():
    result = bco_gym.stress(horizon=32, tune_rounds=5000, episodes=16, out="here", **HERE)
    shutil.move("here", "there")
    assert (
        bco_gym.replay("there").regret["hindsight"] == result.worst.hindsight.regret.hindsight.max
    )
    assert bco_gym.replay("there", adversary="tuned").adversary == "tuned"


def test_a_changed_learner_is_refused():
    write("mine.py", (EXAMPLES / "my_learner.py").read_text())
    bco_gym.run(learner="mine.py:MyLearner", horizon=16, episodes=2, out="run", **HERE)
    write("mine.py", Path("mine.py").read_text().replace("1.5", "1.6"))
    with pytest.raises(InputError, match="has changed"):
        bco_gym.replay("run")


@pytest.mark.parametrize("named", ["mine.py:MyLearner", "mine:MyLearner"])
def test_another_file_of_the_same_name_is_refused_before_it_runs(named):
    write("mine.py", (EXAMPLES / "my_learner.py").read_text())
    bco_gym.run(learner=named, horizon=16, episodes=2, out="run", **HERE)
    write("mine.py", Path("mine.py").read_text() + "\nopen('ran', 'w').close()")
    with pytest.raises(InputError, match=r"mine\.py has changed"):
        bco_gym.replay("run")
    assert not Path("ran").exists()


def test_loading_and_rendering_import_nothing():
    write("mine.py", (EXAMPLES / "my_learner.py").read_text())
    small = {"horizon": 8, "down_to": 0.1, "ceiling": False, "out": "tail", **HERE}
    bco_gym.tail(learner="mine.py:MyLearner", **small)
    write("mine.py", "open('ran', 'w').close()")
    assert bco_gym.load("tail").report == bco_gym.render("tail").report
    assert not Path("ran").exists()
