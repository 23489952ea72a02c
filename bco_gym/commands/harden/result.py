"""What `harden` returns and prints."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

from bco_gym.analysis.statistics import Interval
from bco_gym.commands.harden.ranges import Range
from bco_gym.commands.stress.wording import short
from bco_gym.commands.sweeping import search_notes
from bco_gym.plumbing.brief import Brief
from bco_gym.problem import Regret
from bco_gym.report import frames, text
from bco_gym.runs.results import Result, RunResult
from bco_gym.search.worst_case import SearchReport


def overall(worst: Sequence[float]) -> float:
    """One figure for several problems. One without regret counts as having next to none."""
    return worst[0] if len(worst) == 1 else geometric_mean(max(each, 1e-9) for each in worst)


@dataclass(frozen=True)
class Searched:
    """How the search for one worst case went."""

    search: SearchReport
    """How the search went."""
    search_failure: str | None
    """How the learner failed under levels above GD, which the search then left out."""


@dataclass(frozen=True)
class Change(Brief):
    """On one problem: each run is against that learner's own worst attack, on fresh episodes."""

    problem: str
    before: RunResult
    """The given learner under its own worst attack, on fresh episodes."""
    after: RunResult
    """The hardened learner under its own worst attack, on fresh episodes."""
    worst_before: float
    """The mean or the quantile of `before`, as the objective has it."""
    worst_after: float
    """The same of `after`."""
    saving_ci: Interval
    """The 95% interval of the saving, which includes the luck of both searches."""
    searches: list[Searched] = field(default_factory=list)
    """How the searches before and after went. Format 2 has none."""


@dataclass(frozen=True)
class Rejected(Brief):
    """The best values of the self-play, where they did worse than the learner as it was given."""

    learner: str
    options: dict[str, int | float]
    """The values of the varied options."""
    worst: float
    """Their worst case, over all problems."""
    problems: list[Change]
    """Their change on each problem."""


@dataclass(frozen=True)
class Cycle:
    options: dict[str, int | float]
    """The best values that this cycle found."""
    expected: float
    """Their worst case under the attacks that were known until then."""
    found: float | None
    """The same, with the attacks that were then found for them. None if the learner failed."""


@dataclass(frozen=True)
class Profile(Brief):
    """The worst case under the attacks found, along one option, with the rest at their best."""

    range: Range
    """The option and its range."""
    values: list[float]
    """The values that were tried."""
    worst: list[float | None]
    """The worst case at each value, or None where the learner failed."""
    edge: str | None
    """Says lower or upper, if the best value lies at that end of the range."""


@dataclass(frozen=True, kw_only=True)
class HardenResult(Result):
    learner: str
    """The hardened learner's string, or the given learner's if the best values were `rejected`."""
    options: dict[str, int | float]
    """The values of the varied options."""
    objective: str
    """What was lowered: mean or tail."""
    regret: Regret
    before: RunResult
    """The given learner under its worst attack, on the first problem."""
    after: RunResult
    """The hardened learner under its worst attack, on the first problem."""
    worst_before: float
    """The given learner's worst case. Over several problems, it is the geometric mean."""
    worst_after: float
    """The same for the hardened learner."""
    problems: list[Change]
    """The change on each problem."""
    cycles: list[Cycle]
    """The best candidate of each cycle."""
    profiles: list[Profile]
    """The worst case along the range of each option."""
    failures: dict[str, str]
    """The values that the search had to pass over, each with the learner's error."""
    rejected: Rejected | None = None
    """The best values that were found, if they did worse than the given learner."""
    report: str | None = None
    out: str | None = None

    def main_run(self) -> RunResult:
        return self.after

    @property
    def measure(self) -> str:
        if self.objective == "mean":
            return f"mean {self.regret} regret"
        return f"{text.quantile_name(self.after.delta)} of {self.regret} regret"

    @property
    def best_values(self) -> dict[str, int | float]:
        """Those that the self-play chose, whether they are offered or not."""
        return (self.rejected or self).options

    @property
    def changes(self) -> list[Change]:
        """From the given learner to those values."""
        return (self.rejected or self).problems

    @property
    def worst_at_best_values(self) -> float:
        return self.rejected.worst if self.rejected else self.worst_after

    @property
    def offered(self) -> str | None:
        """The hardened learner's string. Format 2 stored one even where it did worse."""
        return None if self.worst_at_best_values > self.worst_before else self.learner

    @property
    def improved(self) -> bool:
        """Whether the worst case falls overall, even with each saving at its lower limit."""
        cautious = [
            change.worst_before - least
            for change in self.problems
            if (least := change.saving_ci[0]) is not None
        ]
        if len(cautious) < len(self.problems):
            return False
        return overall(cautious) < overall([change.worst_before for change in self.problems])


