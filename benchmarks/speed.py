"""Speed, as ratios measured side by side in float64: `python benchmarks/speed.py [PART...]`."""

import os
import runpy
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from random import Random

# Before NumPy and JAX are imported, so that each side has one thread.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"

import baselines
import gymnasium
import numpy as np
from measuring import EXAMPLES, TABLE, call, main, match, row, scratch, seconds
from vectorising import vectorised

from bco_gym.game.match import Match
from bco_gym.moves.language import Move
from bco_gym.moves.program import Phase, Program
from bco_gym.search.arena import Arena, Tryout
from bco_gym.search.discovery import allowed_moves
from bco_gym.search.drawing import Drawing, axis
from bco_gym.search.linear import LinearPolicies
from bco_gym.search.programs import tryout_of
from bco_gym.streams import Stream

RNG = np.random.default_rng(0)
RACED = 12
"""The episodes on which each candidate of a race plays."""
GENERATION = 1536
"""The episodes of the largest generation of the search, in both of its halves together."""


@contextmanager
def one_core():
    """JAX starts threads of its own, which inherit this."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if cores:
        os.sched_setaffinity(0, {min(cores)})
    yield
    if cores:
        os.sched_setaffinity(0, cores)


def hindsight(episodes, **options):
    return match(episodes, **options).play().game.ledger.regret("hindsight")


def batch_size(**options):
    return match(2, **options).play(1).batch_size()


def per_round(horizon, sides):
    """Nanoseconds of processor time a round for each side, at its fastest batch size."""
    works = [(name, size, make(size)) for name, (make, sizes) in sides.items() for size in sizes]
    times = seconds(*(work for *_, work in works), repeats=5, clock=time.process_time)
    costs = [
        (name, 1e9 * s / (size * horizon)) for (name, size, _), s in zip(works, times, strict=True)
    ]
    return {name: min(cost for side, cost in costs if side == name) for name in sides}


def check_same_regret(dim):
    # A short game, as the adaptive adversary amplifies the sides' different rounding.
    game = match(16, dim=dim, horizon=32)
    directions = np.array([game.learner_stream.sphere(t, dim) for t in range(1, 33)])
    ours = game.play().game.ledger.regret("hindsight")
    for theirs in (
        baselines.numpy_greedy(16, dim, 32, lambda t: directions[t - 1]),
        baselines.jax_greedy(16, dim, 32, directions)(),
        [baselines.scalar_greedy(dim, 32, lambda t, i=i: directions[t - 1, i]) for i in range(16)],
    ):
        np.testing.assert_allclose(theirs, ours, rtol=1e-6)


def numpy_sizes(dim):
    return [8192 // dim, 32_768 // dim]


def in_numpy(dim, horizon, dots=baselines.dots):
    def sized(n):
        draw = baselines.sphere(RNG, n, dim)
        return lambda: baselines.numpy_greedy(n, dim, horizon, draw, dots)

    return sized


def engine():
    with one_core():
        for dim in (8, 64):
            check_same_regret(dim)
            _engine(dim, 512)


def _engine(dim, horizon):
    own, others = [batch_size(dim=dim)], numpy_sizes(dim)

    def drawing(n):
        stream = match(n).learner_stream
        return lambda: [stream.sphere(t, dim) is None for t in range(horizon)]

    def attack(name):
        return lambda n: lambda: hindsight(n, adversary=name, dim=dim, horizon=horizon)

    cost = per_round(
        horizon,
        {
            "greedy": (attack("greedy"), own),
            "learned": (attack("learned"), own),
            "drawing": (drawing, own),
            "plain NumPy": (in_numpy(dim, horizon, baselines.plain_dots), others),
            "NumPy with einsum": (in_numpy(dim, horizon), others),
            "JAX": (lambda n: baselines.jax_greedy(n, dim, horizon), others),
        },
    )
    ours = cost["greedy"]
    targets = {"NumPy with einsum": 6, "JAX": 3}
    for name, target in (({"plain NumPy": 4} if dim == 8 else {}) | targets).items():
        ratio = cost[name] / ours
        shown = f"{ratio:.1f}× as fast ({ours:.0f} against {cost[name]:.0f} ns a round)"
        row(
            f"Algorithm 1 and `greedy`, d = {dim}, against {name}",
            shown,
            f"{target}×",
            ratio >= target,
        )
    ratio = ours / cost["drawing"]
    row("the same, against drawing the directions", f"{ratio:.2f}× the time", "2.5×", ratio <= 2.5)
    ratio = cost["learned"] / ours
    row(f"`learned` against `greedy`, d = {dim}", f"{ratio:.1f}× the time", "4×", ratio <= 4)


def search():
    for dim in (8, 64):
        _search(dim, 512)


def _search(dim, horizon):
    """The game against `greedy` as the search plays it. NumPy draws for each episode, as ever."""
    _check_the_race(dim)
    arena = _arena(dim, horizon)
    problem, allowed, named = arena.problem, arena.allowed, match(1).adversary

    def on_shared_draws(n):
        game = partial(Match, problem, arena.learner, named, 0, np.arange(n) % RACED)
        return lambda: game().play().game.ledger.regrets()

    def racing(form):
        return lambda n: partial(_played, arena, [_greedy_tryouts(arena)[form]] * (n // RACED))

    def newcomers(n):
        drawing = Drawing(problem, allowed, Random(0))
        tryouts = [tryout_of(drawing.program(), allowed, np.array([k])) for k in range(n)]
        return partial(_played, arena, tryouts)

    sides = {
        "`greedy` itself on shared draws": (on_shared_draws, [batch_size(dim=dim)]),
        "`greedy` as a program in a race": (racing("program"), [GENERATION]),
        "`greedy` as a policy in a race": (racing("policy"), [GENERATION]),
    }
    others = {
        "NumPy": (in_numpy(dim, horizon), numpy_sizes(dim)),
        "newcomers": (newcomers, [GENERATION // 2]),
    }
    cost = per_round(horizon, sides | others)
    for name in sides:
        ratio = cost["NumPy"] / cost[name]
        shown = f"{ratio:.1f}× as fast ({cost[name]:.0f} against {cost['NumPy']:.0f} ns a round)"
        row(f"{name}, d = {dim}, against NumPy with einsum", shown, "7×", ratio >= 7)
    shown = f"{cost['newcomers']:.0f} ns a round"
    print(f"| random programs, each on its own draws, d = {dim} | {shown} | none | |", flush=True)


def _arena(dim, horizon):
    game = match(1, dim=dim, horizon=horizon)
    return Arena(game.problem, game.learner, allowed_moves(game.problem, game.learner), 0, "", 0)


def _greedy_tryouts(arena):
    program = Program((Phase(1, Move(center=1.0)),), axis(arena.problem.dim, 0))
    policies, episodes = LinearPolicies.of(arena.problem, None), np.arange(RACED)
    return {
        "program": tryout_of(program, arena.allowed, episodes),
        "policy": Tryout(policies.line_up(RACED), policies.usual("fixed"), episodes),
    }


def _played(arena, tryouts):
    """Each tryout's regrets, with this process standing in for the workers."""
    steps = arena.play(tryouts)
    try:
        steps.send([computation.work() for computation in next(steps)])
    except StopIteration as end:
        return end.value
    raise AssertionError("The arena asked for games a second time.")


