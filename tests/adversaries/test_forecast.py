from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest
from support import HERE, Plain, match, regrets

import bco_gym
from bco_gym import InputError
from bco_gym.adversaries import foresight
from bco_gym.adversaries.cues import Cues
from bco_gym.adversaries.practice import Practice
from bco_gym.adversaries.twin import Twin
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import repeat
from bco_gym.game.match import Match
from bco_gym.loading.players import load_learner
from bco_gym.loading.vectoriser import vectorise
from bco_gym.protocols import Pair

PROBLEM = bco_gym.make_problem(dim=3, horizon=300)


@dataclass(frozen=True)
class Directions(OgdTwoPoint):
    rule: str = "held"

    def probe(self, state, t, stream):
        dim = state.problem.dim
        directions = {
            "held": lambda: stream.sphere((t - 1) // 4, dim),
            "axes": lambda: np.asfortranarray(np.eye(dim)[(stream.integers(0, dim) + t) % dim]),
            "one table": lambda: repeat(stream.sphere(t, dim)[0], len(stream)),
            "late": lambda: stream.sphere(t if t <= 128 else 129 + (t - 1) // 2, dim),
            "cycle": lambda: stream.sphere((t - 1) % 100, dim),
            "ahead": lambda: stream.sphere(t + 1, dim),
        }
        return Pair(state.center, directions[self.rule](), state.radius)


@pytest.mark.parametrize(
    ("rule", "share"),
    [
        ("held", 0.75),
        ("axes", 1),
        ("one table", 1),
        ("late", 0.25),
        ("ahead", 0),
        ("cycle", 156 / 256),
    ],
)
def test_the_fit_measures_how_much_can_be_foreseen(rule, share):
    found = foresight.foresee(bco_gym.make_problem(dim=4, horizon=256), Directions(rule=rule))
    assert found.share == pytest.approx(share, abs=0.03)
    assert bool(found) == bool(share)


@pytest.mark.parametrize("rule", ["held", "axes", "cycle"])
def test_what_can_be_foreseen_costs_linear_regret(rule):
    options = {"learner": Directions(rule=rule), "dim": 4, "horizon": 1000}
    bound = bco_gym.bound(dim=4, horizon=1000).bounds.sharp.hindsight
    assert regrets(adversary="forecast", **options).min() > bound


def test_past_the_practice_rounds_the_forecasts_repeat(monkeypatch):
    options = {"learner": Directions(), "adversary": "forecast", "dim": 4, "horizon": 1000}
    whole = regrets(**options).mean()
    monkeypatch.setattr(foresight, "PRACTICE_ROUNDS", 120)
    assert regrets(**options).mean() > 0.9 * whole


def test_an_episode_is_the_same_alone_and_its_copies_keep_their_past():
    options = {"learner": Directions(), "adversary": "forecast", "dim": 3}
    assert regrets(episodes=[5], **options)[0] == regrets(**options)[5]
    game = match(**options).play(10)
    game.resample(np.full(8, 5))
    assert game.play().game.ledger.regret("hindsight")[5] == regrets(**options)[5]


class Guided(Plain):
    """Leans towards its momentum."""

    momentum = 0.0

    def direction(self):
        leaning = super().direction() + 1.5 * self.momentum / (np.linalg.norm(self.momentum) + 1e-9)
        return leaning / np.linalg.norm(leaning)

    def tell(self, values):
        self.momentum = 0.9 * self.momentum + (values[0] - values[1]) * self.u
        super().tell(values)


class Hashed(Plain):
    """Draws nothing, but scrambles its centre."""

    def direction(self):
        scrambled = np.sin(1e4 * self.center.sum() + self.t * np.arange(1, 4) + 1)
        return scrambled / np.linalg.norm(scrambled)


@pytest.mark.parametrize(("learner", "sight"), [(Guided, Cues), (Hashed, Twin)])
def test_directions_that_follow_the_values_are_foreseen_alone_and_after_a_copy(learner, sight):
    options = {
        "learner": vectorise(load_learner(learner).player, PROBLEM),
        "dim": 3,
        "horizon": 300,
    }
    game = match(adversary="forecast", **options)
    assert type(game.adversary.foresight) is sight
    forced = game.play().game.ledger.regret("hindsight")
    assert forced.mean() > 1.5 * regrets(adversary="learned", **options).mean()
    players = game.problem, game.learner, game.adversary, 0
    assert Match(*players, np.array([5])).play().game.ledger.regret("hindsight")[0] == forced[5]
    copied = Match(*players, np.arange(8)).play(10)
    copied.resample(np.arange(8))
    assert copied.play().game.ledger.regret("hindsight").tolist() == forced.tolist()


@pytest.mark.parametrize("learner", ["ogd-two-point", "hardened", "spsa", "optimistic", "fkm"])
def test_nothing_is_foreseen_of_fresh_directions(learner):
    assert not Practice(PROBLEM, load_learner(learner).player).foresight


class Stale(Plain):
    def direction(self):
        return self.u if self.t % 2 else super().direction()


def test_it_practises_by_itself_on_a_short_form_learner_and_replays():
    options = {"adversary": "forecast", "dim": 3, "horizon": 64, "episodes": 8}
    result = bco_gym.run(learner=Stale, **options, **HERE)
    assert bco_gym.replay(result.out).regret["hindsight"] == result.regret.hindsight.max
    assert result.regret.hindsight.mean > 1.5 * regrets(Stale, "learned", dim=3).mean()


def test_an_attack_whose_pilots_depend_on_the_learners_speed_replays():
    options = {"adversary": "gambler", "dim": 3, "horizon": 64, "episodes": 8}
    result = bco_gym.run(learner=Stale, **options, **HERE)
    assert result.vectorised
    assert bco_gym.replay(result.out).regret["hindsight"] == result.regret.hindsight.max


def test_the_learners_seat_refuses_it():
    with pytest.raises(InputError, match="practises against the learner"):
        gymnasium.make("bco_gym/Learner-v0", adversary="forecast")
