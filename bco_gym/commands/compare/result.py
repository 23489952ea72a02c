"""What `compare` returns and prints."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from bco_gym.analysis.bounds import Bounds
from bco_gym.analysis.statistics import Interval, Mean
from bco_gym.arrays import Array
from bco_gym.commands.sweeping import located_attack, search_columns, search_notes
from bco_gym.plumbing.brief import Brief
from bco_gym.problem import Regret
from bco_gym.protocols import queries_per_round
from bco_gym.report import frames, text
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.results import Result, RunResult
from bco_gym.search.worst_case import SearchReport, WorstCase

_FEEDBACK_ORDER = ("two-point", "one-point", "multi-point", "gradient")


def feedback_order(feedback: str) -> tuple[int, int]:
    """The usual kinds come first, and then the populations by their size."""
    if feedback in _FEEDBACK_ORDER:
        return 0, _FEEDBACK_ORDER.index(feedback)
    return 1, queries_per_round(feedback, 0)


@dataclass(frozen=True)
class Standing(Brief):
    """One learner on one problem. Ranks and differences are among learners with its feedback."""

    problem: str
    dim: int
    horizon: int
    learner: str
    feedback: str
    queries_per_round: int
    rank: int | None = None
    """Its rank among the learners with the same feedback."""
    score: float | None = None
    """The mean regret under its worst attack, on fresh episodes."""
    se: float | None = None
    """The score's standard error, which includes the luck of the search."""
    ci: Interval = (None, None)
    """The score's 95% interval."""
    worst_attack: str | None = None
    """The label of its worst attack."""
    behind_best: float | None = None
    """How far its score lies above the best score of a learner with the same feedback."""
    behind_best_ci: Interval = (None, None)
    """The 95% interval of that gap. It is paired, as all learners meet the same episodes, and
    includes the luck of both searches."""
    error: str | None = None
    """The learner's error, if it failed."""
    attack_folder: str | None = None
    """Where the worst attack is saved, if the search found it."""
    search: SearchReport | None = None
    """How the search went. Formats 1 and 2 have none, and their errors leave the search out."""
    search_failure: str | None = None
    """How the learner failed under levels above GD, which the search then left out."""
    comparator: list[float] | None = None
    """Where the score is fixed regret: the point that it is against."""
    stale_center: bool = False
    """Whether it is a `from_minimize` function whose centres were mostly stale, which can flatter
    it."""


@dataclass(frozen=True)
class CompareResult(Result):
    suite: str | None
    """The suite's name, where its problems, attacks and budgets were all kept."""
    regret: Regret
    leaderboard: list[Standing]
    """One row for each learner and problem."""
    runs: list[RunResult]
    """Every learner against every attack."""
    finals: list[RunResult]
    """Each learner's worst attack again, on fresh episodes."""
    run_problems: list[str]
    """For each of `runs`, its problem as the leaderboard names it."""
    report: str | None = None
    out: str | None = None

    @property
    def searched(self) -> bool:
        """Whether the errors include the luck of a search."""
        return any(row.search and row.search.rounds for row in self.leaderboard)

    def player_folders(self) -> dict[Any, str]:
        """The worst attacks that the search found, by learner and problem."""
        return {
            (r.learner, r.problem): r.attack_folder for r in self.leaderboard if r.attack_folder
        }

    def located(self, folder: Path | None) -> Self:
        rows = [
            replace(row, attack_folder=located_attack(row.attack_folder, folder))
            for row in self.leaderboard
        ]
        return replace(super().located(folder), leaderboard=rows)


@dataclass(frozen=True)
class Course:
    """One learner's regret or loss over time under one attack, in up to 256 episodes."""

    problem: str
    learner: str
    attack: str
    columns: dict[str, list[float]]
    """The round, the mean with its standard error, and the band that holds 90% of episodes."""
    bound: float | None = None
    """The user's own on this learner, at the horizon."""
    bound_label: str | None = None

    @classmethod
    def of(cls, case: WorstCase, bounds: Bounds) -> "Course":
        """Under the worst attack, with the luck of the search in its errors."""
        course = cls.of_regret(case.fresh, case.objective.regret)
        means, errors = course.columns["mean"], course.columns["se"]
        errors = np.hypot(errors, [case.luck(mean) for mean in means]).tolist()
        columns = course.columns | {"se": errors}
        return replace(course, columns=columns, bound=bounds.own, bound_label=bounds.label)

    @classmethod
    def of_regret(cls, outcome: Outcome, kind: Regret) -> "Course":
        assert outcome.trace is not None
        return cls._of(outcome.job, outcome.trace[kind])

    @classmethod
    def of_loss(cls, outcome: Outcome) -> "Course":
        assert outcome.paid is not None
        return cls._of(outcome.job, outcome.paid)

    @classmethod
    def _of(cls, job: Job, trace: Array) -> "Course":
        errors = trace.std(axis=1) / np.sqrt(max(trace.shape[1] - 1, 1))
        low, high = np.quantile(trace, [0.05, 0.95], axis=1)
        columns = {"round": job.times, "mean": trace.mean(axis=1), "se": errors}
        columns |= {"low": low, "high": high}
        listed = {name: column.tolist() for name, column in columns.items()}
        return cls(job.setting.describe(), job.learner.label, job.adversary.label, listed)

    def rows(self) -> list[dict[str, object]]:
        names = {"problem": self.problem, "learner": self.learner, "attack": self.attack}
        rows = (
            dict(zip(self.columns, row, strict=True))
            for row in zip(*self.columns.values(), strict=True)
        )
        return [{**names, **row, "round": int(row["round"])} for row in rows]


