"""Numbers and tables as text, which the terminal and the pages both show."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from bco_gym.analysis.bounds import PROVED_CONSTANT, Bounds
from bco_gym.analysis.statistics import Interval, Mean, Summary
from bco_gym.problem import MOVING, Regret
from bco_gym.runs.results import Liberties, ProblemFacts, Result, RunResult

NONE = "–"
BOUND_NAMES = {"own": "your bound", "sharp": "sharp bound", "paper": "paper's bound"}
SHARP_CAVEAT = "The sharp bound is this project's own result, and is not peer reviewed."
UNCERTIFIED = (
    "The adversary or the family plays functions of its own, whose G and μ are spot-checked, not "
    "certified."
)


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """The first columns hold words. The rest hold numbers, and are aligned to the right."""


Lines = Iterator[str | Grid]
"""What a command prints. Empty lines are left out."""


def liberty_notes(runs: Iterable[tuple[str, Liberties | None]]) -> list[str]:
    """What a reader must know of each learner that is a function, summed over its runs."""
    by_learner: dict[str, list[tuple[int, ...]]] = {}
    for learner, taken in runs:
        if taken:
            by_learner.setdefault(learner, []).append(astuple(taken))
    notes = []
    for learner, rows in by_learner.items():
        sums: list[Any] = [*map(sum, zip(*rows, strict=True))]
        taken = Liberties(*sums)
        note = (
            f"Of the {taken.queries:,} queries of {learner}, {taken.projected_queries:,} lay "
            "outside K and were projected onto it."
        )
        if taken.stale_centers:
            note += (
                f" In {taken.stale_centers:,} of {taken.rounds:,} rounds no callback gave its "
                "centre, so the attack saw a stale one: the mean of the last round's queries."
            )
        if taken.lagging:
            note += " The points that it gives its callback are stale, as they trail its queries."
        if taken.stale_centers or taken.lagging:
            note += " A stale centre can flatter a learner."
        if taken.rounds_after_return:
            note += (
                f" It had returned in {taken.rounds_after_return:,} of {taken.rounds:,} rounds, "
                "and stayed at its last point."
            )
        notes.append(note)
    return notes


def printable(words: str) -> str:
    """A user's name must not reach a terminal with control codes in it."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", words)


def clipped(label: str, most: int = 48) -> str:
    """For a headline. A path has its name at the end, and a player its own at the start."""
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def size(problem: ProblemFacts) -> str:
    return f"d = {problem.dim}, T = {problem.horizon:,}{comparator_limit(problem)}"


def report_line(report: str | None) -> str:
    return f"Report: {report}" if report else ""


def bound_name(name: str, label: str | None) -> str:
    """`label` is the name that the user gave their own bound, if they did."""
    return label if label and name == "own" else BOUND_NAMES[name]


def number(value: float | None) -> str:
    if value is None:
        return NONE
    if abs(value) >= 1e9 or 0 < abs(value) < 1:
        return f"{value:.3g}"
    return f"{value:,.2f}" if abs(value) < 100 else f"{value:,.1f}"


def with_error(summary: Summary | Mean) -> str:
    mean, se = summary.mean, summary.se
    if mean is None or se is None:
        return number(mean)
    # Fewer decimals would pass the mean off as exact, or round it by more than its error.
    if 1e-12 * abs(mean) < se < (0.01 if abs(mean) < 100 else 0.1):
        places = -math.floor(math.log10(se))
        return f"{mean:,.{places}f} ± {se:.{places}f}"
    return f"{number(mean)} ± {se:,.{0 if se >= 10 else 2}f}"


def interval(ends: Interval) -> str:
    low, high = ends
    if high is None:
        return NONE if low is None else f"≥ {number(low)}"
    return f"≤ {number(high)}" if low is None else f"{number(low)} to {number(high)}"


def percent(share: float | None) -> str:
    if share is None:
        return NONE
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def quantile_name(delta: float) -> str:
    return f"{100 * (1 - delta):.6g}% quantile" if delta >= 1e-4 else f"1 - {delta:g} quantile"


