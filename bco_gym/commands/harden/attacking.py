"""One side of the self-play: tune attacks against a learner, and play them with the usual ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.loading.players import Loaded, load_adversary, told_apart
from bco_gym.loading.preparing import prepared, vectorised
from bco_gym.plumbing import files
from bco_gym.plumbing.progress import progress
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.jobs import Job
from bco_gym.runs.runner import Runner
from bco_gym.streams import derive
from bco_gym.sweeps.entries import Entry
from bco_gym.training.evolution import Evolution, in_turn
from bco_gym.training.scripts import SCRIPTS_SHARE, takes_scripts, tuned_scripts
from bco_gym.training.tuning import tune

_TUNED = "tuned"


@dataclass(frozen=True, kw_only=True)
class Attacker:
    tune_rounds: int
    screening_episodes: int
    regret: Regret
    delta: float
    seed: int
    vectorise: bool

    def screenings(self, entries: Sequence[Entry], runner: Runner) -> list[list[Job]]:
        """For each entry, a job for each of its own attacks and of those tuned against it."""
        checked = [
            replace(e, learner=prepared(e.learner, e.problem, self.vectorise)) for e in entries
        ]
        if self.tune_rounds:
            self._tune(checked, runner)
        return [self._jobs(entry, runner) for entry in checked]

    def seated(self, job: Job) -> Job:
        """With its learner as one batch, but without the checks, which take a whole game."""
        if not self.vectorise:
            return job
        player = vectorised(job.learner.player, job.problem)
        return replace(job, learner=replace(job.learner, player=player))

    def _jobs(self, entry: Entry, runner: Runner) -> list[Job]:
        attacks = told_apart([*entry.attacks, *self._tuned(self._folder(entry, runner))])
        game = entry.setting, entry.problem, entry.learner
        return [Job(*game, a, self.seed, self.screening_episodes, "screen") for a in attacks]

    def _tuned(self, folder: Path) -> list[Loaded[Attack]]:
        if not self.tune_rounds:
            return []
        scripts = files.read_json(folder / "scripts.json")["scripts"]
        return [replace(load_adversary(folder), label=_TUNED), *map(load_adversary, scripts)]

    def _tune(self, entries: Sequence[Entry], runner: Runner) -> None:
        due: dict[Path, Callable[[], Any]] = {}
        for entry in entries:
            folder = self._folder(entry, runner)
            tuners = {folder / "policy.json": self._policy, folder / "scripts.json": self._scripts}
            for path, tuner in tuners.items():
                if not path.exists():
                    due[path] = partial(tuner, entry.problem, entry.learner.player)
        paths, seconds = list(due), 1e-6 * self.tune_rounds * len(due)
        with progress("Tuning attacks against the learner", len(due)) as advance:
            for index, found in runner.workers.finish(list(due.values()), seconds):
                if isinstance(found, list):
                    files.write_json(paths[index], {"scripts": found})
                else:
                    found.save(paths[index].parent, "tuned by bco-gym harden")
                advance(1)

    def _policy(self, problem: Problem, learner: Learner[Any]) -> object:
        return tune(problem, learner, self.tune_rounds, self.seed, self.regret)

    def _scripts(self, problem: Problem, learner: Learner[Any]) -> list[str]:
        """They find the flaws that show only on one axis or at one rhythm, as in `stress`."""
        if not takes_scripts(problem):
            return []
        search = Evolution(problem, learner, self.seed, in_turn, [self.regret])
        rounds, unknown = round(SCRIPTS_SHARE * self.tune_rounds), np.array([-np.inf])
        return [*map(str, tuned_scripts(search, rounds, self.delta, False, unknown))]

    def _folder(self, entry: Entry, runner: Runner) -> Path:
        key = derive(entry.setting.describe(), entry.learner.identity, self.seed)
        return runner.folder / _TUNED / f"{key:016x}"
