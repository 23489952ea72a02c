"""The worst tail, and how near the attacks come: `python benchmarks/ceilings.py [PART...]`."""

import time

from measuring import call, main, row

from bco_gym import make_problem
from bco_gym.adversaries.ceiling import ceiling
from bco_gym.agents.ogd_two_point import OgdTwoPoint

EPISODES = 100_000


def played(attack, kind, horizon):
    summary = call(
        "run", adversary=f"{attack},regret={kind}", horizon=horizon, episodes=EPISODES
    ).regret[kind]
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
        value, shown = played("optimal,objective=tail", kind, horizon)
        measured = f"{limit:.1f} in {seconds:.0f} s, over {shown}: {limit / value:.3f}"
        row(
            f"the ceiling over `optimal`, {kind}, T = {horizon:,}",
            measured,
            most,
            limit <= most * value,
        )


def gambler():
    for kind, horizon, least in (
        ("fixed", 256, 345),
        ("hindsight", 256, 435),
        ("fixed", 10_000, 615),
        ("hindsight", 10_000, 860),
    ):
        value, shown = played("gambler", kind, horizon)
        row(f"`gambler`, {kind}, T = {horizon:,}", shown, least, value >= least)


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
    main([enclosed, gambler, rare])
