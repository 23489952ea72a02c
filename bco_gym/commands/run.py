"""`run`: one learner against one adversary."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bco_gym.analysis.bounds import Yardstick
from bco_gym.commands.function import command
from bco_gym.commands.options import Bounded, Stored, budget
from bco_gym.commands.stored import open_run, publish
from bco_gym.commands.view import View
from bco_gym.loading.assumptions import default_attack
from bco_gym.loading.setting import RegretSetting
from bco_gym.problem import EXCESS, Problem
from bco_gym.report import frames, text
from bco_gym.runs.budget import Budget
from bco_gym.runs.jobs import MAX_EPISODES, Job
from bco_gym.runs.results import RunResult

if TYPE_CHECKING:
    from bco_gym.report.drawing import Gallery


@dataclass(frozen=True, kw_only=True)
class Pairing(Stored, Bounded, RegretSetting):
    learner: object = "ogd-two-point"
    """The learner: a name, file.py:Class, module:Class, a saved policy or model.zip, then
    ,key=value options."""
    adversary: object = None
    """The adversary, named as a learner is. The default is greedy, or data-hardest for a table.
    With --oblivious it is random or data-shuffle."""

    def job(self, episodes: int | None) -> Job:
        problem = self.problem()
        self.bounds(problem)
        learner = self.load("learner", self.learner, problem)
        given = default_attack(problem) if self.adversary is None else self.adversary
        adversary = self.load("adversary", given, problem)
        usual = Budget.of(problem, learner.player, adversary.player).run
        episodes = budget("episodes", episodes, usual, most=MAX_EPISODES)
        return Job(self.setting(), problem, learner, adversary, self.seed, episodes)


@dataclass(frozen=True, kw_only=True)
class RunOptions(Pairing):
    episodes: int | None = None
    """The number of episodes: 1,000 by default, or 128 if a player plays one episode at a time."""

    @property
    def yardstick(self) -> Yardstick:
        named = None if self.regret_name == "hindsight" else self.regret_name  # It is the default.
        return replace(super().yardstick, own_regret=named)

    def problem(self) -> Problem:
        return self.yardstick.by_episode(super().problem(), self.regret_name)


def summary(result: RunResult) -> text.Lines:
    rows, limits, name = [], result.bounds, text.quantile_name(result.delta)
    on = {kind: limits.on(kind, result.own_regret) for kind in result.regret}
    named = dict.fromkeys(bound for bounds in on.values() for bound in bounds)
    for kind, found in result.regret.items():
        quantile = [text.number(found.quantile), text.interval(found.quantile_ci)]
        numbers = found.max, *map(on[kind].get, named)
        rows.append([kind, text.with_error(found), *quantile, *map(text.number, numbers)])
    header = ["regret", "mean ± s.e.", name, "its 95% interval", "largest seen"]
    header += [text.bound_name(bound, limits.label) for bound in named]
    rows.append(["pseudo", text.with_error(result.regret.pseudo), *[""] * (len(header) - 2)])
    feedback = "" if result.feedback == "two-point" else f" ({result.feedback} feedback)"
    yield from text.problem_lines(result.problem)
    yield f"{result.learner}{feedback} against {result.adversary}, {result.episodes:,} episodes"
    yield text.Grid(header, rows)
    yield from _remarks(result, name)
    yield f"Results: {result.out}" if result.out else ""


def headline(result: RunResult) -> str:
    moving = result.problem.moving_regret
    kinds = [moving] if moving else ["hindsight", "fixed"]
    means = [f"a mean {kind} regret of {text.with_error(result.regret[kind])}" for kind in kinds]
    return (
        f"{text.clipped(result.learner)} against {text.clipped(result.adversary)} at "
        f"{text.size(result.problem)} has {' and '.join(means)} "
        f"in {text.counted(result.episodes, 'episode')}"
    )


def draw(gallery: "Gallery", result: RunResult) -> None:
    from bco_gym.report.levels import draw_run

    draw_run(gallery, result)


def _remarks(result: RunResult, quantile: str) -> text.Lines:
    pseudo = result.regret.pseudo
    if result.regret.fixed.quantile is None:
        yield f"The {quantile} needs at least {math.ceil(1 / result.delta - 1e-9):,} episodes."
    if pseudo.mean is None:
        yield "Pseudo-regret is not computed for these losses."
    elif pseudo.se is None:
        yield "In a single episode, pseudo-regret is only the hindsight regret."
    elif pseudo.held_out is None:  # Older formats did not store it.
        yield "Pseudo-regret reads high, as its point is fitted to these episodes."
    elif pseudo.mean - pseudo.held_out > 3 * pseudo.se + 1e-5 * max(1, abs(pseudo.mean)):
        yield (
            "Pseudo-regret reads high, as its point is fitted to these episodes. With a point "
            f"from other episodes, which reads low, it is {text.number(pseudo.held_out)}."
        )
    if result.comparator:
        yield f"Fixed regret is against {text.point(result.comparator)}."
    if result.variation:
        yield f"The gradient variation V has a mean of {text.with_error(result.variation)}."
    if EXCESS in result.regret:
        yield "The excess is the regret less your bound at the episode's own V."
    if result.optimum is not None:
        yield (
            f"The attack's dynamic program expects a mean {result.optimum_regret} regret of "
            f"{text.number(result.optimum)}."
        )
    yield from text.liberty_notes([(result.learner, result.from_minimize)])
    if not result.certified:
        yield text.UNCERTIFIED
    bounds = result.bounds
    bounded = "mean" if bounds.statistic == "mean" else quantile
    if bounds.statistic == "mean" or (bounds.sharp and result.within_theorem):
        yield f"The bounds are on the {bounded}."
    if bounds.sharp and not result.within_theorem:
        subject = "The sharp and the paper's bound are" if bounds.paper else "The sharp bound is"
        yield (
            f"{subject} on the {bounded} of Algorithm 1, on certified "
            "losses without noise. Here they are only a yardstick."
        )
    yield from text.bound_lines(result.bounds)


@command(RunOptions, View(summary, headline, lambda result: [frames.run_row(result)], draw))
def run(options: RunOptions) -> RunResult:
    """Play one learner against one adversary."""
    job = options.job(options.episodes)
    config = {**job.identity, "problem": options.identity(job.problem)}
    with open_run("run", options, config) as runner:
        runner.announce([job.games()])
        [outcome] = runner.play("Playing", [job])
        return publish(options, runner.folder, outcome.result(options.yardstick))
