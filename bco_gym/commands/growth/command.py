"""The options and steps of `growth`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from bco_gym.analysis.laws import Laws
from bco_gym.analysis.rates import Rate
from bco_gym.commands.function import command
from bco_gym.commands.growth.ladder import given_values, usual_values
from bco_gym.commands.growth.result import (
    OPTION,
    SYMBOLS,
    Charts,
    GrowthResult,
    Law,
    Point,
    headline,
    rows,
    summary,
)
from bco_gym.commands.growth.saturation import idle_regrets, is_saturated, stands_still
from bco_gym.commands.options import changed_options, command_line, several
from bco_gym.commands.stored import open_run, publish, report_figures
from bco_gym.commands.sweeping import SweepOptions, attack_folder, entries_on, succeeded
from bco_gym.commands.view import View
from bco_gym.errors import InputError, count, one_of
from bco_gym.loading.players import load_learner, told_apart
from bco_gym.loading.variants import Variants
from bco_gym.problem import MOVING
from bco_gym.report.exports import problem_options
from bco_gym.report.text import liberty_notes
from bco_gym.runs.estimate import REPORT, Workload
from bco_gym.runs.results import ProblemFacts
from bco_gym.runs.runner import Runner
from bco_gym.search.workload import idle_games
from bco_gym.search.worst_case import WorstCase
from bco_gym.sweeps import readings
from bco_gym.sweeps.entries import Entry, distinct_problems, refusal
from bco_gym.sweeps.sweep import Sweep


@dataclass(frozen=True, kw_only=True)
class GrowthOptions(SweepOptions):
    learner: object = ()
    """A learner, named as in `stress`. May be given several times. The default is ogd-two-point, or
    shamir where μ = 0."""
    vary: str = "horizon"
    """What to vary: horizon, dim, lipschitz, mu, delta, noise, loss-bound, variation-bound,
    switches, path-length or window, each also by its symbol, or option:NAME for an option of the
    learner."""
    values: str | Sequence[float] = ()
    """Its values, as in 256,1024,4096. By default five: T/16 to T, d = 2 to 32, G to 4G, μ/4 to μ,
    δ = 0.001 to 0.1, σ/16 to σ, S = 4 to 64, P = 8D to 128D, or B/16 to B."""
    adversary: object = ()
    """Attacks that replace the usual ones, as in `compare`. May be given several times."""
    regret: str | None = None  # type: ignore[assignment]
    """The regret: hindsight, switching, dynamic or interval, or fixed or pseudo, which are against
    the worst comparator unless you give one. It is hindsight by default, unless S, P or B is
    varied."""
    bound: object = ()
    """A rate to judge, whose constants do not matter: a formula as in `stress`, such as log(T). It
    may also use the name of an option that is varied. Add ,label=NAME to name it. With
    ,learner=LABEL it is for that learner alone, and may be given once for each."""
    statistic: str | None = None
    """What to measure: mean, or quantile for the (1 - δ)-quantile. It is the mean by default,
    unless δ is varied."""
    episodes: int | None = None
    """Fresh episodes at each value: 256 by default, and enough for δ where it is a quantile."""
    tune_rounds: int | None = None
    """The most rounds that the search for attacks may play, for each learner and value: as many as
    in `stress` by default. 0 turns it off."""


@command(GrowthOptions, View(summary, headline, rows, report_figures))
def growth(options: GrowthOptions) -> GrowthResult:
    """Fit how each learner's worst-case regret grows with T, d, G, μ or δ."""
    repeat, plan = command_line("growth", changed_options(options)), Plan.of(options)
    options = plan.options
    law = [
        options.vary,
        plan.values,
        plan.statistic,
        options.delta,
        *map(plan.bounds, plan.learners),
    ]
    config = plan.sweep.config(plan.entries) | {"law": law}
    with open_run("growth", options, config) as runner:
        cases: dict[str, list[WorstCase | InputError]] = {}
        found = plan.sweep.play(plan.entries, runner, _besides(plan))
        for learner, case in zip(cycle(plan.learners), found):
            cases.setdefault(learner, []).append(case)
        errors = {learner: _first_error(own) for learner, own in cases.items()}
        if all(errors.values()):
            raise InputError(next(iter(errors.values())))
        idle = idle_regrets(plan.sweep, plan.ladder, runner)
        laws = [plan.law(learner, own, idle, runner) for learner, own in cases.items()]
        played = [case for own in cases.values() for case in own if isinstance(case, WorstCase)]
        result = GrowthResult(
            plan.statistic,
            options.delta,
            plan.held(),
            laws,
            problems=[ProblemFacts.of(entry.problem) for entry in plan.ladder],
            bound=str(shared) if (shared := options.yardstick.formula) else None,
            certified=all(case.fresh.job.dry_run.certified for case in played),
            from_minimize=liberty_notes(
                (c.fresh.job.learner.label, c.fresh.liberties) for c in played
            ),
        )
        return publish(options, runner.folder, result, Charts(repeat))


