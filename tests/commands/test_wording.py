"""Nothing that a command prints reads as more, or other, than what it measured."""

import shutil
from pathlib import Path

import pytest
from support import EXAMPLES, HERE, ROOT

import bco_gym
from bco_gym.analysis.statistics import Mean
from bco_gym.report import text

SMALL = {"horizon": 16, "episodes": 8, **HERE}


def said(command, result):
    return " ".join(map(str, command.summary(result)))


@pytest.mark.parametrize(
    ("mean", "se", "shown"),
    [
        (0.0755, 0.0004, "0.0755 ± 0.0004"),
        (37.81, 0.85, "37.81 ± 0.85"),
        (2, 1e-16, "2.00 ± 0.00"),
        (161.8437, 0.002, "161.844 ± 0.002"),
        (161.8437, 0.05, "161.84 ± 0.05"),
    ],
)
def test_a_small_error_does_not_read_as_none(mean, se, shown):
    assert text.with_error(Mean(mean, se)) == shown


def test_run_says_what_its_bounds_and_its_dashes_stand_for():
    usual = said(bco_gym.run, bco_gym.run(**SMALL))
    assert "needs at least 100 episodes" in usual
    assert "not peer reviewed" in usual
    assert not any(word in usual for word in ("yardstick", "your constant", "feedback"))
    other = said(bco_gym.run, bco_gym.run(learner="ogd", constant=1, loss="kink", **SMALL))
    for words in ("yardstick", "your constant 1", "gradient feedback", "not computed"):
        assert words in other


def test_bound_says_where_its_bounds_do_not_hold():
    usual = said(bco_gym.bound, bco_gym.bound())
    assert "Algorithm 1 alone" in usual
    assert "noise" not in usual
    other = said(bco_gym.bound, bco_gym.bound(noise=1, constant=2, optimal=True))
    for words in ("do not hold with noise", "your constant 2", "The optimal mean needs"):
        assert words in other


def test_pseudo_regret_is_bracketed_where_fitting_its_point_inflates_it():
    """Standing at the origin against random tilts has a pseudo-regret of exactly 0."""
    game = {"learner": "idle", "mu": 0, "dim": 32, "horizon": 64, "episodes": 256, **HERE}
    result = bco_gym.run(adversary="random", **game)
    pseudo = result.regret.pseudo
    assert pseudo.mean > 4 * pseudo.se > abs(pseudo.held_out)
    assert "reads high" in said(bco_gym.run, result)
    steady = bco_gym.run(adversary="constant", **game)
    assert steady.regret.pseudo.held_out == pytest.approx(steady.regret.pseudo.mean)
    assert "reads high" not in said(bco_gym.run, steady)


def test_tail_shows_a_threshold_whole_and_no_estimate_as_certain():
    result = bco_gym.tail(horizon=8, threshold=[-100.125, 1000], ceiling=False, **HERE)
    printed = said(bco_gym.tail, result)
    for shown in (printed, Path(result.report).read_text()):
        assert "-100.125" in shown
        assert "0.9999625 to 1" in shown
        assert "0 to 0" not in shown
        assert "can be missed" in shown


def test_a_users_functions_do_not_pass_for_the_familys_losses():
    game = {"adversary": f"{EXAMPLES}/my_adversary.py:MyLosses", "horizon": 8, "dim": 2, **HERE}
    tail = bco_gym.tail(threshold=0, max_rounds=1, ceiling=False, **game)
    assert "functions of its own" in said(bco_gym.tail, tail)
    assert "functions of its own" in said(bco_gym.run, bco_gym.run(episodes=2, **game))
    assert "functions of its own" not in said(bco_gym.run, bco_gym.run(**SMALL))


def test_replay_names_what_its_columns_hold():
    bco_gym.run(learner="ogd", domain="box,low=[0,1],high=[2,3]", out="run", **SMALL)
    result = bco_gym.replay("run")
    assert result.stored_regret == result.regret
    printed = said(bco_gym.replay, result)
    assert "gradient seen" in printed
    assert "from the domain's anchor" in printed
    assert not any(words in printed for words in ("not compared", "counted from 0"))
    result.rounds[0].move["row"] = [12345]
    printed = said(bco_gym.replay, result)
    assert "row (12345)" in printed
    assert "counted from 0" in printed
    shutil.rmtree("run/episodes")
    assert "not compared" in said(bco_gym.replay, bco_gym.replay("run"))


def test_a_page_names_the_release_that_its_numbers_are_from():
    shutil.copytree(ROOT / "tests/formats/version-1/results/tail", "tail")
    assert "numbers are from bco-gym 0.1.0, and" in Path(bco_gym.render("tail").report).read_text()
