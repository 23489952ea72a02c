"""Rare tails by particle splitting, with the selection and the effort set from pilot runs.

Pilots climb a ladder of selection pressures, each pushing regret a little further than the last.
Every threshold then gets the rung that suits it, and independent repeats there give the interval.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from bco_gym.analysis.bounds import round_limit
from bco_gym.analysis.splitting import STRIDE, Experiment, Selection, populate
from bco_gym.analysis.statistics import Interval, clopper_pearson, half_width, standard_error
from bco_gym.arrays import Array
from bco_gym.loading.copies import check_copies
from bco_gym.plumbing.brief import Brief
from bco_gym.plumbing.progress import progress
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Adversary, Learner
from bco_gym.runs.budget import Budget
from bco_gym.runs.estimate import Games
from bco_gym.runs.jobs import Job
from bco_gym.runs.runner import Runner

SMALLEST = 1e-30
_MOST_PILOTS = 30
_LEAST_REPEATS, _REPEATS, _MOST_REPEATS = 8, 24, 192
_TARGET_ERROR = 0.1
_COPYING = 1.5
"""Selecting and copying particles makes their games about so many times as long."""

Population = dict[str, Array]


@dataclass(frozen=True)
class Point(Brief):
    threshold: float
    """The regret x."""
    probability: float | None
    """The estimate of P(regret > x), where there is one."""
    ci: Interval
    """Its 95% interval."""
    status: str
    """`ok`, `impossible` (above γT), `unreached`, `degenerate` or `out of rounds`."""
    repeats: int = 0
    """The number of independent repeats behind the estimate."""


@dataclass
class Rung:
    """One selection pressure, with its pilot run and the independent repeats made under it."""

    selection: Selection
    pilot: Population
    repeats: list[Population] = field(default_factory=list)
    _suitabilities: dict[float, float] = field(default_factory=dict)
    """Each new rung has the same thresholds asked about again."""

    @property
    def center(self) -> float:
        return float(self.pilot["center"])

    @property
    def spread(self) -> float:
        return float(self.pilot["spread"])

    def suitability(self, threshold: float) -> float:
        """The effective number of the pilot's particles beyond the threshold."""
        if threshold not in self._suitabilities:
            weights = self.pilot["weights"][self.pilot["regrets"] > threshold]
            self._suitabilities[threshold] = _effective_size(weights)
        return self._suitabilities[threshold]

    def suffices(self, threshold: float) -> bool:
        return self.suitability(threshold) >= max(24, len(self.pilot["weights"]) / 50)

    def follows(self, below: "Rung") -> bool:
        """False where it leapt too far, or disagrees with the rung below about their overlap.

        A population that is pushed too hard loses its ancestors, and then reads far too low.
        """
        if max(self.center - below.center, self.spread) > 3 * below.spread:
            return False
        overlap = below.center + below.spread / 2
        ours, theirs = _weight_beyond(self.pilot, overlap), _weight_beyond(below.pilot, overlap)
        slack = 1.5 + 40 / math.sqrt(len(self.pilot["weights"]))
        return theirs / slack <= ours <= theirs * slack or not theirs


def decades(least: float) -> list[float]:
    """0.1, 0.01 and so on. The last lies a little beyond `least`, as pilots place it roughly."""
    return [10.0**-k for k in range(1, math.ceil(-math.log10(least) - 1e-9))] + [0.6 * least]


def default_max_rounds(job: Job) -> int:
    return Budget.of(job.problem, job.dry_run.learner, job.dry_run.adversary).splitting_rounds


def splitting_games(
    problem: Problem,
    learner: Learner[Any],
    adversary: Adversary,
    levels: Sequence[float],
    max_rounds: int,
) -> Games:
    """What a `Tail` is likely to play for these probabilities."""
    particles = _particles(problem, learner.batched and adversary.batched)
    rungs = _expected_rungs(min(levels))
    populations = rungs + _REPEATS * min(rungs - 1, len(levels))
    episodes = min(particles * populations, max_rounds / problem.horizon)
    return Games(problem, learner, [adversary], episodes, particles, effort=_COPYING)


def _particles(problem: Problem, batched: bool) -> int:
    return (4096 if problem.horizon * problem.dim <= 2**14 else 1024) if batched else 256


def _expected_rungs(level: float) -> float:
    """As many as a bell curve would need."""
    return 2 + math.sqrt(-2 * math.log(level)) / STRIDE


