"""Means, quantiles and proportions, each with its uncertainty."""

import bisect
import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from bco_gym.arrays import Array
from bco_gym.plumbing.brief import Brief

Interval = tuple[float | None, float | None]


@dataclass(frozen=True)
class Mean(Brief):
    mean: float | None
    """The mean over the episodes."""
    se: float | None
    """The standard error of that mean."""


@dataclass(frozen=True)
class Summary(Brief):
    mean: float
    """The mean over the episodes."""
    se: float | None
    """The standard error of that mean."""
    quantile: float | None
    """The (1 - δ)-quantile, or None where the sample is too small to give it."""
    quantile_ci: Interval
    """The quantile's 95% interval, which assumes nothing about the distribution."""
    max: float
    """The highest regret of any episode."""
    worst_episode: int
    """The number of that episode, which `replay --episode` takes."""


def standard_error(sample: Array) -> float | None:
    return float(sample.std(ddof=1) / math.sqrt(len(sample))) if len(sample) > 1 else None


def summarise(sample: Array, delta: float) -> Summary:
    value, interval = quantile(sample, delta)
    worst = int(sample.argmax())
    mean = float(sample.mean())
    return Summary(mean, standard_error(sample), value, interval, float(sample[worst]), worst)


def figure_of(summary: Summary, statistic: str) -> tuple[float | None, Interval]:
    """The mean or the quantile, with its 95% interval."""
    if statistic != "mean":
        return summary.quantile, summary.quantile_ci
    if summary.se is None:
        return summary.mean, (None, None)
    return summary.mean, (summary.mean - 1.96 * summary.se, summary.mean + 1.96 * summary.se)


def quantile(sample: Array, delta: float, risk: float = 0.025) -> tuple[float | None, Interval]:
    """Order statistic ⌈n(1 - δ)⌉, with distribution-free limits that each take this `risk`."""
    from scipy.special import bdtr

    ordered, size = np.sort(sample), len(sample)
    beyond = math.floor(size * Fraction(str(delta)))  # In floats, 100 * 0.07 is not 7.

    def order_statistic(level: float) -> int:
        """The least count of episodes above the quantile that has this cumulative probability."""
        return bisect.bisect_left(range(size + 1), level, key=lambda k: bdtr(k, size, delta))

    few, many = order_statistic(risk), order_statistic(1 - risk)
    low = float(ordered[size - many - 1]) if many < size else None
    high = float(ordered[size - few]) if few else None
    return float(ordered[size - beyond - 1]) if beyond else None, (low, high)


def top_mean(samples: Array, share: float) -> Array:
    """The mean of the largest `share` of the last axis."""
    kept = math.ceil(share * samples.shape[-1])
    return np.asarray(np.sort(samples, axis=-1)[..., -kept:].mean(axis=-1))


def near_quantile(sample: Array, delta: float) -> float:
    """The mean of the values around the (1 - δ)-quantile, which ranks samples more steadily."""
    beyond = len(sample) * delta
    near = np.sort(sample)[::-1][int(beyond / 2) : max(3, math.ceil(1.25 * beyond))]
    return float(f"{near.mean():.7g}")  # So that samples which differ only by rounding tie.


def smooth_quantile(samples: Array, delta: float) -> Array:
    """A stand-in for the last axis's (1 - δ)-quantile that is steady enough to train on."""
    if samples.shape[-1] * delta < 5:  # Too few to see the quantile: take a bell curve's.
        deviations = NormalDist().inv_cdf(1 - delta)
        return np.asarray(samples.mean(axis=-1) + deviations * samples.std(axis=-1))
    return top_mean(samples, min(1.0, 2.6 * delta))  # For a bell curve, about the quantile.


def clopper_pearson(hits: int, size: int, below: float, above: float) -> tuple[float, float]:
    """Limits on a probability, each wrong with at most the chance given for its side."""
    from scipy.special import betaincinv

    low = betaincinv(hits, size - hits + 1, below) if hits else 0.0
    high = betaincinv(hits + 1, size - hits, 1 - above) if hits < size else 1.0
    return float(low), float(high)


def half_width(se: float, size: int) -> float:
    """Half the width of Student's 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(size - 1, 0.975)) * se


def mean_interval(sample: Array) -> Interval:
    se = standard_error(sample)
    if se is None:
        return None, None
    mean, reach = float(sample.mean()), half_width(se, len(sample))
    return mean - reach, mean + reach


def widened(value: float, ends: Interval, error: float) -> Interval:
    """A value's 95% interval, once it has another, independent standard `error`."""
    if not error:
        return ends
    low, high = ends
    return (
        None if low is None else value - math.hypot(value - low, 1.96 * error),
        None if high is None else value + math.hypot(high - value, 1.96 * error),
    )


def fit_slope(x: Array, y: Array, errors: Array) -> tuple[float, tuple[float, float]]:
    """The least-squares slope and its 95% interval.

    The interval takes the larger of what the points' own errors and their scatter imply, as a
    law that holds only roughly would otherwise get a falsely narrow one.
    """
    centered = x - x.mean()
    weights = centered / (centered**2).sum()
    slope = float(weights @ y)
    scatter = np.sqrt(((y - y.mean() - slope * centered) ** 2).sum() / (len(x) - 2))
    from_scatter = half_width(float(scatter * np.linalg.norm(weights)), len(x) - 1)
    reach = max(1.96 * float(np.linalg.norm(weights * errors)), from_scatter)
    return slope, (slope - reach, slope + reach)
