"""Learners × adversaries × problems, and the leaderboard that ranks them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from bco_gym.analysis.statistics import mean_interval, standard_error
from bco_gym.commands.compare.result import Standing
from bco_gym.errors import InputError
from bco_gym.loading.players import Loaded, load_adversary
from bco_gym.loading.preparing import prepared
from bco_gym.loading.setting import Setting
from bco_gym.plumbing.progress import progress
from bco_gym.policies.saved import Policy
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import FEEDBACKS, Adversary, Learner, queries_per_round
from bco_gym.runs.jobs import Job
from bco_gym.runs.runner import Runner, or_error
from bco_gym.runs.workers import Workers
from bco_gym.runs.worst import WorstCase, worst_cases
from bco_gym.streams import derive
from bco_gym.training.tuning import tune


@dataclass(eq=False)
class Entry:
    """One learner on one problem, with the attacks that it meets."""

    setting: Setting
    problem: Problem
    learner: Loaded[Learner[Any]]
    attacks: Sequence[Loaded[Adversary]]


@dataclass(frozen=True)
class Sweep:
    episodes: int
    tune_rounds: int
    regret: Regret
    seed: int
    vectorise: bool

    def play(self, entries: Sequence[Entry], runner: Runner) -> dict[Entry, WorstCase]:
        """A learner that fails keeps its error, and the rest go on."""
        errors = {}
        for entry in entries:
            ready = or_error(partial(prepared, entry.learner, entry.problem, self.vectorise))
            if isinstance(ready, InputError):
                errors[entry] = ready
            else:
                entry.learner = ready
        if self.tune_rounds:
            errors |= self._tune([entry for entry in entries if entry not in errors], runner)
        sound = [entry for entry in entries if entry not in errors]
        cases = worst_cases(
            [self._jobs(entry, runner) for entry in sound],
            lambda kind, outcome: outcome[kind].mean(),
            lambda job: replace(job, purpose="final"),
            runner,
            [self.regret],
            tolerant=True,
        )
        played = dict(zip(sound, cases, strict=True))
        return {entry: played.get(entry) or WorstCase(error=errors[entry]) for entry in entries}

    def _jobs(self, entry: Entry, runner: Runner) -> list[Job]:
        attacks = list(entry.attacks)
        if self.tune_rounds:
            attacks.append(replace(load_adversary(_tuned_folder(entry, runner)), label="tuned"))
        return [
            Job(entry.setting, entry.problem, entry.learner, attack, self.seed, self.episodes)
            for attack in attacks
        ]

    def _tune(self, entries: Sequence[Entry], runner: Runner) -> dict[Entry, InputError]:
        missing = [e for e in entries if not (_tuned_folder(e, runner) / "policy.json").exists()]
        pieces = [
            partial(or_error, partial(self._tuned, e.problem, e.learner.player)) for e in missing
        ]
        errors, seconds = {}, 1e-6 * self.tune_rounds * len(pieces)
        with progress(
            "Tuning an attack against each learner", len(pieces), runner.quiet
        ) as advance:
            for index, policy in runner.workers.finish(pieces, seconds):
                if isinstance(policy, InputError):
                    errors[missing[index]] = policy
                else:
                    policy.save(_tuned_folder(missing[index], runner), "tuned by bco-gym compare")
                advance(1)
        return errors

    def _tuned(self, problem: Problem, learner: Learner[Any]) -> Policy:
        return tune(problem, learner, self.tune_rounds, self.seed, Workers(), self.regret)


def _tuned_folder(entry: Entry, runner: Runner) -> Path:
    return runner.folder / "tuned" / f"{derive(entry.setting.describe(), entry.learner.label):016x}"


def leaderboard(cases: dict[Entry, WorstCase], regret: Regret) -> list[Standing]:
    problems: dict[str, list[Entry]] = {}
    for entry in cases:
        problems.setdefault(entry.setting.describe(), []).append(entry)
    standings = []
    for entries in problems.values():
        for feedback in sorted(FEEDBACKS, key=lambda kind: kind != "two-point"):
            group = [(e, cases[e]) for e in entries if e.learner.player.feedback == feedback]
            ranked = [(entry, case.worst[regret]) for entry, case in group if not case.error]
            ranked.sort(key=lambda pair: float(pair[1][regret].mean()))
            for rank, (entry, final) in enumerate(ranked, start=1):
                sample, behind = final[regret], final[regret] - ranked[0][1][regret]
                standings.append(
                    replace(
                        _unranked(entry),
                        rank=rank,
                        score=float(sample.mean()),
                        se=standard_error(sample),
                        ci=mean_interval(sample),
                        worst_attack=final.job.adversary.label,
                        behind_best=float(behind.mean()),
                        behind_best_ci=mean_interval(behind),
                    )
                )
            standings += [replace(_unranked(e), error=str(c.error)) for e, c in group if c.error]
    return standings


def _unranked(entry: Entry) -> Standing:
    problem, feedback = entry.problem, entry.learner.player.feedback
    name, queries = entry.setting.describe(), queries_per_round(feedback, problem.dim)
    return Standing(name, problem.dim, problem.horizon, entry.learner.label, feedback, queries)
