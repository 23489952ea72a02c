"""`bound`: the bounds on Algorithm 1's regret for a problem."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.analysis.bounds import Bounds, round_limit, sharp
from bco_gym.commands.function import command
from bco_gym.commands.options import Bounded, Configurable
from bco_gym.commands.view import View
from bco_gym.optimum.ceiling import LIMITS, best_mean, ceiling
from bco_gym.problem import REGRETS, PerRegret, Regret
from bco_gym.report import frames, text
from bco_gym.runs.results import ProblemFacts, Result

if TYPE_CHECKING:
    from bco_gym.report.drawing import Gallery


@dataclass(frozen=True, kw_only=True)
class BoundOptions(Configurable, Bounded):
    optimal: bool = False
    """Also compute the worst mean and quantile that tilts can force: a minute at T = 256."""


@dataclass(frozen=True)
class BoundResult(Result):
    problem: ProblemFacts
    delta: float
    bounds: Bounds
    expectation: PerRegret[float] | None
    """The sharp bound on the mean. Its `fixed` also bounds pseudo-regret."""
    trivial: float
    """The trivial bound γT, which no learner can exceed."""
    optimum: PerRegret[float | None] | None
    """With `optimal`: the highest mean regret that tilts can force."""
    ceiling: PerRegret[float | None] | None = None
    """The most that the (1 - δ)-quantile can be under any tilts, where that can be computed."""


def _limits(result: BoundResult) -> dict[str, Mapping[Regret, float | None]]:
    own = result.bounds.own
    limits: dict[str, Mapping[Regret, float | None] | None] = {
        f"yours, δ = {result.delta:g}": PerRegret.of(lambda kind: own) if own else None,
        f"sharp, δ = {result.delta:g}": result.bounds.sharp,
        f"paper, δ = {result.delta:g}": result.bounds.paper,
        "sharp, on the mean": result.expectation,
        "any learner, surely": PerRegret.of(lambda kind: result.trivial),
        f"ceiling under tilts, δ = {result.delta:g}": result.ceiling,
        "the optimal attack's mean": result.optimum,
    }
    return {name: limit for name, limit in limits.items() if limit}


def summary(result: BoundResult) -> text.Lines:
    cells = [
        [name, *(text.number(limit[kind]) for kind in REGRETS)]
        for name, limit in _limits(result).items()
    ]
    yield from text.problem_lines(result.problem)
    yield text.Grid(["bound", *REGRETS], cells)
    if result.bounds.sharp:
        holds = "They do not hold with noise." if result.problem.noise else ""
        yield f"The sharp and the paper's bound are for Algorithm 1 alone. {holds}".rstrip()
    else:
        yield "The sharp and the paper's bound need μ > 0."
    yield from text.bound_lines(result.bounds)
    if result.ceiling and result.optimum:
        yield (
            "The ceiling and the optimal mean are numerical, for Algorithm 1, and hold among tilts "
            "alone."
        )
        if None in result.ceiling.values():
            yield LIMITS
        if None in result.optimum.values():
            yield (
                "The optimal mean needs a ball, evenly curved losses without noise, μ > 0 and "
                "T ≤ 2,048. For fixed regret it needs a comparator at the origin."
            )


def headline(result: BoundResult) -> str:
    limits = result.bounds.on("hindsight").items()
    named = [f"{text.bound_name(n, result.bounds.label)} {text.number(x)}" for n, x in limits]
    named.append(f"any learner, surely {text.number(result.trivial)}")
    where = f"{text.size(result.problem)} and δ = {result.delta:g}"
    noise = " without noise" if result.problem.noise else ""
    whose = f". The sharp and the paper's are for Algorithm 1{noise}" if result.bounds.sharp else ""
    return f"Bounds on hindsight regret at {where}: {'; '.join(named)}{whose}"


def rows(result: BoundResult) -> Iterator[frames.Row]:
    """One for each bound."""
    problem = {"delta": result.delta, **frames.problem_columns(result.problem)}
    for name, limit in _limits(result).items():
        yield {"bound": name.partition(", δ = ")[0], **limit, **problem}


def draw(gallery: "Gallery", result: BoundResult) -> None:
    from bco_gym.report.levels import draw_limits

    draw_limits(gallery, f"Bounds at {text.size(result.problem)}", _limits(result))


@command(BoundOptions, View(summary, headline, rows, draw))
def bound(options: BoundOptions) -> BoundResult:
    """Print the bounds on Algorithm 1's regret for a problem."""
    problem = options.problem()
    limits, optimum, most = options.bounds(problem), None, None
    if options.optimal:
        optimum = PerRegret.of(lambda kind: best_mean(problem, OgdTwoPoint(), kind))
        most = PerRegret.of(lambda kind: ceiling(problem, OgdTwoPoint(), kind, options.delta))
    trivial = round_limit(problem) * problem.horizon
    facts, means = ProblemFacts.of(problem), sharp(problem, 1.0) if problem.mu else None
    return BoundResult(facts, options.delta, limits, means, trivial, optimum, most)
