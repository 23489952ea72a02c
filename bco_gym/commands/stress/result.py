"""What `stress` returns and prints."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

from bco_gym.analysis.bounds import Bounds
from bco_gym.analysis.statistics import figure_of
from bco_gym.analysis.verdict import Evidence, Verdict
from bco_gym.commands.options import command_line
from bco_gym.commands.stress.explaining import FILE, Counterexample
from bco_gym.commands.stress.wording import short
from bco_gym.errors import InputError
from bco_gym.explanation.diagnosis import Finding
from bco_gym.loading.unsaved import UnsavedPlayer
from bco_gym.problem import EXCESS, PerRegret, Regret
from bco_gym.report import frames, text
from bco_gym.runs.results import ProblemFacts, Result, RunResult
from bco_gym.search.claim import Claim
from bco_gym.search.islands import AGREEMENT
from bco_gym.search.worst_case import SearchReport


def baseline_name(label: str) -> str:
    return {"ogd-two-point": "Algorithm 1", "idle": "idle (never moves)"}.get(label, label)


@dataclass(frozen=True)
class StressResult(Result):
    problem: ProblemFacts
    learner: str
    bounds: Bounds
    attacks: list[RunResult]
    """One run for each attack. Where an attack played several, it is the largest."""
    worst: PerRegret[RunResult]
    """For each regret, the attack that is worst by the claim's statistic, on fresh episodes."""
    verdict: Verdict | None
    """The verdict on the claim, or None where there is no bound to judge."""
    informative: bool
    """False where even a learner that never moves stays under the bound."""
    check_passed: bool | None
    """With `check`: whether the verdict is within or likely, and informative."""
    sentence: str
    """The verdict and its reasons, as they are printed."""
    evidence: PerRegret[Evidence | None]
    """The evidence under the attack that did most, or None for a regret that is not judged."""
    ratios: dict[str, PerRegret[float | None]]
    """For each bound, the worst figure divided by that bound."""
    baselines: dict[str, PerRegret[RunResult]]
    """The same as `worst`, for each baseline learner."""
    policies: dict[str, str]
    """The folders of the attacks that were found or trained for this learner."""
    worst_mean: PerRegret[RunResult] | None = None
    """For each regret, the attack with the highest mean, on fresh episodes. Formats 1 and 2 have
    none."""
    baselines_worst_mean: dict[str, PerRegret[RunResult]] = field(default_factory=dict)
    """The same as `worst_mean`, for each baseline learner."""
    search: SearchReport | None = None
    """How the search went, for the regret that `regret` names. Formats 1 and 2 have none."""
    trials: list[PerRegret[Evidence | None]] = field(default_factory=list)
    """The evidence under each of `attacks`. Format version 1 judged only the worst two."""
    losses_tried: list[str] = field(default_factory=list)
    """The kinds of loss that the attacks played."""
    sampled_delta: float | None = None
    """Where the verdict is likely: the δ that direct sampling did show."""
    bound_scale: float | None = None
    """The smallest factor by which your own bound could be scaled and still hold. It is the upper
    end of the worst quantile's 95% interval, or the highest upper limit on an attack's mean,
    divided by the bound. A quantile needs 3.7/δ episodes for it."""
    diagnosis: list[Finding] = field(default_factory=list)
    """The weaknesses that the counterexample exploits."""
    counterexample: Counterexample | None = None
    """A simple attack on a learner that exceeds, or that does clearly worse than its baseline."""
    regret: Regret = "hindsight"
    """The regret that the verdict, the diagnosis and `worst_run` are chiefly about."""
    worst_run: dict[str, Any] = field(default_factory=dict)
    """The options of `run` that repeat the worst attack. `policies` has a found one's folder."""
    claim: Claim | None = None
    """The claim that was judged. Formats 1 and 2 have none, and judged the quantile against the
    problem's own comparator."""
    comparator: list[float] | None = None
    """The point against which the worst fixed regret was counted, in your coordinates."""
    informative_from: int | None = None
    """Where the test is not informative: the least horizon at which it would be, if one was
    found."""
    report: str | None = None
    out: str | None = None

    @property
    def statistic(self) -> str:
        return self.claim.statistic if self.claim else "quantile"

    @property
    def statistic_name(self) -> str:
        return "mean" if self.statistic == "mean" else text.quantile_name(self.main_run().delta)

    @property
    def counterexample_title(self) -> str:
        """Under a verdict that it passed, it must not read as if it refuted the claim."""
        passed = self.verdict in ("within", "likely")
        return "Why it trails its baseline" if passed else "Counterexample"

    def figure(self, kind: Regret) -> float | None:
        """The worst attack's mean or quantile, whichever the claim is on."""
        return figure_of(self.worst[kind].regret[kind], self.statistic)[0]

    def bounds_on(self, kind: Regret) -> dict[str, float]:
        """A user's own bound is about one regret only."""
        return self.bounds.on(kind, self.regret)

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

    def main_figure(self) -> str:
        return f"time-{self.regret}"

    def player_folders(self) -> dict[Any, str]:
        return dict(self.policies)

    @property
    def counterexample_code(self) -> str | None:
        """The text of the counterexample's file, as the command wrote it."""
        return str(self.stored_charts()["trick"]["code"]) if self.counterexample else None

    def located(self, folder: Path | None) -> Self:
        policies = {name: str(folder / name) for name in self.policies} if folder else {}
        found = self.counterexample
        found = found and replace(found, path=str(folder / FILE) if folder else None)
        return replace(super().located(folder), policies=policies, counterexample=found)

    def counterexample_command(self) -> str:
        assert self.counterexample is not None
        if self.counterexample.path is None:
            raise InputError("With out=False there is no file. Its text is `counterexample_code`.")
        attack, episodes = f"{self.counterexample.path}:Attack", self.counterexample.episodes
        return command_line("run", self.worst_run | {"adversary": attack, "episodes": episodes})

    @property
    def worst_is_unsaved(self) -> bool:
        return isinstance(self.players.get(self.worst_run.get("adversary")), UnsavedPlayer)

    def worst_command(self) -> str:
        attack = self.worst_run["adversary"]
        if self.worst_is_unsaved:
            raise InputError(f"With out=False no file holds that attack. Use players[{attack!r}].")
        return command_line(
            "run", self.worst_run | {"adversary": self.policies.get(attack, attack)}
        )


