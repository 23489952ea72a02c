import shlex
from pathlib import Path

import numpy as np
import pandas
import pytest
from support import HERE, MY_LEARNER, TABLE, Plain, numbers, regrets, shell

import bco_gym
from bco_gym import InputError
from bco_gym.cli import main
from bco_gym.commands.stress.result import beside_baselines, scale_line
from bco_gym.policies.saved import Policy
from bco_gym.report import text
from bco_gym.report.text import number

SMALL = {"dim": 2, "horizon": 600, "tune_rounds": 0, "episodes": 475}
TINY = {"dim": 2, "horizon": 40, "tune_rounds": 0}


@pytest.mark.parametrize(
    ("option", "flaw"), [("step=0.3", "noisy-steps"), ("step_scale=0.02", "slow-to-move")]
)
def test_both_weak_learners_exceed_and_are_told_why(option, flaw):
    result = bco_gym.stress(
        learner=f"ogd-two-point,{option}", **SMALL | {"horizon": 1200, "episodes": 8}, **HERE
    )
    assert (result.verdict, result.informative) == ("exceeds", True)
    assert "yardstick" in result.sentence
    [finding] = result.diagnosis
    assert finding.kind == flaw
    assert finding.text in Path(result.report).read_text()


def test_algorithm_one_is_within_on_fresh_episodes():
    result = bco_gym.stress(**SMALL | {"tune_rounds": 300_000}, check=True, **HERE)
    assert (result.verdict, result.informative, result.check_passed) == ("within", True, True)
    assert bco_gym.load(result.out) == result
    assert result.baselines["idle"].hindsight.regret.hindsight.mean == pytest.approx(1500, rel=0.01)
    assert sum(run.adversary.startswith("gambler") for run in result.attacks) == 2
    # The search left both policies as they began, so they are saved, and play under those names.
    assert [*result.policies] == ["tuned-fixed", "tuned"]
    played = {run.adversary for run in result.attacks}
    assert played & {"greedy", "learned", *result.policies} == {"greedy", "learned"}
    assert result.losses_tried == ["smooth quadratics", "cones", "shifts of level"]
    assert "cones and shifts of level" in result.sentence
    assert len(result.trials) == len(result.attacks)
    assert all(part.limits[1] <= 0.01 for trial in result.trials for part in trial.values())
    assert result.diagnosis == []
    assert Policy.load(Path(result.policies["tuned"]), "adversary").networks
    table = pandas.read_parquet(Path(result.out, "episodes")).query("learner == 'ogd-two-point'")
    table = table[table.adversary.str.startswith("gambler")]
    screened, fresh = (set(rows.regret_fixed) for _, rows in table.groupby(table.purpose == "play"))
    assert not screened & fresh
    assert result.search.settled
    by_mean, by_quantile = (w.hindsight.regret.hindsight for w in (result.worst_mean, result.worst))
    assert by_mean.mean > by_quantile.mean + 4 * by_quantile.se
    assert by_mean.quantile < by_quantile.quantile
    # The 471st of 475 stored episodes, over the bound that `bound` gives.
    worst = table[(table.purpose == "play") & (table.adversary == result.worst.hindsight.adversary)]
    share = (
        sorted(worst.regret_hindsight)[470]
        / bco_gym.bound(dim=2, horizon=600).bounds.sharp.hindsight
    )
    assert result.ratios["sharp"]["hindsight"] == pytest.approx(share)


def test_a_rare_disaster_outranks_a_higher_mean_and_gets_more_episodes():
    class Trap:
        """Harmless, except to the learner that blunders."""

        def __init__(self, problem, rng):
            pass

        def choose(self, t, x):
            return np.array([0.0, 1.5])

    class Blunderer(Plain):
        def tell(self, values):
            if self.t == 0:
                slope = (values[0] - values[1]) / (2 * self.problem.probe_radius * self.u[1])
                self.frozen = (abs(slope - 1.5) < 1e-9) & (self.rng.uniform() < 0.025)
            super().tell(values)
            self.center = np.where(self.frozen, np.array([0, 0.8]), self.center)

    options = TINY | {"horizon": 100, "bound": "150", "episodes": 350}
    result = bco_gym.stress(learner=Blunderer, adversary=Trap, **options, **HERE)
    means = {run.adversary: run.regret.hindsight.mean for run in result.attacks}
    assert means["Trap"] < means["learned"]
    assert (result.worst.hindsight.adversary, result.verdict) == ("Trap", "exceeds")
    episodes = {trial.hindsight.attack: trial.hindsight.episodes for trial in result.trials}
    assert episodes.pop("Trap") > 350
    assert set(episodes.values()) == {350}
    assert [finding.kind for finding in result.diagnosis] == ["rare-failure"]


