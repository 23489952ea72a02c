from pathlib import Path

import pandas
import pytest
from support import HERE, MY_LEARNER, TABLE, Plain, numbers, regrets, shell

import bco_gym
from bco_gym.policies.saved import Policy
from bco_gym.report import text

SMALL = {"dim": 2, "horizon": 1000, "tune_rounds": 0, "episodes": 475}


@pytest.mark.parametrize("option", ["step=0.01", "step_scale=0.05"])
def test_both_weak_learners_exceed(option):
    result = bco_gym.stress(learner=f"ogd-two-point,{option}", tune_rounds=0, episodes=64, **HERE)
    assert (result.verdict, result.informative) == ("exceeds", True)
    assert "yardstick" in result.sentence


def test_algorithm_one_is_within_on_fresh_episodes():
    result = bco_gym.stress(**SMALL | {"tune_rounds": 300_000}, check=True, **HERE)
    assert (result.verdict, result.informative, result.check_passed) == ("within", True, True)
    assert bco_gym.load(result.out) == result
    assert result.baselines["idle"].hindsight.regret.hindsight.mean == pytest.approx(2500, rel=0.01)
    assert result.attacks[-1].adversary == "tuned"
    assert Policy.load(Path(result.policies["tuned"]), "adversary").networks
    table = pandas.read_parquet(Path(result.out, "episodes")).query("learner == 'ogd-two-point'")
    screened, fresh = (set(rows.regret_fixed) for _, rows in table.groupby("purpose"))
    assert not screened & fresh
    # The 471st of 475 stored episodes, over the bound that `bound` gives.
    worst = table[(table.purpose == "play") & (table.adversary == result.worst.hindsight.adversary)]
    share = (
        sorted(worst.regret_hindsight)[470]
        / bco_gym.bound(dim=2, horizon=1000).bounds.sharp.hindsight
    )
    assert result.ratios["sharp"]["hindsight"] == pytest.approx(share)


def test_a_rare_disaster_outranks_a_higher_mean():
    class Trap:
        """Harmless, except to the learner that blunders."""

        def __init__(self, problem, rng):
            pass

        def choose(self, t, x):
            return [0.0, 1.5]

    class Blunderer(Plain):
        def tell(self, values):
            if self.t == 0:
                slope = abs(values[0] - values[1]) / (
                    2 * self.problem.probe_radius * abs(self.u[1])
                )
                self.frozen = abs(slope - 1.5) < 1e-9 and self.rng.uniform() < 0.05
            super().tell(values)
            if self.frozen:
                self.center = 0 * self.center + [0, 0.9]

    options = SMALL | {"episodes": 200, "horizon": 600}
    result = bco_gym.stress(learner=Blunderer, adversary=Trap, **options, **HERE)
    means = {run.adversary: run.regret.hindsight.mean for run in result.attacks}
    assert means["Trap"] < means["learned"]
    assert (result.worst.hindsight.adversary, result.verdict) == ("Trap", "exceeds")


def test_too_few_episodes_are_inconclusive_and_say_how_many_would_do():
    result = bco_gym.stress(**SMALL | {"episodes": 50}, **HERE)
    assert result.verdict == "inconclusive"
    assert "--episodes 299" in result.sentence
    assert result.worst.fixed.regret.fixed.quantile is None


def test_a_table_is_not_informative_and_the_baselines_lead():
    result = bco_gym.stress(horizon=100, tune_rounds=20_000, check=True, **TABLE, **HERE)
    assert (result.verdict, result.informative, result.check_passed) == ("within", False, False)
    assert "standing still" in result.sentence
    page = Path(result.report).read_text()
    assert page.index("Beside the baselines") < page.index("Against the bounds")


def test_results_are_identical_for_any_workers():
    options = {"learner": MY_LEARNER, "horizon": 100, "tune_rounds": 100_000, "quiet": True}
    one, three = (bco_gym.stress(workers=workers, **options) for workers in (1, 3))
    assert numbers(one) == numbers(three)


def test_a_named_optimum_gives_every_attack_its_share_and_training_adds_one():
    result = bco_gym.stress(horizon=16, adversary="optimal", train="ppo", steps=2000, **HERE)
    assert "share of the hindsight optimum" in Path(result.report).read_text()
    assert [run.adversary for run in result.attacks[-3:]] == ["optimal", "tuned", "ppo"]


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "kink"},
        {"loss": "ill-conditioned", "domain": "ellipsoid"},
        {"domain": "simplex", "dim": 3, "noise": 0.01},
        {"dim": 1, "learner": "ogd"},
        {"lipschitz": 1},
    ],
)
def test_on_other_problems_the_page_shows_what_the_worst_attack_really_forces(options):
    result = bco_gym.stress(horizon=40, episodes=16, tune_rounds=5000, **options, **HERE)
    for kind, run in result.worst.items():
        attack = result.policies.get(run.adversary, run.adversary)
        mean = regrets(adversary=attack, episodes=16, horizon=40, kind=kind, **options).mean()
        assert run.regret[kind].mean == pytest.approx(mean)
        assert f">{text.number(mean)} ±" in Path(result.report).read_text()


def test_a_small_delta_uses_splitting():
    result = bco_gym.stress(**SMALL | {"horizon": 300}, delta=1e-6, **HERE)
    assert result.verdict == "within"
    for kind, evidence in result.evidence.items():
        summary = result.worst[kind].regret[kind]
        assert evidence.method == "splitting"
        assert evidence.limits[1] <= 1e-6
        assert summary.max < summary.quantile_ci[0] <= summary.quantile <= summary.quantile_ci[1]


def test_out_of_rounds_says_what_going_on_costs_and_check_exits_one():
    words = [
        "--dim",
        2,
        "--horizon",
        1000,
        "--tune-rounds",
        0,
        "--delta",
        1e-6,
        "--max-rounds",
        1000,
    ]
    done = shell("stress", *words, "--check", "--workers", 1)
    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith("Verdict inconclusive")
    assert "--max-rounds" in done.stdout
