"""Each finding appears for the flaw that it names, and none for a sound learner."""

import numpy as np
import pytest
from support import EXAMPLES, Plain

import bco_gym
from bco_gym.adversaries.program import ProgramAdversary
from bco_gym.explanation import gauges, internals
from bco_gym.explanation.diagnosis import ABLATIONS, Examination
from bco_gym.explanation.witnesses import Witnesses
from bco_gym.loading.players import load_learner
from bco_gym.moves.language import Move
from bco_gym.moves.program import Phase, Program, Rhythm

PUSH, PULL, CONE = Move(aim=1.0), Move(aim=-1.0), Move(size=0.0, cone=1.0)
TURN = Phase(1, PUSH), Phase(100, PULL)
JOSTLE = (Phase(1, Move(center=1.0)),)
RAMP = Phase(1, PUSH), Phase(20, PULL._replace(ramp=10.0))
OUTVOTE = (Phase(1, PULL._replace(size=0.4), PUSH, Rhythm(5, 2)),)
ZOO = EXAMPLES / "zoo"


class Stale(Plain):
    def tell(self, values):
        super().tell(values * (self.rng.random() > 0.6))


class Rescales(Plain):
    """It shrinks a point towards the origin until it fits into the ellipse."""

    def tell(self, values):
        self.t += 1
        slope = (values[0] - values[1]) / self.problem.probe_radius
        moved = self.center - 2 / self.t * slope * self.u
        self.center = moved / max(1.0, np.linalg.norm(moved / [0.77, 0.154]))


class Climbs(Plain):
    def tell(self, values):
        super().tell(values[::-1])


class Decays(Plain):
    def tell(self, values):
        super().tell(values)
        self.center = self.center * max(0.0, 1 - 20 / self.t)


def examined(learner, phases, aim=(1.0, 0.0), **options):
    problem = bco_gym.make_problem(dim=2, horizon=300, **options)
    learner, program = load_learner(learner).player, Program(phases, aim)
    witnesses = Witnesses(problem, 0, "screen", np.arange(2), np.zeros(2))

    def forced(program):
        match = witnesses.match(learner, ProgramAdversary([program]), witnesses.episodes)
        return match.play().game.ledger.regret("hindsight").mean()

    ablations = {name: forced(ablation(program)) for name, ablation in ABLATIONS.items()}
    sums = gauges.measure(witnesses, learner, ProgramAdversary([program]), "hindsight")
    return Examination(problem, learner.feedback, gauges.Gauges.of(sums), ablations, None)


@pytest.mark.parametrize(
    ("learner", "phases", "options", "kinds"),
    [
        (f"{ZOO}/flawed.py:Wide", (Phase(1, CONE),), {}, ["wide-probes"]),
        (f"{ZOO}/flawed.py:OffByOne", (Phase(1, PUSH),), {"aim": (0.0, 1.0)}, ["blind-direction"]),
        (f"{ZOO}/stateful.py:Blocking", RAMP, {}, ["level-sensitive", "ignores-rounds"]),
        (f"{ZOO}/literature.py:SignDescent", OUTVOTE, {}, ["distorts-slopes"]),
        ("ogd-two-point,step=0.1", JOSTLE, {}, ["noisy-steps"]),
        ("ogd-two-point,step_scale=0.02", TURN, {}, ["slow-to-move"]),
        (Stale, JOSTLE, {}, ["ignores-rounds"]),
        (Climbs, (Phase(1, PUSH),), {}, ["steps-uphill"]),
        (Decays, (Phase(1, PUSH),), {}, ["biased-steps"]),
        (
            Rescales,
            (Phase(1, PUSH),),
            {"aim": (1.0, 1.0), "domain": "ellipsoid,axes=[1,0.2]"},
            ["wrong-projection"],
        ),
        *(("ogd-two-point", phases, {}, []) for phases in (TURN, JOSTLE, RAMP, OUTVOTE)),
        ("ogd", TURN, {}, []),
    ],
)
def test_the_diagnosis_names_the_flaw_and_no_other(learner, phases, options, kinds):
    assert [found.kind for found in examined(learner, phases, **options).findings()] == kinds


def test_twins_measure_the_step_size_and_the_share_of_ignored_rounds():
    assert examined("ogd-two-point,step_scale=3", JOSTLE).gauges.gain == pytest.approx(6, rel=0.15)
    read = examined(Stale, JOSTLE).gauges
    assert abs(read.ignored - 0.6) < 3 * np.sqrt(0.6 * 0.4 / read.twins)


def test_a_one_point_learner_is_not_held_to_the_radius_of_two_points():
    [finding] = examined("fkm", (Phase(1, CONE),)).findings()
    assert finding.kind == "wide-probes"
    assert "Algorithm 1" not in finding.text


class Guarded(Plain):
    gain, last, innocent = 1.0, np.inf, 7.0

    def tell(self, values):
        before, self.innocent = self.center, 7.0 + self.t % 2
        if values[0] > self.last + 20:
            self.gain = self.gain * 0.9
        self.last = values[0]
        super().tell(values)
        self.center = before + self.gain * (self.center - before)


def test_the_attribute_and_the_line_that_give_way_are_named_and_no_innocent_one():
    problem, program = bco_gym.make_problem(dim=2, horizon=300), Program(RAMP, (1.0, 0.0))
    witnesses = Witnesses(problem, 0, "screen", np.arange(2), np.zeros(2))

    def texts(learner):
        player = load_learner(learner).player
        return [*internals.suspects(witnesses, player, program, "hindsight", (100, 300))["texts"]]

    found = texts(Guarded)
    assert "`self.gain`" in found[0]
    assert "`self.gain = self.gain * 0.9`, ran in 281 of 300 rounds" in found[-1]
    assert "innocent" not in " ".join(found)
    assert texts(Plain) == []
