"""`run`: one learner against one adversary."""

from dataclasses import dataclass

from bco_gym.commands.function import command
from bco_gym.commands.options import Bounded, Stored, budget
from bco_gym.commands.stored import open_run, publish
from bco_gym.loading.setting import RegretSetting
from bco_gym.report import text
from bco_gym.runs.jobs import MAX_EPISODES, Job
from bco_gym.runs.results import RunResult


@dataclass(frozen=True, kw_only=True)
class Pairing(Stored, Bounded, RegretSetting):
    learner: object = "ogd-two-point"
    """A name, file.py:Class, module:Class, a saved policy or model.zip, then ,key=value options."""
    adversary: object = None
    """Named as a learner is. greedy by default, and data-hardest for a table."""

    def job(self, episodes: int | None) -> Job:
        problem = self.problem()
        self.bounds(problem)
        learner = self.load("learner", self.learner, problem)
        given = problem.family.default_attack if self.adversary is None else self.adversary
        adversary = self.load("adversary", given, problem)
        usual = 1000 if learner.player.batched and adversary.player.batched else 128
        episodes = budget("episodes", episodes, usual, most=MAX_EPISODES)
        return Job(self.setting(), problem, learner, adversary, self.seed, episodes)


@dataclass(frozen=True, kw_only=True)
class RunOptions(Pairing):
    episodes: int | None = None
    """1,000 by default, and 128 where a player runs plain Python for each episode."""


def summary(result: RunResult) -> text.Lines:
    rows, limits = [], result.bounds
    named = dict.fromkeys(name for kind in result.regret for name in limits.on(kind))
    for kind, found in result.regret.items():
        numbers = found.quantile, found.max, *map(limits.on(kind).get, named)
        rows.append([kind, text.with_error(found), *map(text.number, numbers)])
    header = ["regret", "mean", text.quantile_name(result.delta), "max"]
    header += [text.BOUND_NAMES[name] for name in named]
    rows.append(["pseudo", text.with_error(result.regret.pseudo), *[""] * (len(header) - 2)])
    yield from text.problem_lines(result.problem)
    yield f"{result.learner} against {result.adversary}, {result.episodes:,} episodes"
    yield text.Grid(header, rows)
    if result.optimum is not None:
        yield f"The dynamic program's own value is {text.number(result.optimum)}."
    if not result.certified:
        yield "The losses' G and μ are spot-checked, not certified."
    if limits.sharp and not result.within_theorem:
        yield "The bounds are theorems about Algorithm 1 alone, and only a yardstick here."
    yield f"Results: {result.out}"


@command(RunOptions, summary)
def run(options: RunOptions) -> RunResult:
    """Play one learner against one adversary."""
    job = options.job(options.episodes)
    config = {**job.identity, "problem": options.identity(job.problem)}
    with open_run("run", options, config) as runner:
        [outcome] = runner.play("Playing", [job])
        return publish(runner.folder, outcome.result(options.yardstick))
