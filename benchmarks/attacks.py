"""How strong the attacks are, on fresh episodes: `python benchmarks/attacks.py [PART...]`."""

import time

import numpy as np
from joblib import Parallel, delayed
from measuring import call, main, row

from bco_gym.commands.stress.wording import short
from bco_gym.loading.setting import make_problem

# d, T and G, with the best mean fixed and hindsight regret that a separate program reached.
REFERENCE = {
    (8, 256, 4): (294.55, 371.25),
    (2, 256, 4): (95.65, 115.31),
    (4, 128, 3): (76.57, 93.58),
    (16, 512, 6): (1309.29, 1631.7),
}
SCRIPTS = make_problem().family.scripts


def shown(summary):
    return f"{summary.mean:,.2f} ± {summary.se:.2f}"


def problem(key):
    return dict(zip(("dim", "horizon", "lipschitz"), key, strict=True))


def named(key):
    return "d = {}, T = {}, G = {}".format(*key)


def optimal():
    for key, references in REFERENCE.items():
        for kind, reference in zip(("fixed", "hindsight"), references, strict=True):
            run = call("run", adversary=f"optimal,regret={kind}", episodes=20_000, **problem(key))
            off = max(abs(x / reference - 1) for x in (run.optimum, run.regret[kind].mean))
            measured = f"value {run.optimum:,.2f}, played {shown(run.regret[kind])}"
            row(f"`optimal`, {kind}, {named(key)}", measured, f"{reference} ± 0.5%", off <= 0.005)


def from_scratch():
    for algorithm in ("ppo", "es"):
        trials = Parallel(2)(delayed(_train)(algorithm, seed) for seed in range(5))
        means, errors, times = np.array(trials).T
        shares = means / REFERENCE[8, 256, 4][1]
        listed = ", ".join(f"{mean:.1f}" for mean in means)
        measured = f"{listed} (± {errors.max():.2f}), in {times.max():.0f} s at most"
        met = ((shares >= 0.99) & (times <= 120)).sum() >= 4
        row(
            f"{algorithm} from scratch on one core, five seeds",
            measured,
            "367.5 in 120 s, for four",
            met,
        )


def _train(algorithm, seed):
    began = time.perf_counter()
    result = call("train", algorithm=algorithm, seed=seed, horizon=256, episodes=8192, workers=1)
    summary = result.evaluation.regret.hindsight
    return summary.mean, summary.se, time.perf_counter() - began


def shipped():
    for key, (_, best) in REFERENCE.items():
        own = call("run", adversary="learned", episodes=20_000, **problem(key)).regret.hindsight
        measured = f"{shown(own)}, {own.mean / best:.1%}"
        row(f"`learned`, {named(key)}", measured, "97% of the optimum", own.mean >= 0.97 * best)
    for dim in (2, 8, 32, 128):
        leads, errors = [], []
        for horizon in (256, 1024, 10_000):
            size = {"dim": dim, "horizon": horizon, "episodes": 256 if horizon > 2000 else 1024}
            own, *rivals = (
                call("run", adversary=a, **size).regret.hindsight for a in ("learned", *SCRIPTS)
            )
            best = max(rivals, key=lambda summary: summary.mean)
            leads.append(own.mean / best.mean - 1)
            errors.append(np.hypot(own.se, best.se) / best.mean)
        measured = f"{', '.join(f'{lead:+.1%}' for lead in leads)} (± {max(errors):.1%})"
        work = f"`learned` over the best script, d = {dim}, T = 256, 1,024, 10,000"
        row(work, measured, "-1%", min(leads) >= -0.01)


def tail():
    for key, episodes in ((8, 256, 4), 100_000), ((2, 256, 4), 100_000), ((8, 10_000, 4), 4096):
        mean, tail = (
            call(
                "run", adversary=f"learned,objective={aim}", episodes=episodes, **problem(key)
            ).regret.hindsight
            for aim in ("mean", "tail")
        )
        both = [
            "{:.1f} ({:.1f} to {:.1f})".format(s.quantile, *s.quantile_ci) for s in (tail, mean)
        ]
        work = f"0.99-quantile, tail-trained against mean-trained, {named(key)}"
        row(work, " against ".join(both), "higher", tail.quantile_ci[0] > mean.quantile_ci[1])


def rl_learner():
    trained = call("train", seat="learner", horizon=256).out
    for horizon in (256, 10_000):
        both = []
        for learner in trained, "ogd-two-point":
            worst = call("stress", learner=learner, horizon=horizon).worst_mean.hindsight
            both.append(f"{shown(worst.regret.hindsight)} (`{short(worst.adversary)}`)")
        work = f"PPO's learner against Algorithm 1 under `stress`, T = {horizon:,}"
        print(f"| {work} | {' against '.join(both)} | none | |", flush=True)


if __name__ == "__main__":
    main([optimal, from_scratch, shipped, tail, rl_learner])