def test_too_few_episodes_are_inconclusive_and_say_how_many_would_do():
    result = bco_gym.stress(**TINY, episodes=50, **HERE)
    assert result.verdict == "inconclusive"
    assert "--episodes 299" in result.sentence
    assert result.worst.fixed.regret.fixed.quantile is None


def test_a_table_is_not_informative_and_the_baselines_lead():
    result = bco_gym.stress(
        horizon=40, episodes=300, tune_rounds=20_000, check=True, **TABLE, **HERE
    )
    assert (result.verdict, result.informative, result.check_passed) == ("within", False, False)
    assert "standing still" in result.sentence
    page = Path(result.report).read_text()
    assert page.index("Beside the baselines") < page.index("Against the bounds")


def test_results_are_identical_for_any_workers():
    options = {"learner": MY_LEARNER, "horizon": 60, "tune_rounds": 50_000, "episodes": 128}
    options["quiet"] = True
    one, three = (bco_gym.stress(workers=workers, **options) for workers in (1, 3))
    assert numbers(one) == numbers(three)


@pytest.mark.usefixtures("_untrained_policies_play")
def test_a_named_optimum_gives_every_attack_its_share_and_training_adds_one():
    result = bco_gym.stress(
        horizon=16,
        adversary="optimal",
        train="ppo",
        steps=2000,
        episodes=64,
        tune_rounds=5000,
        **HERE,
    )
    assert "share of the hindsight optimum" in Path(result.report).read_text()
    played = [run.adversary for run in result.attacks]
    assert "optimal" in played
    assert {"tuned", "ppo"} <= set(played)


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
    page = Path(result.report).read_text()
    for kind, run in result.worst.items():
        attack = result.policies.get(run.adversary, run.adversary)
        game = {"horizon": 40, "judge_at": run.comparator, **options}
        mean = regrets(adversary=attack, episodes=16, kind=kind, **game).mean()
        assert run.regret[kind].mean == pytest.approx(mean)
        assert f">{text.number(result.worst_mean[kind].regret[kind].mean)} ±" in page


def test_the_printed_command_repeats_the_worst_attack():
    result = bco_gym.stress(**TINY | {"tune_rounds": 50_000}, seed=3, out="a b", **HERE)
    main([*shlex.split(result.worst_command())[1:], "--out", "again", "--workers", "1"])
    assert bco_gym.load("again").regret == result.worst.hindsight.regret


def test_smooth_only_leaves_out_cones_and_kinks():
    options = TINY | {"tune_rounds": 20_000, "episodes": 8, "smooth_only": True}
    for loss in ("quadratic", "kink"):
        result = bco_gym.stress(loss=loss, **options, **HERE)
        assert result.losses_tried == ["smooth quadratics", "shifts of level"]
    with pytest.raises(InputError, match="Drop --smooth-only"):
        bco_gym.stress(loss="hinge", horizon=40, smooth_only=True, **TABLE)


@pytest.mark.usefixtures("figures")
def test_an_own_bound_is_judged_alone_on_its_regret_and_its_scale_holds():
    options = TINY | {"episodes": 475, "regret": "fixed", "comparator": "0,0", **HERE}
    tight = bco_gym.stress(bound="G*D", **options)
    assert (tight.verdict, tight.evidence.hindsight, tight.diagnosis) == ("exceeds", None, [])
    assert tight.main_run() is tight.worst.fixed
    assert tight.bound_scale * tight.bounds.own == tight.worst.fixed.regret.fixed.quantile_ci[1]
    assert "your bound" in tight.sentence
    scaled = bco_gym.stress(bound=f"{1.001 * tight.bound_scale}*G*D", **options)
    assert scaled.verdict == "within"
    assert scaled.worst.hindsight.regret.hindsight.quantile > scaled.bounds.own


