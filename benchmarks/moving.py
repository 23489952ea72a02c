"""The moving regrets: `python benchmarks/moving.py [accuracy] [memory]`."""

import os
import subprocess
import sys

import numba
import numpy as np
from measuring import main, row, scratch

import bco_gym
from bco_gym.game.accounts.interval import Interval
from bco_gym.game.accounts.prefix_sums import PrefixSums
from bco_gym.game.accounts.switching import Switching

LIMITS = {"switching": ["--switches", "8"], "dynamic": ["--path-length", "16"], "interval": []}
ROUNDS, SWITCHES = 10_000, (1, 2, 5, 9, 16)


@numba.njit
def by_every_pair(sums, mu, switches):
    """On the unit ball: the most that each number of switches saves, and that one run does."""
    best, worst = np.zeros((len(sums), switches + 2)), 0.0
    best[1:, 0] = -np.inf
    for stop in range(1, len(sums)):
        for start in range(stop):
            square, bend = 0.0, mu * (stop - start)
            for j in range(sums.shape[1]):
                square += (sums[stop, j] - sums[start, j]) ** 2
            saving = square / (2 * bend) if square < bend**2 else np.sqrt(square) - bend / 2
            worst = max(worst, saving)
            for k in range(switches + 1):
                best[stop, k + 1] = max(best[stop, k + 1], best[start, k] + saving)
    return best[-1, 1:], worst


def sequences(dim, rng):
    """Tilts of length at most 1."""
    t, axis = np.arange(ROUNDS)[:, None], np.eye(dim)[0]
    noise = rng.standard_normal((ROUNDS, dim))
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    turns = np.sort(rng.integers(0, ROUNDS, 300))
    yield noise
    yield noise[np.searchsorted(turns, t[:, 0])]
    yield 0.2 * noise[np.searchsorted(turns[::25], t[:, 0])] + 0.8 * noise
    yield np.sin(t / 1.7) * (0.9 + 0.1 * np.sin(t / 777)) * axis
    for half_period in (1, 7):
        yield 0.8 * np.where(t // half_period % 2, 1, -1) * axis + 0.2 * noise


def accuracy():
    """For a learner that never moves, whose whole regret is the comparator's saving."""
    errors, last = {"switching": [], "interval": []}, np.array([ROUNDS])
    for dim, mu in ((1, 1.0), (2, 1.0), (8, 1.0), (2, 0.0), (8, 0.0)):
        problem = bco_gym.make_problem(dim=dim, mu=mu, horizon=ROUNDS)
        for tilts in sequences(dim, np.random.default_rng(dim)):
            prefix = problem.tilt_budget * np.vstack([np.zeros(dim), tilts.cumsum(axis=0)])
            sums = PrefixSums(problem, ROUNDS, prefix, np.zeros(ROUNDS + 1))
            saved, worst = by_every_pair(prefix, mu, max(SWITCHES))
            found = (Switching(n).solve(sums, last, False)[0, 0] / saved[n] for n in SWITCHES)
            errors["switching"] += [1 - share for share in found]
            errors["interval"].append(1 - Interval().solve(sums, last, False)[0, 0] / worst)
    for kind, own in errors.items():
        measured = f"{np.mean(own):.2%} on average, {max(own):.2%} at most, of {len(own)} episodes"
        row(f"{kind} regret too low, at T = {ROUNDS:,}", measured, "1%", max(own) < 0.01)


def peak(*words):
    """The most bytes that a command held, with one worker."""
    words = [sys.executable, "-m", "bco_gym", *words, "--workers", "1", "--out", scratch()]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return 1024 * usage.ru_maxrss


def memory():
    """These episodes fill a batch, so more of them would need no more."""
    long = "--horizon", "100000", "--episodes", "75", "--learner", "pbgd"
    for kind, limit in LIMITS.items():
        work = ("stress", "--tune-rounds", "0") if kind == "switching" else ("run",)
        size = peak(*work, "--regret", kind, *limit, *long)
        measured = f"{size / 1e9:.2f} GB"
        row(f"{work[0]} on {kind} regret at T = 100,000", measured, "2 GB", size < 2e9)


if __name__ == "__main__":
    main([accuracy, memory])
