"""Plays jobs on the workers, and keeps each finished piece in the folder for a rerun."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.errors import InputError
from bco_gym.plumbing import files
from bco_gym.plumbing.progress import progress
from bco_gym.problem import regret_key
from bco_gym.runs import records
from bco_gym.runs.chunks import Chunk, convoys, joined
from bco_gym.runs.failures import or_error
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Gathering, Outcome
from bco_gym.runs.witness import Witness
from bco_gym.runs.workers import Workers
from bco_gym.streams import derive


@dataclass(frozen=True)
class Runner:
    folder: Path
    workers: Workers
    checked: set[str] = field(default_factory=set)
    """The jobs whose episodes are known to be of the code that is playing now."""

    def play(self, label: str, jobs: Sequence[Job]) -> list[Outcome]:
        """The jobs' outcomes. The first failure is raised."""
        return [o for o in self._play(label, jobs, tolerant=False) if isinstance(o, Outcome)]

    def attempt(self, label: str, jobs: Sequence[Job]) -> list[Outcome | InputError]:
        """The same, where a job that fails gives its error, and the others go on."""
        return self._play(label, jobs, tolerant=True)

    def compute(
        self, label: str, pieces: Mapping[str, Callable[[], dict[str, Any]]], seconds: float
    ) -> list[dict[str, Any]]:
        """Any pieces that give named arrays. A piece's name must settle its result."""
        paths = [self.folder / "cache" / f"{derive(name):016x}.npz" for name in pieces]
        found = [or_error(partial(files.read_arrays, p)) if p.exists() else None for p in paths]
        works = list(pieces.values())
        missing = [index for index, arrays in enumerate(found) if not isinstance(arrays, dict)]
        with progress(label, len(missing), quiet=not label) as advance:
            for place, arrays in self.workers.finish(
                [works[i] for i in missing], seconds * len(missing)
            ):
                files.write_arrays(paths[missing[place]], arrays)
                found[missing[place]] = {name: np.asarray(value) for name, value in arrays.items()}
                advance(1)
        return [arrays for arrays in found if isinstance(arrays, dict)]

    def _play(self, label: str, jobs: Sequence[Job], tolerant: bool) -> list[Outcome | InputError]:
        gatherings = {job.key: Gathering(job) for job in jobs}
        failures: dict[str, tuple[int, InputError]] = {}
        missing = []
        for key, gathering in gatherings.items():
            chunks = or_error(gathering.job.chunks) if tolerant else gathering.job.chunks()
            if isinstance(chunks, InputError):
                failures[key] = 0, chunks
                continue
            for index, (piece, seconds) in enumerate(chunks):
                if (chunk := self._stored(gathering.job, piece.episodes)) is None:
                    missing.append((gathering, index, piece, seconds))
                else:
                    gathering.add(index, chunk)
        groups = convoys([piece for *_, piece, _ in missing], self.workers.width)
        works = [partial(joined([missing[k][2] for k in own]).play, tolerant) for own in groups]
        total = sum(seconds for *_, seconds in missing)
        with progress(label, total) as advance:
            for group, results in self.workers.finish(works, total):
                for place, played in zip(groups[group], results, strict=True):
                    gathering, index, piece, seconds = missing[place]
                    if not isinstance(played, InputError):
                        records.save_chunk(self.folder, gathering.job, piece.episodes, played)
                        gathering.add(index, played)
                    elif index <= failures.get(gathering.job.key, (index,))[0]:
                        failures[gathering.job.key] = index, played  # The earliest, on any workers.
                    advance(seconds)
        outcomes = {k: g.outcome() for k, g in gatherings.items() if k not in failures}
        for outcome in self._suspects(outcomes.values()):
            check = partial(
                Witness.worst_of(outcome["hindsight"], outcome.course).check_played, outcome.job
            )
            if error := or_error(check) if tolerant else check():
                failures[outcome.job.key] = 0, error
                del outcomes[outcome.job.key]
        self.checked.update(outcomes)
        for outcome in outcomes.values():
            records.save_run(self.folder, outcome)
        return [outcomes.get(job.key) or failures[job.key][1] for job in jobs]

    def _stored(self, job: Job, episodes: range) -> Chunk | None:
        chunk = records.load_chunk(self.folder, job, episodes)
        if chunk is not None and not (job.key in self.checked or job.trusted):
            hindsight = chunk[regret_key("hindsight")]
            Witness.worst_of(hindsight, chunk["course"], episodes.start).check_resumed(job)
            self.checked.add(job.key)
        return chunk

    def _suspects(self, outcomes: Iterable[Outcome]) -> list[Outcome]:
        """For each user's player, the run with the worst episode that a figure will rest on."""
        worst: dict[object, Outcome] = {}
        for outcome in sorted(outcomes, key=lambda outcome: outcome["hindsight"].max()):
            job = outcome.job
            if not (job.trusted or job.purpose == "screen"):
                worst[job.learner.label, job.adversary.trusted or job.adversary.label] = outcome
        return list(worst.values())
