"""The options and steps of `growth`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bco_gym.adversaries.gambler import gamblers
from bco_gym.analysis.laws import Laws
from bco_gym.analysis.verdict import PLAIN_SAMPLING_DOWN_TO
from bco_gym.commands.function import command
from bco_gym.commands.growth.ladder import given_values, usual_values
from bco_gym.commands.growth.result import SYMBOLS, Charts, GrowthResult, Law, Point, summary
from bco_gym.commands.options import Bounded, Stored, budget, changed_options, command_line, several
from bco_gym.commands.stored import open_run, publish
from bco_gym.errors import InputError, one_of
from bco_gym.loading.players import load_adversary, load_learner, told_apart
from bco_gym.problem import Regret, regret_named
from bco_gym.report.exports import problem_options
from bco_gym.runs.jobs import MAX_EPISODES
from bco_gym.runs.runner import Runner
from bco_gym.runs.worst import WorstCase
from bco_gym.sweeps import readings
from bco_gym.sweeps.entries import Entry, distinct_problems, refusal
from bco_gym.sweeps.readings import Reading
from bco_gym.sweeps.suite import usual_attacks
from bco_gym.sweeps.sweep import Sweep

_EPISODES_BEYOND = 4.75
"""So many are expected beyond a quantile, which gives its interval an upper end."""


@dataclass(frozen=True, kw_only=True)
class GrowthOptions(Stored, Bounded):
    learner: object = ()
    """May be given several times, each with ,label=NAME if you like. ogd-two-point by default,
    and shamir where μ = 0."""
    vary: str = "horizon"
    """horizon, dim, lipschitz, mu or delta."""
    values: str | Sequence[float] = ()
    """Its values, as in 256,1024,4096. By default five: T/16 to T, d = 2 to 32, G to 4G, μ/4 to μ,
    or δ = 0.001 to 0.1."""
    adversary: object = ()
    """May be given several times. These replace the usual attacks, as in `compare`."""
    regret: str = "hindsight"
    """hindsight or fixed."""
    statistic: str | None = None
    """mean, or quantile for the (1 - δ)-quantile. The mean by default, unless δ is varied."""
    episodes: int | None = None
    """Fresh episodes at each value: 256 by default, and enough for δ where it is a quantile."""
    tune_rounds: int | None = None
    """Rounds for tuning an attack against each learner at each value: 2e6. 0 turns it off."""


@command(GrowthOptions, summary)
def growth(options: GrowthOptions) -> GrowthResult:
    """Fit how each learner's worst-case regret grows with T, d, G, μ or δ."""
    plan = Plan.of(options)
    law = [options.vary, plan.values, plan.deltas, plan.bounds()]
    config = plan.sweep.config(plan.entries) | {"law": law}
    with open_run("growth", options, config) as runner:
        cases: dict[str, list[WorstCase]] = {}
        for entry, case in plan.sweep.play(plan.entries, runner).items():
            cases.setdefault(entry.learner.label, []).append(case)
        laws = [plan.law(learner, own, runner) for learner, own in cases.items()]
        if all(law.error for law in laws):
            raise InputError(laws[0].error)
        statistic = "quantile" if plan.deltas else "mean"
        result = GrowthResult(statistic, options.delta, plan.held(), laws)
        repeat = command_line("growth", changed_options(options))
        return publish(runner.folder, result, Charts(repeat))