def _check_the_race(dim):
    arena = _arena(dim, 32)
    stream = Stream.of(arena.seed, arena.purpose, "learner", np.arange(RACED))
    theirs = baselines.numpy_greedy(RACED, dim, 32, lambda t: stream.sphere(t, dim))
    for tryout in _greedy_tryouts(arena).values():
        for regrets in _played(arena, [tryout] * 3):
            np.testing.assert_allclose(theirs, regrets["hindsight"], rtol=1e-6)


def table():
    options = {"adversary": "data-shuffle", "horizon": 2000, **TABLE}
    game = match(8, **options)
    family, size = game.problem.family, batch_size(**options)

    def plain(n, draw, pick):
        return baselines.numpy_logistic(family.features, family.targets, n, 2000, draw, pick)

    theirs = plain(
        8,
        lambda t: game.learner_stream.sphere(t, 30),
        lambda t: game.adversary_stream.integers(t, 569),
    )
    np.testing.assert_allclose(theirs, game.play().game.ledger.regret("hindsight"), rtol=1e-6)

    def timed(n):
        return lambda: plain(n, baselines.sphere(RNG, n, 30), lambda t: RNG.integers(569, size=n))

    ours = (lambda n: lambda: hindsight(n, **options), [size])
    cost = per_round(2000, {"ours": ours, "NumPy": (timed, [128, 512])})
    ratio = cost["NumPy"] / cost["ours"]
    row("logistic loss and its minimiser, against NumPy", f"{ratio:.1f}× as fast", "3×", ratio >= 3)


