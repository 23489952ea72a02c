import functools
import re
import runpy
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, HERE, regrets

import bco_gym


def printed(name, capsys):
    """The numbers in what the script prints."""
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    return [float(number) for number in re.findall(r"-?\d+\.\d+", capsys.readouterr().out)]


def test_the_vector_loops_policy_beats_every_script(capsys):
    assert 344.5 < printed("vector_loop", capsys)[0] < 371.6  # The best script, and the optimum.


def test_the_two_players_are_algorithm_one_and_greedy(capsys):
    regret, learner, adversary = printed("two_players", capsys)
    assert [regret, -learner, adversary] == pytest.approx([regrets(horizon=256)[0]] * 3, abs=0.1)


def test_live_tuning_finds_the_best_setting(capsys):
    assert printed("live_tuning", capsys) == [1.5, 2.2]


def test_stable_baselines_learns_to_beat_greedy(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["sb3_training", "80000"])
    assert printed("sb3_training", capsys)[0] > regrets(episodes=256).mean()
    assert any(Path().glob("results/tensorboard/*/events*"))


def test_a_torch_network_learns_to_beat_greedy(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["torch_network", "20"])
    assert printed("torch_network", capsys)[0] > regrets(episodes=256).mean()


def test_self_play_lowers_the_learners_worst_case(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["self_play", "2"])
    before, *_, after = printed("self_play", capsys)
    assert after < 0.97 * before


@functools.cache
def worst(learner):
    options = {"learner": f"{EXAMPLES}/flawed_learners.py:{learner}", "episodes": 16, **HERE}
    runs = (bco_gym.run(adversary=attack, **options) for attack in ("greedy", "leader"))
    return max(run.regret.hindsight.mean for run in runs)


@pytest.mark.parametrize("name", ["Momentum", "Restarts", "Reactive", "Biased"])
def test_the_flawed_learners_are_legal_and_worse_than_their_sound_base(name):
    assert worst(name) > 2 * worst("Sound")


def test_the_sweep_and_the_domain_run():
    small = {"adversary": "greedy", "episodes": 2, "tune_rounds": 0, **HERE}
    sweep = bco_gym.compare(config=EXAMPLES / "sweep.toml", **small)
    assert len(sweep.leaderboard) == 15
    run = bco_gym.run(domain=f"{EXAMPLES}/my_domain.py:Cylinder", horizon=16, episodes=2, **HERE)
    assert run.problem.dim == 3
