"""The options of `harden`, and the plan that they settle."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bco_gym.analysis.verdict import PLAIN_SAMPLING_DOWN_TO
from bco_gym.commands.compare.command import FieldOptions
from bco_gym.commands.harden.ranges import Range, ranges
from bco_gym.commands.options import budget
from bco_gym.commands.sweeping import entries_on
from bco_gym.errors import InputError, count, one_of
from bco_gym.loading.players import Loaded, load_learner
from bco_gym.loading.preparing import vectorised
from bco_gym.loading.variants import Variants
from bco_gym.protocols import Learner
from bco_gym.runs.budget import Budget
from bco_gym.search.objective import Objective
from bco_gym.streams import derive
from bco_gym.sweeps.entries import Entry, distinct_problems, refusal
from bco_gym.sweeps.suite import Suite
from bco_gym.sweeps.sweep import Sweep

Values = tuple[float, ...]
"""One value for each varied option."""


@dataclass(frozen=True, kw_only=True)
class HardenOptions(FieldOptions):
    learner: object = None
    """The learner to harden: a name, or file.py:Class. Options that do not vary stay as given."""
    vary: object = ()
    """An option and its range, as in gain=0.1:10. May be given several times. A positive range is
    searched on a log scale unless :linear follows, and :int keeps to whole numbers."""
    objective: str = "mean"
    """What to lower: the mean regret, or tail for its (1 - δ)-quantile."""
    regret: str | None = None
    """The regret: hindsight, fixed, switching, dynamic or interval. It is the suite's by default,
    or else hindsight."""
    bound: object = None
    """A formula as in `stress`, which the results are shown beside."""
    adversary: object = ()
    """Attacks that replace the usual ones. May be given several times. The search for more still
    runs, unless --tune-rounds is 0."""
    dim: Sequence[int] | int | None = None
    """The dimension d. May be given several times. It is the suite's by default, or else 8."""
    mu: float | None = None
    """The strong convexity μ. The suite's by default, or else 1."""
    suite: str | Path | None = None  # type: ignore[assignment]
    """Lower the geometric mean over the problems of standard-v2, convex-v1, noisy-v1 or your own
    TOML file. Without it, the problem is the one that the other options describe."""
    cycles: int | None = None
    """How often to improve the learner, and then search for new attacks on it: 3, or 2 for a
    class that cannot play as one batch, at a horizon past 2,500."""
    candidates: int | None = None
    """How many sets of options to try in each cycle: 4, and 4 more for each varied option."""
    episodes: int | None = None
    """Fresh episodes for the worst case before and after: 256, or enough for δ's quantile."""
    tune_rounds: int | None = None
    """The most rounds of the search for the worst case before and after: the suite's, or as many
    as in `stress`. Each cycle gets half, and by default at most 6e6. 0 turns the search off."""


