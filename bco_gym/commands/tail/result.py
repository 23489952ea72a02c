"""What `tail` returns and prints."""

from dataclasses import dataclass

from bco_gym.analysis.bounds import Bounds
from bco_gym.problem import Regret
from bco_gym.report import text
from bco_gym.report.curves import BoundCurves, Survival
from bco_gym.runs.results import ProblemFacts, Result
from bco_gym.runs.tails import Point


@dataclass(frozen=True)
class TailResult(Result):
    problem: ProblemFacts
    learner: str
    adversary: str
    regret: Regret
    delta: float
    bounds: Bounds
    points: list[Point]
    rounds: int
    rounds_wanted: int | None
    """Where --max-rounds cut the work short: about what all of it would take."""
    notes: list[str]
    report: str = ""
    out: str = ""


@dataclass(frozen=True)
class Charts:
    curve: Survival
    bounds: BoundCurves
    repeat: str
    ceiling: Survival | None = None


def summary(result: TailResult) -> text.Lines:
    yield from text.problem_lines(result.problem)
    yield f"{result.learner} against {result.adversary}, {result.rounds:.2g} rounds"
    yield estimates(result)
    yield from result.notes
    yield f"Report: {result.report}"


def estimates(result: TailResult) -> text.Grid:
    rows = [
        [text.number(p.threshold), text.NONE, text.NONE, p.status]
        if p.probability is None
        else [
            text.number(p.threshold),
            f"{p.probability:.3g}",
            "{:.3g} to {:.3g}".format(*p.ci),
            p.status,
        ]
        for p in result.points
    ]
    return text.Grid(["x", f"P({result.regret} regret > x)", "95% interval", "status"], rows, 0)