def course_note(kind: Regret | None) -> str:
    """What a regret that is defined for a whole game means part of the way through one."""
    if kind == "interval":
        return "Interval regret so far is that of the worst run that has ended."
    if kind in MOVING:
        return (
            "The regret so far is against the sequence of points that is best for the whole game."
        )
    return ""


def comparator_limit(problem: ProblemFacts) -> str:
    limits = {"S": problem.switches, "P": problem.path_length, "B": problem.window}
    return "".join(f", {symbol} = {n:,.10g}" for symbol, n in limits.items() if n is not None)


def problem_lines(problem: ProblemFacts) -> Iterator[str]:
    noise = f", noise {problem.noise:g} (outside the theorem)" if problem.noise else ""
    assumes = f". {assumed(problem)}" if assumed(problem) else ""
    yield (
        f"{size(problem)}, G = {problem.lipschitz:.6g}, "
        f"μ = {problem.mu:g}, {problem.domain} (r = {problem.inner_radius:.4g}, "
        f"D = {problem.outer_radius:.4g}), {problem.loss} losses{noise}{assumes}"
    )
    yield from table_lines([("", problem)])


def assumed(problem: ProblemFacts) -> str:
    """What the problem assumes of the adversary beyond G and μ, if anything."""
    clauses = ["is oblivious"] * problem.oblivious + ["plays smooth losses"] * problem.smooth_only
    clauses += [f"keeps |ℓ| ≤ {problem.loss_bound:g}"] if problem.loss_bound else []
    clauses += [f"keeps V ≤ {problem.variation_bound:g}"] if problem.variation_bound else []
    return f"The adversary {listed(clauses)}." if clauses else ""


def point(coordinates: Sequence[float], most: int = 8) -> str:
    shown = ", ".join(f"{round(x, 4) + 0.0:.4g}" for x in coordinates[:most])
    return f"({shown}{', …' * (len(coordinates) > most)})"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def table_lines(problems: Iterable[tuple[str, ProblemFacts]]) -> Iterator[str]:
    """What was made of each table. Its problems are named, unless there are no others."""
    names: dict[str, dict[str, None]] = {}
    for name, problem in problems:
        line = " ".join(problem.table.sentences()) if problem.table else ""
        names.setdefault(line, {})[name] = None
    for line in filter(None, names):
        yield f"On {'; '.join(names[line])}: {line}" if len(names) > 1 else line


def bound_lines(bounds: Bounds) -> Iterator[str]:
    """What a reader must know before they take the sharp bound or the paper's for proved."""
    if bounds.sharp:
        yield SHARP_CAVEAT
    if bounds.constant is not None and bounds.constant < PROVED_CONSTANT:
        yield (
            f"The paper's bound has your constant {bounds.constant:g}. Here it is proved only "
            f"for {PROVED_CONSTANT:g} or more."
        )


def model_lines(result: Result) -> Iterator[str]:
    """A file keeps no trace of some wrappers, so only its user can tell that one is missing."""
    return (f"The {name} played in {words}." for name, words in result.models.items())


def rivals(title: str, runs: Sequence[tuple[str, RunResult]], main: Regret = "hindsight") -> Grid:
    """Named runs, the worst first, with a share of the optimum where `optimal` is among them."""
    best = {kind: run.regret[kind].mean for _, run in runs if (kind := _optimised_regret(run))}
    kinds = list(runs[0][1].regret)
    rows = [
        [
            name,
            *(with_error(run.regret[kind]) for kind in kinds),
            with_error(run.regret.pseudo),
            number(run.regret[main].quantile),
            *(percent(run.regret[kind].mean / mean) for kind, mean in best.items()),
        ]
        for name, run in sorted(runs, key=lambda named: -named[1].regret[main].mean)
    ]
    header = [title, *(f"mean {kind}" for kind in kinds), "pseudo"]
    header += [f"{main} {quantile_name(runs[0][1].delta)}"]
    return Grid([*header, *(f"share of the {kind} optimum" for kind in best)], rows)


def _optimised_regret(run: RunResult) -> Regret | None:
    """The regret whose mean the run's adversary maximises, if it is `optimal`."""
    if not run.optimum:
        return None
    # In results of formats 1 and 2, only the attack's label names a regret other than its default.
    return run.optimum_regret or next((k for k in run.regret if k in run.adversary), "hindsight")