def workers():
    size = {"horizon": 10_000, "episodes": 32_768}
    one, two = seconds(*(lambda n=n: call("run", workers=n, **size) for n in (1, 2)), repeats=2)
    row("two workers against one", f"{one / two:.2f}× as fast", "1.8×", one / two >= 1.8)


def one_episode():
    def draw(t):
        normal = RNG.standard_normal(8)
        return normal / (normal @ normal) ** 0.5

    ours, theirs = seconds(
        lambda: hindsight(1, horizon=10**6),
        lambda: baselines.scalar_greedy(8, 10**6, draw),
        repeats=1,
    )
    ratio = ours / theirs
    row(
        "one episode of 10^6 rounds, against scalar NumPy",
        f"{ratio:.2f}× the time",
        "2×",
        ratio <= 2,
    )


def short_form():
    learner = runpy.run_path(str(EXAMPLES / "my_learner.py"))["MyLearner"]
    problem, values = match(1, horizon=1000).problem, np.array([0.001, 0.0])

    def alone():
        members = [learner(problem, np.random.default_rng(i)) for i in range(128)]
        for _ in range(1000):
            for member in members:
                member.ask()
            for member in members:
                member.tell(values)

    ours, own = seconds(lambda: hindsight(128, learner=learner, horizon=1000), alone)
    shown = f"{ours / own:.2f}× the time"
    row("a short-form learner, against its own methods", shown, "1.3×", ours / own <= 1.3)


def ppo():
    from bco_gym.training import recipes
    from bco_gym.training.task import Policy, Task

    game = match(1, horizon=256)
    task = Task(Policy("adversary", "invariant", ()), (game.problem,), game.learner, 0)
    method, inside = recipes.method("ppo", task, 10**6, None, None), [0.0]
    step = method.env.step

    def timed(actions):
        began = time.perf_counter()
        outcome = step(actions)
        inside[0] += time.perf_counter() - began
        return outcome

    method.step()
    method.env.step = timed
    [whole] = seconds(lambda: [method.step() for _ in range(5)], repeats=1)
    share = inside[0] / whole
    row("PPO's time in the environment", f"{share:.1%}", "under 15%", share < 0.15)


def environments():
    def stepping(env, steps):
        env.reset(seed=0)
        action = env.action_space.sample()

        def work():
            for _ in range(steps):
                if env.step(action)[2] is True:
                    env.reset()

        return work

    for name in ("bco_gym/Adversary-v0", "bco_gym/Learner-v0"):
        ours, pole = seconds(*(stepping(gymnasium.make(n), 20_000) for n in (name, "CartPole-v1")))
        row(
            f"a step of `{name}`, against CartPole",
            f"{ours / pole:.1f}× the time",
            "6×",
            ours <= 6 * pole,
        )
        native, sync = seconds(
            stepping(gymnasium.make_vec(name, 1024), 1000),
            stepping(gymnasium.make_vec(name, 1024, "sync"), 10),
        )
        ratio = 100 * sync / native
        row("1,024 of them, native against sync", f"{ratio:.0f}× as fast", "50×", ratio >= 50)


def start_up():
    def command(*words):
        def work():
            line = [sys.executable, "-m", "bco_gym", *words]
            subprocess.run(line, cwd=scratch(), capture_output=True, check=True)

        return work

    tiny = ("run", "--horizon", "64", "--episodes", "16")
    for words, target in ((("--help",), 0.5), (("bound",), 0.5), (tiny, 2)):
        [taken] = seconds(command(*words), repeats=5)
        row(f"`{' '.join(words)}`", f"{taken:.2f} s", f"about {target} s", taken <= 1.2 * target)


if __name__ == "__main__":
    parts = [workers, start_up, table, one_episode, short_form, vectorised, ppo, environments]
    main([*parts, search, engine])
