"""A program plays what it says, keeps the rules of the game, and stays the same once saved."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import DOMAINS, TABLE, regrets

import bco_gym
from bco_gym import InputError
from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.game.match import Match
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.losses.raised import highest_level, level_unit
from bco_gym.moves.language import DIRECTIONS, SIGNALS, Move
from bco_gym.moves.program import Phase, Program, Rhythm, Trigger
from bco_gym.search.arena import Allowed
from bco_gym.search.drawing import Drawing
from bco_gym.search.mutations import Mutations, tidy

PUSH, PULL = Move(aim=1.0), Move(aim=-1.0)


def start(*phases, learner="ogd-two-point", episodes=2, **options):
    problem = bco_gym.make_problem(**{"dim": 2, "horizon": 40, **options})
    attack = ProgramAdversary([Program(phases, (1.0,) + (0.0,) * (problem.dim - 1))])
    return Match(problem, load_learner(learner).player, attack, 0, np.arange(episodes))


def rounds(match):
    for _ in range(match.problem.horizon):
        match.play_round()
        yield match


def pulled(*phases, **options):
    """The rounds in which the first episode's tilt lies against the aim."""
    played = enumerate(rounds(start(*phases, **options)), start=1)
    return [t for t, match in played if match.loss.tilts[0, 0] < 0]


@pytest.mark.parametrize(("move", "name"), [(Move(center=1), "greedy"), (PUSH, "constant")])
def test_a_plain_program_is_the_named_attack(move, name):
    ledger = start(Phase(1, move), episodes=8).play().game.ledger
    assert ledger.regret("hindsight") == pytest.approx(regrets(adversary=name, dim=2, horizon=40))


def test_phases_and_rhythms_keep_time():
    assert pulled(Phase(1, PUSH), Phase(38, PULL)) == [38, 39, 40]
    assert pulled(Phase(1, PUSH, PULL, Rhythm(16, 2, shift=3))) == [4, 5, 20, 21, 36, 37]
    assert pulled(Phase(1, PUSH, PULL, Rhythm(4, 1, 4, growth=2.0))) == [5, 9, 17, 33]
    growing = Rhythm(8, 1, 0, 2.0, span_grows=True)
    assert pulled(Phase(1, PUSH, PULL, growing)) == [1, 9, 10, 25, 26, 27, 28]


def test_a_trigger_follows_its_signal_and_lingers():
    match = start(Phase(1, PUSH, PULL, Trigger("position", False, -0.5, linger=2)))
    seen = [(m.center[0, 0] < -0.5, m.loss.tilts[0, 0] < 0) for m in rounds(match)]
    far, pulling = np.array(seen).T
    assert 3 < far.sum() < 37
    assert (pulling == far | np.append(False, far[:-1])).all()


def test_holding_shows_flat_ground_and_still_keeps_the_value_at_the_centre():
    match = start(Phase(1, PUSH), Phase(5, Move(size=0.0, hold=1.0, still=1.0, level=2.0))).play(9)
    assert np.abs(match.center).max() > 0.1
    assert match.loss.gradients(match.center) == pytest.approx(0, abs=1e-12)
    assert match.loss.values(match.center) == pytest.approx(2 * 4)


def test_levels_change_no_regret_and_stop_at_the_limit():
    flat, raised = (start(Phase(1, PUSH._replace(ramp=ramp))).play() for ramp in (0.0, 1e15))
    assert raised.loss.levels == pytest.approx(highest_level(raised.problem))
    assert raised.game.ledger.fixed == pytest.approx(flat.game.ledger.fixed, rel=1e-3)
    one_point = start(Phase(1, PUSH._replace(level=1e6)), learner="fkm").play()
    assert one_point.loss.levels == pytest.approx(level_unit(one_point.problem))


def drawn(problem, count):
    allowed = Allowed(problem.family.condition == 1, False, 1e6, None)
    draw = Drawing(problem, allowed, Random(0))
    programs = [tidy(draw.program(), problem) for _ in range(count // 2)]
    return [*programs, *map(Mutations(draw, programs).child, programs)]


@pytest.mark.parametrize(
    "options",
    [
        *({"domain": domain, "dim": 3} for domain in DOMAINS[1:]),
        {"dim": 1},
        {"dim": 3, "mu": 0, "noise": 0.1},
        {"dim": 3, "loss": "ill-conditioned"},
        {"dim": 2, "comparator": "0.5,0"},
        TABLE,
    ],
)
def test_random_programs_keep_the_rules_and_play_in_a_crowd_as_they_do_alone(options):
    problem = bco_gym.make_problem(horizon=48, **options)
    learner, programs = load_learner(problem.standard_learner).player, drawn(problem, 300)
    crowd = Match(problem, learner, ProgramAdversary(programs, None, [1] * 300), 0, np.arange(300))
    for match in rounds(crowd):
        slopes = np.linalg.norm(match.loss.gradients(match.probe.points[0]), axis=1)
        assert slopes.max() <= problem.lipschitz * (1 + 1e-9)
    together = crowd.game.ledger.regret("hindsight")
    for place in range(0, 300, 30):
        assert Program.from_data(programs[place].to_data()) == programs[place]
        alone = Match(problem, learner, ProgramAdversary([programs[place]]), 0, np.array([place]))
        regret = alone.play().game.ledger.regret("hindsight")
        assert regret == pytest.approx(together[place], rel=1e-3, abs=1e-3)


def test_a_copied_episode_goes_on_from_its_parents_place_in_the_program():
    match = start(Phase(1, PUSH, PULL, Trigger("coin", False, 0.1, linger=30)), episodes=16).play(6)
    waiting = match.loss.tilts[:, 0] < 0
    assert 0 < waiting.sum() < 16
    match.resample(np.full(16, waiting.argmax()))
    assert (match.play(12).loss.tilts[:, 0] < 0).all()


def test_a_saved_program_plays_the_same_and_an_edited_one_is_refused():
    attack = ProgramAdversary([Program((Phase(1, PUSH, PULL, Rhythm(7, 3)),), (1.0, 0.5))])
    attack.save(Path("found"), "a test")
    assert (regrets(adversary="found", dim=2) == regrets(adversary=attack, dim=2)).all()
    with pytest.raises(InputError, match="made for d = 2, not 3"):
        regrets(adversary="found", dim=3)
    file = Path("found", "program.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"aim": [0, 1]}))
    with pytest.raises(InputError, match=r"damaged|edited"):
        load_adversary("found")


def test_no_word_of_the_language_changes_its_meaning():
    """Stored programs replay through it. A new word adds a figure here, and changes none."""
    words = [*DIRECTIONS, "hold", "across", "bend_last", "bend_older", "bend_next", "cone", "kink"]
    base = Move(center=0.7, aim=0.4, size=0.9)
    phases = {word: Phase(1, base._replace(**{word: 0.55})) for word in words}
    for name, signal in SIGNALS.items():
        threshold = 0.05 if signal.signed else 0.3 * (signal.scale or 1)
        phases[name + "?"] = Phase(1, base, Move(side=-1.0), Trigger(name, True, threshold))
    played = {
        k: start(p, dim=3, episodes=3).play().game.ledger.fixed.sum() for k, p in phases.items()
    }
    stored = json.loads(Path(__file__).with_name("meanings.json").read_text())
    assert played == pytest.approx(stored, rel=1e-6)
