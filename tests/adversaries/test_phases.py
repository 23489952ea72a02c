import numpy as np
import pytest
from support import TABLE, match, regrets

from bco_gym import InputError
from bco_gym.adversaries.phases import Phases, Playbook
from bco_gym.game.match import Match
from bco_gym.loading.players import load_adversary


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("constant", "push=1"),
        ("alternating", "push=[1,-1],period=2,turn=0.5"),
        ("switch", "push=[1,-0.5],turn=0.25"),
        ("random", "shake=1"),
        ("greedy", "chase=1,weight=0"),
        ("levels", "chase=1,flicker=1"),
        ("cone", "cone=1"),
    ],
)
def test_the_scripts_are_among_its_options(script, options):
    assert regrets(adversary=f"phases,{options}") == pytest.approx(regrets(adversary=script))


def test_it_lures_the_learner_to_the_far_wall_and_holds_it_there_on_flat_ground():
    game = match(adversary="phases,lure=0.5,hold=[1,0],push=[0,1],turn=0.75", dim=2).play(32)
    assert (game.center[:, 0] > 0.3).all()
    assert game.play(48).loss.gradients(game.center) == pytest.approx(0, abs=1e-12)
    assert game.play(49).loss.tilts[0] == pytest.approx([3, 0])


def test_a_chase_across_the_aim_leaves_that_to_the_push():
    game = match(adversary="phases,chase=1,across=1,weight=0,aim=2", dim=3).play(9)
    assert game.loss.tilts[:, 1] == pytest.approx(0)
    assert np.linalg.norm(game.loss.tilts, axis=1) == pytest.approx(3)


def test_its_string_names_it_exactly():
    script = Phases((0.1, -1 / 3), push=(1, -0.25), turn=0.3, period=7, echo=-1)
    assert load_adversary(str(script)).player == script


def test_a_playbook_gives_each_episode_its_own_script():
    scripts = [Phases(2, push=(1, 1)), Phases(chase=(0.5, 1), turn=0.5, cone=(0.3, 0), tip=0.2)]
    game = match()
    mixed = Match(game.problem, game.learner, Playbook(scripts, None), 0, np.arange(8)).play()
    for first, script in enumerate(scripts):
        alone = regrets(adversary=script)[first::2]
        assert mixed.game.ledger.regret("hindsight")[first::2] == pytest.approx(alone)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("push=2", "between -1 and 1"),
        ("push=[1,1,1]", "finite number"),
        ("aim=9", "limit of 8"),
        ("aim=[1,2]", "8 numbers"),
        ("period=0", "at least 1"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        match(adversary=f"phases,{options}")


def test_on_a_table_each_phase_repeats_the_row_that_pushes_most():
    game = match(adversary="phases,aim=3,push=[1,-1],turn=0.5", episodes=1, **TABLE)
    origin = np.zeros((1, game.problem.dim))
    early, late = (game.play(t).loss.gradients(origin)[0, 2] for t in (32, 33))
    family = game.problem.family
    slopes = family.slope(0 * family.targets, family.targets) * family.features[:, 2]
    assert (early, late) == pytest.approx((slopes.max(), slopes.min()))
