"""What `growth` returns and prints."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from bco_gym.analysis.laws import LEAST_POINTS, Laws, Shape, shown
from bco_gym.analysis.rates import Rate, RateVerdict
from bco_gym.analysis.statistics import Interval
from bco_gym.commands.stress.wording import short
from bco_gym.commands.sweeping import located_attack, search_columns, search_notes
from bco_gym.plumbing.brief import Brief
from bco_gym.problem import MOVING, Regret
from bco_gym.report import frames, text
from bco_gym.runs.results import ProblemFacts, Result
from bco_gym.search.worst_case import SearchReport

SYMBOLS = {"horizon": "T", "dim": "d", "lipschitz": "G", "mu": "μ", "delta": "δ"}
SYMBOLS |= {"noise": "σ", "loss_bound": "M", "variation_bound": "V"}
SYMBOLS |= {"switches": "S", "path_length": "P", "window": "B"}
OPTION = "option:"
"""With a name after it, `--vary` takes that option of the learners."""
_CONSTANTS = {"lipschitz": "G", "mu": "μ", "outer_radius": "D", "inner_radius": "r"}
_MOST_IN_A_HEADLINE = 3
SATURATED_SHARE = 0.5
"""From this share of the regret of `idle`, a learner's is mostly set by the size of K."""


@dataclass(frozen=True)
class Point(Brief):
    x: float
    """The value of what is varied."""
    regret: float
    """The mean or the quantile of regret under the worst attack."""
    ci: tuple[float, float]
    """Its 95% interval, which includes the luck of the search."""
    attack: str
    """The label of the worst attack."""
    bound: float | None
    """The value of your own bound."""
    idle: float | None = None
    """The worst mean regret of the learner that never moves, under the usual attacks. It is the
    hindsight regret where the law is about fixed regret."""
    attack_folder: str | None = None
    """Where the attack is saved, if the search found it."""
    search: SearchReport | None = None
    """How the search went. Formats 1 and 2 have none, and their intervals leave the search out."""
    search_failure: str | None = None
    """How the learner failed under levels above GD, which the search then left out."""
    comparator: list[float] | None = None
    """Where the regret is fixed: the point that it is against."""

    @property
    def share_of_idle(self) -> float | None:
        return self.regret / self.idle if self.idle and self.idle > 0 else None


@dataclass(frozen=True)
class Law(Brief):
    """One learner's."""

    learner: str
    varied: str
    """The name of what was varied."""
    regret: Regret
    power: float | None
    """The fitted power p, where regret is c·x^p."""
    power_ci: Interval
    """The power's 95% interval."""
    best_fit: Shape | None
    """The law that fits better."""
    points: list[Point]
    """The worst case at each value."""
    fits: Laws | None
    """Both fitted laws in full."""
    error: str | None = None
    """Why there is no law, if there is none."""
    saturated: bool = False
    """Whether regret is so near that of `idle` that the law is not the learner's rate."""
    unreached: list[float] = field(default_factory=list)
    """The values that have no point, as splitting did not reach their quantile."""
    verdict: RateVerdict | None = None
    """Whether regret grows no faster than your bound, whatever the constants."""
    rate: Rate | None = None
    """The straight line that was fitted against that bound."""
    bound: str | None = None
    """That bound, in words."""
    bound_label: str | None = None
    """The name that you gave the bound."""

    @property
    def bound_name(self) -> str:
        return f"{self.bound_label} ({self.bound})" if self.bound_label else str(self.bound)

    @property
    def idle_regret(self) -> Regret:
        """The kind of its points' `idle`."""
        return self.regret if self.regret in MOVING else "hindsight"


