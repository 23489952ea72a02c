"""Time and memory as the work grows: `python benchmarks/scaling.py [PART...]`."""

import contextlib
import json
import subprocess
import sys
import time

import psutil
from measuring import TABLE, main, row, scratch

DATA = f"--data {TABLE['data']} --target diagnosis"


def measure(line):
    """A command's seconds, the peak megabytes of all its processes together, and its result."""
    folder, began, peak = scratch(), time.perf_counter(), 0
    words = [sys.executable, "-m", "bco_gym", *line.split(), "--out", folder, "--quiet"]
    process = psutil.Popen(words, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(True))))
        time.sleep(0.1)
    with open(f"{folder}/result.json") as file:
        return time.perf_counter() - began, peak / 1e6, json.load(file)


def linear():
    def cost(dim=8, horizon=10_000, episodes=4096, problem=None):
        size = f"--horizon {horizon} --episodes {episodes} --workers 1"
        _, memory, run = measure(f"run {size} {problem or f'--dim {dim}'}")
        return horizon * episodes / run["rounds_per_second"], memory

    table = {"problem": f"{DATA} --adversary data-shuffle", "episodes": 1024}
    usual = cost()
    for work, factor, base, (taken, memory) in (
        ("10× the horizon", 10, usual, cost(horizon=100_000)),
        ("10× the episodes", 10, usual, cost(episodes=40_960)),
        ("10× the dimension", 10, usual, cost(dim=80)),
        ("d = 1,000, with an eighth of the episodes", 125 / 8, usual, cost(1000, episodes=512)),
        ("10× the horizon, on a table", 10, cost(**table), cost(horizon=100_000, **table)),
    ):
        measured = f"{taken / base[0]:.1f}× the time, {memory / base[1]:.2f}× the memory"
        row(work, measured, f"about {factor:.0f}×", taken / base[0] < 1.25 * factor)


def million():
    for work, problem in (("tilts", "--horizon 256"), ("a table", f"--horizon 16 {DATA}")):
        _, memory, _ = measure(f"run --episodes 1e6 {problem}")
        row(f"a million episodes of {work}", f"{memory:.0f} MB", "1 GB", memory < 1000)


def sweep():
    line = (
        "compare --learner ogd-two-point --learner shamir --horizon 1024 --tune-rounds 0 --episodes"
    )
    small, large = (measure(f"{line} {episodes}") for episodes in (8192, 81_920))
    time_ratio, memory_ratio = large[0] / small[0], large[1] / small[1]
    measured = f"{time_ratio:.1f}× the time, {memory_ratio:.2f}× the memory"
    row(
        "a sweep ten times as large",
        measured,
        "10× and 1×",
        time_ratio < 12 and memory_ratio < 1.25,
    )


if __name__ == "__main__":
    main([linear, million, sweep])
