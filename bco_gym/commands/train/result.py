"""What `train` returns and prints."""

from dataclasses import dataclass

from bco_gym.commands.train.policy_map import PolicyMap
from bco_gym.problem import Regret
from bco_gym.report import text
from bco_gym.runs.results import ProblemFacts, Result, RunResult


@dataclass(frozen=True)
class TrainResult(Result):
    problem: ProblemFacts
    seat: str
    algorithm: str
    view: str
    regret: Regret
    objective: str
    steps: int
    train_horizon: int
    curve: list[tuple[int, float]]
    """Rounds of training, and the objective on held-out episodes."""
    at_train_horizon: RunResult
    evaluation: RunResult
    """The saved policy on fresh episodes of the full horizon."""
    rivals: list[RunResult]
    """The scripts, or Algorithm 1 for a learner, at both horizons and on the same episodes."""
    out: str = ""
    report: str = ""

    def main_run(self) -> RunResult:
        return self.evaluation


@dataclass(frozen=True)
class Charts:
    levels: dict[str, float]
    """Each rival's objective on the training problem."""
    map: PolicyMap
    repeat: str


def summary(result: TrainResult) -> text.Lines:
    yield from text.problem_lines(result.problem)
    for title, grid in beside_rivals(result).items():
        yield from (title, grid)
    yield f"Play it with: --{result.seat} {result.out}"
    yield f"Report: {result.report}"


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
        grids[title] = text.rivals("attack" if attacks else "learner", [("trained", run), *named])
    return grids
