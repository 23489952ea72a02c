from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bco_gym.analysis.verdict import Sampling, weigh
from bco_gym.commands.run import RunOptions
from bco_gym.runs.runner import Runner
from bco_gym.runs.tails import Tail
from bco_gym.runs.workers import Workers
from bco_gym.search.objective import Objective, Statistic
from bco_gym.search.splitting import Split, worst_tail
from bco_gym.search.trials import ranked, screen_by_looks


def runner():
    return Runner(Path(), Workers())


def idle_against(adversary, horizon):
    """Against `random`, its fixed regret is binomial."""
    problem = {"dim": 1, "horizon": horizon, "comparator": "0.5"}
    return RunOptions(learner="idle", adversary=adversary, **problem).job(1)


@pytest.mark.parametrize(("delta", "verdict"), [(1e-4, "likely"), (1e-7, "exceeds")])
def test_splitting_decides_what_plain_sampling_cannot_see(delta, verdict):
    """This regret ends above 62.5 with probability 3.8e-5."""
    tail = Tail(idle_against("random", 256), "fixed", runner(), 10**9)
    evidence = Split.of(tail, delta).weigh(weigh(0, 475, delta), 62.5)
    assert (evidence.verdict, evidence.method) == (verdict, "splitting")
    assert evidence.limits[0] < 3.803e-5 < evidence.limits[1]


def test_repeats_end_early_only_for_a_narrow_interval_that_is_far_from_the_bound(monkeypatch):
    monkeypatch.setattr("bco_gym.runs.tails._TARGET_ERROR", 0.0)  # It is never reached.
    monkeypatch.setattr("bco_gym.runs.tails._MOST_REPEATS", 48)
    job = RunOptions(adversary="greedy", dim=2, horizon=32).job(1)

    def split(bound):
        found = Split.of(Tail(job, "fixed", runner(), 10**9), 1e-4, bound)
        return found, max(len(rung.repeats) for rung in found.tail.rungs)

    full, repeats = split(None)
    assert repeats == 48
    early, repeats = split(2 * full.quantile)
    assert repeats == 24
    assert early.interval[0] <= full.quantile <= early.interval[1]
    assert split(full.quantile / 2)[1] == 24
    assert split(full.interval[1])[1] == 48
    monkeypatch.setattr("bco_gym.search.splitting._WIDTH", 1e-6)
    assert split(2 * full.quantile)[1] == 48


def test_where_tails_cross_the_steeper_is_followed_and_a_far_episode_refutes_it():
    jobs = [replace(idle_against(a, 64), purpose="screen") for a in ("phases,push=-0.4", "random")]
    trials = runner().drive(screen_by_looks(jobs, Sampling(1e-6, 2000, 2), ()), "", 0)
    objective = Objective("fixed", Statistic(1e-6))
    assert ranked(trials, objective)[0] is trials[0]
    trial, split = worst_tail(trials, objective, 10**9, runner())
    assert trial is trials[1]
    assert split.weigh(weigh(0, 2000, 1e-6), 200).verdict == "likely"
    refuted = split.held_to(np.append(trial["fixed"], 150))
    assert (refuted.quantile, refuted.interval) == (None, (150, None))
    assert "far beyond the tail" in refuted.weigh(weigh(0, 2000, 1e-6), 200).note
