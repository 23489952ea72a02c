"""The options and steps of `stress`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bco_gym.analysis.statistics import top_mean
from bco_gym.analysis.verdict import PLAIN_SAMPLING_DOWN_TO, count_above, overall
from bco_gym.commands.function import command
from bco_gym.commands.options import Bounded, Stored, budget, changed_options, command_line, several
from bco_gym.commands.stored import open_run, publish
from bco_gym.commands.stress.charts import Charts
from bco_gym.commands.stress.judging import judge, reason
from bco_gym.commands.stress.result import BASELINES, StressResult, summary
from bco_gym.errors import count, one_of, require
from bco_gym.game.cost import is_quick
from bco_gym.loading.contracts import check_copies_diverge
from bco_gym.loading.players import Loaded, load_adversary, load_learner
from bco_gym.policies.saved import Policy
from bco_gym.problem import REGRETS, PerRegret, Regret
from bco_gym.protocols import Adversary
from bco_gym.runs.jobs import MAX_EPISODES, Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.results import RunResult
from bco_gym.runs.runner import Runner
from bco_gym.runs.tails import Tail, default_max_rounds
from bco_gym.runs.worst import WorstCase, worst_cases
from bco_gym.training import recipes, tuning
from bco_gym.training.loop import optimise
from bco_gym.training.task import Task

SCREENING_EPISODES = 128


@dataclass(frozen=True, kw_only=True)
class StressOptions(Stored, Bounded):
    learner: object = "ogd-two-point"
    """A name, file.py:Class, package.module:Class or a saved policy, then ,key=value options."""
    adversary: object = ()
    """Attacks to add to the suite, such as optimal or your own. May be given several times."""
    episodes: int | None = None
    """Fresh episodes for the worst attacks: ⌈4.75/δ⌉ by default, or more for a batched learner."""
    tune_rounds: int | None = None
    """Rounds for tuning an attack to this learner, 8e6 for plain Python. 0 turns it off."""
    train: str | None = None
    """Also train an attack from scratch, with ppo, sac or es."""
    steps: int | None = None
    """Rounds for that training."""
    max_rounds: int | None = None
    """Below δ = 0.001, the most rounds that each regret's tail estimate may play."""
    check: bool = False
    """Exit with 1 unless the verdict is within and informative."""


@command(StressOptions, summary)
def stress(options: StressOptions) -> StressResult:
    """Attack one learner with the whole suite, give a verdict and write a report."""
    plan = Plan.of(options)
    with open_run("stress", options, plan.config()) as runner:
        adapted = plan.adapt(runner)
        cases = plan.attack([*plan.attacks, *adapted], runner)
        tails = plan.tails(cases[0], runner)
        result = plan.result(cases, tails, adapted)
        repeat = command_line("stress", changed_options(options))
        charts = Charts.of(cases, tails, options.yardstick, repeat)
        return publish(runner.folder, result, charts)


