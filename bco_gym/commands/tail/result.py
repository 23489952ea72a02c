"""What `tail` returns and prints."""

from collections.abc import Iterator
from dataclasses import dataclass

from bco_gym.analysis.bounds import Bounds
from bco_gym.problem import Regret
from bco_gym.report import frames, text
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
    """One estimate for each threshold."""
    rounds: int
    """The rounds that were played."""
    rounds_wanted: int | None
    """Where --max-rounds cut the work short: about what all of it would take."""
    notes: list[str]
    """Remarks on the estimates, such as what it would cost to go on."""
    report: str | None = None
    out: str | None = None


@dataclass(frozen=True)
class Charts:
    curve: Survival
    bounds: BoundCurves
    repeat: str
    ceiling: Survival | None = None


BLIND_SPOT = (
    "Splitting follows regret as it builds up. A rare blunder that comes without warning can be "
    "missed, and the intervals do not allow for that."
)


def summary(result: TailResult) -> text.Lines:
    yield from text.problem_lines(result.problem)
    yield f"{result.learner} against {result.adversary}, {result.rounds:.2g} rounds in all"
    yield estimates(result)
    yield from result.notes
    yield BLIND_SPOT
    yield text.report_line(result.report)


def headline(result: TailResult) -> str:
    pair = f"{text.clipped(result.learner)} against {text.clipped(result.adversary)}"
    line = f"{pair} at {text.size(result.problem)}"
    if not (estimated := [point for point in result.points if point.status == "ok"]):
        statuses = ", ".join(dict.fromkeys(point.status for point in result.points))
        return f"{line}, with no estimate ({statuses})"
    last = max(estimated, key=lambda point: point.threshold)
    chance = f"P({result.regret} regret > {last.threshold:,.7g})"
    return f"{line} has {chance} of about {_chance(last.probability)}"


def rows(result: TailResult) -> Iterator[frames.Row]:
    """One for each threshold."""
    names = {"learner": result.learner, "adversary": result.adversary, "regret": result.regret}
    for point in result.points:
        yield names | frames.flat(vars(point)) | frames.problem_columns(result.problem)


def estimates(result: TailResult) -> text.Grid:
    """A threshold keeps its digits, as far in the tail the second decimal changes the chance."""
    rows = []
    for point in result.points:
        (low, high), interval = point.ci, text.NONE
        if point.status == "ok":
            interval = f"{_chance(low)} to {_chance(high)}"
        rows.append([f"{point.threshold:,.7g}", _chance(point.probability), interval, point.status])
    return text.Grid(["x", f"P({result.regret} regret > x)", "95% interval", "status"], rows, 0)


def _chance(value: float | None) -> str:
    """Near 1 it has more digits, so that no estimate reads as a certainty."""
    return text.NONE if value is None else f"{value:.{7 if value > 0.999 else 3}g}"
