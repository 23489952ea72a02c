"""Regret as one number with its 95% interval, for each point of a growth law."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bco_gym.analysis.statistics import mean_interval, quantile
from bco_gym.arrays import Array
from bco_gym.problem import Problem, Regret
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner
from bco_gym.runs.tails import Tail, default_max_rounds

MEAN = 1.0
"""The δ that stands for the mean, as it does in the bounds."""


@dataclass(frozen=True)
class Reading:
    problem: Problem
    attack: str
    delta: float
    value: float
    """The (1 - δ)-quantile, or the mean."""
    low: float
    high: float


def sampled(outcome: Outcome, kind: Regret, delta: float) -> Reading | None:
    """None where the episodes are too few to give both ends of the interval."""
    sample = outcome[kind]
    if delta == MEAN:
        return _reading(outcome.job, delta, float(sample.mean()), mean_interval(sample))
    return _reading(outcome.job, delta, *quantile(sample, delta))


def read(
    outcome: Outcome, kind: Regret, deltas: Sequence[float], runner: Runner
) -> dict[float, Reading | None]:
    """Each quantile, or without any the mean. Splitting gives what the episodes are too few for."""
    found = {delta: sampled(outcome, kind, delta) for delta in deltas or [MEAN]}
    if rare := [delta for delta in deltas if not found[delta]]:
        found |= {reading.delta: reading for reading in _split(outcome.job, kind, runner, rare)}
    return found


def _split(job: Job, kind: Regret, runner: Runner, deltas: Sequence[float]) -> list[Reading]:
    """By particle splitting. A δ that the particles do not reach is left out."""
    tail = Tail(job, kind, runner, default_max_rounds(job))
    tail.estimate(levels=sorted(deltas, reverse=True))
    readings = (_reading(job, delta, *tail.quantile(delta)) for delta in deltas)
    return [reading for reading in readings if reading]


def values_and_errors(readings: Sequence[Reading]) -> tuple[Array, Array]:
    """The errors are standard errors, as the intervals imply them."""
    rows = [(reading.value, (reading.high - reading.low) / 3.92) for reading in readings]
    values, errors = np.array(rows).reshape(-1, 2).T
    return values, errors


def _reading(
    job: Job, delta: float, value: float | None, ends: tuple[float | None, float | None]
) -> Reading | None:
    low, high = ends
    if value is None or low is None or high is None:
        return None
    return Reading(job.problem, job.adversary.label, delta, value, low, high)
