"""The worst tail, and how near the attacks come: `python benchmarks/ceilings.py [PART...]`."""

import time

from measuring import call, main, row

from bco_gym import make_problem
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.optimum.ceiling import ceiling

EPISODES = 100_000


def played(attack, kind, horizon):
    summary = call("run", adversary=attack, horizon=horizon, episodes=EPISODES).regret[kind]
    return summary.quantile, "{:.1f} ({:.1f} to {:.1f})".format(
        summary.quantile, *summary.quantile_ci
    )


def enclosed():
    cases = (
        ("fixed", 256, 1.02),
        ("fixed", 10_000, 1.08),
        ("hindsight", 256, 1.12),
        ("hindsight", 1024, 1.2),
    )
    for kind, horizon, most in cases:
        began = time.process_time()
        limit = ceiling(make_problem(horizon=horizon), OgdTwoPoint(), kind, 0.01)
        seconds = time.process_time() - began
        value, shown = played(f"optimal,objective=tail,regret={kind}", kind, horizon)
        measured = f"{limit:.1f} in {seconds:.0f} s, over {shown}: {limit / value:.3f}"
        row(
            f"the ceiling over `optimal`, {kind}, T = {horizon:,}",
            measured,
            most,
            limit <= most * value,
        )


def stress():
    """The worst attacks of a default `stress`, played again on many more episodes."""
    for horizon, targets in {256: (345, 435), 10_000: (615, 860)}.items():
        result = call("stress", horizon=horizon)
        for (kind, run), least in zip(result.worst.items(), targets, strict=True):
            value, shown = played(result.policies.get(run.adversary, run.adversary), kind, horizon)
            row(f"`{run.adversary}`, {kind}, T = {horizon:,}", shown, least, value >= least)
    # A ceiling holds for the origin alone, so another comparator may pass it.
    for name, comparator in {"the origin": [0.0] * 8, "the worst comparator": None}.items():
        worst = call("stress", horizon=256, delta=1e-6, comparator=comparator).worst.fixed
        value = worst.regret.fixed.quantile
        row(f"`stress --delta 1e-6`, T = 256, against {name}", f"{value:.1f}", 420, value >= 420)


def rare():
    """By splitting, which also checks the ceiling far beyond sampling."""
    limit = ceiling(make_problem(horizon=256), OgdTwoPoint(), "fixed", 1e-6)
    for attack in "gambler", "optimal,objective=tail":
        size = {"horizon": 256, "regret": "fixed", "delta": 1e-6, "threshold": [420, limit]}
        goal, top = call("tail", adversary=f"{attack},regret=fixed", **size).points
        measured = f"{goal.probability or 0:.2g}, and {top.probability or 0:.2g} above {limit:.1f}"
        met = (top.ci[0] or 0) <= 1e-6 <= (goal.ci[0] or 0)
        row(f"`{attack}` for δ = 1e-6, P(fixed regret > 420)", measured, "1e-6 between them", met)


if __name__ == "__main__":
    main([enclosed, stress, rare])
