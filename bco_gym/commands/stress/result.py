"""What `stress` returns and prints."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from bco_gym.analysis.bounds import Bounds
from bco_gym.analysis.verdict import Evidence, Sampling, Verdict
from bco_gym.commands.options import command_line
from bco_gym.commands.stress.diagnosis import Finding
from bco_gym.commands.stress.wording import short
from bco_gym.problem import REGRETS, PerRegret, Regret
from bco_gym.report import text
from bco_gym.runs.results import ProblemFacts, Result, RunResult

BASELINES = {"ogd-two-point": "Algorithm 1", "shamir": "shamir", "idle": "idle (never moves)"}


@dataclass(frozen=True)
class StressResult(Result):
    problem: ProblemFacts
    learner: str
    bounds: Bounds
    attacks: list[RunResult]
    """Every attack, on the largest of its runs."""
    worst: PerRegret[RunResult]
    """The worst attack for each regret, on fresh episodes."""
    verdict: Verdict | None
    """None where there is no bound to judge."""
    informative: bool
    """False where even the idle learner stays under the bound."""
    check_passed: bool | None
    """With `check`: whether the verdict is within or likely, and informative."""
    sentence: str
    evidence: PerRegret[Evidence | None]
    """The gravest under any attack, or None for a regret that is not judged."""
    ratios: dict[str, PerRegret[float | None]]
    """The worst (1 - δ)-quantile over each bound."""
    baselines: dict[str, PerRegret[RunResult]]
    policies: dict[str, str]
    """The folders of the policies that were tuned or trained for this learner."""
    trials: list[PerRegret[Evidence | None]] = field(default_factory=list)
    """The evidence under each of `attacks`. Format version 1 judged only the worst two."""
    losses_tried: list[str] = field(default_factory=list)
    sampled_delta: float | None = None
    """Where the verdict is likely: the δ that direct sampling did show."""
    bound_scale: float | None = None
    """The smallest factor by which the user's own bound could be scaled and still hold."""
    diagnosis: list[Finding] = field(default_factory=list)
    regret: Regret = "hindsight"
    """The regret that the verdict, the diagnosis and `worst_run` are chiefly about."""
    worst_run: dict[str, Any] = field(default_factory=dict)
    """The options of `run` that repeat the worst attack. `policies` has a tuned one's folder."""
    report: str = ""
    out: str = ""

    @property
    def reason(self) -> str:
        words = self.sentence.partition(": ")[2]
        return words[0].upper() + words[1:] if words.startswith("under these") else words

    @property
    def name(self) -> str:
        """The learner's, as its tables and figures show it beside the baselines."""
        if self.worst in self.baselines.values():
            return BASELINES.get(self.learner, self.learner)
        return f"{self.learner} (yours)" if self.learner in self.baselines else self.learner

    def main_run(self) -> RunResult:
        return self.worst[self.regret]

    def located(self, folder: Path) -> Self:
        policies = {name: str(folder / name) for name in self.policies}
        return replace(super().located(folder), policies=policies)

    def worst_command(self) -> str:
        attack = self.worst_run["adversary"]
        return command_line(
            "run", self.worst_run | {"adversary": self.policies.get(attack, attack)}
        )


def summary(result: StressResult) -> text.Lines:
    yield from text.problem_lines(result.problem)
    yield beside_baselines(result)
    yield against_bounds(result)
    yield scale_line(result)
    yield text.SHARP_CAVEAT if result.bounds.sharp else ""
    yield f"To repeat the worst attack: {result.worst_command()}"
    yield f"Report: {result.report}"
    yield f"Verdict {result.sentence}"  # Last, where the eye rests.
    yield from (f"Diagnosis: {finding.text}" for finding in result.diagnosis)


def scale_line(result: StressResult) -> str:
    if result.bounds.own is None:
        return ""
    if result.bound_scale is None:
        needed = Sampling.usual_episodes(result.main_run().delta)
        return f"To learn how far your bound could be scaled, give --episodes {needed} or more."
    if result.bound_scale <= 0:
        return f"The {result.regret} regret's quantile is not above 0, so any positive bound holds."
    return (
        f"Your bound holds under these attacks if it is scaled by {result.bound_scale:.3g} or "
        "more, going by the upper limits of their quantiles."
    )


def beside_baselines(result: StressResult) -> text.Grid:
    """The worst attack is the one with the highest quantile, and its mean may be low."""
    others = [worst for worst in result.baselines.values() if worst != result.worst]
    learners = [(result.name, result.worst), *((BASELINES[w.fixed.learner], w) for w in others)]
    rows = [
        [
            *(kind, name, short(worst[kind].adversary)),
            text.with_error(worst[kind].regret[kind]),
            text.number(worst[kind].regret[kind].quantile),
        ]
        for kind in REGRETS
        for name, worst in learners
    ]
    quantile = text.quantile_name(result.main_run().delta)
    return text.Grid(["regret", "learner", "worst attack", "mean", quantile], rows, 3)


def against_bounds(result: StressResult) -> text.Grid:
    rows = []
    for kind, run in result.worst.items():
        used = [
            f"{text.number(limit)} ({text.percent(result.ratios[name][kind])})"
            if name != "own" or kind == result.regret
            else text.NONE
            for name, limit in result.bounds.on(kind).items()
        ]
        rows.append([kind, short(run.adversary), text.number(run.regret[kind].quantile), *used])
    header = ["regret", "worst attack", text.quantile_name(result.main_run().delta)]
    return text.Grid(
        header + [f"{text.BOUND_NAMES[name]} (used)" for name in result.bounds.on("fixed")], rows, 2
    )