@dataclass(frozen=True)
class Plan:
    """The options, checked and with their defaults settled."""

    options: GrowthOptions
    values: list[float]
    deltas: list[float]
    """Those whose quantiles are read. Without any, means are."""
    entries: list[Entry]
    sweep: Sweep

    @classmethod
    def of(cls, options: GrowthOptions) -> "Plan":
        varied, delta = one_of("--vary", options.vary, SYMBOLS), options.yardstick.delta
        if given := several(options.values):
            values = given_values(varied, given)
        else:
            values = usual_values(varied, options.problem(), options.dim, delta)
        known = ("quantile",) if varied == "delta" else ("mean", "quantile")
        statistic = one_of(f"statistic for {varied}", options.statistic or known[0], known)
        deltas = values if varied == "delta" else [delta] if statistic == "quantile" else []
        sampled = [delta for delta in deltas if delta >= PLAIN_SAMPLING_DOWN_TO]
        usual = max(256, math.ceil(_EPISODES_BEYOND / min(sampled, default=1)))
        episodes = budget("episodes", options.episodes, usual, least=2, most=MAX_EPISODES)
        screening = min(episodes, 128 if deltas else 64)
        sweep = Sweep(
            episodes=episodes,
            screening_episodes=screening,
            tune_rounds=budget("tune_rounds", options.tune_rounds, 2_000_000, least=0),
            regret=regret_named(options.regret),
            seed=options.seed,
            vectorise=options.vectorise,
            top_share=0.05 if deltas else 1.0,
        )
        return cls(options, values, deltas, _entries(options, values), sweep)

    def held(self) -> str:
        """The problem, without what varies."""
        first = self.entries[0]
        setting = replace(first.setting.setting(), dim=len(first.problem.domain.anchor))
        words = problem_options(setting.describe())
        return " ".join(word for word in words if not word.startswith(f"{self.options.vary}="))

    def bounds(self) -> list[float | None]:
        """The user's own, at each value."""
        yardstick, first = self.options.yardstick, self.entries[0]
        if self.options.vary == "delta":
            return [replace(yardstick, delta=x).bounds(first.problem).own for x in self.values]
        own = [entry for entry in self.entries if entry.learner.label == first.learner.label]
        return [yardstick.bounds(entry.problem).own for entry in own]

    def law(self, learner: str, cases: list[WorstCase], runner: Runner) -> Law:
        """A learner that failed at any value gets no law, as the rest could flatter it."""
        kind, varied = self.sweep.regret, self.options.vary
        if errors := [str(case.error) for case in cases if case.error]:
            return Law(learner, varied, kind, None, (None, None), None, [], None, errors[0])
        read = [reading for case in cases for reading in self._read(case, kind, runner)]
        known = [row for row in zip(self.values, read, self.bounds(), strict=True) if row[1]]
        points = [Point(x, r.value, (r.low, r.high), r.attack, own) for x, r, own in known if r]
        x = np.array([point.x for point in points])
        fits = Laws.fit(x, *readings.values_and_errors([reading for reading in read if reading]))
        power, ends = fits.power if fits else (None, (None, None))
        return Law(learner, varied, kind, power, ends, fits.best if fits else None, points, fits)

    def _read(self, case: WorstCase, kind: Regret, runner: Runner) -> list[Reading | None]:
        """An attack that aims at one quantile shows in no screening, so each δ gets its own."""
        worst = case.worst[kind]
        found = readings.read(worst, kind, self.deltas, runner)
        for delta in () if several(self.options.adversary) else self.deltas:
            for attack in map(load_adversary, gamblers(worst.job.problem, kind, delta)):
                [outcome] = runner.play("Gambling", [replace(worst.job, adversary=attack)])
                both = found[delta], readings.read(outcome, kind, [delta], runner)[delta]
                found[delta] = max(filter(None, both), key=lambda r: r.value, default=None)
        return list(found.values())


def _entries(options: GrowthOptions, values: list[float]) -> list[Entry]:
    base = options.setting()
    changes = [{}] if options.vary == "delta" else [{options.vary: value} for value in values]
    problems = distinct_problems(replace(base, **change) for change in changes)  # type: ignore[arg-type]
    named = several(options.learner) or [problems[0][1].standard_learner]
    learners, entries = told_apart(map(load_learner, named)), []
    for setting, problem in problems:
        names = several(options.adversary) or usual_attacks(problem)
        attacks = options.load_all("adversary", names, problem)
        for learner in learners:
            if error := refusal(learner, problem):
                raise error
            entries.append(Entry(setting, problem, learner, attacks))
    return entries
