"""What `compare`, `growth`, `harden` and `train` say of the games behind their figures."""

import html
import re
import shlex
from pathlib import Path

import pytest
from support import EXAMPLES, HERE, write

import bco_gym
from bco_gym.report import text

SMALL = {"horizon": 16, "episodes": 8, **HERE}
SWEEPS = {
    "compare": {},
    "growth": {"values": [8, 12, 16]},
    "harden": {"vary": "step_scale=0.5:2", "cycles": 1, "candidates": 4},
}


def said(command, result):
    return " ".join(map(str, getattr(bco_gym, command).summary(result)))


def swept(command, **options):
    options = {"learner": "ogd-two-point", "tune_rounds": 0} | SMALL | SWEEPS[command] | options
    return getattr(bco_gym, command)(**options)


def table(name):
    rows = [f"{k**3 % 11},{k * k % 7},1,{k % 2}" for k in range(12)]
    return {"data": write(name, "\n".join(["a,b,flat,y", *rows])), "target": "y"}


@pytest.mark.parametrize("command", SWEEPS)
def test_it_says_once_what_was_made_of_a_table(command):
    result = swept(command, adversary="data-order", **table("t.csv"))
    for shown in (said(command, result), html.unescape(Path(result.report).read_text())):
        assert shown.count("12 rows. Target: y") == 1
        assert "Columns left out: flat" in shown


@pytest.mark.usefixtures("_no_page")
def test_among_several_problems_a_table_is_named():
    problems = [table("one.csv"), table("two.csv") | {"ignore": "a"}, {"dim": 2}]
    printed = said("compare", swept("compare", problems=problems))
    used = re.findall(r"On [^:]*data=(\w+)[^:]*: 12 rows.*?(\d) columns? used", printed)
    assert used == [("one", "2"), ("two", "1")]


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("command", SWEEPS)
def test_a_users_functions_do_not_pass_for_certified_losses(command):
    for attack, own in ((f"{EXAMPLES}/my_adversary.py:MyLosses", True), ("leader", False)):
        result = swept(command, adversary=attack, dim=2, episodes=2)
        assert (text.UNCERTIFIED in said(command, result)) == own


@pytest.mark.usefixtures("_no_page")
def test_growth_says_what_else_moved():
    options = {"vary": "dim", "values": [1, 4, 16], "adversary": "leader", "horizon": 64}
    printed = said("growth", swept("growth", domain="box,half_width=0.2", **options))
    assert "Along with d, D goes from 0.2 to 0.8." in printed
    assert "Along with" not in said("growth", swept("growth", **options))


def test_a_small_error_does_not_read_as_none_in_latex():
    result = swept("compare", adversary="greedy", dim=32, episodes=2048)
    [row] = result.leaderboard
    assert row.score > 10 > 0.05 > row.se
    [shown] = re.findall(r"\\pm\$([\d.]+)", Path(result.out, "leaderboard.tex").read_text())
    assert float(shown) == pytest.approx(row.se, rel=0.35)


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("out", ["greedy", "lr=1,seed=2", "my attack"])
def test_train_scores_and_names_its_own_policy_whatever_the_folder_is_called(out):
    game = {"dim": 2, **SMALL}
    plain, result = (
        bco_gym.train(algorithm="es", steps=20_000, out=name, **game) for name in ("plain", out)
    )
    [line] = [line for line in bco_gym.train.summary(result) if "Play it with" in str(line)]
    played = bco_gym.run(adversary=shlex.split(line)[-1], **game)
    assert played.regret == result.evaluation.regret == plain.evaluation.regret


@pytest.mark.usefixtures("figures")
def test_train_shows_the_quantile_that_it_aimed_at():
    aim = {"regret": "fixed", "objective": "tail", "delta": 0.25}
    result = bco_gym.train(algorithm="es", steps=20_000, dim=2, **aim, **SMALL)
    quantile = text.number(result.evaluation.regret.fixed.quantile)
    for shown in (said("train", result), Path(result.report).read_text()):
        assert "fixed 75% quantile" in shown
        assert quantile in shown
        assert "Against ogd-two-point at T = 16" in shown
