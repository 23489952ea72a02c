"""Every command plays a short-form class as one batch, and its numbers are the plain objects'."""

import json
import math

import numpy as np
import pandas
import pytest
from support import EXAMPLES, HERE, MY_LEARNER, TABLE, Plain

import bco_gym
from bco_gym.cli import main
from bco_gym.runs import chunks
from bco_gym.vectoriser import arithmetic, pace

pytestmark = pytest.mark.usefixtures("_no_page")


def test_it_is_on_by_default_and_changes_no_number(capsys):
    def run(*flags):
        words = ["run", "--learner", MY_LEARNER, "--horizon", "64", "--workers", "1", "--json"]
        main([*words, "--adversary", f"{EXAMPLES}/my_adversary.py:MyAdversary", *flags])
        return json.loads(capsys.readouterr().out)

    batch, few, plain = run(), run("--episodes", "2"), run("--no-vectorise")
    assert [found["vectorised"] for found in (batch, few, plain)] == [True, True, False]
    assert 4 <= batch["checked_plainly"] < 20
    assert plain["checked_plainly"] == 0
    assert (batch["episodes"], plain["episodes"]) == (1000, 128)
    tables = [pandas.read_parquet(f"{found['out']}/episodes") for found in (batch, plain)]
    assert tables[0].regret_hindsight[:128].tolist() == tables[1].regret_hindsight.tolist()
    assert bco_gym.replay(batch["out"]).regret["hindsight"] == batch["regret"]["hindsight"]["max"]


def test_compare_vectorises_too():
    options = {"adversary": "greedy", "horizon": 16, "episodes": 16, "tune_rounds": 0, **HERE}
    result = bco_gym.compare(learner=[Plain, "idle"], **options)
    assert [run.vectorised for run in result.finals] == [True, False]


def test_what_fails_the_trial_falls_back_with_one_line(capsys):
    class Prints(Plain):
        def tell(self, values):
            print(end="")
            super().tell(values)

    assert not bco_gym.run(learner=Prints, horizon=16, **HERE).vectorised
    [line] = capsys.readouterr().err.splitlines()
    assert f"test_vectorising.py, line {Prints.tell.__code__.co_firstlineno + 1}" in line


class Shrinks(Plain):
    def tell(self, values):
        super().tell(values)
        if self.t == 450:  # The trial has one episode left by then.
            self.center = self.center * math.exp(-abs(self.u[0]))


def test_a_late_disagreement_starts_the_command_again_and_the_folder_still_resumes(
    capsys, monkeypatch
):
    def wrong_after_the_first_episode(function, x):
        return np.append(function(x.stacked[0]), np.ones(len(x.stacked) - 1))

    monkeypatch.setitem(arithmetic.NUMBER_RULES, math.exp, wrong_after_the_first_episode)
    monkeypatch.setattr(pace, "clock", lambda: 0.0)
    options = {"learner": Shrinks, "horizon": 460, "episodes": 32, **HERE}
    plain = bco_gym.run(vectorise=False, **options)
    for _ in range(2):
        result = bco_gym.run(out="out", **options)
        assert (result.vectorised, result.regret) == (False, plain.regret)
        assert capsys.readouterr().err.count("one episode at a time") == 1
    assert len(pandas.read_parquet("out/episodes")) == 32


def test_a_frozen_copy_is_still_refused_by_splitting():
    class DrawsAhead(Plain):
        def __init__(self, problem, rng):
            super().__init__(problem, rng)
            self.normals = rng.standard_normal((problem.horizon, problem.dim))

        def direction(self):
            return self.normals[self.t] / np.linalg.norm(self.normals[self.t])

    with pytest.raises(bco_gym.PlayerError, match="copies of it play on alike"):
        bco_gym.tail(learner=DrawsAhead, horizon=32, **HERE)


@pytest.mark.parametrize("problem", [{}, {"noise": 0.1}, TABLE])
def test_attacks_that_share_a_batch_get_the_episodes_of_plain_objects(problem, monkeypatch):
    monkeypatch.setattr(pace, "clock", lambda: 0.0)  # Or so small a batch would give way.
    play, sizes = chunks._play, []

    def noted(piece):
        sizes.extend([len(piece.adversaries)] * piece.learner.short_form)
        return play(piece)

    monkeypatch.setattr(chunks, "_play", noted)

    def episodes(vectorise):
        options = {"horizon": 48, "episodes": 33, "tune_rounds": 0, **problem, **HERE}
        out = bco_gym.compare(learner=[MY_LEARNER, "idle"], vectorise=vectorise, **options).out
        table = pandas.read_parquet(f"{out}/episodes").query("learner.str.contains('MyLearner')")
        return sorted(
            table[["purpose", "adversary", "episode", "regret_hindsight"]].values.tolist()
        )

    plain = episodes(False)
    assert max(sizes) == 1
    assert episodes(True) == plain
    assert max(sizes) >= 3


def test_a_failure_in_a_shared_batch_is_blamed_on_its_own_attack():
    class Fragile(Plain):
        def tell(self, values):
            super().tell(values)
            if self.t == 450 and abs(values[0]) > 3.6:  # No tilt gives such a value.
                raise ValueError("too far")

    options = {"horizon": 460, "dim": 2, "episodes": 8, "tune_rounds": 0, **HERE}
    result = bco_gym.compare(learner=[Fragile, "idle"], adversary=["greedy", "levels"], **options)
    [error] = [standing.error for standing in result.leaderboard if standing.error]
    assert error.startswith("Against levels")