def summary(result: StressResult) -> text.Lines:
    yield from text.problem_lines(result.problem)
    yield beside_baselines(result)
    yield against_bounds(result)
    yield variation_line(result)
    yield scale_line(result)
    yield search_line(result)
    yield text.SHARP_CAVEAT if any("sharp" in result.bounds_on(k) for k in result.worst) else ""
    if result.worst_run and not result.worst_is_unsaved:  # Format 1 stored no such options.
        yield f"To repeat the worst attack: {result.worst_command()}"
    yield text.report_line(result.report)
    yield f"Verdict {result.sentence}"  # With its explanation, it is last, where the eye rests.
    if found := result.counterexample:
        yield result.counterexample_title + (f", in {found.path}:" if found.path else ":")
        yield from (f"  {step}" for step in found.steps)
        yield counterexample_line(result)
        yield f"To play it again: {result.counterexample_command()}" if found.path else ""
    yield from (f"Diagnosis: {finding.text}" for finding in result.diagnosis)
    yield from (f"In your code: {suspect}" for suspect in (found.suspects if found else ()))


def headline(result: StressResult) -> str:
    verdict = f"Verdict {result.verdict}" if result.verdict else "No verdict"
    if result.verdict not in (None, "exceeds") and not result.informative:
        verdict += ", but the bound says little here"
    line = f"{verdict}. {text.clipped(result.learner)} at {text.size(result.problem)}"
    if (figure := result.figure(result.regret)) is None:
        return f"{line}. Its {result.statistic_name} lies beyond the fresh episodes"
    return (
        f"{line} has a {result.statistic_name} of {text.number(figure)} in {result.regret} regret "
        f"under {text.clipped(result.main_run().adversary)}, the worst attack found"
    )


def rows(result: StressResult) -> Iterator[frames.Row]:
    """One for each attack, with what its episodes say of each bound that is judged."""
    for run, trial in zip_longest(result.attacks, result.trials):
        judged = {kind: found for kind, found in (trial or {}).items() if found}
        verdicts = {f"{kind}_verdict": found.verdict for kind, found in judged.items()}
        yield frames.run_row(run, result.regret) | verdicts


