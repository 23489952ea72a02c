"""What `reproduce` returns and prints."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

from bco_gym.analysis.laws import Fit
from bco_gym.report import text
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
class Claim:
    name: str
    paper: str
    measured: str
    holds: bool
    problem: str
    figures: Figures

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
    report: str = ""
    out: str = ""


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
    yield f"Report: {result.report}"


def tally(result: ReproduceResult) -> str:
    paper, ours = ([c.holds for c in result.claims if c.ours == own] for own in (False, True))
    return (
        f"{sum(paper)} of {len(paper)} claims of the paper hold, and {sum(ours)} of {len(ours)} "
        "about this project's own sharp bound."
    )
