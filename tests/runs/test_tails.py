"""The ladder of pilots, on a problem whose regret is exactly binomial."""

import itertools

import pytest
from scipy.stats import binom
from support import HERE

import bco_gym
from bco_gym.analysis import splitting


@pytest.mark.usefixtures("_no_page")
def test_one_bad_guide_does_not_end_the_climb(monkeypatch):
    fit, pilots = splitting._fit_guide, itertools.count()

    def spoiled(*arguments):
        guide = fit(*arguments)
        if next(pilots) == 1:
            guide[:, 0, -2] += 3000
            guide[::2, 0, -2] -= 6000
        return guide

    monkeypatch.setattr(splitting, "_fit_guide", spoiled)
    problem = {"dim": 1, "horizon": 64, "comparator": "0.5", "regret": "fixed"}
    players = {"learner": "ogd-two-point,step_scale=0", "adversary": "random"}
    # Regret is about 3N - 104, where N of the 64 tilts are negative.
    [point] = bco_gym.tail(threshold=3 * 54 - 105.5, **problem, **players, **HERE).points
    assert point.status == "ok"
    error = (point.ci[1] - point.ci[0]) / 3.92
    assert abs(point.probability - binom.sf(53, 64, 0.5)) < 4 * error
