"""μ = 0, from the game up to the commands."""

import gymnasium
import numpy as np
import pytest
from support import DOMAINS, HERE, TABLE, Plain, match, regrets

import bco_gym
from bco_gym import InputError
from bco_gym.agents.common import CONVEX_LEARNERS
from bco_gym.loading.registry import REGISTRY

CONVEX = {"mu": 0, "dim": 3, "horizon": 64}


@pytest.mark.parametrize("learner", [name for name in REGISTRY["learner"] if name != "nevergrad"])
def test_a_learner_plays_without_mu_or_is_refused_with_those_that_do(learner):
    if learner in CONVEX_LEARNERS:
        bco_gym.check_learner(learner, **CONVEX)
    else:
        with pytest.raises(InputError, match=f"{learner} needs μ > 0.*shamir"):
            match(learner, **CONVEX)


class Silent(Plain):
    """A box clips its infinite steps to corners, so nothing would fail by itself."""

    def tell(self, values):
        moved = self.center - (values[0] - values[1]) * self.u / self.problem.mu
        self.center = self.problem.shrunk_domain.project(moved)


class Broken(Plain):
    def tell(self, values):
        raise KeyError("typo")


@pytest.mark.parametrize("learner", [Plain, Silent])
def test_a_users_learner_that_divides_by_mu_is_told_so(learner):
    with pytest.raises(InputError, match=r"divide by problem\.mu.*shamir"):
        bco_gym.run(learner=learner, domain="box", **CONVEX, **HERE)


def test_mu_is_not_blamed_for_another_fault():
    with pytest.raises(InputError, match="typo") as caught:
        bco_gym.run(learner=Broken, **CONVEX, **HERE)
    assert "problem.mu" not in str(caught.value)


@pytest.mark.parametrize("domain", DOMAINS)
def test_attacks_that_need_the_leader_play_the_same_alone_and_in_a_batch(domain):
    problem = {**CONVEX, "domain": domain, "loss": "kink"}
    for attack in ("leader", "kink", "learned", "lower-bound"):
        together = regrets("shamir", attack, 3, **problem)
        assert np.isfinite(together).all()
        assert regrets("shamir", attack, [2], **problem)[0] == together[2]


@pytest.mark.parametrize("dim", [2, 8])
def test_the_lower_bound_and_zinkevichs_bound_hold_him_between_them(dim):
    regret = regrets("zinkevich", "lower-bound", mu=0, dim=dim, horizon=400)
    assert (regret >= 4 * 20 - 1e-6).all()
    assert (regret <= 2 * 2**0.5 * 4 * 20).all()


def test_kinks_past_the_solvers_limit_are_refused_at_once():
    with pytest.raises(InputError, match="only up to d = 1,000"):
        bco_gym.run(learner="shamir", loss="kink", mu=0, dim=1001, **HERE)


def test_a_run_has_pseudo_regret_and_none_of_the_papers_bounds():
    result = bco_gym.run(learner="idle", adversary="constant", episodes=4, **CONVEX, **HERE)
    assert result.regret.hindsight.mean == pytest.approx(4 * 64)
    assert result.regret.pseudo.mean == pytest.approx(4 * 64)
    none = dict.fromkeys(("paper", "sharp", "own", "constant", "label"))
    assert result.to_json()["bounds"] == none | {"per_episode": False, "statistic": "quantile"}


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_pseudo_regret_on_a_table_is_hindsight_regret_where_the_rows_are_fixed(loss):
    options = {"mu": 0, "horizon": 64, "episodes": 4, "loss": loss, **TABLE, **HERE}
    regret = bco_gym.run(learner="shamir", adversary="data-order", **options).regret
    assert regret.pseudo.mean == pytest.approx(regret.hindsight.mean, rel=2e-6)


@pytest.mark.parametrize(
    ("seat", "options"),
    [
        *(
            ("Adversary", {"view": v, "learner": "shamir"})
            for v in ("invariant", "extended", "raw")
        ),
        ("Adversary", {"learner": "shamir", "dim": None, **TABLE}),
        *(("Learner", {"view": view}) for view in ("raw", "step")),
    ],
)
def test_both_seats_pay_out_the_regret(seat, options):
    env = gymnasium.make(f"bco_gym/{seat}-v0", **CONVEX | options)
    env.reset(seed=0)
    env.action_space.seed(0)
    steps = [env.step(env.action_space.sample()) for _ in range(64)]
    assert all(env.observation_space.contains(step[0]) for step in steps)
    earned = sum(step[1] for step in steps) * (1 if seat == "Adversary" else -1)
    assert earned == pytest.approx(steps[-1][-1]["regret_hindsight"])


@pytest.mark.parametrize("seat", ["adversary", "learner"])
@pytest.mark.usefixtures("_no_page")
def test_training_needs_no_named_opponent(seat):
    result = bco_gym.train(seat=seat, algorithm="es", steps=20_000, episodes=16, **CONVEX, **HERE)
    rivals = {run.learner for run in result.rivals}
    assert rivals == {"shamir"}
    assert np.isfinite(result.evaluation.regret.hindsight.mean)
