"""What `growth` returns and prints."""

from dataclasses import dataclass

from bco_gym.analysis.laws import LEAST_POINTS, Laws, Shape, shown
from bco_gym.analysis.statistics import Interval
from bco_gym.problem import Regret
from bco_gym.report import text
from bco_gym.runs.results import Result

SYMBOLS = {"horizon": "T", "dim": "d", "lipschitz": "G", "mu": "μ", "delta": "δ"}


@dataclass(frozen=True)
class Point:
    x: float
    """The value of what is varied."""
    regret: float
    ci: tuple[float, float]
    attack: str
    bound: float | None
    """The user's own."""


@dataclass(frozen=True)
class Law:
    """One learner's."""

    learner: str
    varied: str
    regret: Regret
    power: float | None
    """p, in regret = c·x^p."""
    power_ci: Interval
    best_fit: Shape | None
    points: list[Point]
    fits: Laws | None
    """Both laws in full."""
    error: str | None = None


@dataclass(frozen=True)
class GrowthResult(Result):
    statistic: str
    """mean or quantile."""
    delta: float
    held: str
    """The options of the problem that do not vary."""
    laws: list[Law]
    report: str = ""
    out: str = ""

    @property
    def symbol(self) -> str:
        return SYMBOLS[self.laws[0].varied]

    @property
    def measure(self) -> str:
        kind = f"{self.laws[0].regret} regret"
        if self.statistic == "mean":
            return f"mean {kind}"
        varies = self.laws[0].varied == "delta"
        return f"{'(1 - δ)-quantile' if varies else text.quantile_name(self.delta)} of {kind}"


@dataclass(frozen=True)
class Charts:
    repeat: str


def summary(result: GrowthResult) -> text.Lines:
    yield f"Worst-case {result.measure} against {result.symbol}, at {result.held}"
    yield points_table(result)
    yield laws_table(result)
    yield from notes(result)
    yield f"Report: {result.report}"


def points_table(result: GrowthResult) -> text.Grid:
    bounded = any(point.bound for law in result.laws for point in law.points)
    rows = [
        [
            *(law.learner, point.attack, f"{point.x:,.6g}"),
            *(text.number(point.regret), text.interval(point.ci)),
            *([text.number(point.bound)] if bounded else []),
        ]
        for law in result.laws
        for point in law.points
    ]
    header = ["learner", "worst attack", result.symbol, "regret", "95%"]
    return text.Grid([*header, *(["your bound"] if bounded else [])], rows, 2)


def laws_table(result: GrowthResult) -> text.Grid:
    rows = []
    for law in result.laws:
        if fits := law.fits:
            best = {"log": "a logarithm", "power": "a power"}[fits.best]
            misses = " / ".join(map(text.percent, fits.misfits.values()))
            cells = [best + ("" if fits.clear else ", not clearly"), shown(fits.power)]
            rows.append([law.learner, *cells, shown(fits.slope), misses])
    header = ["learner", "fits better", f"power of {result.symbol}, 95%"]
    return text.Grid([*header, f"slope in log {result.symbol}", "misfit: log / power"], rows, 2)


def notes(result: GrowthResult) -> list[str]:
    lines = [f"{law.learner} failed. {law.error}" for law in result.laws if law.error]
    lines += [
        f"{law.learner} has no law, as a fit needs {LEAST_POINTS} points or more, all above 0."
        for law in result.laws
        if not (law.fits or law.error)
    ]
    return lines