def counterexample_line(result: StressResult) -> str:
    if not (found := result.counterexample):
        return ""
    worst = result.main_run()
    figure = f"a mean of {text.with_error(found.regret)}"
    quantiles = found.regret.quantile, worst.regret[result.regret].quantile
    if result.statistic == "quantile" and None not in quantiles:
        figure = f"a {text.quantile_name(worst.delta)} of {text.number(found.regret.quantile)}"
    subject = "that file" if found.path else "it"
    line = f"On {found.episodes:,} fresh episodes, {subject} forces {figure}"
    line += f" in {result.regret} regret"
    line += (
        "."
        if found.share is None
        else f", which is {text.percent(found.share)} of the worst attack's."
    )
    if found.share is not None and found.share > 1 + AGREEMENT:
        line += " It beats every attack in the table, so quote its figure as the worst case."
    if result.problem.loss_bound or result.problem.variation_bound:
        line += " The game first fits each of its losses into the problem's bounds."
    if found.above is None or result.statistic == "mean":
        return line
    return f"{line} It breaks the bound in {found.above:,} of them."


def variation_line(result: StressResult) -> str:
    if not (result.claim and result.claim.regret and EXCESS in result.worst):
        return ""
    run, kind = result.worst[EXCESS], result.claim.regret
    assert run.variation is not None
    regret = run.regret[kind].mean
    return (
        f"The excess is the {kind} regret less the bound at the episode's own V. Under "
        f"{short(run.adversary)}, V averages {text.number(run.variation.mean)}, the bound "
        f"{text.number(regret - run.regret[EXCESS].mean)} and the regret {text.number(regret)}."
    )


def scale_line(result: StressResult) -> str:
    if result.bounds.own is None:
        return ""
    if result.claim and result.claim.against:
        reference = result.baselines[result.claim.against][result.regret].regret[result.regret]
        ours, (theirs, _) = result.figure(result.regret), figure_of(reference, result.statistic)
        times = (
            f"{ours / theirs:.3g} times that of {result.claim.against}" if ours and theirs else ""
        )
        return times and f"Its worst case is {times}."
    if result.statistic == "mean":
        return (
            f"These episodes show every attack's mean to be below {result.bound_scale:.3g} times "
            "your bound. That allows for rare disasters, and more --episodes lower it."
        )
    if result.bound_scale is None:
        needed = math.ceil(3.7 / result.main_run().delta)
        return f"To learn how far your bound could be scaled, give --episodes {needed} or more."
    if result.bound_scale <= 0:
        return f"The {result.regret} regret's quantile is not above 0, so any positive bound holds."
    if result.search is None:  # Formats 1 and 2 took the largest of several figures.
        return f"Under these attacks, your bound could be scaled by about {result.bound_scale:.3g}."
    return (
        f"Your bound times {result.bound_scale:.3g} is the most that the worst attack's quantile "
        "can be, by its 95% interval."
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
    for kind in result.worst:
        for name, means, worst in learners:
            run, by_mean = worst[kind], (means or worst)[kind]
            mean = [text.with_error(by_mean.regret[kind]), short(by_mean.adversary)]
            quantile = [text.number(run.regret[kind].quantile), short(run.adversary)]
            rows.append([kind, name, *mean, *quantile])
    # Formats 1 and 2 have only the mean under the attack that is worst for the quantile.
    header = ["regret", "learner", "worst mean" if result.worst_mean else "mean", "by"]
    header += [f"worst {text.quantile_name(result.main_run().delta)}", "by"]
    width = 4 if result.statistic == "mean" else None
    return text.Grid(header[:width], [row[:width] for row in rows], 2)


def against_bounds(result: StressResult) -> text.Grid:
    rows, names = (
        [],
        dict.fromkeys(name for kind in result.worst for name in result.bounds_on(kind)),
    )
    for kind, run in result.worst.items():
        used = dict.fromkeys(names, text.NONE)
        for name, limit in result.bounds_on(kind).items():
            share = f" ({text.percent(result.ratios[name][kind])})" if limit else ""
            used[name] = text.number(limit) + share
        rows.append([kind, short(run.adversary), text.number(result.figure(kind)), *used.values()])
    header = ["regret", "worst attack", result.statistic_name]
    return text.Grid(
        header + [f"{text.bound_name(name, result.bounds.label)} (used)" for name in names], rows, 2
    )
