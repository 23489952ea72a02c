"""Where δ is beyond direct sampling: the worst tail by splitting, and what it says of the bound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bco_gym.analysis.statistics import Interval, quantile
from bco_gym.analysis.verdict import Evidence
from bco_gym.arrays import Array
from bco_gym.report.text import number
from bco_gym.runs.runner import Runner
from bco_gym.runs.tails import Tail
from bco_gym.search.objective import Objective
from bco_gym.search.trials import Trial

_WIDTH = 0.02
"""A quantile is known well enough once its interval is no wider than this share of it."""
_CLEARANCE = 3
"""But it must then lie so many widths from the bound, or more repeats might change the verdict."""


@dataclass(frozen=True)
class Split:
    """The (1 - δ)-quantile of one regret under one attack."""

    tail: Tail
    delta: float
    quantile: float | None
    interval: Interval
    refuted_by: float | None = None
    """A sampled episode so far above the estimate that the estimate is withdrawn."""

    @classmethod
    def of(cls, tail: Tail, delta: float, bound: float | None = None) -> "Split":
        """Without a `bound`, the figure may become one, so it gets the full number of repeats."""
        tail.estimate(levels=[delta], enough=partial(_is_clear, tail, delta, bound))
        if tail.rungs and not tail.rungs[0].spread:  # Regret does not vary.
            only = tail.rungs[0].center
            return cls(tail, delta, only, (only, only + 1e-6 * max(1, abs(only))))
        return cls(tail, delta, *tail.quantile(delta))

    def held_to(self, sample: Array) -> "Split":
        """Splitting follows regret as it builds up, so it misses a failure from nowhere."""
        most, least, (low, high) = float(sample.max()), _least(sample, self.delta), self.interval
        if high is None or max(most - high, 4 * (least - high)) <= high - np.median(sample):
            return replace(self, interval=(least if low is None else low, high))
        return Split(self.tail, self.delta, None, (least, None), most)

    def weigh(self, sampled: Evidence, bound: float) -> Evidence:
        """`sampled` is the gravest evidence that direct sampling found, under any attack."""
        if sampled.verdict == "exceeds":
            return sampled
        tail, delta, (low, high) = self.tail, self.delta, self.interval
        evidence = replace(sampled, method="splitting", episodes_needed=None)
        at_bound = tail.point(bound)
        if at_bound.status == "impossible":
            return replace(evidence, verdict="likely", limits=(0.0, 0.0))
        # Whatever holds beyond a threshold above the bound holds beyond the bound.
        beyond = [tail.point(low, delta)] if low is not None and low >= bound else []
        if (least := max(point.ci[0] or 0.0 for point in (at_bound, *beyond))) > delta:
            attack = tail.job.adversary.label
            return replace(evidence, verdict="exceeds", limits=(least, 1.0), attack=attack)
        if sampled.above:
            return sampled
        if high is not None and high <= bound:
            most = tail.point(high, delta).ci[1] or delta
            return replace(evidence, verdict="likely", limits=(0.0, most))
        return replace(evidence, verdict="inconclusive", note=self._obstacle())

    def _obstacle(self) -> str:
        if self.refuted_by is not None:
            return (
                f"One episode ended at {number(self.refuted_by)}, far beyond the tail that "
                "splitting found, so only more --episodes can decide."
            )
        if self.tail.rounds_wanted:
            return f"Going on would take about --max-rounds {self.tail.rounds_wanted:.1e}."
        if self.quantile is None:
            return "The particles degenerated or could not reach that far into the tail."
        return "The quantile's interval does not settle its side of the bound."


def _is_clear(tail: Tail, delta: float, bound: float | None) -> bool:
    """A steep tail fixes its quantile long before it fixes the probability there."""
    if bound is None:
        return False
    figure, (low, high) = tail.quantile(delta)
    if figure is None or low is None or high is None:
        return False
    width = high - low
    return width <= _WIDTH * abs(figure) and _CLEARANCE * width <= max(low - bound, bound - high)


def worst_tail(
    trials: Sequence[Trial], objective: Objective, max_rounds: int, runner: Runner
) -> tuple[Trial, Split]:
    """Tails cross, so pilots follow every attack that could be the worst at δ."""
    kind, delta, bounds = objective.regret, objective.statistic.delta, dict(objective.bounds)
    assert delta is not None
    scouted: list[tuple[float, Trial, Tail]] = []
    for trial in sorted(trials, key=lambda trial: trial.reach(kind, delta), reverse=True):
        if scouted and trial.reach(kind, delta) <= max(place for place, *_ in scouted):
            break
        tail = Tail(trial.job, kind, runner, max_rounds)
        places = tail.scout(delta), _least(trial[kind], delta), *(r.center for r in tail.rungs)
        scouted.append((max(place for place in places if place is not None), trial, tail))
    _, trial, tail = max(scouted, key=lambda entry: entry[0])
    # Where only another regret is judged, no verdict can rest on this one.
    bound = bounds.get(kind, math.inf) if bounds else None
    return trial, Split.of(tail, delta, bound).held_to(trial[kind])


def _least(sample: Array, delta: float) -> float:
    """What direct sampling shows the quantile to be at least."""
    low = quantile(sample, delta)[1][0]
    return float(sample.min()) if low is None else low
