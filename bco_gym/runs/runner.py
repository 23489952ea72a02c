"""Plays jobs on the workers, and keeps each finished piece in the folder for a rerun."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bco_gym.errors import InputError
from bco_gym.plumbing import files
from bco_gym.plumbing.progress import progress
from bco_gym.problem import regret_key
from bco_gym.runs import records
from bco_gym.runs.chunks import Chunk, Piece, joined, lockstep_groups
from bco_gym.runs.failures import or_error
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import ChunkCollector, Outcome
from bco_gym.runs.witness import Witness
from bco_gym.runs.workers import Workers
from bco_gym.streams import derive


class _Unplayed(NamedTuple):
    """A chunk that the folder does not hold yet."""

    collector: ChunkCollector
    number: int
    """Its place among its job's chunks."""
    piece: Piece
    seconds: float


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
        """Run functions that give named arrays. Each result is cached under its name."""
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
        collectors = {job.key: ChunkCollector(job) for job in jobs}
        failures: dict[str, InputError] = {}
        failed_chunks: dict[str, int] = {}
        missing = []
        for key, collector in collectors.items():
            chunks = or_error(collector.job.chunks) if tolerant else collector.job.chunks()
            if isinstance(chunks, InputError):
                failures[key] = chunks
                continue
            for index, (piece, seconds) in enumerate(chunks):
                if (chunk := self._stored(collector.job, piece.episodes)) is None:
                    missing.append(_Unplayed(collector, index, piece, seconds))
                else:
                    collector.add(index, chunk)
        groups = lockstep_groups([unplayed.piece for unplayed in missing], self.workers.width)
        works = [partial(joined([missing[k].piece for k in own]).play, tolerant) for own in groups]
        total = sum(unplayed.seconds for unplayed in missing)
        with progress(label, total) as advance:
            for group, results in self.workers.finish(works, total):
                for place, played in zip(groups[group], results, strict=True):
                    collector, index, piece, seconds = missing[place]
                    if not isinstance(played, InputError):
                        records.save_chunk(self.folder, collector.job, piece.episodes, played)
                        collector.add(index, played)
                    elif index <= failed_chunks.get(key := collector.job.key, index):
                        # The earliest chunk's error is reported, whichever worker ends first.
                        failed_chunks[key], failures[key] = index, played
                    advance(seconds)
        outcomes = {k: g.outcome() for k, g in collectors.items() if k not in failures}
        for outcome in self._runs_to_recheck(outcomes.values()):
            check = partial(
                Witness.worst_of(outcome["hindsight"], outcome.course).check_played, outcome.job
            )
            if error := or_error(check) if tolerant else check():
                failures[outcome.job.key] = error
                del outcomes[outcome.job.key]
        self.checked.update(outcomes)
        for outcome in outcomes.values():
            records.save_run(self.folder, outcome)
        return [outcomes.get(job.key) or failures[job.key] for job in jobs]

    def _stored(self, job: Job, episodes: range) -> Chunk | None:
        chunk = records.load_chunk(self.folder, job, episodes)
        if chunk is not None and not (job.key in self.checked or job.trusted):
            hindsight = chunk[regret_key("hindsight")]
            Witness.worst_of(hindsight, chunk["course"], episodes.start).check_resumed(job)
            self.checked.add(job.key)
        return chunk

    def _runs_to_recheck(self, outcomes: Iterable[Outcome]) -> list[Outcome]:
        """For each user's player, the run with the worst episode that a figure will rest on."""
        worst: dict[object, Outcome] = {}
        for outcome in sorted(outcomes, key=lambda outcome: outcome["hindsight"].max()):
            job = outcome.job
            if not (job.trusted or job.purpose == "screen"):
                worst[job.learner.label, job.adversary.trusted or job.adversary.label] = outcome
        return list(worst.values())
