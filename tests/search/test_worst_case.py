"""The search finds what the named attacks miss, keeps to its budget, and knows when it is done."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, HERE, Plain, match, numbers

import bco_gym
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.loading.preparing import prepared
from bco_gym.loading.setting import Setting
from bco_gym.runs.budget import Budget
from bco_gym.runs.runner import Runner
from bco_gym.runs.workers import Workers
from bco_gym.search import discovery
from bco_gym.search.objective import Objective, Statistic
from bco_gym.search.scenario import Scenario
from bco_gym.search.worst_case import worst_case

pytestmark = pytest.mark.usefixtures("_no_page")
BLOCKING = f"{EXAMPLES}/zoo/stateful.py:Blocking"
SMALL = {"dim": 2, "horizon": 100, "delta": 0.1, "episodes": 40, "ceiling": False, "quiet": True}


def case(learner, rounds, delta=None, horizon=100, attacks=("greedy", "learned"), **options):
    setting = Setting(**{"dim": 2, "horizon": horizon} | options)
    problem = setting.problem()
    loaded = prepared(load_learner(learner), problem)
    scenario = Scenario(setting, problem, [*map(load_adversary, attacks)], seed=0)
    budget = Budget.of(problem, loaded.player, delta=delta).given(64, rounds)
    steps = worst_case(scenario, loaded, Objective(statistic=Statistic(delta)), budget)
    return Runner(Path(), Workers()).drive(steps, "", rounds)


def test_a_program_breaks_a_learner_that_the_named_attacks_leave_alone():
    named, searched = (case(BLOCKING, rounds) for rounds in (0, 600_000))
    assert (named.search.rounds, named.search.settled, named.search.spread) == (0, False, None)
    assert named.fresh["hindsight"].mean() < 110
    assert searched.fresh.job.adversary.label == "program"
    assert searched.fresh["hindsight"].mean() > 400  # Standing still at the far wall costs 600.
    assert 0 < searched.search.rounds <= 600_000
    assert Path(searched.saved["program"], "program.json").exists()


def test_on_algorithm_one_it_stops_early_and_has_settled():
    found = case("ogd-two-point", 4_000_000)
    assert found.search.settled
    assert found.search.rounds < 0.4 * 4_000_000


def test_training_improves_on_the_policy_that_it_starts_from():
    found = case("ogd-two-point,step_scale=0.1", 1_000_000)
    means = {trial.label: trial["hindsight"].mean() for trial in found.trials}
    assert means["tuned"] > 1.2 * means["learned"]


@pytest.mark.parametrize("rounds", [1, 9000, 40_000, 300_000])
@pytest.mark.parametrize("delta", [None, 0.1])
def test_it_keeps_to_any_budget(rounds, delta):
    found = case("ogd-two-point,step_scale=0.1", rounds, delta)
    assert found.search.rounds <= rounds
    assert found.search.rounds or not found.search.settled


class Gambles(Plain):
    """Under a steady push, one episode in twelve stops learning. The mean hardly shows it."""

    def tell(self, values):
        if self.t == 0:
            self.unlucky, self.pressed = self.rng.random() < 1 / 12, 0
        before = self.center
        super().tell(values)
        self.pressed = self.pressed + (np.linalg.norm(self.center) > 0.85)
        self.center = np.where(self.unlucky & (self.pressed > 20), before, self.center)


def test_the_quantile_gets_an_attack_of_its_own():
    mean, tail = (case(Gambles, 3_000_000, delta) for delta in (None, 0.05))
    assert np.quantile(tail.fresh["hindsight"], 0.97) > 2 * np.quantile(
        mean.fresh["hindsight"], 0.97
    )


def test_a_search_resumes_and_is_the_same_for_any_workers():
    options = SMALL | {"learner": "ogd-two-point,step_scale=0.1", "tune_rounds": 400_000}
    whole = bco_gym.stress(workers=1, out="one", **options)
    shutil.copytree("one", "two")
    Path("two/result.json").unlink()
    for piece in sorted(Path("two/cache").iterdir())[::2]:
        piece.unlink()
    assert whole.search.rounds > 100_000
    assert numbers(bco_gym.stress(workers=2, out="two", **options)) == numbers(whole)


@pytest.mark.parametrize(("bound", "verdict"), [("130", "inconclusive"), ("400", "within")])
def test_near_the_bound_searches_that_disagree_give_no_within(monkeypatch, bound, verdict):
    options = SMALL | {"bound": bound, "tune_rounds": 200_000, "workers": 1}
    assert bco_gym.stress(**options).verdict == "within"
    discover = discovery.Search.discover

    def disagreeing(search, objective):
        found = yield from discover(search, objective)
        return replace(found, figures=dict.fromkeys(found.figures, (50, 125)))

    monkeypatch.setattr(discovery.Search, "discover", disagreeing)
    result = bco_gym.stress(**options)
    assert (result.verdict, result.search.settled) == (verdict, False)
    assert ("--tune-rounds" in result.sentence) == (verdict == "inconclusive")


class Overflows(Plain):
    def tell(self, values):
        if abs(values[0]) > 1000:
            raise OverflowError("too large")
        super().tell(values)


def test_a_learner_that_fails_under_high_levels_is_searched_without_them_and_not_passed():
    result = bco_gym.stress(learner=Overflows, tune_rounds=200_000, **SMALL | HERE)
    assert result.verdict == "inconclusive"
    assert "OverflowError" in result.sentence
    assert result.search.rounds > 0


@pytest.mark.parametrize(("mu", "tolerance"), [(1, 0.02), (0, 0.5)])
def test_kinks_are_ranked_by_a_gain_that_is_near_the_exact_one_and_never_above(mu, tolerance):
    ledger = match("forward", "crease", dim=3, mu=mu, horizon=100).play().game.ledger
    rough, exact = ledger.total.rough_gain(), ledger.regret("hindsight") - ledger.regret("fixed")
    assert ((1 - tolerance) * exact <= rough).all()
    assert (rough <= exact * 1.001).all()
    assert exact.min() > 1


def test_without_curvature_it_does_not_stop_at_the_usual_attacks():
    named, searched = (case("spsa", rounds, horizon=256, mu=0) for rounds in (0, 2_500_000))
    before, after = named.fresh["hindsight"], searched.fresh["hindsight"]
    assert after.mean() - before.mean() > 3 * np.hypot(before.std(), after.std()) / np.sqrt(64)
    assert searched.search.rounds > 1_500_000
