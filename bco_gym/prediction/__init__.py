"""Predicting the direction of a learner's next query from what the adversary has seen."""

from bco_gym.prediction.base import DirectionPredictor, Round, offsets_of
from bco_gym.prediction.storage import from_data

__all__ = ["DirectionPredictor", "Round", "from_data", "offsets_of"]
