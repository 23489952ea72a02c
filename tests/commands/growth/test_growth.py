import csv
from pathlib import Path

import numpy as np
import pytest
from support import HERE, TABLE, Plain

import bco_gym
from bco_gym import InputError

SMALL = {"adversary": "leader", "episodes": 32, "tune_rounds": 0, **HERE}


@pytest.mark.usefixtures("figures")
def test_a_logarithm_is_told_from_a_power():
    learners = ["ogd-two-point", "shamir,label=$a_1$", "idle"]
    options = SMALL | {"adversary": ["leader", "constant"], "dim": 2, "bound": "G*D*sqrt(T)"}
    result = bco_gym.growth(learner=learners, values="64,256,1024", out="out", **options)
    algorithm, shamir, idle = laws = result.laws
    assert [law.best_fit for law in laws] == ["log", "power", "power"]
    assert algorithm.power < 0.35 < shamir.power < 0.6
    assert idle.power_ci[0] < 1 < idle.power_ci[1] < 1.01
    assert [(p.x, p.bound) for p in shamir.points] == [(64, 32), (256, 64), (1024, 128)]
    assert bco_gym.load("out") == result
    with Path("out/growth.csv").open() as file:
        stored = [float(row["regret"]) for row in csv.DictReader(file)]
    assert stored == [point.regret for law in laws for point in law.points]
    assert len(list(Path("out/figures").glob("*.pdf"))) == 3
    assert bco_gym.replay("out", rows=1).regret


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize(
    ("vary", "options", "values", "power"),
    [
        ("dim", {"dim": 8}, [2, 3, 4, 6, 8], 1),
        ("lipschitz", {"dim": 2, "values": [6, 9, 12]}, [6, 9, 12], 2),
        ("mu", {"dim": 2}, [0.25, 0.353553, 0.5, 0.707107, 1], -1),
    ],
)
def test_algorithm_one_has_the_papers_powers(vary, options, values, power):
    [law] = bco_gym.growth(vary=vary, horizon=512, **options, **SMALL).laws
    assert [point.x for point in law.points] == values
    assert law.power == pytest.approx(power, abs=0.3)


@pytest.mark.usefixtures("_no_page")
def test_quantiles_beyond_the_sample_come_from_splitting():
    options = SMALL | {"vary": "delta", "values": [0.1, 0.03, 0.003], "dim": 2, "horizon": 24}
    split, sampled = (bco_gym.growth(**options | {"episodes": n}).laws[0] for n in (200, 20_000))
    assert sampled.power < 0
    for one, other in zip(split.points, sampled.points, strict=True):
        assert abs(one.regret - other.regret) < np.ptp(one.ci) + np.ptp(other.ci)


@pytest.mark.usefixtures("_no_page")
def test_each_quantile_meets_a_gambler_that_aims_at_it():
    options = {"vary": "delta", "values": [0.1, 0.03, 0.01], "regret": "fixed", "horizon": 128}
    options |= {"episodes": 2000, "tune_rounds": 0, **HERE}
    [law], [mean] = (bco_gym.growth(adversary=given, **options).laws for given in ((), "greedy"))
    assert {point.attack for point in law.points} == {"gambler,regret=fixed"}
    assert all(
        ours.ci[0] > other.ci[1] for ours, other in zip(law.points, mean.points, strict=True)
    )


