"""The three regrets, the price of hindsight, and the theorem's open constant."""

from collections.abc import Sequence

import numpy as np

from bco_gym.analysis.bounds import PROVED_CONSTANT, paper, sharp
from bco_gym.analysis.laws import shown
from bco_gym.analysis.statistics import fit_slope, standard_error
from bco_gym.commands.reproduce.growth import Series
from bco_gym.commands.reproduce.lab import Strongest
from bco_gym.commands.reproduce.result import Claim, ThreeRegrets
from bco_gym.problem import REGRETS


def side_by_side(by_dim: Series, played: Sequence[Strongest]) -> Claim:
    rows, holds = list[ThreeRegrets](), True
    for strongest in played:
        outcomes = {kind: case.fresh for kind, case in strongest.items()}
        problem = outcomes["fixed"].job.problem
        limits = sharp(problem, 1.0)
        means = {k: (float(o[k].mean()), standard_error(o[k]) or 0) for k, o in outcomes.items()}
        pseudo = max((o.pseudo.mean or 0, o.pseudo.se or 0) for o in outcomes.values())
        pairs = [(means[kind], limits[kind]) for kind in REGRETS] + [(pseudo, limits.fixed)]
        holds &= all(mean - 4 * error <= limit for (mean, error), limit in pairs)
        rows.append(
            {
                "dim": problem.dim,
                "means": [mean for mean, _ in pairs],
                "limits": [limit for _, limit in pairs],
                "attacks": [outcomes[kind].job.adversary.label for kind in REGRETS],
            }
        )
    ours = "fixed {:,.1f}, hindsight {:,.1f}, pseudo {:,.1f}".format(*(m for (m, _), _ in pairs))
    return Claim(
        "three regrets",
        "Fixed, hindsight and pseudo-regret are three quantities, each with a bound of its own.",
        f"The worst means at d = {problem.dim}: {ours}. {'None' if holds else 'One'} is clearly "
        f"above the sharp bound on its expectation, at {'any' if holds else 'some'} d.",
        holds,
        by_dim.problem,
        {"regrets": rows},
    )


def price_of_hindsight(by_dim: Series) -> Claim:
    (dims, fixed, fixed_errors), (_, hindsight, errors) = map(by_dim.columns, REGRETS)
    readings = by_dim.readings["hindsight"]
    bounds = np.array([paper(r.problem, r.delta, PROVED_CONSTANT).hindsight for r in readings])
    used = float((hindsight / bounds).max())
    fit, finding = None, "The ratio to fixed regret could not be fitted."
    if min(fixed.min(), hindsight.min()) > 0:
        ratios, spread = hindsight / fixed, np.hypot(errors / hindsight, fixed_errors / fixed)
        fit = fit_slope(np.log(dims), np.log(ratios), spread)
        finding = (
            f"The extra factor is {'not paid' if fit[1][1] < 0.5 else 'not ruled out'}: hindsight "
            f"is {ratios.min():.2f} to {ratios.max():.2f} times fixed, a power of d of "
            f"{shown(fit)} where the corollary allows 1."
        )
    return Claim(
        "Corollary 2",
        "Hindsight regret obeys Theorem 1's bound with one more factor of d.",
        f"The quantiles reach {used:.1%} of the bound with C_abs = {PROVED_CONSTANT:g}. {finding}",
        all(reading.low <= bound for reading, bound in zip(readings, bounds, strict=True)),
        by_dim.problem,
        {"share_of_bound": used, "ratio_exponent": fit},
    )


def least_constant(sweeps: Sequence[Series]) -> Claim:
    """Theorem 1 is linear in C, so each quantile's lower limit rules out the values below one."""
    needs = []
    for reading in (reading for found in sweeps for reading in found.readings["fixed"]):
        rest, with_one = (paper(reading.problem, reading.delta, c).fixed for c in (0, 1))
        needs.append(((reading.low - rest) / (with_one - rest), reading))
    least, reading = max(needs, key=lambda need: need[0])
    problem, least = reading.problem, max(least, 0.0)
    return Claim(
        "Theorem 1 and its constant",
        f"The bound holds for some absolute C_abs. This project proves it for {PROVED_CONSTANT:g}.",
        f"The least C_abs that the intervals of {len(needs)} measured quantiles allow is "
        f"{least:.3g}.",
        least <= PROVED_CONSTANT,
        f"most needed at d = {problem.dim}, T = {problem.horizon:,}, G = {problem.lipschitz:g}, "
        f"μ = {problem.mu:g}, δ = {reading.delta:g}",
        {"least_constant": least, "proved_constant": PROVED_CONSTANT},
    )
