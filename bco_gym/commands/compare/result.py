"""What `compare` returns and prints."""

from dataclasses import dataclass, field

import numpy as np

from bco_gym.analysis.statistics import Interval, Mean
from bco_gym.problem import Regret
from bco_gym.report import text
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.results import Result, RunResult

FEEDBACK_ORDER = ("two-point", "one-point", "multi-point", "gradient")


@dataclass(frozen=True)
class Standing:
    """One learner on one problem. Ranks and differences are among learners with its feedback."""

    problem: str
    dim: int
    horizon: int
    learner: str
    feedback: str
    queries_per_round: int
    rank: int | None = None
    score: float | None = None
    """The mean regret under its worst attack, on fresh episodes."""
    se: float | None = None
    ci: Interval = (None, None)
    worst_attack: str | None = None
    behind_best: float | None = None
    behind_best_ci: Interval = (None, None)
    """Paired: all learners meet the same episodes."""
    error: str | None = None


@dataclass(frozen=True)
class CompareResult(Result):
    suite: str | None
    """The suite's name, where its problems, attacks and budgets were all kept."""
    regret: Regret
    leaderboard: list[Standing]
    runs: list[RunResult]
    """Every learner against every attack."""
    finals: list[RunResult]
    """Each learner's worst attack again, on fresh episodes."""
    run_problems: list[str]
    """For each of `runs`, its problem as the leaderboard names it."""
    report: str = ""
    out: str = ""


@dataclass(frozen=True)
class Course:
    """One learner's regret over time under its worst attack, in up to 256 fresh episodes."""

    problem: str
    learner: str
    attack: str
    columns: dict[str, list[float]]
    """The round, the mean with its standard error, and the band that holds 90% of episodes."""

    @classmethod
    def of(cls, final: Outcome, kind: Regret) -> "Course":
        assert final.trace is not None
        job, trace = final.job, final.trace[kind]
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


def summary(result: CompareResult) -> text.Lines:
    for title, grid in leaderboards(result).items():
        yield from (title, grid)
    failures = {row.learner: row.error for row in result.leaderboard if row.error}
    yield from (f"{learner} failed. {error}" for learner, error in failures.items())
    yield f"Report: {result.report}"


def overview(
    result: CompareResult,
) -> tuple[list[str], dict[str, dict[str, list[Standing | None]]]]:
    """The problems, and for each feedback its learners with their standings on those problems."""
    problems = list(dict.fromkeys(row.problem for row in result.leaderboard))
    groups: dict[str, dict[str, list[Standing | None]]] = {}
    for row in sorted(result.leaderboard, key=lambda row: FEEDBACK_ORDER.index(row.feedback)):
        cells = groups.setdefault(row.feedback, {}).setdefault(row.learner, [None] * len(problems))
        cells[problems.index(row.problem)] = row
    return problems, groups


def leaderboards(result: CompareResult) -> dict[str, text.Grid]:
    header = ["rank", "learner", "feedback (queries)", "worst attack"]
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
