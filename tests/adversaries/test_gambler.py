import numpy as np
import pytest
from support import DOMAINS, TABLE, match, regrets

from bco_gym import InputError
from bco_gym.adversaries.gambler import AimedGambler
from bco_gym.analysis.statistics import quantile
from bco_gym.practice import fits


def lower_limit(adversary, kind, episodes, **options):
    sample = regrets(adversary=adversary, episodes=episodes, kind=kind, **options)
    return quantile(sample, 0.01)[1][0]


@pytest.mark.parametrize(("kind", "goal"), [("fixed", 345), ("hindsight", 435)])
def test_its_quantile_is_near_the_worst(kind, goal):
    assert lower_limit(f"gambler,regret={kind}", kind, 4096, horizon=256) > goal


def test_it_beats_safe_play_on_a_long_horizon():
    size = {"dim": 2, "horizon": 2100}
    safe = regrets(adversary="greedy", episodes=128, kind="fixed", **size)
    assert lower_limit("gambler,regret=fixed", "fixed", 1024, **size) > 1.1 * safe.max()


def test_it_stops_gambling_at_its_target():
    sample = regrets(
        adversary="gambler,regret=fixed,target=310", episodes=512, kind="fixed", horizon=256
    )
    wins = sample[sample > 310]
    assert len(wins) > 100
    assert np.median(wins) < 315


def test_it_measures_par_on_another_learner():
    safe = regrets("shamir", "learned", 512, dim=4)
    assert match("shamir", "gambler", dim=4).adversary.view.par == pytest.approx(
        safe.mean(), abs=4 * safe.std() / 64**0.5
    )
    assert regrets("shamir", "gambler", 512, dim=4).max() > safe.mean()


def test_with_a_number_for_its_target_it_plays_no_practice_games(monkeypatch):
    fitted = match("shamir", "gambler", dim=4)
    monkeypatch.setattr(fits, "pilot", None)
    aimed = AimedGambler("hindsight", fitted.adversary.view.target, fitted.adversary.view.par)
    expected = fitted.play().game.ledger.regret("hindsight")
    assert regrets("shamir", aimed, dim=4).tolist() == expected.tolist()
    assert regrets("shamir", AimedGambler("hindsight", 500.0), dim=4).tolist() != expected.tolist()


def test_it_is_free_of_scale():
    unit = regrets(adversary="gambler", horizon=24)
    scaled = regrets(adversary="gambler", horizon=24, lipschitz=32, mu=8)
    np.testing.assert_allclose(scaled, 8 * unit)


def test_an_episode_is_the_same_alone():
    assert regrets(adversary="gambler", episodes=[5])[0] == regrets(adversary="gambler")[5]


@pytest.mark.parametrize(
    "options",
    [{"domain": DOMAINS[1]}, {"loss": "kink"}, {"lipschitz": 1}, {"dim": 1}, {"learner": "idle"}],
)
def test_it_plays_legal_moves_on_other_problems(options):
    assert np.isfinite(regrets(adversary="gambler", **options)).all()


@pytest.mark.parametrize(
    ("adversary", "options", "reason"),
    [
        ("gambler,regret=pseudo", {}, "Unknown regret"),
        ("gambler,delta=2", {}, "between 0 and 1"),
        ("gambler,target=high", {}, "finite number"),
        ("gambler", TABLE, "plays tilts"),
    ],
)
def test_it_refuses_bad_input(adversary, options, reason):
    with pytest.raises(InputError, match=reason):
        regrets(adversary=adversary, **options)
