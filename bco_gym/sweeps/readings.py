"""A worst case as one number, with errors that include the luck of the search."""

import math
from dataclasses import dataclass

import numpy as np

from bco_gym.analysis.statistics import Interval, mean_interval, quantile, widened
from bco_gym.arrays import Array
from bco_gym.problem import Problem
from bco_gym.runs.runner import Runner
from bco_gym.runs.tails import Tail, default_max_rounds
from bco_gym.search.splitting import Split
from bco_gym.search.worst_case import WorstCase


@dataclass(frozen=True)
class Reading:
    problem: Problem
    attack: str
    delta: float
    """1 stands for the mean, as it does in the bounds."""
    value: float
    """The (1 - δ)-quantile, or the mean."""
    low: float
    high: float
    """With `low`: the 95% interval."""


def sampled(case: WorstCase) -> tuple[float | None, Interval]:
    """The figure on the fresh episodes, and the 95% interval of their sampling alone."""
    sample, delta = case.fresh[case.objective.regret], case.objective.statistic.delta
    if delta is None:
        return float(sample.mean()), mean_interval(sample)
    return quantile(sample, delta)


def read(case: WorstCase, runner: Runner) -> Reading | None:
    """Splitting gives a quantile that the episodes are too few for. None if that fails too."""
    job, kind, delta = case.fresh.job, case.objective.regret, case.objective.statistic.delta
    (value, ends), split = sampled(case), case.split
    if split is None and delta is not None and None in (value, *ends):
        tail = Tail(job, kind, runner, default_max_rounds(job))
        split = Split.of(tail, delta).held_to(case.fresh[kind])
    if split is not None:
        value, ends = split.quantile, split.interval
    if value is None:
        return None
    low, high = widened(value, ends, case.luck(value))
    if low is None or high is None:
        return None
    return Reading(job.problem, job.adversary.label, delta or 1.0, value, low, high)


def difference(first: WorstCase, second: WorstCase) -> tuple[float, Interval]:
    """The first figure less the second, with its 95% interval. Both must have a figure."""
    (one, (low, high)), (other, (other_low, other_high)) = sampled(first), sampled(second)
    assert one is not None
    assert other is not None
    if first.objective.statistic.delta is None:
        kind = first.objective.regret
        paired = first.fresh[kind] - second.fresh[kind]
        gap, ends = float(paired.mean()), mean_interval(paired)
    else:  # Quantiles cannot be paired, so this spans both of their intervals.
        gap = one - other
        ends = (
            None if low is None or other_high is None else low - other_high,
            None if high is None or other_low is None else high - other_low,
        )
    luck = 0.0 if first is second else math.hypot(first.luck(one), second.luck(other))
    return gap, widened(gap, ends, luck)


def values_and_errors(readings: list[Reading]) -> tuple[Array, Array]:
    """The errors are standard errors, as the intervals imply them."""
    rows = [(reading.value, (reading.high - reading.low) / 3.92) for reading in readings]
    values, errors = np.array(rows).reshape(-1, 2).T
    return values, errors
