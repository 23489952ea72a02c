"""The bounds on Algorithm 1's regret, as `docs/explanation/bounds.md` states and proves them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from bco_gym.analysis.formula import Formula, without_option
from bco_gym.arrays import Array
from bco_gym.plumbing.brief import Brief
from bco_gym.problem import EXCESS, EpisodeBound, PerRegret, Problem, Regret

PROVED_CONSTANT = 9.0
_EVERY_RESTART_UP_TO = 1 << 16


@dataclass(frozen=True)
class Bounds(Brief):
    paper: PerRegret[float] | None
    """The paper's bounds. None where μ = 0, as they need strong convexity."""
    sharp: PerRegret[float] | None
    """The project's sharp bounds. None where μ = 0."""
    own: float | None = None
    """The value of your own bound."""
    constant: float | None = None
    """The C_abs in `paper`. Below 9, that bound is not proved."""
    per_episode: bool = False
    """Whether your own bound depends on V. Each episode then has its own value, and the regret
    `excess` is held to 0."""
    label: str | None = None
    """The name that you gave your own bound."""
    statistic: str = "quantile"
    """What the bounds are on: the `quantile` or the `mean`."""

    def on(self, kind: Regret, own_regret: Regret | None = None) -> dict[str, float]:
        """The bounds that there are on this regret, by name. The first is the one to judge.

        Your own bound is left out if it is on another `own_regret`.
        """
        if kind == EXCESS:
            return {"own": 0.0}
        known = {
            "own": self.own if own_regret in (None, kind) else None,
            "sharp": self.sharp.get(kind) if self.sharp else None,
            "paper": self.paper.get(kind) if self.paper else None,
        }
        return {name: bound for name, bound in known.items() if bound is not None}

    def judged(self, regret: Regret | None) -> dict[Regret, float]:
        """The user's own bound on this `regret`, or else the sharp one on it or on each."""
        if self.per_episode:
            return {EXCESS: 0.0}
        if self.own is not None:
            return {regret or "hindsight": self.own}
        return {kind: x for kind, x in (self.sharp or {}).items() if regret in (None, kind)}


@dataclass(frozen=True)
class Yardstick:
    """What regret is held against: the risk δ, the paper's C_abs, and a user's own bound."""

    delta: float
    constant: float = PROVED_CONSTANT
    own: object = None
    on_the_mean: bool = False
    """Whether the bounds are on the expectation. δ then only says which quantile is shown."""
    symbols: Mapping[str, float] = field(default_factory=dict)
    """For the user's formula, beside those of the problem."""
    own_regret: Regret | None = None
    """The regret that the user's bound is on. None where it is shown beside each."""

    @property
    def formula(self) -> Formula | None:
        symbols = {**self.symbols} | ({} if self.on_the_mean else {"delta": self.delta})
        return None if self.own is None else Formula(without_option(self.own, "label")[0], symbols)

    @property
    def label(self) -> str | None:
        return without_option(self.own, "label")[1]

    def bounds(self, problem: Problem) -> Bounds:
        formula, varies = self.formula, problem.episode_bound is not None
        own = formula.value(problem) if formula and not varies else None
        statistic = "mean" if self.on_the_mean else "quantile"
        bounds = Bounds(None, None, own, None, varies, self.label, statistic)
        if not problem.mu:
            return bounds
        if self.on_the_mean:
            return replace(bounds, sharp=sharp(problem, 1.0))
        published, proved = paper(problem, self.delta, self.constant), sharp(problem, self.delta)
        return replace(bounds, paper=published, sharp=proved, constant=self.constant)

    def by_episode(self, problem: Problem, regret: Regret) -> Problem:
        """The problem, with a bound on this regret for each episode, if the formula has V."""
        if not ((formula := self.formula) and formula.uses_variation):
            return problem
        name = repr([regret, formula.values(problem, _variations(problem)).tolist()])
        return replace(problem, episode_bound=EpisodeBound(regret, formula.values, name))


