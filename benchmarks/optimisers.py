"""Outside optimisers. `python benchmarks/optimisers.py [PART ...]`.

Times are processor time on one worker, so that other work on the machine hardly matters.
"""

import time

from measuring import EXAMPLES, call, main, row

OPTIMISERS = EXAMPLES / "optimisers"
MEZO, SPSA = f"{OPTIMISERS}/mezo.py:BatchedMeZO", f"{OPTIMISERS}/callback_spsa.py:SPSA"


def timed(command, **options):
    began = time.process_time()
    call(command, workers=1, **options)
    return time.process_time() - began


def mezo():
    call("stress", dim=2, horizon=32, tune_rounds=50_000, workers=1)  # It loads the kernels.
    ours, theirs = (timed("stress", learner=x, dim=2, horizon=500) for x in ("ogd-two-point", MEZO))
    measured = f"{theirs / ours:.1f}× the time"
    row("`stress` on the batched MeZO, against Algorithm 1", measured, "5×", theirs <= 5 * ours)


def leaderboard():
    outside = [MEZO, f"{OPTIMISERS}/optax_adam.py:OptaxAdam", f"{OPTIMISERS}/pycma.py:CMA", SPSA]
    show(["ogd-two-point", *outside, "idle"], tune_rounds=150_000)
    show(["ogd-two-point", *outside[:2], "idle"])


def show(learners, **budget):
    result = call("compare", learner=learners, dim=2, horizon=64, workers=1, **budget)
    for line in result.leaderboard:
        measured = f"{line.score:.1f} ± {line.se:.1f} by {line.worst_attack}"
        row(line.learner.rpartition("/")[2], measured, "a settled search", line.search.settled)
    print(*(run.from_minimize for run in result.finals if run.from_minimize))


if __name__ == "__main__":
    main([mezo, leaderboard])