@dataclass(frozen=True)
class Charts:
    repeat: str


def summary(result: HardenResult) -> text.Lines:
    yield from data_lines(result)
    yield changes_table(result)
    yield sentence(result)
    yield from notes(result)
    if result.offered:
        name = "Hardened" if result.improved else "The best found"
        yield f"{name}: --learner {shlex.quote(result.offered)}"
    yield text.report_line(result.report)


def headline(result: HardenResult) -> str:
    learner = text.clipped(result.learner)
    if not result.offered:
        return f"Keep {text.clipped(result.before.learner)} as it is, as nothing better was found"
    moved = f"from {text.number(result.worst_before)} to {text.number(result.worst_after)}"
    clear = "" if result.improved else ", which is no clear gain"
    return f"{learner} takes the worst {result.measure} found {moved}{clear}"


def rows(result: HardenResult) -> Iterator[frames.Row]:
    """One for each problem, from the given learner to the best values found."""
    values = {f"option_{name}": value for name, value in result.best_values.items()}
    for change in result.changes:
        yield (
            {"problem": change.problem, "learner": change.after.learner}
            | {"worst_before": change.worst_before, "worst_after": change.worst_after}
            | frames.flat({"saving_ci": change.saving_ci})
            | {"attack_before": change.before.adversary, "attack_after": change.after.adversary}
            | {"offered": bool(result.offered), **values}
            | frames.problem_columns(change.before.problem)
        )


def data_lines(result: HardenResult) -> list[str]:
    return [*text.table_lines((own.problem, own.before.problem) for own in result.problems)]


def sentence(result: HardenResult) -> str:
    before, after, several = result.worst_before, result.worst_at_best_values, len(result.problems)
    scope = f", as a geometric mean over {several} problems," if several > 1 else ""
    if not result.offered:
        values = ", ".join(f"{name} = {value}" for name, value in result.best_values.items())
        return (
            f"Keep the learner as it is. Under the worst attack found, its {result.measure}{scope} "
            f"is {text.number(before)}. The best values found, {values}, give {text.number(after)}."
        )
    moved = f"went from {text.number(before)} to {text.number(after)}"
    if after < before and any(change.saving_ci[0] is None for change in result.problems):
        verdict = "The episodes are too few to tell that from chance. Give more --episodes."
    elif not result.improved:
        verdict = "That is no clear gain, so the learner may as well stay as it was."
    else:
        verdict = f"That is {text.percent(1 - after / before)} less." if before > 0 else ""
    return f"Under the worst attack found, the {result.measure}{scope} {moved}. {verdict}".strip()


def changes_table(result: HardenResult) -> text.Grid:
    rows = [
        [
            change.problem,
            *(short(run.adversary) for run in (change.before, change.after)),
            *(text.number(change.worst_before), text.number(change.worst_after)),
            text.interval(change.saving_ci),
        ]
        for change in result.changes
    ]
    header = ["problem", "worst attack found before", "after", "regret before", "after"]
    return text.Grid([*header, "saving, 95%"], rows, 3)


def cycles_table(result: HardenResult) -> text.Grid:
    rows = [
        [
            *(str(number), *map(str, cycle.options.values())),
            *(text.number(cycle.expected), text.number(cycle.found)),
        ]
        for number, cycle in enumerate(result.cycles, start=1)
    ]
    return text.Grid(["cycle", *result.best_values, "under known attacks", "with new ones"], rows)


def notes(result: HardenResult) -> list[str]:
    lines = [
        f"The best {profile.range.name}, {result.best_values[profile.range.name]}, is at the "
        f"{profile.edge} edge of its range. A wider range may hold a better one."
        for profile in result.profiles
        if profile.edge
    ]
    lines += [
        f"It got worse on {change.problem}."
        for change in result.problems
        if result.offered and (change.saving_ci[1] or 0) < 0
    ]
    several = len(result.changes) > 1
    lines += search_notes(
        [
            (f"the learner {when}" + (f" on {change.problem}" if several else ""), searched)
            for change in result.changes
            for when, searched in zip(("before", "after"), change.searches, strict=False)
        ]
    )
    lines += text.liberty_notes((c.after.learner, c.after.from_minimize) for c in result.changes)
    if not all(own.before.certified and own.after.certified for own in result.changes):
        lines.append(text.UNCERTIFIED)
    if result.failures:
        values, error = next(iter(result.failures.items()))
        lines.append(
            f"The learner failed at {len(result.failures)} of the values tried, which were passed "
            f"over. At {values}: {error}"
        )
    return lines
