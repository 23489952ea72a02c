"""How `hardened` fares: `python benchmarks/hardening.py [PART...]`."""

import math
import statistics
import time
from pathlib import Path

from measuring import EXAMPLES, call, main, row

BEST_RIVALS = ["shamir", "spsa", "l2-two-point", "adx"]
RIVALS = [*BEST_RIVALS, "ogd-two-point", "l1-two-point", "forward", "optimistic"]
UNSEEN = [
    {"lipschitz": 1.5},
    {"lipschitz": 16},
    {"mu": 0.1},
    {"mu": 3},
    {"domain": "box,half_width=0.5"},
    {"domain": "simplex"},
    {"domain": "l1-ball"},
]
RANGES = ["gain=1:4", "delay=0.1:3", "damping=0.5:20", "doubt=0.3:20"]


def against_the_best(rivals, **options):
    """A row for each problem, and the geometric mean of the ratios."""
    ours = call("compare", learner="hardened", **options).leaderboard
    theirs = call("compare", learner=rivals, **options).leaderboard
    ratios = []
    for own in ours:
        best = min((s for s in theirs if s.problem == own.problem), key=lambda s: s.score)
        ratios.append(own.score / best.score)
        shown = f"{own.score:.1f} ± {own.se:.1f}, `{best.learner}` {best.score:.1f} ± {best.se:.1f}"
        tied = own.score - best.score < 1.96 * math.hypot(own.se, best.se)
        row(own.problem, shown, "first, or tied", tied)
    return statistics.geometric_mean(ratios)


def standard():
    ratio = against_the_best(RIVALS, suite="standard-v2")
    row("share of the best rival's, geometric mean", f"{ratio:.3f}", "≤ 0.95", ratio <= 0.95)


def unseen():
    problems = [{"dim": 8, "horizon": 512} | own for own in UNSEEN]
    ratio = against_the_best(BEST_RIVALS, problems=problems, tune_rounds=10**7)
    row("share of the best rival's, geometric mean", f"{ratio:.3f}", "< 1", ratio < 1)


def default():
    usual = {"dim": 8, "horizon": 10_000}
    ours = call("compare", learner="hardened", **usual)
    theirs = call("compare", learner="ogd-two-point", adversary="learned", tune_rounds=0, **usual)
    own, paper = ours.leaderboard[0].score, theirs.leaderboard[0].score
    row("share of Algorithm 1's", f"{own:.1f} / {paper:.1f}", "≤ 0.7", own <= 0.7 * paper)


def verdict():
    found = call("stress", learner="hardened").verdict
    row("the verdict of `stress`", found, "within", found == "within")


def growth():
    [law] = call("growth", learner="hardened").laws
    row("the law in T", law.best_fit, "log", law.best_fit == "log")


def constants():
    start, suite = "hardened,gain=2,delay=1,damping=2,doubt=2", Path(__file__).with_suffix(".toml")
    found = call("harden", learner=start, suite=suite, vary=RANGES)
    board = call("compare", learner=["hardened", found.learner], suite=suite).leaderboard
    shipped, again = (
        statistics.geometric_mean(own.score for own in board if own.learner == name)
        for name in ("hardened", found.learner)
    )
    ratio = shipped / again
    row(f"the defaults' share of `{found.learner}`", f"{ratio:.3f}", "≤ 1.02", ratio <= 1.02)


def example():
    began = time.perf_counter()
    call("harden", learner=f"{EXAMPLES}/my_learner.py:MyLearner", vary="gain=0.1:10", workers=2)
    seconds = time.perf_counter() - began
    row("default `harden` of the example", f"{seconds:.0f} s", "< 300 s", seconds < 300)


if __name__ == "__main__":
    main([standard, unseen, default, verdict, growth, constants, example])
