"""Whether regret grows no faster than a bound that has no constant.

Regret may be a + b·bound for any a and b, so the claim is only that it does not curve upwards from
such a line. The test compares its slope against the bound in the upper half of the range with that
in the lower half. If regret has a further factor x^p, the slope rises by about that factor.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from bco_gym.analysis.laws import LEAST_POINTS
from bco_gym.arrays import Array, Mask

RateVerdict = Literal["consistent", "exceeds", "inconclusive"]
_ALLOWED_POWER = 0.1
"""Terms of lower order can bend a law that holds by about so much."""
_RULED_OUT_POWER = 0.3
"""The points must be precise enough to rule out a further factor of x to this power."""
_SLIGHT = 0.02
"""A rise by less than this share of the last regret is no curve."""
_ERRORS = 2.0


@dataclass(frozen=True)
class Rate:
    verdict: RateVerdict
    """The verdict on the rate."""
    offset: float
    """The offset a of the line a + b·bound."""
    factor: float
    """The factor b of that line."""
    slopes: tuple[float, float]
    """The slopes of regret against the bound, in the lower and the upper half of the range. They
    are 0 where the bound does not rise in the upper half."""

    @classmethod
    def fit(cls, x: Array, bounds: Array, y: Array, errors: Array) -> "Rate | None":
        """The points come in the order that leads towards the limit which the claim is about.

        None where they are too few.
        """
        if len(x) < LEAST_POINTS:
            return None
        places, middle = np.arange(len(x)), (len(x) - 1) / 2
        halves = places <= math.ceil(middle), places >= math.floor(middle)
        first, last = (float(np.diff(bounds[half][[0, -1]])[0]) for half in halves)
        if last <= 1e-9 * bounds.max():  # The claim is then that regret stops growing.
            part = halves[1] if first > 1e-9 * bounds.max() else places >= 0
            verdict = _verdict(partial(_growth, x[part], y[part], errors[part]))
            return cls(verdict, float(y[part].mean()), 0.0, (0.0, 0.0))
        lower, upper = (_slope_weights(bounds, half) for half in halves)
        if first <= 1e-9 * bounds.max():  # There is no earlier slope, so the line has no offset.
            lower = halves[0] / bounds[halves[0]].sum()
        apart = math.exp(abs(np.log(x[halves[1]]).mean() - np.log(x[halves[0]]).mean()))

        def rise(power: float) -> tuple[float, float]:
            """What the upper half gains beyond the slope that this further power allows."""
            weights = last * (upper - apart**power * lower * (lower @ y > 0))
            gained = float(weights @ y - _SLIGHT * abs(y[-1]))
            return gained, float(np.linalg.norm(weights * errors))

        factor, offset = np.polyfit(bounds, y, 1)
        slopes = float(lower @ y), float(upper @ y)
        return cls(_verdict(rise), float(offset), float(factor), slopes)


def _growth(x: Array, y: Array, errors: Array, power: float) -> tuple[float, float]:
    """What the last regret has beyond the first one times this power of x."""
    allowed = max(x[-1] / x[0], x[0] / x[-1]) ** power
    gained = y[-1] - y[0] - (allowed - 1) * abs(y[0]) - _SLIGHT * abs(y[-1])
    return float(gained), math.hypot(errors[-1], allowed * errors[0])


def _verdict(rise: Callable[[float], tuple[float, float]]) -> RateVerdict:
    """`rise` gives what regret gains beyond a further power of x, with its standard error."""
    allowed, ruled_out = rise(_ALLOWED_POWER), rise(_RULED_OUT_POWER)
    if allowed[0] > _ERRORS * allowed[1]:
        return "exceeds"
    precise = ruled_out[0] + _ERRORS * ruled_out[1] <= 0
    return "consistent" if precise and allowed[0] <= allowed[1] else "inconclusive"


def _slope_weights(bounds: Array, half: Mask) -> Array:
    """Their product with the regrets is the least-squares slope of this half."""
    centered = half * (bounds - bounds[half].mean())
    return np.asarray(centered / max((centered**2).sum(), 1e-300))