def _besides(plan: "Plan") -> Workload:
    for entry in plan.ladder:
        yield from idle_games(entry.problem, entry.attacks)
    yield REPORT


@dataclass(frozen=True)
class Plan:
    """The options, checked and with their defaults settled."""

    options: GrowthOptions
    values: list[float]
    statistic: str
    learners: list[str]
    """Their labels, without an option that is varied."""
    entries: list[Entry]
    """Each learner's at the first value, then at the next, and so on."""
    sweep: Sweep

    @classmethod
    def of(cls, options: GrowthOptions) -> "Plan":
        if not options.vary.startswith(OPTION):
            names = {symbol: name for name, symbol in SYMBOLS.items()}
            name = names.get(options.vary, options.vary.replace("-", "_"))
            options = replace(options, vary=one_of("--vary", name, (*SYMBOLS, f"{OPTION}NAME")))
        options = _with_regret(options)
        varied, delta = options.vary, options.yardstick.delta
        if given := several(options.values):
            values = given_values(varied, given)
        else:
            # The limit that is varied may not have been given.
            unset = varied in ("switches", "path_length") and getattr(options, varied) is None
            problem = (replace(options, **{varied: 0}) if unset else options).problem()  # type: ignore[arg-type]
            values = usual_values(varied, problem, options.dim, delta)
        usual = ("quantile",) if varied == "delta" else ("mean", "quantile")
        statistic = one_of(f"statistic for {varied}", options.statistic or usual[0], usual)
        if options.episodes is not None:
            count("episodes", options.episodes, least=2)
        sweep = Sweep(
            episodes=options.episodes,
            tune_rounds=options.tune_rounds,
            seed=options.seed,
            vectorise=options.vectorise,
        )
        labels, entries = _entries(options, values, statistic == "quantile", sweep.tune_rounds != 0)
        options.check_bounded(labels)
        return cls(options, values, statistic, labels, entries, sweep)

    @property
    def ladder(self) -> list[Entry]:
        """The first learner's entries, one for each value."""
        return self.entries[:: len(self.learners)]

    def held(self) -> str:
        """The problem, without what varies."""
        first = self.entries[0]
        setting = replace(first.setting.setting(), dim=len(first.problem.domain.anchor))
        words = problem_options(setting.describe())
        return " ".join(word for word in words if not word.startswith(f"{self.options.vary}="))

    def bounds(self, learner: str) -> list[float | None]:
        """The user's own on this learner, at each value."""
        yardstick, varied, bounds = (
            self.options.for_learner(learner).yardstick,
            self.options.vary,
            [],
        )
        for value, entry in zip(self.values, self.ladder, strict=True):
            option = {varied.removeprefix(OPTION): value} if varied.startswith(OPTION) else {}
            delta = entry.objective.statistic.delta or yardstick.delta
            bounds.append(replace(yardstick, delta=delta, symbols=option).bounds(entry.problem).own)
        return bounds

    def law(
        self,
        learner: str,
        cases: Sequence[WorstCase | InputError],
        idle: Sequence[float | None],
        runner: Runner,
    ) -> Law:
        """A learner that failed at any value gets no law, as the rest could flatter it."""
        kind, varied = self.options.regret_name, self.options.vary
        if error := _first_error(cases):
            return Law(learner, varied, kind, None, (None, None), None, [], None, error)
        points, known, unreached = [], [], []
        for x, case, bound, idle_regret in zip(
            self.values, succeeded(cases), self.bounds(learner), idle, strict=True
        ):
            if (reading := readings.read(case, runner)) is None:
                unreached.append(x)
                continue
            known.append(reading)
            points.append(
                Point(
                    x=x,
                    regret=reading.value,
                    ci=(reading.low, reading.high),
                    attack=reading.attack,
                    bound=bound,
                    idle=idle_regret,
                    attack_folder=attack_folder(case),
                    search=case.search,
                    search_failure=case.failure or None,
                    comparator=case.comparator,
                )
            )
        places, measured = np.array([p.x for p in points]), readings.values_and_errors(known)
        fits = Laws.fit(places, *measured)
        power, ends = fits.power if fits else (None, (None, None))
        law = Law(learner, varied, kind, power, ends, fits.best if fits else None, points, fits)
        law = replace(law, saturated=is_saturated(points), unreached=unreached)
        yardstick = self.options.for_learner(learner).yardstick
        if yardstick.formula is None:
            return law
        law = replace(law, bound=str(yardstick.formula), bound_label=yardstick.label)
        # A rate is about small μ and δ. For an option, it is about the end at which regret is high.
        falls = varied.startswith(OPTION) and bool(points) and points[0].regret > points[-1].regret
        order = slice(None, None, -1 if falls or varied in ("mu", "delta") else 1)
        columns = places, np.array([point.bound for point in points]), *measured
        rate = Rate.fit(*(column[order] for column in columns))
        # Before a learner has begun to learn, its regret is linear in T whatever its rate.
        too_early = law.saturated and not stands_still(points)
        unsure = rate is None or (rate.verdict == "exceeds" and too_early)
        return replace(
            law, rate=rate, verdict=rate.verdict if rate and not unsure else "inconclusive"
        )