@dataclass(frozen=True)
class Plan:
    """The options, checked and with their defaults settled."""

    options: StressOptions
    job: Job
    """The learner on its fresh episodes, against any attack."""
    attacks: list[Loaded[Adversary]]
    tune_rounds: int

    @classmethod
    def of(cls, options: StressOptions) -> "Plan":
        """Whatever cannot be played says so here, before any long work."""
        problem = options.problem()
        family = problem.family
        options.bounds(problem)
        learner = options.load("learner", options.learner, problem)
        named = [*family.attacks, *family.tail_attacks, *several(options.adversary)]
        attacks = {a.identity: a for a in options.load_all("adversary", named, problem)}
        split = options.delta < PLAIN_SAMPLING_DOWN_TO
        episodes = math.ceil(4.75 / (0.01 if split else options.delta))
        if is_quick(problem, learner.player):
            episodes = max(episodes, min(2048, 2 * 10**8 // (problem.horizon * problem.dim)))
        episodes = budget("episodes", options.episodes, episodes, most=MAX_EPISODES)
        rounds = tuning.default_rounds(problem, learner.player)
        rounds = budget("tune_rounds", options.tune_rounds, rounds, least=0)
        for name in ("steps", "max_rounds"):
            if getattr(options, name) is not None:
                count(name, getattr(options, name))
        if (
            options.train
            and one_of("training algorithm", options.train, recipes.ALGORITHMS) != "es"
        ):
            require("stable_baselines3", "rl")
        for attack in attacks.values():
            job = Job(options.setting(), problem, learner, attack, options.seed, episodes)
            job.chunks()
        if split:
            check_copies_diverge(problem, learner.player, load_adversary(named[0]).player)
        return cls(options, job, list(attacks.values()), rounds)

    def config(self) -> dict[str, object]:
        return {
            "problem": self.options.identity(self.job.problem),
            "learner": self.job.learner.identity,
            "attacks": [attack.identity for attack in self.attacks],
            "episodes": self.job.episodes,
            "tune_rounds": self.tune_rounds,
            "train": [self.options.train, self.options.steps],
        }

    def adapt(self, runner: Runner) -> list[Loaded[Adversary]]:
        """Tune and train attacks against the learner. Each is saved in a folder of its name."""
        problem, learner, seed = self.job.problem, self.job.learner.player, self.job.seed
        names, workers = [], runner.workers
        if rounds := self.tune_rounds:
            names.append("tuned")
            folder = runner.folder / "tuned"
            policy = tuning.tune(
                problem, learner, rounds, seed, workers, folder=folder, quiet=runner.quiet
            )
            policy.save(folder, "tuned by bco-gym stress")
        if algorithm := self.options.train:
            names.append(algorithm)
            folder = runner.folder / algorithm
            start = Policy("adversary", recipes.default_view("adversary", problem, learner), ())
            task = Task(start, (recipes.shortened(problem),), learner, seed)
            steps = budget("steps", self.options.steps, recipes.default_steps(algorithm, task))
            method = recipes.method(algorithm, task, steps, None, workers)
            label = f"Training an attack with {algorithm.upper()}"
            trained = optimise(method, folder, recipes.held_out(task), workers, label, runner.quiet)
            trained.policy.save(folder, f"trained by bco-gym stress --train {algorithm}")
        return [replace(load_adversary(runner.folder / name), label=name) for name in names]

    def attack(self, attacks: Sequence[Loaded[Adversary]], runner: Runner) -> list[WorstCase]:
        """The learner's worst case, and then each baseline's."""
        limits = self.options.bounds(self.job.problem)
        screening = replace(self.job, episodes=SCREENING_EPISODES, purpose="screen")
        general = [a for a in attacks if not (a.built_in and a.label.startswith("optimal"))]
        groups = [[replace(screening, adversary=attack) for attack in attacks]] + [
            [replace(screening, learner=baseline, adversary=attack) for attack in general]
            for baseline in map(load_learner, BASELINES)
        ]

        def badness(kind: Regret, outcome: Outcome) -> tuple[int, float]:
            """A rare disaster hides behind a good mean, so breaches rank before the top tenth."""
            return count_above(outcome[kind], limits.on(kind)["sharp"]), float(
                top_mean(outcome[kind], 0.1)
            )

        def fresh(job: Job) -> Job:
            return replace(self.job, learner=job.learner, adversary=job.adversary, traced=True)

        return worst_cases(groups, badness, fresh, runner)

    def tails(self, case: WorstCase, runner: Runner) -> dict[Regret, Tail]:
        """Where δ is too small for plain sampling, each regret's worst attack is split."""
        given, split = self.options.max_rounds, self.options.delta < PLAIN_SAMPLING_DOWN_TO
        return {
            kind: Tail(final.job, kind, runner, int(given or default_max_rounds(final.job)))
            for kind, final in case.worst.items()
            if split
        }

    def result(
        self, cases: list[WorstCase], tails: dict[Regret, Tail], adapted: list[Loaded[Adversary]]
    ) -> StressResult:
        options, (tested, *baselines) = self.options, cases

        def worst_runs(case: WorstCase) -> PerRegret[RunResult]:
            return PerRegret.of(lambda k: case.worst[k].result(options.yardstick))

        sampled, limits = worst_runs(tested), options.bounds(self.job.problem)
        judged = PerRegret.of(lambda k: judge(k, tested.worst[k], sampled[k], tails.get(k)))
        evidence, worst = PerRegret.of(lambda k: judged[k][0]), PerRegret.of(lambda k: judged[k][1])
        verdict, idle = overall(evidence.values()), baselines[-1].worst
        informative = any(
            count_above(idle[kind][kind], limits.on(kind)["sharp"])
            > options.delta * self.job.episodes
            for kind in REGRETS
        )

        def shares(name: str) -> PerRegret[float | None]:
            return PerRegret.of(
                lambda k: (q := worst[k].regret[k].quantile) and q / limits.on(k)[name]
            )

        return StressResult(
            problem=worst.fixed.problem,
            learner=self.job.learner.label,
            bounds=limits,
            attacks=[run.result(options.yardstick) for run in tested.screened],
            worst=worst,
            verdict=verdict,
            informative=informative,
            check_passed=(verdict == "within" and informative) if options.check else None,
            sentence=f"{verdict}: {reason(worst, evidence, verdict, informative)}",
            evidence=evidence,
            ratios={name: shares(name) for name in limits.on("fixed")},
            baselines=dict(zip(BASELINES, map(worst_runs, baselines), strict=True)),
            policies={attack.label: attack.label for attack in adapted},
        )
