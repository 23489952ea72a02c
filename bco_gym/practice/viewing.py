"""The predictor that an agent gets in the view `full`."""

from typing import Any

from bco_gym.policies.views.full import FullView
from bco_gym.practice.fits import fit_predictor
from bco_gym.prediction import DirectionPredictor
from bco_gym.problem import Problem
from bco_gym.protocols import Learner

_LEAST_EXPLAINED = 0.005
"""A predictor that explains less has fitted noise, and would only cost time."""


def useful_predictor(problem: Problem, learner: Learner[Any]) -> DirectionPredictor | None:
    """None where the next direction cannot be foreseen, or no practice game can be played."""
    if problem.family.table or not learner.plays_alone:
        return None
    predictor = fit_predictor(problem, learner)
    return predictor if predictor.explained >= _LEAST_EXPLAINED else None


def predicting(view: FullView, problem: Problem, learner: Learner[Any]) -> FullView:
    return FullView(view.aim, view.predictor or useful_predictor(problem, learner))
