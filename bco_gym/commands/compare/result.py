"""What `compare` returns and prints."""

from dataclasses import dataclass

from bco_gym.analysis.statistics import Interval, Mean
from bco_gym.problem import Regret
from bco_gym.report import text
from bco_gym.runs.results import Result, RunResult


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
    """The standard suite's name, where its problems, attacks and budgets were all kept."""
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
class Charts:
    families: dict[str, str]
    """For each problem, what it is apart from d and T. A figure of growth keeps to one family."""
    repeat: str


def summary(result: CompareResult) -> text.Lines:
    for title, grid in leaderboards(result).items():
        yield from (title, grid)
    failures = {row.learner: row.error for row in result.leaderboard if row.error}
    yield from (f"{learner} failed. {error}" for learner, error in failures.items())
    yield f"Report: {result.report}"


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
