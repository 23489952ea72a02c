"""Reading a predictor back from what its `to_data` gave."""

from collections.abc import Mapping
from typing import Any

from bco_gym.errors import InputError, one_of, real
from bco_gym.prediction.base import DirectionPredictor
from bco_gym.prediction.cues import CuePredictor
from bco_gym.prediction.lags import LagPredictor
from bco_gym.prediction.learner_copy import CopyPredictor

_KINDS: dict[str, type[DirectionPredictor]] = {
    predictor.kind: predictor for predictor in (LagPredictor, CuePredictor, CopyPredictor)
}


def from_data(data: Mapping[str, Any]) -> DirectionPredictor:
    """Arrays may come as nested lists, and single values as arrays.

    Call `against` on the predictor before it plays.
    """
    values = {name: v.item() if getattr(v, "ndim", 1) == 0 else v for name, v in data.items()}
    kind = one_of("kind of predictor", values.pop("kind", None), _KINDS)
    for name in values.keys() & {"explained", "explained_by_bias"}:
        values[name] = real(name, values[name])
    try:
        return _KINDS[kind](**values)
    except (TypeError, ValueError) as error:
        raise InputError(f"The stored {kind} predictor is damaged: {error}") from None