@dataclass(frozen=True)
class GrowthResult(Result):
    statistic: str
    """What each point measures: mean or quantile."""
    delta: float
    held: str
    """The options of the problem that do not vary."""
    laws: list[Law]
    """The fitted law of each learner."""
    problems: list[ProblemFacts] = field(default_factory=list)
    """The problem at each value. Format 2 has none."""
    certified: bool = True
    """Whether G and μ hold by construction under every worst attack."""
    bound: str | None = None
    """Your own bound for all learners, in words."""
    from_minimize: list[str] = field(default_factory=list)
    """For each learner that is a function, what it took to play it under the worst attacks."""
    report: str | None = None
    out: str | None = None

    def player_folders(self) -> dict[Any, str]:
        """The worst attacks that the search found, by learner and the value that is varied."""
        points = ((law.learner, point) for law in self.laws for point in law.points)
        return {(learner, p.x): p.attack_folder for learner, p in points if p.attack_folder}

    def located(self, folder: Path | None) -> Self:
        def moved(point: Point) -> Point:
            return replace(point, attack_folder=located_attack(point.attack_folder, folder))

        laws = [replace(law, points=[*map(moved, law.points)]) for law in self.laws]
        return replace(super().located(folder), laws=laws)

    @property
    def searched(self) -> bool:
        """Whether the intervals include the luck of a search."""
        return any(p.search and p.search.rounds for law in self.laws for p in law.points)

    @property
    def symbol(self) -> str:
        varied = self.laws[0].varied
        return SYMBOLS.get(varied) or varied.removeprefix(OPTION)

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
    yield f"The {result.measure} against {result.symbol}, at {result.held}"
    yield from data_lines(result)
    yield points_table(result)
    yield laws_table(result)
    yield from failures(result)
    yield from notes(result)
    yield text.report_line(result.report)
    yield from (f"Verdict {law.verdict}: {reason}" for law, reason in verdicts(result))


def headline(result: GrowthResult) -> str:
    def outcome(law: Law) -> str:
        words = ["failed" if law.error else "no law"]
        if law.fits:
            power = f"the power {shown(law.fits.power)}"
            words = ["a logarithm" if law.fits.best == "log" else power]
            words += ["not clearly"] * (not law.fits.clear) + ["saturated"] * law.saturated
        words += [f"verdict {law.verdict}"] if law.verdict else []
        return f"{text.clipped(law.learner)}: {', '.join(words)}"

    few = len(result.laws) <= _MOST_IN_A_HEADLINE
    laws = "; ".join(map(outcome, result.laws)) if few else f"{len(result.laws)} learners"
    return f"The {result.measure} against {result.symbol}. {laws}"


def rows(result: GrowthResult) -> Iterator[frames.Row]:
    """One for each learner at each value, with that learner's law."""
    for law in result.laws:
        fit = frames.flat({"best_fit": law.best_fit, "power": law.power, "power_ci": law.power_ci})
        yield from (
            point_row(law, point) | {"measure": result.measure} | fit for point in law.points
        )


def point_row(law: Law, point: Point) -> frames.Row:
    row: frames.Row = {"learner": law.learner, law.varied: point.x, "regret": point.regret}
    row |= {"low": point.ci[0], "high": point.ci[1], "attack": point.attack, "bound": point.bound}
    row |= {"idle": point.idle, "saturated": law.saturated, "attack_folder": point.attack_folder}
    return row | search_columns(point.search) | {"verdict": law.verdict}


def verdicts(result: GrowthResult) -> list[tuple[Law, str]]:
    """The laws that have one, each with its reason."""
    assumed = text.assumed(result.problems[0]) if result.problems else ""
    assumed = "" if result.symbol in ("M", "V") else assumed  # The points state those.
    return [
        (law, f"{_reason(result, law)} {assumed}".strip()) for law in result.laws if law.verdict
    ]


def _reason(result: GrowthResult, law: Law) -> str:
    subject, rate = f"the {result.measure} of {law.learner}", law.rate
    if rate is None:
        return f"{law.learner} has too few points to be held to {law.bound_name}."
    span = f"From {result.symbol} = {law.points[0].x:,.6g} to {law.points[-1].x:,.6g}"
    slopes = "Its slope against the bound goes from {:.3g} to {:.3g}.".format(*rate.slopes)
    line = f"{rate.offset:.4g} + {rate.factor:.4g}·bound"
    if not any(rate.slopes):
        line = f"{rate.offset:.4g}"
        slopes = "The bound does not rise towards the end of the range, so regret may not either."
    if law.verdict == "consistent":
        if unsettled := sum(bool(p.search and p.search.unsettled) for p in law.points):
            slopes += (
                f" But the search has not settled at {unsettled} of the points, so a longer one "
                "may change this."
            )
        return (
            f"{span}, {subject} grows no faster than {law.bound_name}. It is about {line}. {slopes}"
        )
    if law.verdict == "exceeds":
        return f"{span}, {subject} clearly grows faster than {law.bound_name}. {slopes}"
    if rate.verdict == "exceeds":
        return (
            f"{span}, {subject} grows faster than {law.bound_name}. But the range is saturated, "
            f"and a learner with that rate might do so too. {slopes} Longer horizons may decide."
        )
    return (
        f"{span}, the errors leave open whether {subject} grows faster than {law.bound_name}. "
        f"{slopes} A wider range, or more --episodes or --tune-rounds, may decide."
    )


