from pathlib import Path

import pytest
from support import HERE

import bco_gym

TAIL = "optimal,objective=tail,regret=fixed"


def test_bound_gives_the_ceiling_between_the_best_mean_and_the_sharp_bound():
    result = bco_gym.bound(dim=2, horizon=24, domain="ball,radius=2", mu=0.5, optimal=True)
    for kind, value in result.to_json()["ceiling"].items():
        assert result.optimum[kind] < value <= result.bounds.sharp[kind]


def test_bound_gives_null_beyond_what_can_be_computed():
    found = bco_gym.bound(horizon=10**6, optimal=True).to_json()
    assert found["ceiling"] == found["optimum"] == {"fixed": None, "hindsight": None}


@pytest.mark.parametrize("attack", [TAIL, "gambler,regret=fixed"])
def test_an_attack_on_the_tail_takes_the_commands_delta_and_replays_with_it(attack):
    size = {"horizon": 64, "episodes": 32, **HERE}
    usual, rare = (bco_gym.run(adversary=attack, delta=delta, **size) for delta in (0.3, 1e-6))
    own = bco_gym.run(adversary=f"{attack},delta=1e-6", delta=0.3, **size)
    assert own.regret.fixed.mean == rare.regret.fixed.mean != usual.regret.fixed.mean
    assert bco_gym.replay(rare.out).regret.hindsight == rare.regret.hindsight.max


def test_quiet_silences_the_solver_too(capsys):
    bco_gym.run(adversary=TAIL, horizon=65, episodes=2, **HERE)
    assert capsys.readouterr().err == ""


@pytest.mark.usefixtures("figures")
def test_tail_draws_the_ceiling():
    result = bco_gym.tail(horizon=16, regret="fixed", down_to=0.1, **HERE)
    assert "The ceiling is an upper limit on the tail" in Path(result.report).read_text()


@pytest.mark.parametrize(("asked", "drawn"), [(None, 1), (True, 2), (False, 0)])
def test_stress_draws_the_ceilings_that_are_quick_or_asked_for(asked, drawn):
    size = {"dim": 2, "horizon": 16, "episodes": 16, "tune_rounds": 0}
    page = Path(bco_gym.stress(ceiling=asked, **size, **HERE).report).read_text()
    assert page.count("numerical ceiling under tilts") == 2 * drawn
    assert ("The ceiling is the worst tail" in page) == bool(drawn)