@dataclass(frozen=True)
class Charts:
    families: dict[str, str]
    """For each problem, what it is apart from d and T. A figure of growth keeps to one family."""
    repeat: str
    courses: list[Course] = field(default_factory=list)
    """Each learner's regret under its worst attack."""
    one_sequence: list[Course] = field(default_factory=list)
    """The regret of all learners under one oblivious attack."""
    losses: list[Course] = field(default_factory=list)
    """Their cumulative loss in the same episodes."""

    @property
    def by_time(self) -> dict[str, list[Course]]:
        """By the names of their figures and CSV files."""
        return {
            "regret-by-time": self.courses,
            "regret-one-sequence": self.one_sequence,
            "loss-one-sequence": self.losses,
        }


def summary(result: CompareResult) -> text.Lines:
    yield from data_lines(result)
    for title, grid in leaderboards(result).items():
        yield from (title, grid)
    if len({row.feedback for row in result.leaderboard}) > 1:
        yield "A learner's rank, and its gap to the best, are among those with the same feedback."
    failures = {row.learner: row for row in reversed(result.leaderboard) if row.error}
    yield from (f"{row.learner} failed on {row.problem}. {row.error}" for row in failures.values())
    luck = ", which includes the luck of the search" if result.searched else ""
    yield f"Each score is of fresh episodes, ± one standard error{luck}."
    yield from notes(result)
    yield text.report_line(result.report)


def headline(result: CompareResult) -> str:
    learners, problems = (
        len({getattr(row, name) for row in result.leaderboard}) for name in ("learner", "problem")
    )
    line = (
        f"{text.counted(learners, 'learner')} on {text.counted(problems, 'problem')}, by mean "
        f"{result.regret} regret under the worst attack found"
    )
    failed = len({row.learner for row in result.leaderboard if row.error})
    return f"{line}. {failed} failed" if failed else line


def rows(result: CompareResult) -> Iterator[frames.Row]:
    """One for each learner on each problem."""
    for standing in result.leaderboard:
        row: frames.Row = {}
        for name, cell in vars(standing).items():
            row |= search_columns(cell) if name == "search" else frames.flat({name: cell})
        yield row | {"measure": f"mean {result.regret} regret"}


def data_lines(result: CompareResult) -> list[str]:
    problems = (run.problem for run in result.runs)
    return [*text.table_lines(zip(result.run_problems, problems, strict=True))]


def notes(result: CompareResult) -> list[str]:
    several = len({row.problem for row in result.leaderboard}) > 1
    scored = [row for row in result.leaderboard if not row.error]
    lines = search_notes(
        [(f"{row.learner} on {row.problem}" if several else row.learner, row) for row in scored]
    )
    lines += text.liberty_notes((run.learner, run.from_minimize) for run in result.finals)
    return lines if all(run.certified for run in result.finals) else [*lines, text.UNCERTIFIED]


def overview(
    result: CompareResult,
) -> tuple[list[str], dict[str, dict[str, list[Standing | None]]]]:
    """The problems, and for each feedback its learners with their standings on those problems."""
    problems = list(dict.fromkeys(row.problem for row in result.leaderboard))
    groups: dict[str, dict[str, list[Standing | None]]] = {}
    for row in sorted(result.leaderboard, key=lambda row: feedback_order(row.feedback)):
        cells = groups.setdefault(row.feedback, {}).setdefault(row.learner, [None] * len(problems))
        cells[problems.index(row.problem)] = row
    return problems, groups


def leaderboards(result: CompareResult) -> dict[str, text.Grid]:
    header = ["rank", "learner", "feedback (queries)", "worst attack found"]
    header += [f"mean {result.regret} regret", "behind the best, 95%"]
    grids: dict[str, text.Grid] = {}
    for row in result.leaderboard:
        cells = [
            str(row.rank or text.NONE),
            row.learner,
            f"{row.feedback} ({row.queries_per_round})",
            row.worst_attack or "failed",
            text.with_error(Mean(row.score, row.se)),
            text.interval(row.behind_best_ci) if row.rank != 1 else "",
        ]
        grids.setdefault(row.problem, text.Grid(header, [], 4)).rows.append(cells)
    return grids
