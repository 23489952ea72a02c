import numpy as np
import pytest
from support import HERE, match, regrets

import bco_gym
from bco_gym.adversaries.policy import PolicyAdversary
from bco_gym.game.ledger import pseudo_regret
from bco_gym.losses.row_totals import RowCounts, RowList
from bco_gym.policies.saved import Network, Policy
from bco_gym.runs.sums import GroupSums

_RNG = np.random.default_rng(0)
_X = _RNG.standard_t(4, (7003, 6)).round()  # Many rows are alike, so that scores tie.
LARGE = {"data": (_X, _X[:, 0] + _RNG.normal(size=len(_X)) > 0)}
SAMPLED = "data-hardest,among=256"


def policy(view):
    weights = np.array([[[0.3, -0.2], [0.4, 0.5]]])
    return PolicyAdversary(Policy("adversary", view, (Network((weights,)),)))


def test_only_a_large_table_gets_the_sampled_attacks():
    large, small = (bco_gym.make_problem(data=(_X[:n], _X[:n, 0] > 0)).family for n in (None, 900))
    assert (large.attacks[-1], large.views[0]) == (SAMPLED, "sampled-rows")
    assert (small.attacks[-1], small.views[0]) == ("data-hardest", "rows")


@pytest.mark.parametrize("comparator", [None, [0.1, 0, -0.2, 0, 0, 0.3]])
@pytest.mark.parametrize("loss", ["logistic", "ridge", "hinge"])
def test_a_list_of_rows_gives_the_bits_that_counts_give(loss, comparator):
    options = {"loss": loss, "comparator": comparator, "horizon": 900, "mu": 0.2, **LARGE}
    game = match(adversary="data-shuffle", episodes=3, **options).play()
    listed, fixed = game.game.ledger.total, game.game.ledger.fixed
    listed.rows[0, :7] = np.arange(6996, 7003)  # The table's last rows fill no whole four.
    counts = np.asfortranarray([np.bincount(rows, minlength=7003) for rows in listed.rows], float)
    counted = RowCounts(game.problem, 900, counts)
    assert isinstance(listed, RowList)
    for ours, theirs in zip(listed.minimise(fixed), counted.minimise(fixed), strict=True):
        assert ours.tolist() == theirs.tolist()


def test_one_episodes_total_answers_for_many_points():
    total = match(adversary="data-shuffle", episodes=1, **LARGE).play().game.ledger.total
    [(_, played)] = total.smooth_parts()
    points = np.asfortranarray(np.eye(6)[:3] / 2)
    gains, gradients = played.take(np.zeros(3, int)).gain_and_gradients(points)
    assert gains.tolist() == [total.gain(point[None])[0] for point in points]
    assert gradients.shape == points.shape


def test_pseudo_regret_from_sparse_sums_is_that_of_dense_ones():
    game = match(adversary="data-shuffle", episodes=50, **LARGE).play()
    total, fixed = game.game.ledger.total, game.game.ledger.fixed
    group, found = np.arange(50) % 37, []
    sizes = np.bincount(group).astype(float)
    for summary in (total.summary(), total.summary().toarray()):
        gathered = GroupSums()
        for part in (np.arange(20), np.arange(20, 50)):
            (sums := GroupSums()).add_episodes(summary[part], part)
            gathered.take_from(sums.arrays())
        means = total.from_summary(game.problem, gathered.means(sizes))
        found.append(pseudo_regret(means, sizes, np.bincount(group, fixed) / sizes))
    assert found[0] == found[1]
    played = bco_gym.run(adversary="data-shuffle", episodes=50, horizon=64, **LARGE, **HERE)
    assert played.regret.fixed.mean < played.regret.pseudo.mean < played.regret.hindsight.mean


@pytest.mark.parametrize("adversary", [SAMPLED, policy("sampled-rows"), policy("rows")])
def test_an_episode_among_sampled_rows_is_the_same_in_any_batch(adversary):
    together = regrets(adversary=adversary, episodes=37, **LARGE)
    assert regrets(adversary=adversary, episodes=[35], **LARGE)[0] == together[35]


@pytest.mark.parametrize("loss", ["logistic", "ridge"])
def test_the_sampled_attack_picks_its_hardest_candidate(loss):
    problem = bco_gym.make_problem(loss=loss, comparator=[0.2, 0, 0, 0, 0, 0], **LARGE)
    family, points = problem.family, np.random.default_rng(1).normal(size=(20, 6)) / 3
    candidates = family.candidates(problem.comparator, 5, 64)
    excess = family.value(points @ family.features.T, family.targets)
    excess -= family.value(family.features @ problem.comparator, family.targets)
    chosen = excess[np.arange(20), candidates.hardest(points)]
    np.testing.assert_allclose(chosen, excess[:, candidates.sample].max(axis=1), rtol=1e-5)
    assert set(candidates.sample) != set(family.candidates(problem.comparator, 6, 64).sample)


def test_the_sampled_attack_comes_near_the_full_scan():
    shuffled, sampled, full, among_all = (
        regrets(adversary=name, **LARGE).mean()
        for name in ("data-shuffle", SAMPLED, "data-hardest", "data-hardest,among=8000")
    )
    assert 3 * shuffled < 0.8 * full < sampled
    assert among_all == full
