"""How long a user waits for each command and environment.

python benchmarks/waits.py [--released REVISION] [--workers N] [--list] [NAME ...]

A name may be a pattern, such as 'domain/*'. Without one it measures the targets, which takes about
a quarter of an hour. '*' measures everything, which takes hours. Each row has two ratios from one
run: of processor time, and of time on the clock. The second needs a machine with no other work.
"""

import argparse
import contextlib
import fnmatch
import io
import itertools
import os
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path

import gymnasium
import psutil
from measuring import EXAMPLES, TABLE, row, scratch

import bco_gym
from bco_gym.commands import COMMANDS
from bco_gym.commands.options import command_line
from bco_gym.loading.registry import REGISTRY

ROOT = Path(__file__).resolve().parent.parent
MINE = f"{EXAMPLES}/my_learner.py:MyLearner"
SPSA = f"{EXAMPLES}/optimisers/callback_spsa.py:SPSA"
UNITS = {"second": 1, "minute": 60, "hour": 3600}
TINY = {"dim": 2, "horizon": 64}
WARM_UP = {"horizon": 128, "tune_rounds": 400_000}

DOMAINS = {name: {"domain": name} for name in REGISTRY["domain"]} | {
    "polytope": {"domain": "polytope,A=[[-1,0],[0,-1],[1,1]],b=[0.5,0.5,0.5]"},
}
LOSSES = {
    name: {"loss": name} | ({} if name in ("quadratic", "ill-conditioned", "kink") else TABLE)
    for name in REGISTRY["loss"]
}
REGRETS = {"switching": {"switches": 8}, "dynamic": {"path_length": 16}, "interval": {}}
TARGETS = {
    "example": ({"learner": MINE}, 2),
    "simplex": (DOMAINS["simplex"], 1.4),
    "ellipsoid": (DOMAINS["ellipsoid"], 1.4),
    "small": ({"dim": 2, "horizon": 256}, 0.3),
    "long": ({"horizon": 100_000}, 4),
    "rare": ({"dim": 2, "horizon": 1000, "delta": 1e-7}, 3),
}
"""Options of `stress`, each with the most time that it should take, in default ones."""
SEARCH = {"tune_rounds": 10**6}
HARDENED = {"learner": MINE, "vary": "gain=0.1:10"}
SIZES = {
    "stress": ({"dim": 2, "horizon": 200, "learner": MINE}, {"dim": 64}),
    "run": (TINY | {"episodes": 16}, {"episodes": 10_000}),
    "train": ({"algorithm": "es", "horizon": 256}, {"horizon": 128, "steps": 400_000}),
    "compare": ({"dim": 2, "horizon": 200} | SEARCH, {}),
    "growth": ({"dim": 2} | SEARCH, {}),
    "harden": (HARDENED | {"horizon": 100} | SEARCH, HARDENED | {"horizon": 2000}),
    "tail": ({"horizon": 256}, {"horizon": 2000, "down_to": 1e-9}),
    "reproduce": ({"quick": True}, {}),
    "replay": (TINY, {"horizon": 100_000, "episodes": 16}),
    "render": (TINY | {"tune_rounds": 0}, {"tune_rounds": 0}),
    "bound": ({}, {"optimal": True}),
    "list": ({},),
}
"""Each command's options for a small input and for a large one."""
FOLDER_FROM = {"replay": "run", "render": "stress"}
"""The options of these are for the command that makes their folder, which is not timed."""
ELSEWHERE = {
    "target/round": ("speed.py", "search"),
    "target/tables": ("tables.py", "reading"),
    "environment/step": ("speed.py", "environments"),
}


@dataclass(frozen=True)
class Wait:
    processor: float
    wall: float
    megabytes: float | None = None
    """The peak over all of its processes together, with shared libraries counted in each."""
    printed: str = ""
    compiled: bool = False

    def against(self, other, most):
        """Its two ratios in words, and whether both are at most the target."""
        ratios = self.processor / other.processor, self.wall / other.wall
        return "{:.3g}× and {:.3g}×".format(*ratios), not most or max(ratios) <= most

    def __str__(self):
        parts = [f"{self.processor:.2f} s, and {self.wall:.2f} s on the clock"]
        parts += [f"{self.megabytes:.0f} MB"] if self.megabytes else []
        said = re.search(r"take about ([\d,]+) (second|minute|hour)", self.printed)
        if said and self.wall > 1:  # No estimate is shorter than a second.
            share = int(said[1].replace(",", "")) * UNITS[said[2]] / self.wall
            parts.append(f"its estimate was {share:.1f}× that")
        parts += ["**it compiled kernels, so measure it again**"] * self.compiled
        return "; ".join(parts)


def family():
    """This process and all of its descendants."""
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def total(measure, processes):
    amount = 0.0
    for process in processes:
        with contextlib.suppress(psutil.Error):  # It has just ended.
            amount += measure(process)
    return amount


def kernels(source):
    return {path: path.stat().st_mtime for path in source.glob("[!.]*/**/*.nbc")}


def typed(line, source=ROOT):
    """A command in a process of its own, as from a shell."""
    words = [sys.executable, "-m", "bco_gym", *shlex.split(line)[1:]]
    folder, compiled, peak = Path(scratch()), kernels(source), 0.0
    before, began = os.times(), time.perf_counter()
    with (folder / "printed").open("w") as log:
        place = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(source)}}
        process = subprocess.Popen(words, stdout=log, stderr=log, **place)
        while process.poll() is None:
            peak = max(peak, total(lambda each: each.memory_info().rss, family()[1:]))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
    wall, after = time.perf_counter() - began, os.times()
    printed = (folder / "printed").read_text()
    if process.returncode:
        sys.exit(f"{line} failed:\n{printed}")
    processor = sum(after[2:4]) - sum(before[2:4])
    # A short command ends before its memory is seen.
    return Wait(
        processor, wall, peak / 1e6 if wall > 2 else None, printed, kernels(source) != compiled
    )