def data_lines(result: GrowthResult) -> list[str]:
    return [*text.table_lines((result.held, problem) for problem in result.problems)]


def points_table(result: GrowthResult) -> text.Grid:
    bounded = any(point.bound for law in result.laws for point in law.points)
    beside_idle = any(point.share_of_idle for law in result.laws for point in law.points)
    rows = [
        [
            *(law.learner, short(point.attack), f"{point.x:,.6g}"),
            *(text.number(point.regret), text.interval(point.ci)),
            *([text.percent(point.share_of_idle)] if beside_idle else []),
            *([text.number(point.bound)] if bounded else []),
        ]
        for law in result.laws
        for point in law.points
    ]
    header = ["learner", "worst attack found", result.symbol, "regret", "95% interval"]
    header += [f"share of idle's mean {result.laws[0].idle_regret}"] if beside_idle else []
    return text.Grid([*header, *(["your bound"] if bounded else [])], rows, 2)


def laws_table(result: GrowthResult) -> text.Grid:
    rows = []
    for law in result.laws:
        if fits := law.fits:
            best = {"log": "a logarithm", "power": "a power"}[fits.best]
            misses = " / ".join(map(text.percent, fits.misfits.values()))
            best += "" if fits.clear else ", not clearly"
            best += ", saturated" if law.saturated else ""
            rows.append([law.learner, best, shown(fits.power), shown(fits.slope), misses])
    header = ["learner", "fits better", f"power of {result.symbol}, 95%"]
    header += [f"slope in log {result.symbol}, 95%", "misfit: log / power"]
    return text.Grid(header, rows, 2)


def failures(result: GrowthResult) -> list[str]:
    lines = [f"{law.learner} failed. {law.error}" for law in result.laws if law.error]
    lines += [
        f"{law.learner} has no law, as a fit needs {LEAST_POINTS} points or more, all above 0."
        for law in result.laws
        if not (law.fits or law.error)
    ]
    return lines


def notes(result: GrowthResult) -> list[str]:
    """What a reader must know before they quote a law."""
    lines, symbol = [*result.from_minimize], result.symbol
    if moved := _also_varied(result):
        lines.append(f"Along with {symbol}, {moved}. So a law is not one of {symbol} alone.")
    if any(any(point.comparator or ()) for law in result.laws for point in law.points):
        lines.append("Each point has its own worst comparator, which result.json lists.")
    if not result.certified:
        lines.append(text.UNCERTIFIED)
    for law in result.laws:
        if law.saturated and law.learner != "idle":
            shares = [share for p in law.points if (share := p.share_of_idle) is not None]
            lines.append(
                f"The range is saturated for {law.learner}: its regret is {min(shares):.0%} to "
                f"{max(shares):.0%} of the worst mean {law.idle_regret} regret of idle, which "
                "never moves. The size of K caps regret near there, so the law need not be the "
                "learner's rate. Try longer horizons."
            )
        if law.unreached:
            values = ", ".join(f"{x:,.6g}" for x in law.unreached)
            lines.append(
                f"{law.learner} has no point at {symbol} = {values}, as neither the episodes nor "
                "splitting gave that quantile."
            )
    return lines + search_notes(
        [
            (f"{law.learner} at {symbol} = {point.x:,.6g}", point)
            for law in result.laws
            for point in law.points
        ]
    )


def _also_varied(result: GrowthResult) -> str:
    """A domain's radii can follow from d, and a loss's G from d or μ."""
    moved = []
    for name, symbol in _CONSTANTS.items():
        values = [f"{getattr(problem, name):.4g}" for problem in result.problems]
        if symbol != result.symbol and values[:1] != values[-1:]:
            moved.append(f"{symbol} goes from {values[0]} to {values[-1]}")
    return " and ".join(moved)
