"""The options of `harden`, and the plan that they settle."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from bco_gym.adversaries.gambler import gamblers
from bco_gym.analysis.statistics import smooth_quantile
from bco_gym.analysis.verdict import PLAIN_SAMPLING_DOWN_TO
from bco_gym.commands.compare.command import CompareOptions
from bco_gym.commands.harden.attacking import Attacker
from bco_gym.commands.harden.ranges import Range, ranges
from bco_gym.commands.options import budget, changed_options, several
from bco_gym.errors import InputError, one_of
from bco_gym.loading.players import Loaded, load_learner
from bco_gym.loading.preparing import vectorised
from bco_gym.loading.variants import Variants
from bco_gym.problem import regret_named
from bco_gym.protocols import Learner
from bco_gym.runs.jobs import MAX_EPISODES
from bco_gym.runs.outcomes import Outcome
from bco_gym.streams import derive
from bco_gym.sweeps.entries import Entry, distinct_problems, refusal
from bco_gym.sweeps.suite import PROBLEM_OPTIONS, Suite

_LONG_HORIZON = 2500
Values = tuple[float, ...]
"""One value for each varied option."""


@dataclass(frozen=True, kw_only=True)
class HardenOptions(CompareOptions):
    learner: object = None
    """The learner to harden: a name, or file.py:Class. Options that do not vary stay as given."""
    vary: object = ()
    """An option and its range, as in gain=0.1:10. May be given several times. A positive range is
    searched on a log scale unless :linear follows, and :int keeps to whole numbers."""
    objective: str = "mean"
    """What to lower: the mean regret, or tail for its (1 - δ)-quantile."""
    regret: str = "hindsight"
    """hindsight or fixed."""
    adversary: object = ()
    """May be given several times. These replace the usual attacks. The tuned ones stay, unless
    --tune-rounds is 0."""
    dim: Sequence[int] | int | None = None
    """May be given several times. The suite's by default, or else 8."""
    mu: float | None = None
    """The strong convexity μ. The suite's by default, or else 1."""
    suite: str | Path | None = None  # type: ignore[assignment]
    """Lower the geometric mean over the problems of standard-v2, convex-v1, noisy-v1 or your own
    TOML file. Without it, the problem is the one that the other options describe."""
    cycles: int | None = None
    """How often to improve the learner, and then tune new attacks against it: 3, or 2 for a
    class that cannot play as one batch, at a horizon past 2,500."""
    candidates: int | None = None
    """How many sets of options to try in each cycle: 4, and 4 more for each varied option."""
    episodes: int | None = None
    """Fresh episodes for the worst case before and after: 256, or enough for δ's quantile."""
    tune_rounds: int | None = None
    """Rounds for tuning attacks in each cycle: 2e6. Before and after get twice as many."""


