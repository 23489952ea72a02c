from dataclasses import replace
from pathlib import Path

import pandas
import pytest
from support import HERE, numbers

import bco_gym
from bco_gym.commands import stored
from bco_gym.commands.reproduce import assumptions, command, lab
from bco_gym.commands.reproduce.growth import Series, logarithmic
from bco_gym.problem import REGRETS
from bco_gym.runs import chunks
from bco_gym.sweeps.readings import Reading


@pytest.mark.usefixtures("figures")
def test_every_claim_holds_for_algorithm_one_and_a_rerun_plays_only_what_is_missing(monkeypatch):
    result = bco_gym.reproduce(quick=True, out="out", **HERE)
    assert [claim.name for claim in result.claims if not claim.holds] == []
    assert (len(result.claims), sum(claim.ours for claim in result.claims)) == (17, 4)
    assert bco_gym.load("out") == result
    [three] = [claim.figures["regrets"] for claim in result.claims if "regrets" in claim.figures]
    assert not any("tail" in attack for row in three for attack in row["attacks"])
    assert Path(result.report).read_text().count("<svg") == 6

    next(Path("out/episodes").iterdir()).unlink()
    play, calls = chunks._play, []
    monkeypatch.setattr(stored, "make_page", Path)
    monkeypatch.setattr(chunks, "_play", lambda *given: calls.append(1) or play(*given))
    assert numbers(bco_gym.reproduce(quick=True, out="out", **HERE)) == numbers(result)
    assert len(calls) == 1


def test_claims_fail_for_a_wrong_algorithm_one(monkeypatch):
    # The claims below keep their sizes. None of them rests on δ, G, μ or the assumptions.
    monkeypatch.setattr(command, "QUICK", replace(command.QUICK, deltas=(0.3, 0.2, 0.1)))
    monkeypatch.setattr(assumptions, "_HORIZON", 64)
    brief, ladders = replace(command.QUICK, sweep_horizon=64), command._ladders
    monkeypatch.setattr(command, "_ladders", lambda sizes: ladders(sizes)[:2] + ladders(brief)[2:])
    # With fewer attacks, a wrong learner is only harder to catch.
    monkeypatch.setattr(lab, "ATTACKS", ("greedy", "leader"))
    result = bco_gym.reproduce(quick=True, learner="ogd-two-point,step_scale=0.05", **HERE)
    failed = {claim.name for claim in result.claims if not claim.holds}
    named = {run.learner for run in pandas.read_parquet(Path(result.out, "episodes")).itertuples()}
    assert all("step_scale=0.05" in name for name in named)
    assert failed >= {"log T", "d, not d²", "three regrets", "Lemma 5: the pathwise inequality"}


def test_a_claim_names_the_quantiles_that_were_not_reached():
    problem, x = bco_gym.make_problem(), [10.0, 100.0, 1000.0]
    readings = [Reading(problem, "gambler", 1 / v, k, k - 1, k + 1) for k, v in enumerate(x, 300)]
    columns = dict.fromkeys(REGRETS, x), dict.fromkeys(REGRETS, readings)
    whole, cut = (
        logarithmic("", "", Series("1/δ", "", *columns, asked)) for asked in (x, [*x, 1e5])
    )
    assert "reached" not in whole.measured
    assert "No fixed quantile was reached at 1/δ = 100,000." in cut.measured
