import numpy as np
import pytest
from scipy.stats import binom
from support import Plain, regrets

import bco_gym
from bco_gym import PlayerError
from bco_gym.runs.tails import Point

pytestmark = pytest.mark.usefixtures("_no_page")

HERE = {"workers": 1, "quiet": True, "ceiling": False}
EXACT = {
    "dim": 1,
    "horizon": 256,
    "learner": "ogd-two-point,step_scale=0",
    "adversary": "random",
    "comparator": "0.5",
    "regret": "fixed",
}


def log_error(point):
    return np.log(point.ci[1] / point.ci[0]) / 4


def errors_from(point, expected, its_relative_error=0.0):
    assert log_error(point) < 0.2, "An interval this wide would agree with anything."
    return abs(np.log(point.probability / expected)) / np.hypot(
        log_error(point), its_relative_error
    )


def test_a_wide_interval_earns_no_agreement():
    with pytest.raises(AssertionError, match="this wide"):
        errors_from(Point(0, 1e-5, (1e-9, 0.1), "ok"), 1e-7)


def test_the_exact_case_at_one_in_a_billion():
    result = bco_gym.tail(threshold=[62.5, 110.5], **EXACT, **HERE)
    for point, count in zip(result.points, (160, 176), strict=True):
        assert errors_from(point, binom.sf(count - 1, 256, 0.5)) < 4
    rare = result.points[1]
    assert 1 / 1.5 < rare.probability / 9.435e-10 < 1.5
    assert 256 / (rare.probability * log_error(rare) ** 2) > 10_000 * result.rounds


def test_the_reference_values_for_greedy():
    result = bco_gym.tail(horizon=256, regret="fixed", threshold=[310.05, 325, 340], **HERE)
    references = (1.1e-4, 0.1), (1.2e-8, 0.1), (1.5e-12, 0.35)
    assert all(errors_from(p, *r) < 5 for p, r in zip(result.points, references, strict=True))


@pytest.mark.parametrize("kind", ["fixed", "hindsight"])
def test_it_agrees_with_plain_sampling(kind):
    options = {"horizon": 32, "dim": 4, "adversary": "leader,weight=0.5"}
    batches = (range(start, start + 4000) for start in range(0, 10**6, 4000))
    plain = np.sort(
        np.concatenate([regrets(episodes=b, kind=kind, seed=9, **options) for b in batches])
    )
    result = bco_gym.tail(regret=kind, threshold=[plain[-1001], plain[-101]], **options, **HERE)
    for point, count in zip(result.points, (1000, 100), strict=True):
        assert errors_from(point, count / 10**6, count**-0.5) < 4


def test_a_short_form_learner_has_the_built_in_ones_tail(monkeypatch):
    def estimate(learner, repeats):
        monkeypatch.setattr("bco_gym.runs.tails._REPEATS", repeats)
        options = {"horizon": 12, "dim": 3, "adversary": "constant", "threshold": 29, **HERE}
        return bco_gym.tail(learner=learner, **options).points[0]

    # The gap is as precise as with the usual 24 repeats of each, and the built-in's are cheap.
    own, built_in = estimate(Plain, 13), estimate("ogd-two-point", 160)
    assert built_in.probability < 1e-3
    assert errors_from(own, built_in.probability, log_error(built_in)) < 4


def test_a_learner_whose_copies_never_diverge_is_refused():
    class Frozen(Plain):
        def __init__(self, problem, rng):
            super().__init__(problem, np.random.default_rng(rng.integers(2**32)))

    with pytest.raises(PlayerError, match="copies of it play on alike"):
        bco_gym.tail(learner=Frozen, horizon=32, **HERE)


def test_what_cannot_be_reached_gets_no_number():
    result = bco_gym.tail(**EXACT | {"horizon": 16}, threshold=[30, 1000], **HERE)
    assert [(p.status, p.probability) for p in result.points] == [
        ("unreached", None),
        ("impossible", 0),
    ]
    assert result.notes


def test_it_stops_at_max_rounds_and_can_go_on():
    options = {"horizon": 32, "down_to": 1e-5, "out": "tail", **HERE}
    cut = bco_gym.tail(max_rounds=10**6, **options)
    assert cut.rounds <= 10**6 < cut.rounds_wanted
    assert "Going on" in cut.notes[-1]
    assert not any(point.probability for point in cut.points)
    assert bco_gym.tail(**options).points[-1].probability < 1e-5