def _variations(problem: Problem) -> Array:
    """Values of V, from 0 to the most that tilts and cones can have."""
    most = (2 * problem.tilt_budget) ** 2 * problem.horizon
    return np.array([0.0, *most * np.geomspace(1e-9, 1, 19)])


def regret_range(problem: Problem, kind: Regret) -> tuple[float, float]:
    """No episode's regret lies outside these limits, whatever the players do."""
    most = min(round_limit(problem), 2 * (problem.loss_bound or math.inf)) * problem.horizon
    if kind == EXCESS and problem.episode_bound:
        return -most - float(problem.episode_bound.at(problem, _variations(problem)).max()), most
    return -most, most


def paper(problem: Problem, delta: float, constant: float) -> PerRegret[float]:
    """Theorem 1 and Corollary 2, with `constant` as C_abs."""
    d, slope, outer = problem.dim, problem.lipschitz, problem.domain.outer_radius
    log_horizon, log_risk = 1 + math.log(problem.horizon), 1 - math.log(delta)
    lead = constant * d * slope**2 / problem.mu
    fixed = (
        lead * (log_horizon + log_risk)
        + 4 * (d + 1) * slope * outer * log_risk
        + slope * log_horizon * (3 + 2 * outer / problem.domain.inner_radius)
    )
    cover = lead * d * log_horizon + 4 * d * (d + 1) * slope * outer * math.log(3 * problem.horizon)
    return PerRegret(fixed=fixed, hindsight=fixed + cover + slope * outer)


def round_limit(problem: Problem) -> float:
    """γ: the most that one round can add to either regret."""
    steepest = problem.lipschitz / problem.mu if problem.mu else math.inf
    reach = min(2 * problem.domain.outer_radius, steepest)
    return problem.lipschitz * reach - problem.mu * reach**2 / 2


def sharp(problem: Problem, delta: float) -> PerRegret[float]:
    """min(B_k, γT). A `delta` of 1 gives the bound on the expectation."""
    d, slope, mu, horizon = problem.dim, problem.lipschitz, problem.mu, problem.horizon
    outer, gamma = problem.domain.outer_radius, round_limit(problem)
    tau, q = (-math.log(delta), d / (d - 1)) if d > 1 else (0.0, 1.0)
    span = min(2 * outer, 2 * slope / mu)
    restarts, harmonic, squares = _tail_sums(horizon)
    energy = (
        d * q * slope**2 / mu * (harmonic + 2 * np.sqrt(tau * squares) + 2 * tau / (restarts + 1))
    )
    smoothing = slope * (1 + math.log(horizon)) * (2 + 2 * outer / problem.domain.inner_radius)

    def bound(k: int, reach: float) -> float:
        noise = min(
            6 * q * slope**2 / mu + 2 * math.sqrt(q) * slope * reach,
            2 * d * slope**2 / mu + (d + 1) * slope * reach / 3,
        )
        start = restarts * (gamma + k * mu * span**2 / 4)
        return min(float((start + k * energy).min()) + noise * tau + smoothing, gamma * horizon)

    fixed = bound(1, span)
    return PerRegret(fixed=fixed, hindsight=bound(2, 2 * slope / mu) if d > 1 else fixed)


def _tail_sums(horizon: int) -> tuple[Array, Array, Array]:
    """Values of m, with Σ 1/t and Σ 1/t² over m < t ≤ T.

    Every m gives a valid bound. Far out, a fine grid and the midpoint integrals (which are upper
    bounds, within 1e-10) stand in for the sums.
    """
    exact = min(horizon, _EVERY_RESTART_UP_TO)
    far = np.unique(np.geomspace(exact, horizon, 4096).round())
    far_harmonic = np.log((horizon + 0.5) / (far + 0.5))
    far_squares = 1 / (far + 0.5) - 1 / (horizon + 0.5)
    inverse = 1 / np.arange(exact, 0, -1.0)
    return (
        np.concatenate([np.arange(exact), far[:-1]]),
        np.concatenate([inverse.cumsum()[::-1] + far_harmonic[0], far_harmonic[:-1]]),
        np.concatenate([(inverse**2).cumsum()[::-1] + far_squares[0], far_squares[:-1]]),
    )
