"""Two laws of growth, each with two free numbers: y = a + b·log x, and y = c·x^p."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bco_gym.analysis.statistics import fit_slope
from bco_gym.arrays import Array
from bco_gym.plumbing.brief import Brief

Fit = tuple[float, tuple[float, float]]
"""An estimate, with its 95% interval."""
Shape = Literal["log", "power"]
LEAST_POINTS = 3


@dataclass(frozen=True)
class Laws(Brief):
    slope: Fit
    """The slope b of the law a + b·log x."""
    offset: float
    """The offset a of that law."""
    power: Fit
    """The power p of the law c·x^p."""
    factor: float
    """The factor c of that law."""
    misfits: dict[Shape, float]
    """The root mean square of each law's relative residuals."""
    clear: bool
    """Whether the worse law misses by twice as much as the better, and by twice the points' own
    error."""

    @classmethod
    def fit(cls, x: Array, y: Array, errors: Array) -> "Laws | None":
        """None where the points are too few, or one is not positive."""
        if len(x) < LEAST_POINTS or y.min() <= 0:
            return None
        logs = np.log(x)
        slope, power = fit_slope(logs, y, errors), fit_slope(logs, np.log(y), errors / y)
        offset = float(np.mean(y - slope[0] * logs))
        scale = float(np.mean(np.log(y) - power[0] * logs))
        # Both are judged by relative error, so the logarithm gets its best line by that measure.
        line = np.polynomial.Polynomial.fit(logs, y, 1, w=1 / y)
        misfits: dict[Shape, float] = {
            "log": _size(line(logs) / y - 1),
            "power": _size(np.exp(scale + power[0] * logs) / y - 1),
        }
        better, worse = sorted(misfits.values())
        clear = worse > 2 * max(better, _size(errors / y), 1e-9)
        return cls(slope, offset, power, math.exp(scale), misfits, clear)

    @property
    def best(self) -> Shape:
        return "log" if self.misfits["log"] <= self.misfits["power"] else "power"

    def curve(self, x: Array) -> Array:
        """The better law's values."""
        if self.best == "log":
            return self.offset + self.slope[0] * np.log(x)
        return self.factor * x ** self.power[0]


def shown(fit: Fit | None) -> str:
    if fit is None:
        return "no fit"
    digits = max(0, 2 - math.floor(math.log10(max(abs(fit[0]), 0.01))))
    return "{1:.{0}f} ({2:.{0}f} to {3:.{0}f})".format(digits, fit[0], *fit[1])


def _size(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