def called(work):
    """A call in this process, as from a notebook. Only the first one pays for the imports."""

    def busy():
        return total(lambda each: sum(each.cpu_times()[:4]), family())

    compiled, before, began, printed = kernels(ROOT), busy(), time.perf_counter(), io.StringIO()
    with contextlib.redirect_stderr(printed):
        work()
    spent = busy() - before, time.perf_counter() - began
    return Wait(*spent, None, printed.getvalue(), kernels(ROOT) != compiled)


def episode(name, copies, horizon, **options):
    """One whole game of random actions in each copy."""
    env = gymnasium.make_vec(name, copies, horizon=horizon, **options) if copies > 1 else None
    env = env or gymnasium.make(name, horizon=horizon, **options)
    env.reset(seed=0)
    action = env.action_space.sample()
    for _ in range(horizon):
        env.step(action)


@cache
def checked_out(revision):
    folder = scratch()
    archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return Path(folder)


@dataclass
class Benchmark:
    released: str
    workers: int
    _warm: set = field(default_factory=set)

    def options(self, command, options):
        fields = getattr(bco_gym, command).options.__dataclass_fields__
        return options | ({"workers": self.workers, "out": scratch()} if "out" in fields else {})

    def stress(self, options, source=ROOT):
        """A short game first compiles the kernels of this problem and this learner."""
        short = options | WARM_UP | ({"max_rounds": 10**6} if "delta" in options else {})
        kind = source, str({k: v for k, v in short.items() if k != "dim"})
        if kind not in self._warm:
            self._warm.add(kind)
            typed(command_line("stress", self.options("stress", short)), source)
        return typed(command_line("stress", self.options("stress", options)), source)

    @cached_property
    def default(self):
        wait = self.stress({})
        row("default `stress`", wait, "", True)
        return wait

    def show(self, name, measure, most=None):
        default, wait = self.default, measure()
        ratios, met = wait.against(default, most)
        row(name, f"{ratios} a default `stress`: {wait}", f"{most}×" if most else "", met)

    def against_the_release(self, name):
        ours, theirs = self.default, self.stress({}, checked_out(self.released))
        ratios, met = ours.against(theirs, 0.9)
        row(name, f"{ratios} that of {self.released}, which took {theirs}", "0.9×", met)

    def command(self, command, options, from_python):
        folder = []
        if command in FOLDER_FROM:
            maker = FOLDER_FROM[command]
            made = getattr(bco_gym, maker)(quiet=True, **self.options(maker, options))
            folder, options = [made.out], {}
        options = self.options(command, options)
        if from_python:
            return called(partial(getattr(bco_gym, command), *folder, **options))
        return typed(f"{command_line(command, options)} {shlex.join(folder)}")

    def waits(self):
        """The name of each, the function that measures it, and its target if it has one."""
        for name, (options, most) in TARGETS.items():
            yield f"target/{name}", partial(self.stress, options), most
        yield "shell/help", partial(typed, "bco-gym --help"), None
        for way, command in itertools.product(("shell", "python"), COMMANDS):
            for size, options in zip(("small", "large"), SIZES[command], strict=False):
                measure = partial(self.command, command, options, way == "python")
                yield f"{way}/{command}/{size}", measure, None
        for group, problems in {"domain": DOMAINS, "loss": LOSSES}.items():
            for name, options in problems.items():
                yield f"{group}/{name}", partial(self.stress, options), None
        for name, options in REGRETS.items():
            yield f"regret/{name}", partial(self.stress, options | {"regret": name}), 3
        plain = {"learner": SPSA, "dim": 2, "horizon": 500}
        yield "shell/run/callback", partial(self.command, "run", plain, False), None
        problems = {"small": {"copies": 1}, "large": {"copies": 1024}}
        problems |= {name: {"copies": 64} | own for name, own in (DOMAINS | LOSSES).items()}
        for seat, (name, options) in itertools.product(("Adversary", "Learner"), problems.items()):
            work = partial(episode, f"bco_gym/{seat}-v1", horizon=10_000, **options)
            yield f"environment/{seat.lower()}/{name}", partial(called, work), None

    def rows(self):
        """By its name, the function that prints each. It is given that name."""
        rows = {"target/released": self.against_the_release}
        rows |= {name: partial(self.show, measure=m, most=most) for name, m, most in self.waits()}
        return rows | dict.fromkeys(ELSEWHERE, elsewhere)


def elsewhere(name):
    """The rows of another benchmark, without their header."""
    script, part = ELSEWHERE[name]
    words = [sys.executable, Path(__file__).with_name(script), part]
    print(*subprocess.check_output(words, text=True).splitlines()[2:], sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["target/*"])
    parser.add_argument("--released", default="6836ed3", help="the revision to compare with")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="print every row's name")
    given = parser.parse_args()
    rows = Benchmark(given.released, given.workers).rows()
    if given.list:
        return print(*rows, sep="\n")
    for pattern in given.names:
        if not fnmatch.filter(rows, pattern):
            parser.error(f"No row is called {pattern}. --list prints their names.")
    print("| work | measured | target | met |\n|---|---|---|---|")
    for name in dict.fromkeys(n for pattern in given.names for n in fnmatch.filter(rows, pattern)):
        rows[name](name)


if __name__ == "__main__":
    main()