def _with_regret(options: GrowthOptions) -> GrowthOptions:
    """S, P and B each belong to one regret, which varying them implies."""
    implied = next((kind for kind, limit in MOVING.items() if limit == options.vary), None)
    options = replace(options, regret=options.regret or implied or "hindsight")
    if implied not in (None, options.regret_name):
        raise InputError(f"--vary {SYMBOLS[options.vary]} goes with --regret {implied}.")
    return options


def _first_error(cases: Sequence[WorstCase | InputError]) -> str | None:
    return next((str(case) for case in cases if isinstance(case, InputError)), None)


def _entries(
    options: GrowthOptions, values: list[float], quantile: bool, searched: bool
) -> tuple[list[str], list[Entry]]:
    """The learners' labels, and their entries."""
    base, option = options.setting(), options.vary.removeprefix(OPTION)
    if options.regret_name not in MOVING:
        options.checked()
    if options.vary == "delta":
        [only] = distinct_problems([base])
        rungs = [(replace(options, delta=delta), *only) for delta in values]
    elif option != options.vary:
        # The search does not need the bound, which may use the option's name.
        rungs = [(replace(options, bound=None), *distinct_problems([base])[0])] * len(values)
    else:
        settings = (replace(base, **{options.vary: value}) for value in values)  # type: ignore[arg-type]
        rungs = [(options, *each) for each in distinct_problems(settings)]
    named = several(options.learner) or [rungs[0][2].standard_learner]
    given, entries = told_apart(map(load_learner, named)), []
    for value, (own, setting, problem) in zip(values, rungs, strict=True):
        learners = given
        if option != options.vary:
            variants = (Variants.of(each).with_options({option: value}) for each in named)
            learners = [
                replace(load_learner(variant), label=f"{learner.label} at {option}={value:g}")
                for variant, learner in zip(variants, given, strict=True)
            ]
        for learner in learners:
            if error := refusal(learner, problem):
                raise error
        entries += entries_on(own, setting, problem, learners, quantile=quantile, searched=searched)
    return [learner.label for learner in given], entries
