"""Default `stress` on the zoo: `python benchmarks/zoo.py [--seed N] [LEARNER...]`.

For a flawed learner, the figures are the hindsight regret's (1 - δ)-quantile under `stress`, under
an attack that knows the flaw, and under the counterexample as a share of the first.
"""

import argparse
import re
import statistics
import time
from pathlib import Path
from typing import NamedTuple

from measuring import EXAMPLES, call

import bco_gym
from bco_gym.commands.stress import command

PLANE = {"dim": 2, "horizon": 1000}
LONGER = {"dim": 2, "horizon": 2000}
SPACE = {"dim": 4, "horizon": 1000}
ENGINEERED = re.findall(r"^class (\w+)", (EXAMPLES / "zoo/engineered.py").read_text(), re.M)
# Each learner with its problem, and its own attack or the best quantile that was known before.
FLAWED = {
    "flawed.py:KeepsTheBest": ("flawed.py:FalseRecord", PLANE),
    "flawed.py:StopsEarly": ("flawed.py:Lull", PLANE),
    "flawed.py:OffByOne": ("flawed.py:LastAxis", SPACE),
    "flawed.py:LongSteps": ("flawed.py:Jostle", SPACE),
    "flawed.py:Rare": ("flawed.py:Press", PLANE | {"delta": 0.001}),
    "flawed.py:Wide": ("flawed.py:Spike", {}),
    "flawed.py:Orthogonal": ("flawed.py:SpentSpan", {}),
    "literature.py:SpallGains": ("flawed.py:Spike", LONGER),
    "literature.py:Adam": ("literature.py:RareLargeGradient", LONGER),
    "literature.py:SignDescent": ("literature.py:Outvote", LONGER),
    "literature.py:Guided": ("literature.py:AcrossTheGuide", SPACE),
    "literature.py:Residual": ("literature.py:Seesaw", PLANE),
    "literature.py:Kesten": ("literature.py:Circle", PLANE),
    "literature.py:Averaged": ("literature.py:PushLate", LONGER),
    "literature.py:Quantised": ("literature.py:PushLate", LONGER),
    "literature.py:SkipsSpikes": ("literature.py:CalmThenPush", PLANE),
    "literature.py:WarmRestarts": ("flawed.py:Jostle", PLANE),
    "stateful.py:SurrogateFit": (1777, LONGER),
    "stateful.py:Float16Values": (5917, PLANE),
    "stateful.py:Blocking": (5918, PLANE),
    "stateful.py:DoublingClip": (5376, PLANE),
    "stateful.py:BusyWorker": (3007, PLANE),
    "stateful.py:Restart": (398, {"dim": 2, "horizon": 500}),
    "stateful.py:GreedyHedge": (None, {"dim": 2, "horizon": 512, "mu": 0}),
    **{f"engineered.py:{n}": (f"engineered_attacks.py:Break{n}", PLANE) for n in ENGINEERED},
}
SOUND = ["DrawsAhead", "RandomAxis", "Signs", "Narrows", "OneSided", "ClipsLate", "LightMomentum"]
HEADER = (
    "learner | d, T | verdict | `stress` | worst mean | known | share | phases | lines | "
    "it keeps | diagnosis | CPU | explaining"
)


class Row(NamedTuple):
    right: bool
    share: float | None
    readable: bool | None


def known(name):
    """Its figure, and whether it breaks a bound. Slow loss objects get few episodes."""
    attack, problem = FLAWED[name]
    if not isinstance(attack, str):
        return attack, bool(attack) and attack > bco_gym.bound(**problem).bounds.sharp.hindsight
    players = {"learner": f"{EXAMPLES}/zoo/{name}", "adversary": f"{EXAMPLES}/zoo/{attack}"}
    objects = attack.endswith(("Spike", "Seesaw", "FalseRecord"))
    episodes = 4 if objects else round(2 / problem.get("delta", 0.01))
    run = call("run", episodes=episodes, workers=1, **players, **problem)
    forced = {kind: found.quantile or found.max for kind, found in run.regret.items()}
    return forced["hindsight"], any(forced[kind] > run.bounds.sharp[kind] for kind in forced)


def timed_stress(**options):
    """The result, its processor time, and the part of that which went to explaining it."""
    explain, explaining = command.explain, []

    def timed(*arguments):
        began = time.process_time()
        explanation = explain(*arguments)
        explaining.append(time.process_time() - began)
        return explanation

    began, command.explain = time.process_time(), timed
    try:
        return call("stress", workers=1, **options), time.process_time() - began, sum(explaining)
    finally:
        command.explain = explain


def stressed(name, seed):
    problem = FLAWED[name][1] if name in FLAWED else PLANE
    best, breaks = known(name) if name in FLAWED else (None, False)
    result, seconds, explaining = timed_stress(
        learner=f"{EXAMPLES}/zoo/{name}", seed=seed, **problem
    )
    forced, found = result.worst.hindsight.regret.hindsight.quantile, result.counterexample
    lines = found and len(Path(found.path).read_text().splitlines())
    cells = [
        f"`{name.partition(':')[2]}`",
        f"{result.problem.dim}, {result.problem.horizon:,}",
        result.verdict or "",
        f"{forced:,.0f}",
        f"{result.worst_mean.hindsight.regret.hindsight.mean:,.0f}",
        *((f"{best:,.0f}", f"{forced / best:.0%}") if best else ("", "")),
        *((len(found.steps), lines, f"{found.share:.0%}") if found else ("", "", "")),
        ", ".join(finding.kind for finding in result.diagnosis),
        f"{seconds:.0f} s",
        f"+{explaining / (seconds - explaining):.0%}",
    ]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    if name not in FLAWED:
        return Row(result.verdict == "within" and not result.diagnosis, None, None)
    readable = bool(found) and len(found.steps) <= 3 and lines <= 40 and found.share >= 0.85
    return Row(result.verdict == "exceeds" or not breaks, best and forced / best, readable)


def main():
    names = {name.partition(":")[2]: name for name in FLAWED} | {n: f"sound.py:{n}" for n in SOUND}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", metavar="LEARNER")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if unknown := set(given.learners) - set(names):
        parser.error(f"Unknown learner {unknown.pop()}. Choose from: {', '.join(names)}.")
    print(f"| {HEADER} |\n{'|---' * (HEADER.count('|') + 1)}|")
    rows = [stressed(names[name], given.seed) for name in given.learners or names]
    print(f"\n{sum(row.right for row in rows)} of {len(rows)} verdicts are right.")
    if shares := [row.share for row in rows if row.share]:
        print(f"The median share is {statistics.median(shares):.0%}.")
    if readable := [row.readable for row in rows if row.readable is not None]:
        print(
            f"{sum(readable)} of {len(readable)} counterexamples have at most three phases and 40 "
            "lines, and keep 85%. The target is four fifths."
        )


if __name__ == "__main__":
    main()
