"""What `train` returns and prints."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bco_gym.commands.train.policy_map import PolicyMap
from bco_gym.loading.spec import folder_text
from bco_gym.loading.unsaved import UnsavedPlayer
from bco_gym.problem import Regret
from bco_gym.report import frames, text
from bco_gym.runs.results import ProblemFacts, Result, RunResult

TRAINED = "trained"


@dataclass(frozen=True)
class TrainResult(Result):
    problem: ProblemFacts
    seat: str
    """Which player was trained: adversary or learner."""
    algorithm: str
    """The training algorithm."""
    view: str
    """The view that the policy plays in."""
    regret: Regret
    objective: str
    """What training aimed at: mean or tail."""
    steps: int
    """The rounds of training."""
    train_horizon: int
    """The horizon of the training episodes."""
    curve: list[tuple[int, float]]
    """The learning curve, as the rounds of training and the objective on held-out episodes."""
    at_train_horizon: RunResult
    """The saved policy on fresh episodes of the training horizon."""
    evaluation: RunResult
    """The saved policy on fresh episodes of the full horizon."""
    rivals: list[RunResult]
    """The scripts, or Algorithm 1 for a learner, at both horizons and on the same episodes."""
    out: str | None = None
    report: str | None = None

    def main_run(self) -> RunResult:
        return self.evaluation

    def player_folders(self) -> dict[Any, str]:
        return {TRAINED: folder_text(self.seat, self.out)} if self.out else {}

    def as_player(self) -> str | UnsavedPlayer:
        return self.players.get(TRAINED) or super().as_player()


@dataclass(frozen=True)
class Charts:
    levels: dict[str, float]
    """Each rival's objective on the training problem."""
    map: PolicyMap
    repeat: str


def summary(result: TrainResult) -> text.Lines:
    yield from text.problem_lines(result.problem)
    yield sentence(result)
    for title, grid in beside_rivals(result).items():
        yield from (title, grid)
    yield from notes(result)
    if result.out:
        yield f"Play it with: {option(result)}"
    else:
        yield f"No folder holds the policy. In Python, give this result as {result.seat}=."
    yield text.report_line(result.report)


def headline(result: TrainResult) -> str:
    run, kind = result.evaluation, result.regret
    opponent = text.clipped(run.learner if result.seat == "adversary" else run.adversary)
    return (
        f"The {result.seat} that {result.algorithm.upper()} trained has a mean {kind} regret of "
        f"{text.with_error(run.regret[kind])} against {opponent} at {text.size(run.problem)}"
    )


def rows(result: TrainResult) -> Iterator[frames.Row]:
    """One for the policy and for each rival, at each horizon."""
    own = {run.problem.horizon: run for run in (result.at_train_horizon, result.evaluation)}
    for run in own.values():
        yield frames.run_row(run) | {result.seat: TRAINED}
    yield from map(frames.run_row, result.rivals)


def sentence(result: TrainResult) -> str:
    run, kind = result.evaluation, result.regret
    opponent = run.learner if result.seat == "adversary" else run.adversary
    return (
        f"Against {opponent} at T = {run.problem.horizon:,}, the trained {result.seat} has a mean "
        f"{kind} regret of {text.with_error(run.regret[kind])}."
    )


def notes(result: TrainResult) -> list[str]:
    lines = [] if result.evaluation.certified else [text.UNCERTIFIED]
    lines += text.liberty_notes([(result.evaluation.learner, result.evaluation.from_minimize)])
    if result.seat == "learner":
        lines.append("It met only the attacks of its training. `stress` seeks its worst case.")
    return lines


def option(result: TrainResult) -> str:
    """What plays the saved policy, as a shell takes it."""
    return f"--{result.seat} {shlex.quote(result.player_folders()[TRAINED])}"


def curve_measure(result: TrainResult, mixed: bool) -> str:
    """What the curve's scores are."""
    if mixed:
        return "share of the best script's, less a penalty"
    if result.objective == "tail":
        return f"smoothed {text.quantile_name(result.evaluation.delta)} of {result.regret} regret"
    return f"mean {result.regret} regret"


def beside_rivals(result: TrainResult) -> dict[str, text.Grid]:
    """One table for each horizon."""
    grids, attacks = {}, result.seat == "adversary"
    for run in (result.at_train_horizon, result.evaluation):
        named = [
            (rival.adversary if attacks else rival.learner, rival)
            for rival in result.rivals
            if rival.problem == run.problem
        ]
        title = f"T = {run.problem.horizon:,}, {run.episodes:,} fresh episodes"
        runs = [(TRAINED, run), *named]
        grids[title] = text.rivals("attack" if attacks else "learner", runs, result.regret)
    return grids
