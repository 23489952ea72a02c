"""The curves of a tail and of its bounds, as they are stored for a page to draw."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bco_gym.analysis.bounds import Yardstick
from bco_gym.arrays import Array
from bco_gym.errors import InputError
from bco_gym.optimum.ceiling import ceilings
from bco_gym.optimum.tail_plan import LEAST_DELTA
from bco_gym.plumbing import files
from bco_gym.problem import PerRegret, Problem, Regret
from bco_gym.runs.jobs import Job
from bco_gym.runs.tails import Tail


@dataclass(frozen=True)
class Survival:
    """The probability p of a regret above x, with its 95% band where it has one."""

    x: list[float]
    p: list[float]
    low: list[float] | None = None
    high: list[float] | None = None

    @classmethod
    def sampled(cls, sample: Array) -> "Survival":
        ranks = np.unique(np.geomspace(1, len(sample), 120).round().astype(int))
        return cls(np.sort(sample)[-ranks].tolist(), (ranks / len(sample)).tolist())

    @classmethod
    def split(cls, tail: Tail) -> "Survival":
        reach = [rung.center + side * rung.spread for rung in tail.rungs for side in (-3, 3)]
        grid = np.linspace(min(reach), max(reach), 120).tolist() if reach else []
        rows = [(p.threshold, p.probability, *p.ci) for p in map(tail.point, grid) if p.probability]
        return cls(*np.array(rows).reshape(-1, 4).T.tolist())

    @classmethod
    def ceiling(cls, job: Job, regret: Regret, least: float) -> "Survival | None":
        """The worst tail that tilts can give the job's learner, where it can be computed."""
        deltas = np.geomspace(0.5, max(min(least, 0.1), LEAST_DELTA), 40).tolist()
        found = ceilings(job.problem, job.learner.player, regret, deltas)
        known = [x for x in found if x is not None]
        return cls(known, deltas[: len(known)]) if known else None


Curves = dict[str, list[float]]


class BoundCurves(PerRegret[Curves]):
    """For each regret, each bound by its name, at each of the probabilities p."""

    def __init__(self, p: list[float], **curves: Curves) -> None:
        super().__init__(**curves)
        self.p = p

    def to_json(self) -> dict[str, Any]:
        return {**self, "p": self.p}

    @classmethod
    def from_json(cls, document: dict[str, Any], entry_type: Any = Curves) -> Self:
        curves = dict(document)
        p = files.convert(curves.pop("p", None), list[float])
        return cls(p, **PerRegret.from_json(curves, entry_type))


def bound_curves(problem: Problem, yardstick: Yardstick, least: float) -> BoundCurves:
    deltas, found = [], []
    for delta in sorted({*np.geomspace(0.999, least, 12).tolist(), yardstick.delta}, reverse=True):
        with suppress(InputError):  # A formula with log(log(1/δ)) has no value near δ = 1.
            found.append(replace(yardstick, delta=delta).bounds(problem))
            deltas.append(delta)

    def curves(kind: Regret) -> Curves:
        return {name: [bounds.on(kind)[name] for bounds in found] for name in found[0].on(kind)}

    return BoundCurves(deltas, **PerRegret.of(curves, problem.regrets))
