from pathlib import Path

import numpy as np
import pytest
from support import HERE

import bco_gym
from bco_gym import InputError
from bco_gym.policies.saved import Policy
from bco_gym.training import recipes
from bco_gym.training.deep import Deep
from bco_gym.training.search import Search


@pytest.fixture
def _few_checks(monkeypatch):
    """Every fifth of the usual checks, on a quarter of the episodes. Training is the same."""
    usual = recipes.held_out
    monkeypatch.setattr("bco_gym.training.loop.CHECKS", 4)
    monkeypatch.setattr(recipes, "held_out", lambda task: usual(task) // 4)


def lead_over_rivals(result):
    """In standard errors, and in the seat's own direction."""
    own, sign = result.evaluation.regret.hindsight, 1 if result.seat == "adversary" else -1
    rivals = (rival.regret.hindsight for rival in result.rivals)
    return min(sign * (own.mean - rival.mean) / np.hypot(own.se, rival.se) for rival in rivals)


def digest(folder):
    return Policy.load(Path(folder), "adversary").digest


def test_the_policy_search_reaches_99_percent_of_the_optimum():
    result = bco_gym.train(algorithm="es", horizon=256, steps=3e7, episodes=4096, **HERE)
    assert result.evaluation.regret.hindsight.mean > 0.99 * 371.25
    assert Path(result.out, "curve.csv").read_text().count("\n") == len(result.curve) + 1


@pytest.mark.usefixtures("_few_checks")
def test_ppo_beats_the_best_script_and_its_saved_policy_plays_alike():
    result = bco_gym.train(horizon=256, steps=600_000, **HERE)
    assert lead_over_rivals(result) > 5
    again = bco_gym.run(adversary=result.out, horizon=256, episodes=1024, **HERE)
    assert again.regret == result.evaluation.regret


@pytest.mark.usefixtures("_few_checks")
@pytest.mark.parametrize(
    ("seat", "algorithm", "steps"),
    [("adversary", "sac", 50_000), ("learner", "ppo", 400_000), ("learner", "sac", 150_000)],
)
def test_each_algorithm_improves_in_each_seat(seat, algorithm, steps):
    result = bco_gym.train(seat=seat, algorithm=algorithm, horizon=32, steps=steps, **HERE)
    scores = np.array([score for _, score in result.curve]) * (1 if seat == "adversary" else -1)
    assert scores[1:].max() > scores[0] + 0.015 * abs(scores[0])


@pytest.mark.usefixtures("_few_checks")
def test_a_trained_learner_beats_algorithm_one_on_its_pool_and_can_be_stressed():
    result = bco_gym.train(
        seat="learner", algorithm="es", horizon=64, steps=2e6, episodes=4096, **HERE
    )
    assert lead_over_rivals(result) > 4
    assert bco_gym.stress(learner=result.out, horizon=64, tune_rounds=0, **HERE).verdict == "within"


@pytest.mark.usefixtures("_few_held_out", "_no_page")
@pytest.mark.parametrize(("algorithm", "method"), [("es", Search), ("ppo", Deep)])
def test_an_interrupted_training_resumes_to_the_same_policy(algorithm, method, monkeypatch):
    options = {"algorithm": algorithm, "horizon": 16, "steps": 140_000, "episodes": 8, **HERE}
    whole, step, calls = bco_gym.train(out="whole", **options), method.step, []
    state = np.random.get_state()[1].copy()

    def counted(self):
        calls.append(self.steps)
        if len(calls) == self.steps - 1:
            raise KeyboardInterrupt
        step(self)

    monkeypatch.setattr(method, "step", counted)
    with pytest.raises(KeyboardInterrupt):
        bco_gym.train(out="cut", **options)
    assert bco_gym.train(out="cut", **options).curve == whole.curve
    assert digest("cut") == digest("whole")
    assert len(calls) < 1.4 * calls[0]
    assert np.array_equal(np.random.get_state()[1], state)


def test_a_start_is_kept_unless_training_beats_it_and_both_horizons_are_reported():
    result = bco_gym.train(algorithm="es", start="learned", horizon=512, steps=20_000, **HERE)
    assert result.curve[0][1] == pytest.approx(368.7, abs=1.5)
    assert (result.at_train_horizon.problem.horizon, result.evaluation.problem.horizon) == (
        256,
        512,
    )
    assert result.at_train_horizon.regret.hindsight.mean > 365


def test_training_for_the_tail_raises_the_quantile():
    options = {"horizon": 64, "dim": 2, "delta": 0.05, "episodes": 40_000, **HERE}
    tail = bco_gym.train(algorithm="es", objective="tail", start="learned", steps=2e7, **options)
    mean = bco_gym.run(adversary="learned", **options)
    assert tail.evaluation.regret.hindsight.quantile_ci[0] > mean.regret.hindsight.quantile_ci[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "poo"}, "Did you mean 'ppo'"),
        ({"start": "greedy"}, "saved policy"),
        ({"mix": True}, "--algorithm es"),
        ({"view": "step"}, "Unknown view"),
        ({"steps": 0.5}, "whole number"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        bco_gym.train(**options)
