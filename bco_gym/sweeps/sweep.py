"""Each learner's worst case on each problem: tune an attack, screen them all, replay the worst."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from bco_gym.analysis.statistics import top_mean
from bco_gym.errors import InputError
from bco_gym.loading.players import load_adversary, told_apart
from bco_gym.loading.preparing import prepared
from bco_gym.plumbing.progress import progress
from bco_gym.policies.saved import Policy
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Learner
from bco_gym.runs.failures import or_error
from bco_gym.runs.jobs import Job
from bco_gym.runs.runner import Runner
from bco_gym.runs.worst import WorstCase, worst_cases
from bco_gym.streams import derive
from bco_gym.sweeps.entries import Entry
from bco_gym.training.tuning import tune


@dataclass(frozen=True, kw_only=True)
class Sweep:
    episodes: int
    screening_episodes: int
    tune_rounds: int
    regret: Regret
    seed: int
    vectorise: bool = True
    top_share: float = 1.0
    """The worst attack has the largest mean over this share of its worst episodes."""
    traced: bool = False
    """Whether the fresh episodes also record their regret over time."""

    def config(self, entries: Sequence[Entry]) -> dict[str, Any]:
        """All that decides the numbers, for the folder that holds them."""
        problems = {
            entry.setting.describe(): [
                entry.setting.identity(entry.problem),
                [[attack.label, attack.identity] for attack in entry.attacks],
            ]
            for entry in entries
        }
        learners = {entry.learner.label: entry.learner.identity for entry in entries}
        named = {"problems_and_attacks": [*problems.items()], "learners": [*learners.items()]}
        return asdict(self) | named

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
            [self._screenings(entry, runner) for entry in sound],
            lambda kind, outcome: top_mean(outcome[kind], self.top_share),
            lambda job: replace(job, episodes=self.episodes, purpose="final", traced=self.traced),
            runner,
            [self.regret],
            tolerant=True,
        )
        played = dict(zip(sound, cases, strict=True))
        return {entry: played.get(entry) or WorstCase(error=errors[entry]) for entry in entries}

    def _screenings(self, entry: Entry, runner: Runner) -> list[Job]:
        attacks, episodes = list(entry.attacks), self.screening_episodes
        if self.tune_rounds:
            attacks.append(replace(load_adversary(self._folder(entry, runner)), label="tuned"))
        return [
            Job(entry.setting, entry.problem, entry.learner, attack, self.seed, episodes)
            for attack in told_apart(attacks)
        ]

    def _tune(self, entries: Sequence[Entry], runner: Runner) -> dict[Entry, InputError]:
        missing = [e for e in entries if not (self._folder(e, runner) / "policy.json").exists()]
        pieces = [
            partial(or_error, partial(self._tuned, e.problem, e.learner.player)) for e in missing
        ]
        errors, seconds = {}, 1e-6 * self.tune_rounds * len(pieces)
        label = "Tuning an attack against each learner"
        with progress(label, len(pieces)) as advance:
            for index, policy in runner.workers.finish(pieces, seconds):
                if isinstance(policy, InputError):
                    errors[missing[index]] = policy
                else:
                    policy.save(self._folder(missing[index], runner), "tuned by bco-gym")
                advance(1)
        return errors

    def _tuned(self, problem: Problem, learner: Learner[Any]) -> Policy:
        return tune(problem, learner, self.tune_rounds, self.seed, self.regret)

    def _folder(self, entry: Entry, runner: Runner) -> Path:
        """Named by all that the tuning depends on, so that several sweeps can share a runner."""
        pairing = entry.setting.describe(), entry.learner.label, entry.learner.identity
        key = derive(*pairing, self.tune_rounds, self.regret, self.seed)
        return runner.folder / "tuned" / f"{key:016x}"
