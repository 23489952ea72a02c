import json

import numpy as np
import pytest
from foreseeable import Directions, Guided, Hashed

import bco_gym
from bco_gym import InputError
from bco_gym.adversaries.phases import Phases, Playbook
from bco_gym.arrays import along, dot
from bco_gym.game.match import Match
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.practice import fits, games
from bco_gym.practice.fits import fit_predictor
from bco_gym.practice.lags import fit_lags
from bco_gym.prediction import from_data

PROBLEM = bco_gym.make_problem(dim=3, horizon=300)
SHORT = bco_gym.make_problem(dim=3, horizon=80)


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
    found = fit_lags(bco_gym.make_problem(dim=4, horizon=256), Directions(rule=rule))
    assert found.explained == pytest.approx(share, abs=0.03)
    assert bool(found.explained) == bool(share)


@pytest.mark.parametrize("learner", ["ogd-two-point", "hardened", "spsa", "optimistic", "fkm"])
def test_nothing_is_foreseen_of_fresh_directions(learner):
    assert fit_predictor(PROBLEM, load_learner(learner).player).explained == 0


@pytest.mark.parametrize(
    ("given", "kind"), [(Directions(), "lags"), (Guided, "cues"), (Hashed, "copy")]
)
def test_a_stored_predictor_plays_the_same_and_is_never_fitted_again(given, kind, monkeypatch):
    learner, script = load_learner(given).player, Phases(push=(1, 1), bend=0.8)

    def regrets(attack):
        ledger = Match(SHORT, learner, attack, 1, np.arange(3)).play().game.ledger
        return ledger.regret("hindsight").tolist()

    self_fitted = regrets(script)
    data = json.loads(
        json.dumps(fit_predictor(SHORT, learner).to_data(), default=np.ndarray.tolist)
    )
    assert data["kind"] == kind
    monkeypatch.setattr(fits, "_recent", [])
    monkeypatch.setattr(games, "practice_match", None)
    assert regrets(Playbook([script], from_data(data))) == self_fitted
    assert regrets(Playbook([script])) != self_fitted


def test_a_copy_may_be_applied_any_number_of_times_in_a_round():
    learner = load_learner(Hashed).player
    predictor = from_data({"kind": "copy"}).against(SHORT, learner)
    match = games.practice_match(SHORT, learner, load_adversary("random").player, 2)
    state = predictor.start(SHORT, match.adversary_stream)
    for played in games.watch(match, 9):
        taken = along(played.offsets, 1.0)
        for _ in range(played.t % 3):
            applied = predictor.apply(state, played.t, played.center, taken)
            assert dot(applied, taken) == pytest.approx(SHORT.dim)
        predictor.observe(state, played)


LAGS = {
    "kind": "lags",
    "explained": 1,
    "lags": [1],
    "weights": [[1]],
    "common_directions": [[0, 0]],
}


@pytest.mark.parametrize(
    ("data", "learner", "message"),
    [
        ({"kind": "oracle"}, "spsa", "Unknown kind of predictor"),
        (LAGS | {"weights": [[1, 2]]}, "spsa", "one weight for each round and lag"),
        (LAGS | {"lags": [-1]}, "spsa", "must be positive"),
        (LAGS, "spsa", "fitted at d = 2"),
        ({"kind": "cues", "explained": 1, "weights": [1]}, "spsa", "8 finite weights"),
        ({"kind": "cues", "explained": 1, "weights": [1] * 8}, "fkm", "two-point learner"),
        ({"kind": "copy"}, "ogd", "one-point or two-point"),
    ],
)
def test_data_that_is_damaged_or_does_not_fit_is_refused(data, learner, message):
    with pytest.raises(InputError, match=message):
        from_data(data).against(SHORT, load_learner(learner).player)
