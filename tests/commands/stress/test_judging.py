from pathlib import Path

import pytest

from bco_gym.analysis.verdict import weigh
from bco_gym.commands.run import RunOptions
from bco_gym.commands.stress.judging import weigh_tail
from bco_gym.runs.runner import Runner
from bco_gym.runs.tails import Tail
from bco_gym.runs.workers import Workers


@pytest.mark.parametrize(("delta", "verdict"), [(1e-4, "within"), (1e-7, "exceeds")])
def test_splitting_decides_what_plain_sampling_cannot_see(delta, verdict):
    """This regret is binomial, and ends above 62.5 with probability 3.8e-5."""
    problem = {"dim": 1, "horizon": 256, "comparator": "0.5"}
    job = RunOptions(learner="idle", adversary="random", **problem).job(1)
    tail = Tail(job, "fixed", Runner(Path(), Workers(), quiet=True), 10**9)
    evidence, _ = weigh_tail(tail, weigh(0, 475, delta), 62.5, delta)
    assert (evidence.verdict, evidence.method) == (verdict, "splitting")
    assert evidence.limits[0] < 3.803e-5 < evidence.limits[1]
