import gymnasium
import numpy as np
import pytest
from foreseeable import Directions, Guided, Hashed
from support import HERE, Plain, match, regrets

import bco_gym
from bco_gym import InputError
from bco_gym.game.match import Match
from bco_gym.loading.players import load_learner
from bco_gym.practice import lags
from bco_gym.prediction.cues import CuePredictor
from bco_gym.prediction.learner_copy import CopyPredictor
from bco_gym.vectoriser import vectorise

PROBLEM = bco_gym.make_problem(dim=3, horizon=300)


@pytest.mark.parametrize("rule", ["held", "axes", "cycle"])
def test_what_can_be_foreseen_costs_linear_regret(rule):
    options = {"learner": Directions(rule=rule), "dim": 4, "horizon": 1000}
    bound = bco_gym.bound(dim=4, horizon=1000).bounds.sharp.hindsight
    assert regrets(adversary="forecast", **options).min() > bound


def test_past_the_practice_rounds_the_forecasts_repeat(monkeypatch):
    options = {"learner": Directions(), "adversary": "forecast", "dim": 4, "horizon": 1000}
    whole = regrets(**options).mean()
    monkeypatch.setattr(lags, "MOST_ROUNDS", 120)
    assert regrets(**options).mean() > 0.9 * whole


def test_an_episode_is_the_same_alone_and_its_copies_keep_their_past():
    options = {"learner": Directions(), "adversary": "forecast", "dim": 3}
    assert regrets(episodes=[5], **options)[0] == regrets(**options)[5]
    game = match(**options).play(10)
    game.resample(np.full(8, 5))
    assert game.play().game.ledger.regret("hindsight")[5] == regrets(**options)[5]


@pytest.mark.parametrize(("learner", "kind"), [(Guided, CuePredictor), (Hashed, CopyPredictor)])
def test_directions_that_follow_the_values_are_foreseen_alone_and_after_a_copy(learner, kind):
    options = {
        "learner": vectorise(load_learner(learner).player, PROBLEM),
        "dim": 3,
        "horizon": 300,
    }
    game = match(adversary="forecast", **options)
    assert type(game.adversary.predictor) is kind
    forced = game.play().game.ledger.regret("hindsight")
    assert forced.mean() > 1.5 * regrets(adversary="learned", **options).mean()
    players = game.problem, game.learner, game.adversary, 0
    assert Match(*players, np.array([5])).play().game.ledger.regret("hindsight")[0] == forced[5]
    copied = Match(*players, np.arange(8)).play(10)
    copied.resample(np.arange(8))
    assert copied.play().game.ledger.regret("hindsight").tolist() == forced.tolist()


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