@dataclass(frozen=True)
class Plan:
    options: HardenOptions
    variants: Variants
    ranges: list[Range]
    start: Values
    before: list[Entry]
    """The learner as it was given, on each problem."""
    practice: Attacker
    """For self-play. It shares no episode and no tuned attack with `judging`."""
    judging: Attacker
    episodes: int
    cycles: int
    candidates: int
    slow: bool
    """Whether games are long, and played one episode at a time."""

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
        before = _entries(options, suite, learner)
        if "label" not in known:  # It would stand for the hardened learner too.
            variants = replace(
                variants, given={n: v for n, v in variants.given.items() if n != "label"}
            )
        episodes = _episodes(options, suite)
        practice, judging = _attackers(options, suite, before, episodes)
        plain = not (learner.player.batched or practice.vectorise)
        slow = plain and any(entry.problem.horizon > _LONG_HORIZON for entry in before)
        return cls(
            options,
            variants,
            spans,
            tuple(start.values()),
            before,
            practice,
            judging,
            episodes,
            budget("cycles", options.cycles, 2 if slow else 3, most=100),
            budget("candidates", options.candidates, 4 + 4 * len(spans), 4, 10_000),
            slow,
        )

    def config(self) -> dict[str, Any]:
        options, learner = self.options, self.before[0].learner
        return asdict(self.judging) | {
            "learner": [learner.label, learner.identity],
            "problems": [entry.setting.identity(entry.problem) for entry in self.before],
            "attacks": [[[a.label, a.identity] for a in entry.attacks] for entry in self.before],
            "bounds": [options.constant, *(options.bounds(e.problem).own for e in self.before)],
            "vary": [str(span) for span in self.ranges],
            "search": [options.objective, self.cycles, self.candidates, self.episodes],
        }

    def named(self, values: Values) -> Mapping[str, float]:
        return {span.name: value for span, value in zip(self.ranges, values, strict=True)}

    def learner(self, values: Values) -> Loaded[Learner[Any]]:
        return load_learner(self.variants.with_options(self.named(values)))

    def entries(self, values: Values) -> list[Entry]:
        learner = self.learner(values)
        return [replace(entry, learner=learner) for entry in self.before]

    def score(self, outcome: Outcome) -> float:
        """What the search lowers."""
        regrets = outcome[self.judging.regret]
        if self.options.objective == "tail":
            return float(smooth_quantile(regrets, self.options.delta))
        return float(regrets.mean())


def _entries(options: HardenOptions, suite: Suite, learner: Loaded[Learner[Any]]) -> list[Entry]:
    changed = changed_options(options).keys() & set(PROBLEM_OPTIONS)
    given = {name: getattr(options, name) for name in changed}
    entries = []
    for setting, problem in distinct_problems(suite.settings(given, several(options.problems))):
        if error := refusal(learner, problem):
            raise error
        usual = list(suite.attacks(setting, problem))
        if options.objective == "tail":
            usual += problem.family.tail_attacks
            usual += gamblers(problem, regret_named(options.regret), options.delta)
        names = several(options.adversary) or usual
        attacks = options.load_all("adversary", names, problem)
        entries.append(Entry(setting, problem, learner, attacks))
    if not entries:
        raise InputError("There is no problem to harden on. Give a value for --dim and --horizon.")
    return entries


def _episodes(options: HardenOptions, suite: Suite) -> int:
    tail = one_of("objective", options.objective, ("mean", "tail")) == "tail"
    delta = options.yardstick.delta
    if tail and delta < PLAIN_SAMPLING_DOWN_TO:
        raise InputError(
            f"The tail objective samples its quantile, so --delta must be at least "
            f"{PLAIN_SAMPLING_DOWN_TO:g}. Use `tail` on the result to look further out."
        )
    least = math.ceil(1 / delta) if tail else 2
    return budget("episodes", options.episodes, max(suite.episodes, 5 * least), least, MAX_EPISODES)


def _attackers(
    options: HardenOptions, suite: Suite, entries: list[Entry], episodes: int
) -> tuple[Attacker, Attacker]:
    learner, problem = entries[0].learner, entries[0].problem
    # A class that cannot play as one batch says so here, and not for every candidate.
    vectorise = options.vectorise and vectorised(learner.player, problem).batched
    # Long episodes differ less from each other, so fewer of them can rank the candidates.
    fewest = 32 if learner.player.batched or vectorise else 4
    usual = fewest * 10_000 // max(entry.problem.horizon for entry in entries)
    screening = 512 if options.objective == "tail" else min(max(fewest, usual), 256)
    practice = Attacker(
        tune_rounds=budget("tune_rounds", options.tune_rounds, suite.tune_rounds, least=0),
        screening_episodes=min(episodes, screening),
        regret=regret_named(options.regret),
        delta=options.delta,
        seed=derive(options.seed, "harden"),
        vectorise=vectorise,
    )
    judging = replace(
        practice,
        tune_rounds=2 * practice.tune_rounds,
        screening_episodes=min(episodes, max(screening, 32)),
        seed=options.seed,
    )
    return practice, judging
