"""What `reproduce` returns and prints."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from bco_gym.analysis.laws import Fit
from bco_gym.plumbing.brief import Brief
from bco_gym.problem import REGRETS
from bco_gym.report import frames, text
from bco_gym.runs.results import Result

ATTACKS_PLAYED = (
    "A claim that names no attack was measured under the strongest of six named ones, or where δ "
    "varies, under a gambler that aims at it. There was no search for worse attacks."
)
MEANING = (
    "A claim holds here if these experiments bear it out, and fails if they do not. An experiment "
    "can break a bound, but cannot prove one."
)


class Growth(TypedDict):
    x: list[float]
    exponent: Fit | None
    quantile: list[float]
    low: list[float]
    high: list[float]
    attack: list[str]
    slope: NotRequired[Fit]
    misfits: NotRequired[list[float]]


class ThreeRegrets(TypedDict):
    dim: int
    means: list[tuple[float, float]]
    limits: list[float]
    attacks: NotRequired[list[str]]
    """Those with the worst means. Formats 1 and 2 played those with the worst quantiles."""


class Figures(TypedDict, total=False):
    """The numbers behind a claim's `measured`. Each claim has a few of these."""

    symbol: str
    fixed: Growth
    hindsight: Growth
    logarithmic: bool
    power: int
    rival: int
    regrets: list[ThreeRegrets]
    share_of_bound: float
    ratio_exponent: Fit | None
    least_constant: float
    proved_constant: float
    center: float
    query: float
    mean: float
    bias: float
    second_moment: float
    taken: float
    allowed: float
    lost: float
    breaches: int
    bound: float
    above: int


@dataclass(frozen=True)
class Claim(Brief):
    name: str
    """The claim's name."""
    paper: str
    """What is claimed."""
    measured: str
    """What was measured, in words."""
    holds: bool
    """Whether the measurement agrees with the claim."""
    problem: str
    figures: Figures
    """The numbers behind `measured`."""

    @property
    def ours(self) -> bool:
        """Whether it is held to the project's own sharp bound, which the paper does not claim."""
        return "bound" in self.figures or "regrets" in self.figures


@dataclass(frozen=True)
class ReproduceResult(Result):
    learner: str
    delta: float
    episodes: int
    claims: list[Claim]
    """One entry for each claim that was tested."""
    report: str | None = None
    out: str | None = None


@dataclass(frozen=True)
class Charts:
    repeat: str


def summary(result: ReproduceResult) -> text.Lines:
    rows = [
        [c.name, "sharp bound" if c.ours else "paper", "holds" if c.holds else "FAILS", c.measured]
        for c in result.claims
    ]
    yield f"The paper's claims, tested on {result.learner}"
    yield text.Grid(["claim", "about the", "verdict", "measured"], rows, 4)
    yield tally(result)
    yield f"{ATTACKS_PLAYED} Other quantiles are at δ = {result.delta:g}."
    yield MEANING
    yield text.SHARP_CAVEAT
    yield text.report_line(result.report)


def headline(result: ReproduceResult) -> str:
    return f"For {text.clipped(result.learner)}, {tally(result).removesuffix('.')}"


def rows(result: ReproduceResult) -> Iterator[frames.Row]:
    """One for each claim. A claim has few of the columns with numbers."""
    for claim in result.claims:
        figures: dict[str, Any] = dict(claim.figures)
        fits = {
            f"{kind}_exponent": figures[kind]["exponent"] for kind in REGRETS if kind in figures
        }
        fits["ratio_exponent"] = figures.get("ratio_exponent")
        row: frames.Row = {"claim": claim.name, "holds": claim.holds, "ours": claim.ours}
        row |= {"paper": claim.paper, "measured": claim.measured, "problem": claim.problem}
        for name, fit in fits.items():
            row |= frames.flat({name: fit[0], f"{name}_ci": fit[1]}) if fit else {}
        yield row | {name: x for name, x in figures.items() if _is_number(x)}


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def tally(result: ReproduceResult) -> str:
    paper, ours = ([c.holds for c in result.claims if c.ours == own] for own in (False, True))
    return (
        f"{sum(paper)} of {len(paper)} claims of the paper hold, and {sum(ours)} of {len(ours)} "
        "about this project's own sharp bound."
    )
