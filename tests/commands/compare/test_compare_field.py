"""Who meets whom in `compare`, and what it writes for a paper."""

import math
from pathlib import Path

import numpy as np
import pandas
import pytest
from support import HERE, TABLE

import bco_gym
from bco_gym import InputError
from bco_gym.agents.common import CONVEX_LEARNERS
from bco_gym.cli import main
from bco_gym.report.exports import latex

SMALL = {"horizon": 32, "episodes": 16, "tune_rounds": 0, **HERE}


@pytest.mark.usefixtures("_no_page")
def test_problems_differ_by_content_and_their_labels_tell_them_apart():
    for folder, seed in (("a", 0), ("b", 1), ("copy", 0)):
        Path(folder).mkdir()
        rows = np.random.default_rng(seed).normal(size=(20, 3))
        np.savetxt(f"{folder}/train.csv", rows, delimiter=",", header="u,v,y", comments="")
    problems = [{"data": f"{folder}/train.csv", "target": "y"} for folder in ("a", "b", "copy")]
    result = bco_gym.compare(learner="adx", problems=problems, out="out", **SMALL)
    first, second = result.leaderboard
    assert "data=a/train.csv" in first.problem
    assert "data=b/train.csv" in second.problem
    assert first.score != second.score
    assert set(pandas.read_parquet("out/episodes").problem) == {first.problem, second.problem}


@pytest.mark.usefixtures("_no_page")
def test_players_under_one_label_both_play():
    learners = ["adx,label=A", "shamir,label=A"]
    attacks = ["greedy,label=B", "leader,label=B"]
    result = bco_gym.compare(learner=learners, adversary=attacks, **SMALL)
    pairs = [(run.learner, run.adversary) for run in result.runs]
    assert pairs == [(learner, attack) for learner in ("A", "A'") for attack in ("B", "B'")]


@pytest.mark.usefixtures("_no_page")
def test_without_mu_the_suites_learners_sit_out_and_a_named_one_is_refused():
    result = bco_gym.compare(mu=0, adversary="leader", **SMALL)
    assert (
        {"shamir", "fkm"}
        < {r.learner.split(",")[0] for r in result.leaderboard}
        < {*CONVEX_LEARNERS}
    )
    with pytest.raises(InputError, match="ogd-two-point needs μ > 0"):
        bco_gym.compare(mu=0, learner=["shamir", "ogd-two-point"], **SMALL)


@pytest.mark.usefixtures("figures")
def test_the_curves_end_at_the_scores_and_the_table_has_learners_by_problems():
    learners = ["idle", "shamir,label=[Ours] η", "ogd"]
    options = {"adversary": "constant", "dim": [2, 3], "out": "out", **SMALL}
    board = bco_gym.compare(learner=learners, **options).leaderboard
    curves = pandas.read_csv("out/regret-by-time.csv").set_index(["problem", "learner", "round"])
    for row in board:
        last = curves.loc[row.problem, row.learner, 32]
        assert [last["mean"], last.se] == pytest.approx([row.score, row.se], abs=1e-9)
        assert last.low - 1e-9 <= last["mean"] <= last.high + 1e-9
    assert Path("out/figures/regret-by-time-2.pdf").read_bytes().startswith(b"%PDF")
    table = Path("out/leaderboard.tex").read_text()
    assert table.count(r"\begin{tabular}{lrr}") == table.count("tabular}{") == 1
    [line] = [line for line in table.splitlines() if line.startswith(latex("[Ours] η"))]
    assert line.startswith(r"{[}Ours{]} \ensuremath{\eta} & ")
    assert all(rf"\textbf{{{row.score:.1f}}}" in line for row in board if "Ours" in row.learner)


def test_help_says_that_adversaries_replace_the_suites(capsys):
    main(["compare", "--help"])
    assert "replace" in capsys.readouterr().out


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("problem", [{"domain": "box"}, TABLE])
def test_the_search_finds_more_than_the_named_attacks(problem):
    options = {"learner": "ogd-two-point", "horizon": 64, **problem, **HERE}
    named = [run.adversary for run in bco_gym.compare(tune_rounds=0, episodes=2, **options).runs]
    result = bco_gym.compare(tune_rounds=400_000, episodes=4096, **options)
    [found], screened = result.leaderboard, {run.adversary: run for run in result.runs}
    for name in named:
        rival = screened[name].regret.hindsight
        assert found.score - rival.mean > 3 * math.hypot(found.se, rival.se), name


def test_the_table_gives_the_d_of_the_game_and_each_episode_its_comparator():
    options = SMALL | {"domain": "simplex", "dim": 3, "horizon": 64, "regret": "pseudo", "mu": 0}
    result = bco_gym.compare(learner="shamir", adversary="constant", out="out", **options)
    table, [row] = Path("out/leaderboard.tex").read_text(), result.leaderboard
    assert "at $d = 2$, $T = 64$" in table
    assert "pseudo-regret" in table
    episodes = pandas.read_parquet("out/episodes").query("purpose == 'final'")
    judged = episodes[episodes.comparator == ",".join(map(repr, row.comparator))]
    assert judged.regret_fixed.mean() == pytest.approx(row.score)
