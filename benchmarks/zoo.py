"""Default `stress` on the zoo: `python benchmarks/zoo.py [LEARNER...]`.

For a flawed learner, the figures are the hindsight regret's (1 - δ)-quantile under `stress` and
under an attack that knows the flaw.
"""

import statistics
import sys
import time

from measuring import EXAMPLES, call

from bco_gym.commands.stress.wording import short

PLANE = {"dim": 2, "horizon": 1000}
LONGER = {"dim": 2, "horizon": 2000}
SPACE = {"dim": 4, "horizon": 1000}
# Each learner with its hand-written attack and its problem.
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
}
SOUND = ["DrawsAhead", "RandomAxis", "Signs", "Narrows", "OneSided", "ClipsLate", "LightMomentum"]


def by_hand(name):
    """Its figure, and whether it breaks a bound. Slow loss objects get few episodes."""
    attack, problem = FLAWED[name]
    players = {"learner": f"{EXAMPLES}/zoo/{name}", "adversary": f"{EXAMPLES}/zoo/{attack}"}
    objects = attack.endswith(("Spike", "Seesaw", "FalseRecord"))
    episodes = 4 if objects else round(2 / problem.get("delta", 0.01))
    run = call("run", episodes=episodes, workers=1, **players, **problem)
    forced = {kind: found.quantile or found.max for kind, found in run.regret.items()}
    return forced["hindsight"], any(forced[kind] > run.bounds.sharp[kind] for kind in forced)


def stressed(name, problem, hand=None, breaks=False):
    began = time.process_time()
    result = call("stress", learner=f"{EXAMPLES}/zoo/{name}", workers=1, **problem)
    worst, bound = result.worst.hindsight, result.bounds.sharp.hindsight
    forced = worst.regret.hindsight.quantile
    cells = [
        name.partition(":")[2],
        f"{result.problem.dim}, {result.problem.horizon:,}",
        result.verdict,
        f"`{short(worst.adversary)}`",
        *(f"{figure:,.0f}" if figure else "" for figure in (bound, forced, hand)),
        f"{forced / hand:.0%}" if hand else "",
        ", ".join(finding.kind for finding in result.diagnosis),
        f"{time.process_time() - began:.0f} s",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    if not hand:
        return result.verdict == "within", None
    return result.verdict == "exceeds" or not breaks, forced / hand


def main(wanted):
    names = {name.partition(":")[2]: name for name in FLAWED} | {n: f"sound.py:{n}" for n in SOUND}
    if unknown := set(wanted) - set(names):
        sys.exit(f"Unknown learner {unknown.pop()}. Choose from: {', '.join(names)}.")
    header = "learner | d, T | verdict | worst attack | bound | `stress` | by hand | share"
    print(f"| {header} | diagnosis | CPU |\n{'|---' * 10}|")
    rows = [
        stressed(name, FLAWED[name][1], *by_hand(name)) if name in FLAWED else stressed(name, PLANE)
        for name in map(names.get, wanted or names)
    ]
    print(f"\n{sum(right for right, _ in rows)} of {len(rows)} verdicts are right.")
    if shares := [share for _, share in rows if share]:
        print(f"The median share is {statistics.median(shares):.0%}, and the target 80%.")


if __name__ == "__main__":
    main(sys.argv[1:])
