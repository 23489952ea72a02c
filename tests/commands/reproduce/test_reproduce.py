from pathlib import Path

import pandas
from support import HERE, numbers

import bco_gym
from bco_gym.runs import chunks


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
    monkeypatch.setattr(chunks, "_play", lambda *given: calls.append(1) or play(*given))
    assert numbers(bco_gym.reproduce(quick=True, out="out", **HERE)) == numbers(result)
    assert len(calls) == 1


def test_claims_fail_for_a_wrong_algorithm_one():
    result = bco_gym.reproduce(quick=True, learner="ogd-two-point,step_scale=0.05", **HERE)
    failed = {claim.name for claim in result.claims if not claim.holds}
    named = {run.learner for run in pandas.read_parquet(Path(result.out, "episodes")).itertuples()}
    assert all("step_scale=0.05" in name for name in named)
    assert failed >= {"log T", "d, not d²", "three regrets", "Lemma 5: the pathwise inequality"}
