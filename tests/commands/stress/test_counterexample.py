"""A failed stress test ends in an attack that a person can read, keep and play."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, HERE, Plain

import bco_gym
from bco_gym import InputError
from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.commands.stress import explaining
from bco_gym.explanation.shrinking import Shrinker
from bco_gym.explanation.witnesses import Witnesses
from bco_gym.game.match import Match
from bco_gym.loading.players import load_learner
from bco_gym.moves.language import Move
from bco_gym.moves.program import Phase, Program, Trigger, vocabulary_of
from bco_gym.runs.runner import Runner
from bco_gym.runs.workers import Workers
from bco_gym.search.arena import Allowed, Arena

BLOCKING = f"{EXAMPLES}/zoo/stateful.py:Blocking"
GAME = {"dim": 2, "horizon": 100}
SMALL = GAME | {"delta": 0.1, "episodes": 48, "ceiling": False, **HERE}


@pytest.mark.usefixtures("figures")
def test_the_file_plays_alone_and_its_figure_is_the_reported_one():
    options = SMALL | {"learner": BLOCKING, "bound": "200", "tune_rounds": 400_000, "out": "out"}
    result = bco_gym.stress(**options)
    found = result.counterexample
    assert (result.verdict, found.above, found.path) == ("exceeds", 48, "out/counterexample.py")
    assert found.share == found.regret.quantile / result.worst.hindsight.regret.hindsight.quantile
    assert found.share > 0.85
    assert len(found.steps) <= 3
    assert "level-sensitive" in [finding.kind for finding in result.diagnosis]
    assert any("`calm`" in suspect for suspect in found.suspects)
    page = Path(result.report).read_text()
    assert all(words in page for words in (*found.steps, "The constant added", "class Attack"))
    assert bco_gym.load("out") == result
    assert bco_gym.stress(**options).counterexample == found
    assert bco_gym.replay("out", adversary="counterexample").drift is None

    shutil.copy(found.path, "kept.py")
    Path(found.path).write_text("# Edited by its user.\n")
    with pytest.raises(InputError, match=r"counterexample\.py"):
        bco_gym.stress(**options)
    assert Path(found.path).read_text() == "# Edited by its user.\n"
    shutil.rmtree("out")
    again = bco_gym.run(
        learner=BLOCKING, adversary="kept.py:Attack", episodes=48, delta=0.1, **GAME
    )
    assert (again.regret.hindsight, again.certified) == (found.regret, True)


def test_a_learner_that_passes_costs_no_game_and_one_far_behind_its_baseline_gets_a_file(
    monkeypatch,
):
    options = SMALL | {"bound": "1e6", "tune_rounds": 0}
    slow = bco_gym.stress(learner="ogd-two-point,step_scale=0.02", **options)
    assert (slow.verdict, slow.counterexample.above) == ("within", 0)
    assert slow.counterexample.suspects == []
    monkeypatch.delattr(explaining, "_Explainer")
    assert bco_gym.stress(learner="hardened", **options).counterexample is None


class Trapped(Plain):
    """It is slow, and a first tilt against the second axis stops it. No named attack plays that."""

    stuck = False

    def tell(self, values):
        slope = (values[0] - values[1]) / (2 * self.problem.probe_radius) - self.center @ self.u
        self.stuck = (self.t == 0) * (abs(slope + 3 * self.u[1]) < 1e-9) | self.stuck
        super().tell(values / 50)
        self.center = np.where(self.stuck, np.array([0.0, -0.8]), self.center)


def test_a_counterexample_that_beats_every_other_attack_decides_the_verdict():
    result = bco_gym.stress(learner=Trapped, bound="450", tune_rounds=0, **SMALL)
    assert result.worst.hindsight.regret.hindsight.max < 450
    assert (result.verdict, result.evidence.hindsight.attack) == ("exceeds", "counterexample")
    assert result.bound_scale > 1


def test_the_first_baseline_has_the_learners_feedback():
    result = bco_gym.stress(learner="fkm", tune_rounds=0, **SMALL)
    assert [*result.baselines] == ["adx-one-point", "ogd-two-point", "idle"]


def test_shrinking_drops_what_does_nothing_and_lowers_the_level_as_far_as_it_can():
    problem, learner = bco_gym.make_problem(**GAME), load_learner(BLOCKING).player
    clutter = Move(aim=-1.0, noise=0.013, ramp=54321.0, flicker=0.07)
    phases = (
        Phase(1, Move(aim=1.0, side=0.021)),
        Phase(8, clutter, clutter._replace(drift=0.02), Trigger("coin", True, 0.9)),
        Phase(61, clutter._replace(turn=0.03)),
    )
    program = Program(phases, (1.0, 0.04))
    match = Match(problem, learner, ProgramAdversary([program]), 0, np.arange(4), "screen")
    forced = match.play().game.ledger.regret("hindsight")
    witnesses = Witnesses(problem, 0, "screen", np.arange(4), forced)
    arena = Arena(problem, learner, Allowed(False, False, 1e6, None), 0, "test", 900, "screen")
    shrinker = Shrinker(arena, witnesses, "hindsight")
    simple = Runner(Path(), Workers()).drive(shrinker.shrink([program], 0.0), "", 0)
    assert shrinker.figures[simple] >= 0.9 * forced.mean() > 300
    assert (len(simple.phases), simple.aim) == (2, (1.0, 0.0))
    assert vocabulary_of([simple]).parts == {"aim", "ramp"}
    assert 2 <= simple.phases[1].usual.ramp < 10  # It blocks a rise of over 2GD.
