"""What `stress` returns and prints."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from bco_gym.analysis.bounds import Bounds
from bco_gym.analysis.verdict import Evidence, Verdict
from bco_gym.problem import REGRETS, PerRegret
from bco_gym.report import text
from bco_gym.runs.results import ProblemFacts, Result, RunResult

BASELINES = {"ogd-two-point": "Algorithm 1", "idle": "idle (never moves)"}


@dataclass(frozen=True)
class StressResult(Result):
    problem: ProblemFacts
    learner: str
    bounds: Bounds
    attacks: list[RunResult]
    """Every attack, on the screening episodes."""
    worst: PerRegret[RunResult]
    """The worst attack for each regret, on fresh episodes."""
    verdict: Verdict
    informative: bool
    """False where even the idle learner stays under the bounds."""
    check_passed: bool | None
    """With `check`: whether the verdict is within and informative."""
    sentence: str
    evidence: PerRegret[Evidence]
    ratios: dict[str, PerRegret[float | None]]
    """The worst (1 - δ)-quantile over each bound."""
    baselines: dict[str, PerRegret[RunResult]]
    policies: dict[str, str]
    """The folders of the attacks that were tuned or trained for this learner."""
    report: str = ""
    out: str = ""

    def main_run(self) -> RunResult:
        return self.worst.hindsight

    def located(self, folder: Path) -> Self:
        policies = {name: str(folder / name) for name in self.policies}
        return replace(super().located(folder), policies=policies)


def summary(result: StressResult) -> text.Lines:
    yield from text.problem_lines(result.problem)
    yield beside_baselines(result)
    yield against_bounds(result)
    yield text.SHARP_CAVEAT
    yield f"Report: {result.report}"
    yield f"Verdict {result.sentence}"  # Last, where the eye rests.


def beside_baselines(result: StressResult) -> text.Grid:
    rows = [
        [
            BASELINES.get(name, name),
            *(run.adversary for run in worst.values()),
            *(text.with_error(run.regret[kind]) for kind, run in worst.items()),
        ]
        for name, worst in ({result.learner: result.worst} | result.baselines).items()
    ]
    header = ["learner", *(f"worst for {k}" for k in REGRETS), *(f"mean {k}" for k in REGRETS)]
    return text.Grid(header, rows, 3)


def against_bounds(result: StressResult) -> text.Grid:
    rows = []
    for kind, run in result.worst.items():
        used = [
            f"{text.number(limit)} ({text.percent(result.ratios[name][kind])})"
            for name, limit in result.bounds.on(kind).items()
        ]
        rows.append([kind, run.adversary, text.number(run.regret[kind].quantile), *used])
    header = ["regret", "worst attack", text.quantile_name(result.main_run().delta)]
    return text.Grid(
        header + [f"{text.BOUND_NAMES[name]} (used)" for name in result.bounds.on("fixed")], rows, 2
    )