@dataclass(frozen=True)
class Plan:
    options: HardenOptions
    variants: Variants
    ranges: list[Range]
    start: Values
    given_learner: str
    """The string of the learner as it was given."""
    given: dict[str, float]
    """The learner's own values of the varied options, where it has numbers for them."""
    before: list[Entry]
    """The learner as it was given, on each problem."""
    judging: Sweep
    """For the worst case before and after."""
    practice: list[Budget]
    """For each cycle's search, on each problem."""
    cycles: int
    candidates: int

    @classmethod
    def of(cls, options: HardenOptions) -> "Plan":
        if options.learner is None:
            raise InputError("Name the learner to harden, as in --learner mine.py:Mine.")
        variants = Variants.of(options.learner)
        spans, known = ranges(options.vary, variants), variants.parameters
        current = {n: p.default for n, p in known.items() if p.default is not p.empty}
        current |= variants.given
        start = {span.name: span.start(current.get(span.name)) for span in spans}
        required = {name: start[name] for name in start if name in known and name not in current}
        learner = load_learner(variants.with_options(required))
        suite = Suite([]) if options.suite is None else Suite.load(str(options.suite))
        options, suite = options.on_suite(suite)
        judging = _judging(options, suite)
        before = _entries(options, suite, learner, searched=judging.tune_rounds != 0)
        if "label" not in known:  # It would stand for the hardened learner too.
            variants = replace(
                variants, given={n: v for n, v in variants.given.items() if n != "label"}
            )
        # A class that cannot play as one batch says so here, and not for every candidate.
        batch = learner
        if options.vectorise:
            batch = replace(learner, player=vectorised(learner.player, before[0].problem))
        judging = replace(judging, vectorise=options.vectorise and batch.player.batched)
        budgets = (judging.budget(replace(entry, learner=batch)) for entry in before)
        practice = [each.for_self_play(options.tune_rounds is not None) for each in budgets]
        given = {name: current.get(name, start[name]) for name in start}
        return cls(
            options,
            variants,
            spans,
            tuple(start.values()),
            load_learner(variants.with_options(required)).label,
            {name: value for name, value in given.items() if isinstance(value, int | float)},
            before,
            judging,
            practice,
            budget("cycles", options.cycles, min(each.cycles for each in practice), most=100),
            budget("candidates", options.candidates, 4 + 4 * len(spans), 4, 10_000),
        )

    @property
    def practice_seed(self) -> int:
        """With it, self-play shares no episode and no search with `judging`."""
        return derive(self.options.seed, "harden")

    @property
    def objective(self) -> Objective:
        """What self-play lowers. No bound has a say in how it ranks the attacks."""
        return replace(self.before[0].objective, bounds=())

    def config(self) -> dict[str, Any]:
        options = self.options
        return self.judging.config(self.before) | {
            "delta": options.delta,
            "bounds": [options.constant, *(options.bounds(e.problem).own for e in self.before)],
            "vary": [str(span) for span in self.ranges],
            "search": [options.objective, self.cycles, self.candidates],
            "self_play_rounds": [each.search_rounds for each in self.practice],
        }

    def named(self, values: Values) -> Mapping[str, float]:
        return {span.name: value for span, value in zip(self.ranges, values, strict=True)}

    def learner(self, values: Values) -> Loaded[Learner[Any]]:
        return load_learner(self.variants.with_options(self.named(values)))

    def entries(self, values: Values) -> list[Entry]:
        learner = self.learner(values)
        return [replace(entry, learner=learner) for entry in self.before]


def _entries(
    options: HardenOptions, suite: Suite, learner: Loaded[Learner[Any]], searched: bool
) -> list[Entry]:
    entries = []
    for setting, problem in distinct_problems(options.settings(suite)):
        if error := refusal(learner, problem):
            raise error
        entries += entries_on(
            options,
            setting,
            problem,
            [learner],
            quantile=options.objective == "tail",
            searched=searched,
            suite_attacks=suite.attacks(setting),
        )
    if not entries:
        raise InputError("There is no problem to harden on. Give a value for --dim and --horizon.")
    return entries


def _judging(options: HardenOptions, suite: Suite) -> Sweep:
    """A suite's episodes are those of a mean, so a quantile leaves its own to `Budget`."""
    tail = one_of("objective", options.objective, ("mean", "tail")) == "tail"
    delta = options.yardstick.delta
    if tail and delta < PLAIN_SAMPLING_DOWN_TO:
        raise InputError(
            f"The tail objective samples its quantile, so --delta must be at least "
            f"{PLAIN_SAMPLING_DOWN_TO:g}. Use `tail` on the result to look further out."
        )
    episodes, screening = options.episodes, None
    if episodes is not None:
        count("episodes", episodes, least=math.ceil(1 / delta) if tail else 2)
    elif options.suite is not None and not tail:
        episodes, screening = suite.episodes, suite.screening_episodes
    return Sweep(
        episodes=episodes,
        screening_episodes=screening,
        tune_rounds=options.search_rounds(suite),
        seed=options.seed,
        vectorise=options.vectorise,
    )