@pytest.mark.usefixtures("figures")
def test_a_crash_or_negative_regret_gives_no_law_and_the_rest_goes_on():
    class Late(Plain):
        def tell(self, values):
            super().tell(values)
            assert self.t < 30, "too late"

    options = SMALL | {"values": [16, 24, 32], "adversary": "constant", "vectorise": False}
    options["comparator"] = [0] * 8
    result = bco_gym.growth(learner=[Late, "ogd", "idle"], regret="fixed", **options)
    late, ogd, idle = result.laws
    assert (late.points, late.power, ogd.power, ogd.best_fit) == ([], None, None, None)
    assert (len(ogd.points), idle.error) == (3, None)
    assert idle.power is not None
    page = Path(result.report).read_text()
    assert "too late" in page
    assert "ogd has no law" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": "horizn"}, "Did you mean 'horizon'"),
        ({"values": "100,200"}, "needs from 3"),
        ({"values": "100,200,x"}, "takes numbers"),
        ({"values": "100,200,300.5"}, "whole number"),
        ({"vary": "mu", "mu": 0}, "no place on a log scale"),
        ({"vary": "delta", "statistic": "mean"}, "Choose from: quantile"),
        ({"vary": "dim", "dim": 3}, "too short a range"),
        ({"vary": "dim", **TABLE}, "come from the table"),
        ({"learner": "adx", "mu": 0}, "adx needs μ > 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        bco_gym.growth(**options, **SMALL)


def test_a_range_is_saturated_where_regret_is_near_that_of_idle():
    learners = ["ogd-two-point,step_scale=0.002,label=timid", "ogd"]
    options = SMALL | {"adversary": ["leader", "constant"], "dim": 2, "values": [64, 128, 256]}
    result = bco_gym.growth(learner=learners, out="out", **options)
    [idle] = bco_gym.growth(learner="idle", **options).laws
    assert [law["saturated"] for law in result.to_json()["laws"]] == [True, False]
    assert [p.idle for p in result.laws[0].points] == pytest.approx([p.regret for p in idle.points])
    page = Path(result.report).read_text()
    assert "The range is saturated for timid" in page
    assert "saturated for ogd" not in page
    assert "idle (never moves)" in page
    assert bco_gym.replay("out", rows=1).learner == "timid"


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("options", [{"regret": "fixed"}, {"adversary": "random"}])
def test_a_learner_that_learns_is_not_saturated_where_idle_happens_to_lose_little(options):
    options = SMALL | {"adversary": "greedy", "dim": 2, "values": [256, 512, 1024]} | options
    [law] = bco_gym.growth(**options).laws
    assert [point.idle for point in law.points] == pytest.approx([640, 1280, 2560], rel=0.01)
    assert not law.saturated


def test_a_rate_gets_a_verdict_whatever_its_constants():
    options = SMALL | {"dim": 2, "values": [128, 256, 512, 1024], "adversary": "learned"}
    learners = ["ogd-two-point", "shamir", "idle"]
    result = bco_gym.growth(learner=learners, bound="log(T)/1000", **options | {"episodes": 256})
    assert [law.verdict for law in result.laws] == ["consistent", "exceeds", "exceeds"]
    assert "Verdict for shamir: exceeds" in Path(result.report).read_text()
    # Algorithm 1 has the rate, but has not begun to learn yet.
    [early] = bco_gym.growth(bound="log(T)", **options | {"dim": 32, "values": [16, 32, 64]}).laws
    assert (early.verdict, early.saturated, early.rate.verdict) == ("inconclusive", True, "exceeds")


@pytest.mark.parametrize(
    ("varied", "bound", "at"),
    [
        ("noise", "sigma", lambda x: {"noise": x}),
        ("option:step_scale", "step_scale", lambda x: {"learner": f"ogd-two-point,step_scale={x}"}),
    ],
)
def test_the_noise_or_an_option_can_vary(varied, bound, at):
    options = {
        "dim": 2,
        "horizon": 32,
        "adversary": "greedy",
        "episodes": 8,
        "tune_rounds": 0,
        **HERE,
    }
    [law] = bco_gym.growth(vary=varied, values="0.5,1,2", bound=bound, **options).laws
    assert (law.learner, [p.bound for p in law.points]) == ("ogd-two-point", [0.5, 1, 2])
    [row] = bco_gym.compare(**{"learner": "ogd-two-point"} | options | at(2)).leaderboard
    assert row.score == law.points[-1].regret