class Tail:
    """P(regret > x) for a job's players. `estimate` does the work, and the rest reads it."""

    def __init__(self, job: Job, regret: Regret, runner: Runner, max_rounds: int) -> None:
        match, horizon = job.dry_run, job.problem.horizon
        check_copies(job.problem, match.learner, match.adversary)
        particles = min(_particles(job.problem, match.batched), match.capacity())
        players = match.learner.roughly(), match.adversary.roughly()
        self.experiment = Experiment(job.problem, *players, regret, job.seed, particles)
        self.job, self.runner, self.max_rounds = job, runner, max_rounds
        self.cost = particles * horizon
        self.rungs: list[Rung] = []
        self.climbed: tuple[float, float] | None = None
        self.rounds = 0
        self.rounds_wanted = 0
        """Where `max_rounds` cut the work short: about how many rounds it would take in all."""

    def estimate(
        self,
        thresholds: Sequence[float] = (),
        levels: Sequence[float] = (),
        enough: Callable[[], bool] = lambda: False,
    ) -> list[float]:
        """Work towards these thresholds and probabilities. Returns thresholds for the latter.

        Repeats are added until each probability is known to a tenth, or the caller has `enough`.
        """
        thresholds = [x for x in thresholds if not self._impossible(x)]
        self._climb(max(thresholds, default=-math.inf), min(levels, default=1.0))
        found = [x for level in levels if (x := self._locate(level)) is not None]
        wanted = [x for x in (*thresholds, *found) if self._rung(x) is not None]
        needs = {self._index(x): _REPEATS for x in wanted}
        while self._repeat(needs) and not enough():
            needs = {}
            for x in wanted:
                samples = _samples(self._rung(x), x)
                if samples.any() and _relative_error(samples) > _TARGET_ERROR:
                    needs[self._index(x)] = min(_MOST_REPEATS, 2 * len(samples))
        return found

    def scout(self, level: float) -> float | None:
        """Roughly where the tail has this probability, from the pilots alone."""
        self._climb(-math.inf, level)
        return self._locate(level)

    def point(self, threshold: float, level: float | None = None) -> Point:
        """Given an estimated `level` near this threshold, it reads the rung of that level."""
        if self._impossible(threshold):
            return Point(threshold, 0.0, (0.0, 0.0), "impossible")
        near = None if level is None else self._locate(level)
        rung = self._rung(threshold if near is None else near)
        return self._read(rung, threshold)

    def _read(self, rung: Rung | None, threshold: float) -> Point:
        samples = _samples(rung, threshold)
        size = len(samples)
        if rung is None or size < _LEAST_REPEATS:
            status = "out of rounds" if self.rounds_wanted else "unreached"
            return Point(threshold, None, (None, None), status, size)
        if _effective_size(samples) < max(5, size / 4):  # A few repeats carry the whole estimate.
            return Point(threshold, None, (None, None), "degenerate", size)
        mean = min(1.0, float(samples.mean()))
        if rung.selection.pressure == 0:
            episodes = size * self.experiment.particles
            limits = clopper_pearson(round(mean * episodes), episodes, 0.025, 0.025)
            return Point(threshold, mean, limits, "ok", size)
        # On the log scale, as the repeats are skewed to the right.
        factor = math.exp(half_width(_relative_error(samples), size))
        return Point(threshold, mean, (mean / factor, min(1.0, mean * factor)), "ok", size)

    def quantile(self, delta: float) -> tuple[float | None, Interval]:
        """The (1 - δ)-quantile, with the thresholds whose limits lie on either side of δ."""
        guess = self._locate(delta)
        if guess is None or (rung := self._rung(guess)) is None:
            return None, (None, None)
        grid = guess + rung.spread * np.linspace(-1, 1, 401)
        points = [self._read(rung, float(x)) for x in grid]
        known = [(p.threshold, p.probability, *p.ci) for p in points if p.status == "ok"]
        if not known:
            return None, (None, None)
        x, probability, low, high = np.array(known, dtype=np.float64).T
        crossed = (probability <= delta).any() and (probability > delta).any()
        return float(x[probability <= delta][0]) if crossed else None, (
            float(x[low > delta][-1]) if (low > delta).any() else None,
            float(x[high <= delta][0]) if (high <= delta).any() else None,
        )

    def _climb(self, threshold: float, level: float) -> None:
        if self.climbed == (threshold, level):
            return
        self.climbed, self.rungs, selection = (threshold, level), [], Selection()
        expected, retried = _expected_rungs(level if level < 1 else 1e-6), False
        with progress("Finding the way into the tail", expected) as advance:
            for attempt in range(_MOST_PILOTS):
                if self.rounds + self.cost > self.max_rounds:
                    self.rounds_wanted = self.rounds + self.cost * (round(expected) + 2 * _REPEATS)
                    return
                [pilot] = self._populations("", [(selection, f"pilot {attempt}")], learn=True)
                rung, below = Rung(selection, pilot), self.rungs[-1] if self.rungs else None
                advance(1)
                if below and not rung.follows(below):
                    # If less pressure has not helped, the new guide is at fault.
                    kept = below.selection if retried and below.selection.pressure else selection
                    pressure = (selection.pressure + below.selection.pressure) / 2
                    selection, retried = replace(kept, pressure=pressure), True
                    continue
                self.rungs.append(rung)
                retried = False
                goals = threshold, self._locate(level) if level < 1 else -math.inf
                reached = all(
                    x is not None and any(r.suffices(x) for r in self.rungs) for x in goals
                )
                if reached or not rung.spread or _weight_beyond(pilot, rung.center) < SMALLEST:
                    return
                selection = Selection(float(pilot["next_pressure"]), pilot["guide"])

    def _repeat(self, needs: dict[int, int]) -> bool:
        """Bring each rung to its number of repeats. False if none was due, or rounds ran out."""
        tasks = sorted(
            (repeat, index)
            for index, number in needs.items()
            for repeat in range(len(self.rungs[index].repeats), number)
        )
        affordable = (self.max_rounds - self.rounds) // self.cost
        if len(tasks) > affordable:
            self.rounds_wanted = max(self.rounds_wanted, self.rounds + self.cost * len(tasks))
        paid = tasks[:affordable]
        specs = [(self.rungs[i].selection, f"rung {i} repeat {k}") for k, i in paid]
        for (_, index), population in zip(paid, self._populations("Splitting", specs), strict=True):
            self.rungs[index].repeats.append(population)
        return 0 < len(tasks) <= affordable

    def _populations(
        self, label: str, specs: list[tuple[Selection, str]], learn: bool = False
    ) -> list[Population]:
        self.rounds += self.cost * len(specs)
        name = f"{self.job.key} {self.experiment.regret}"
        pieces = {
            f"{name} {purpose} {selection.pressure!r}": partial(
                populate, self.experiment, selection, purpose, learn
            )
            for selection, purpose in specs
        }
        return self.runner.compute(
            label, pieces, 2 * self.job.dry_run.seconds(self.experiment.particles)
        )

    def _impossible(self, threshold: float) -> bool:
        problem = self.job.problem
        return self.job.dry_run.certified and threshold >= round_limit(problem) * problem.horizon

    def _index(self, threshold: float) -> int:
        """The gentlest rung that suffices, as too weak a push is safe and too hard a one is not."""
        for index, rung in enumerate(self.rungs):
            if rung.suffices(threshold):
                return index
        return int(np.argmax([rung.suitability(threshold) for rung in self.rungs]))

    def _rung(self, threshold: float) -> Rung | None:
        rung = self.rungs[self._index(threshold)] if self.rungs else None
        return rung if rung and rung.suitability(threshold) >= 2 else None

    def _locate(self, level: float) -> float | None:
        """Where the pilots put this probability."""
        marks = [np.quantile(rung.pilot["regrets"], np.linspace(0, 1, 201)) for rung in self.rungs]
        for x in np.unique(marks).tolist():
            if (rung := self._rung(x)) and _weight_beyond(rung.pilot, x) <= level:
                return float(x)
        return None


def _weight_beyond(population: Population, threshold: float) -> float:
    return float(population["weights"][population["regrets"] > threshold].sum())


def _samples(rung: Rung | None, threshold: float) -> Array:
    return np.array([_weight_beyond(repeat, threshold) for repeat in rung.repeats] if rung else [])


def _effective_size(weights: Array) -> float:
    """Kish's effective sample size."""
    shares = weights / weights.max() if weights.any() else weights
    return float(shares.sum() ** 2 / (shares**2).sum()) if shares.any() else 0.0


def _relative_error(samples: Array) -> float:
    return standard_error(samples / samples.mean()) or 0.0