@pytest.mark.usefixtures("figures")
def test_without_a_bound_there_is_no_verdict_and_the_baselines_lead():
    options = TINY | {"mu": 0, "learner": "spsa", "tune_rounds": 20_000, "episodes": 16, **HERE}
    result = bco_gym.stress(**options)
    assert (result.verdict, list(result.baselines)) == (None, ["shamir", "idle"])
    page = Path(result.report).read_text()
    assert page.index("No verdict") < page.index("Beside the") < page.index("The quantiles")
    with pytest.raises(InputError, match="no bound for --check"):
        bco_gym.stress(check=True, **options)


def test_a_small_delta_is_likely_by_splitting_until_the_episodes_reach_it():
    options = TINY | {"horizon": 32, "bound": "150", "check": True, **HERE}
    result = bco_gym.stress(delta=1e-6, **options)
    assert (result.verdict, result.evidence.hindsight.method) == ("likely", "splitting")
    assert result.evidence.hindsight.limits[1] <= 1e-6
    assert result.sampled_delta == pytest.approx(3 / 3500, rel=0.01)
    for kind, run in result.worst.items():
        summary = run.regret[kind]
        assert summary.max < summary.quantile_ci[0] <= summary.quantile <= summary.quantile_ci[1]
    assert bco_gym.stress(delta=5e-4, episodes=6000, **options).verdict == "within"


def test_out_of_rounds_says_what_going_on_costs_and_check_exits_one():
    words = "--dim 2 --horizon 40 --bound 200 --tune-rounds 0 --delta 1e-6 --max-rounds 1000"
    done = shell("stress", *words.split(), "--check", "--workers", 1, "--no-out")
    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith("Verdict inconclusive")
    assert "--max-rounds" in done.stdout


BRIEF = {"dim": 2, "horizon": 32, "tune_rounds": 0, **HERE}


def test_a_bound_that_is_far_too_low_holds_once_it_is_scaled():
    options = BRIEF | {"delta": 0.001}
    low = bco_gym.stress(bound="5", **options)
    scaled = bco_gym.stress(bound=f"5*{1.0001 * low.bound_scale}", **options)
    assert (low.verdict, scaled.verdict) == ("exceeds", "within")
    assert scaled.bound_scale <= 1
    few = bco_gym.stress(bound="5", episodes=100, **options)
    assert few.bound_scale is None
    assert "--episodes 3700" in scale_line(few)


def test_a_learner_with_a_baselines_label_keeps_its_own_numbers():
    result = bco_gym.stress(learner="shamir,label=idle", episodes=100, **BRIEF)
    shown = {row[1]: row[-2] for row in beside_baselines(result).rows if row[0] == "hindsight"}
    assert list(shown) == ["idle (yours)", "Algorithm 1", "idle (never moves)"]
    assert shown["idle (yours)"] == number(result.worst.hindsight.regret.hindsight.quantile)


@pytest.mark.usefixtures("figures")
def test_a_bound_that_has_no_value_at_a_large_delta_is_still_drawn():
    result = bco_gym.stress(bound="9*G*sqrt(T*log(1/(40*delta)))", episodes=16, **BRIEF)
    assert "your bound" in Path(result.report).read_text()


@pytest.mark.usefixtures("_untrained_policies_play")
def test_no_attack_is_dropped_unseen():
    options = BRIEF | {"episodes": 8, "tune_rounds": 4000}
    result = bco_gym.stress(adversary="leader,weight=2,label=tuned", **options)
    assert {"tuned", "tuned'"} <= {run.adversary for run in result.attacks}
    with pytest.raises(InputError, match="is not smooth"):
        bco_gym.stress(adversary="cone", smooth_only=True, **options)


@pytest.mark.parametrize(("adversary", "played_again"), [("constant", False), ("random", True)])
def test_the_idle_learners_mean_needs_games_of_its_own_only_if_its_regret_varies(
    adversary, played_again, monkeypatch
):
    monkeypatch.setattr("bco_gym.commands.stress.options.usual_attacks", lambda problem: [])
    monkeypatch.setattr("bco_gym.commands.stress.options.tail_attacks", lambda *given: [])
    result = bco_gym.stress(horizon=32, dim=2, tune_rounds=0, adversary=adversary, out=False)
    mean, judged = result.baselines_worst_mean["idle"], result.baselines["idle"]
    assert (mean != judged) == played_again
