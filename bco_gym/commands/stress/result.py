"""What `stress` returns and prints."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from bco_gym.analysis.bounds import Bounds
from bco_gym.analysis.verdict import Evidence, Verdict
from bco_gym.commands.options import command_line
from bco_gym.commands.stress.explaining import Counterexample
from bco_gym.commands.stress.wording import short
from bco_gym.explanation.diagnosis import Finding
from bco_gym.problem import REGRETS, PerRegret, Regret
from bco_gym.report import text
from bco_gym.runs.results import ProblemFacts, Result, RunResult
from bco_gym.search.worst_case import SearchReport


def baseline_name(label: str) -> str:
    return {"ogd-two-point": "Algorithm 1", "idle": "idle (never moves)"}.get(label, label)


@dataclass(frozen=True)
class StressResult(Result):
    problem: ProblemFacts
    learner: str
    bounds: Bounds
    attacks: list[RunResult]
    """Every attack, on the largest of its runs."""
    worst: PerRegret[RunResult]
    """For each regret, the attack with the highest (1 - δ)-quantile, on fresh episodes."""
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
    """The folders of the attacks that were found or trained for this learner."""
    worst_mean: PerRegret[RunResult] | None = None
    """The attacks with the highest mean, on fresh episodes. Formats 1 and 2 have none."""
    baselines_worst_mean: dict[str, PerRegret[RunResult]] = field(default_factory=dict)
    search: SearchReport | None = None
    """Of the search on `regret`. Formats 1 and 2 have none."""
    trials: list[PerRegret[Evidence | None]] = field(default_factory=list)
    """The evidence under each of `attacks`. Format version 1 judged only the worst two."""
    losses_tried: list[str] = field(default_factory=list)
    sampled_delta: float | None = None
    """Where the verdict is likely: the δ that direct sampling did show."""
    bound_scale: float | None = None
    """The upper end of the worst quantile's 95% interval, over the user's own bound."""
    diagnosis: list[Finding] = field(default_factory=list)
    counterexample: Counterexample | None = None
    """For a learner that exceeds, or does clearly worse than its baseline."""
    regret: Regret = "hindsight"
    """The regret that the verdict, the diagnosis and `worst_run` are chiefly about."""
    worst_run: dict[str, Any] = field(default_factory=dict)
    """The options of `run` that repeat the worst attack. `policies` has a found one's folder."""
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
            return baseline_name(self.learner)
        return f"{self.learner} (yours)" if self.learner in self.baselines else self.learner

    def main_run(self) -> RunResult:
        return self.worst[self.regret]

    def located(self, folder: Path) -> Self:
        policies = {name: str(folder / name) for name in self.policies}
        found = self.counterexample
        found = found and replace(found, path=str(folder / Path(found.path).name))
        return replace(super().located(folder), policies=policies, counterexample=found)

    def counterexample_command(self) -> str:
        assert self.counterexample is not None
        attack, episodes = f"{self.counterexample.path}:Attack", self.counterexample.episodes
        return command_line("run", self.worst_run | {"adversary": attack, "episodes": episodes})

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
    yield search_line(result)
    yield text.SHARP_CAVEAT if result.bounds.sharp else ""
    yield f"To repeat the worst attack: {result.worst_command()}"
    yield f"Report: {result.report}"
    yield f"Verdict {result.sentence}"  # With its explanation, it is last, where the eye rests.
    if found := result.counterexample:
        yield f"Counterexample, in {found.path}:"
        yield from (f"  {step}" for step in found.steps)
        yield counterexample_line(result)
    yield from (f"Diagnosis: {finding.text}" for finding in result.diagnosis)
    yield from (f"In your code: {suspect}" for suspect in (found.suspects if found else ()))


def counterexample_line(result: StressResult) -> str:
    if not (found := result.counterexample):
        return ""
    worst = result.main_run()
    figure = f"a mean of {text.with_error(found.regret)}"
    if None not in (found.regret.quantile, worst.regret[result.regret].quantile):
        figure = f"a {text.quantile_name(worst.delta)} of {text.number(found.regret.quantile)}"
    line = (
        f"On {found.episodes:,} fresh episodes, that file forces {figure} in {result.regret} regret"
    )
    line += (
        "."
        if found.share is None
        else f", which is {text.percent(found.share)} of the worst attack's."
    )
    return (
        line if found.above is None else f"{line} It breaks the bound in {found.above:,} of them."
    )


def scale_line(result: StressResult) -> str:
    if result.bounds.own is None:
        return ""
    if result.bound_scale is None:
        needed = math.ceil(3.7 / result.main_run().delta)
        return f"To learn how far your bound could be scaled, give --episodes {needed} or more."
    if result.bound_scale <= 0:
        return f"The {result.regret} regret's quantile is not above 0, so any positive bound holds."
    if result.search is None:  # Formats 1 and 2 took the largest of several figures.
        return f"Under these attacks, your bound could be scaled by about {result.bound_scale:.3g}."
    return (
        f"Scaled by {result.bound_scale:.3g}, your bound would lie at the upper end of the 95% "
        "interval of the worst attack's quantile."
    )


def search_line(result: StressResult) -> str:
    if not (search := result.search) or not search.rounds:
        return ""
    played = f"The search for attacks played {search.rounds:.2g} rounds"
    gap = f"Its two independent halves differ by {text.percent(search.spread)}"
    state = "has settled" if search.settled else "has not settled, so a longer one may find more"
    return f"{played}, and {state}. {gap} on {result.regret} regret."


def beside_baselines(result: StressResult) -> text.Grid:
    """The worst mean and the worst quantile each come from an attack of their own."""
    others = {n: worst for n, worst in result.baselines.items() if worst != result.worst}
    learners = [(result.name, result.worst_mean, result.worst)]
    learners += [
        (baseline_name(n), result.baselines_worst_mean.get(n), w) for n, w in others.items()
    ]
    rows = []
    for kind in REGRETS:
        for name, means, worst in learners:
            run, by_mean = worst[kind], (means or worst)[kind]
            mean = [text.with_error(by_mean.regret[kind]), short(by_mean.adversary)]
            quantile = [text.number(run.regret[kind].quantile), short(run.adversary)]
            rows.append([kind, name, *mean, *quantile])
    # Formats 1 and 2 have only the mean under the attack that is worst for the quantile.
    header = ["regret", "learner", "worst mean" if result.worst_mean else "mean", "by"]
    header += [f"worst {text.quantile_name(result.main_run().delta)}", "by"]
    return text.Grid(header, rows, 2)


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
