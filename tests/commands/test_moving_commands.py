"""`stress`, `compare`, `growth` and `harden` on a comparator that moves."""

import math
from pathlib import Path

import pandas
import pytest
from support import HERE, match, regrets

import bco_gym
from bco_gym import InputError
from bco_gym.commands.compare.command import CompareOptions
from bco_gym.sweeps.suite import Suite

GAME = {"dim": 2, "horizon": 48, "mu": 0}
SMALL = {"episodes": 16, "tune_rounds": 0, **HERE}
LIMITS = [
    ("switching", "switches", "S"),
    ("dynamic", "path_length", "P"),
    ("interval", "window", "B"),
]


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize(("regret", "limit", "symbol"), LIMITS)
def test_stress_judges_it_against_a_bound_in_its_symbol(regret, limit, symbol):
    claim = {"regret": regret, limit: 6, "bound": f"{symbol}/2", "statistic": "mean"}
    result = bco_gym.stress(learner="shamir", **claim, **GAME, **SMALL)
    assert (result.verdict, result.regret, result.bounds.own) == ("exceeds", regret, 3)
    assert list(result.worst) == list(result.worst_mean) == [regret]
    assert "stretches" in [run.adversary for run in result.attacks]
    assert "cones" not in result.losses_tried
    assert list(result.baselines) == ["covering" if regret == "interval" else "pbgd", "idle"]
    again = bco_gym.run(**result.worst_run, **HERE)
    assert again.regret[regret] == result.worst[regret].regret[regret]


@pytest.mark.usefixtures("figures")
def test_a_bound_has_its_name_on_the_page_and_may_use_the_variation():
    claim = {"regret": "switching", "switches": 2, "bound": "400+sqrt(S*V),label=Theorem 7"}
    result = bco_gym.stress(learner="pbgd", delta=0.3, **claim, **GAME, **SMALL | {"episodes": 32})
    assert (result.verdict, list(result.worst)) == ("within", ["switching", "excess"])
    assert "Theorem 7" in Path(result.report).read_text()
    assert Path(result.out, "figures", "time-switching.pdf").exists()


@pytest.mark.usefixtures("_no_page")
def test_the_search_alone_forces_more_than_stretches():
    game = {"regret": "switching", "switches": 3, **GAME}
    result = bco_gym.compare(
        learner="shamir", adversary="constant", tune_rounds=80_000, episodes=32, **game, **HERE
    )
    [row] = result.leaderboard
    assert row.attack_folder
    assert row.score > 1.1 * regrets("shamir", "stretches", 64, kind="switching", **game).mean()


@pytest.mark.usefixtures("figures")
def test_compare_draws_one_sequence_the_loss_and_each_learners_bound():
    game = {"regret": "dynamic", "path_length": 6, **GAME, "horizon": 300}
    bounds = ["T,label=Everyone's", "P*sqrt(T),learner=pbgd,label=Zhao's"]
    field = {"learner": ["shamir", "pbgd"], "adversary": ["greedy", "stretches"]}
    result = bco_gym.compare(bound=bounds, out="out", **field, **game, **SMALL)
    assert [row.learner for row in result.leaderboard] == ["pbgd", "shamir"]
    assert [run.bounds.own for run in result.finals] == pytest.approx([300, 6 * math.sqrt(300)])
    played = match("pbgd", "stretches", 16, **game)
    paid = sum(played.play(t).values.mean() for t in range(1, 301))
    ends = {"loss": paid, "regret": played.game.ledger.regret("dynamic").mean()}
    for name, end in ends.items():
        curve = pandas.read_csv(f"out/{name}-one-sequence.csv").query("learner == 'pbgd'")
        assert (set(curve.attack), len(curve) > 250) == ({"stretches"}, True)
        assert curve["mean"].iloc[-1] == pytest.approx(end)
        assert Path(f"out/figures/{name}-one-sequence-1.pdf").exists()
    page = Path(result.report).read_text()
    assert all(words in page for words in ("Zhao's", "Everyone's", "its own worst attack"))


def test_the_suite_has_a_limit_for_each_regret():
    for regret, limit, _ in [(None, "path_length", "P"), *LIMITS]:
        options, suite = CompareOptions(regret=regret).on_suite(Suite.load("drifting-v1"))
        assert all(getattr(setting.problem(), limit) for setting in options.settings(suite))
    options, suite = CompareOptions(regret="hindsight").on_suite(Suite.load("drifting-v1"))
    assert not any(setting.problem().moving_regret for setting in options.settings(suite))


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize(("regret", "limit", "symbol"), LIMITS)
def test_growth_varies_the_limit(regret, limit, symbol):
    bounds = {"idle": f"sqrt({symbol})", "pbgd": symbol}
    field = {"learner": list(bounds), "adversary": "constant", "bound": bounds}
    result = bco_gym.growth(vary=symbol, values=[2, 8, 32], **field, **GAME, **SMALL)
    idle, pbgd = result.laws
    assert (idle.regret, idle.varied, result.symbol) == (regret, limit, symbol)
    assert idle.power == pytest.approx(1 if regret == "interval" else 0, abs=1e-3)
    assert [point.bound for point in pbgd.points] == [2, 8, 32]
    assert [point.bound**2 for point in idle.points] == pytest.approx([2, 8, 32])
    assert [point.idle for point in idle.points] == pytest.approx([p.regret for p in idle.points])


@pytest.mark.usefixtures("_no_page")
def test_harden_takes_longer_steps_to_follow_the_comparator():
    game = {"regret": "switching", "switches": 3, "adversary": "stretches", **GAME}
    steps = {"learner": "ogd-two-point,step=0.003", "vary": "step=0.003:0.3", "cycles": 1}
    result = bco_gym.harden(**steps, **game, **SMALL)
    assert result.regret == "switching"
    assert result.options["step"] > 0.03
    assert result.worst_after < 0.7 * result.worst_before


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("stress", {"bound": "S"}, "needs --regret switching"),
        ("stress", {"regret": "interval", "bound": "P"}, "needs --regret dynamic"),
        ("stress", {"regret": "interval", "adversary": "cone"}, "not for cones"),
        ("stress", {"regret": "dynamic"}, "needs --path-length"),
        ("stress", {"switches": 2}, "goes with --regret switching"),
        ("compare", {"switches": 2}, "goes with --regret switching"),
        ("compare", {"regret": "interval", "adversary": "cone"}, "not for cones"),
        ("compare", {"sequence": "greedy"}, "oblivious"),
        ("compare", {"bound": ["T", "d"]}, "only one bound"),
        ("compare", {"bound": "T,learner=nobody"}, "learner of a --bound"),
        ("growth", {"switches": 2}, "goes with --regret switching"),
        ("growth", {"regret": "interval", "adversary": "cone"}, "not for cones"),
        ("growth", {"vary": "S", "regret": "interval"}, "goes with --regret switching"),
    ],
)
def test_what_cannot_be_done_is_refused_before_play(command, options, message):
    with pytest.raises(InputError, match=message):
        getattr(bco_gym, command)(learner="shamir", out="out", **options, **GAME, **SMALL)
    assert not Path("out").exists()
