"""The fit for a search, which stores the predictor that it gets."""

from typing import Any

from bco_gym.prediction.base import DirectionPredictor
from bco_gym.prediction.practice.fits import practice_against
from bco_gym.problem import Problem
from bco_gym.protocols import Learner


def fit_predictor(problem: Problem, learner: Learner[Any]) -> DirectionPredictor:
    """The predictor that explains most of this learner's directions in practice games.

    It is the same fit that `forecast` makes for itself. No stored result is replayed through this
    function, so a better fit belongs here, and never in `practice/`.
    """
    return practice_against(problem, learner).predictor
