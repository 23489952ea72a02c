"""Plays jobs on the workers, and keeps each finished piece in the folder for a rerun."""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bco_gym.errors import InputError
from bco_gym.plumbing import files
from bco_gym.plumbing.progress import Advance, is_silenced, progress, seconds_so_far
from bco_gym.problem import regret_key
from bco_gym.runs import records
from bco_gym.runs.chunks import Chunk, Piece, joined, lockstep_groups
from bco_gym.runs.estimate import Workload, estimate
from bco_gym.runs.failures import or_error
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import ChunkCollector, Outcome
from bco_gym.runs.steps import Computation, Playing, Signal, Steps, results_of
from bco_gym.runs.witness import Witness
from bco_gym.runs.workers import Workers, on_one_thread
from bco_gym.streams import derive

T = TypeVar("T")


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
    memory: dict[Hashable, Any] = field(default_factory=dict)
    """What steps have worked out `once`."""

    def announce(self, workload: Workload) -> None:
        """Say about how long this work will take. A quiet command does not even look at it."""
        if not is_silenced():
            expected = on_one_thread(partial(estimate, workload, self.workers.cores()))
            whole = replace(expected, seconds=expected.seconds + seconds_so_far())
            resumed = any(self.folder.glob("cache/*"))
            print(*whole.lines(resumed), sep="\n", file=sys.stderr, flush=True)

    def play(self, label: str, jobs: Sequence[Job]) -> list[Outcome]:
        """The jobs' outcomes. The first failure is raised."""
        return [o for o in self._play(label, jobs, tolerant=False) if isinstance(o, Outcome)]

    def attempt(self, label: str, jobs: Sequence[Job]) -> list[Outcome | InputError]:
        """The same, where a job that fails gives its error, and the others go on."""
        return self._play(label, jobs, tolerant=True)

    def compute(
        self, label: str, pieces: Mapping[str, Callable[[], dict[str, Any]]], seconds: float
    ) -> list[dict[str, Any]]:
        """Run functions that give named arrays, each in about so many `seconds`.

        Each result is kept under its name. The first failure is raised.
        """
        computations = [Computation(name, work, seconds, 1) for name, work in pieces.items()]
        return self.drive(results_of(computations), label, len(computations))

    def drive(self, steps: Steps[T], label: str, rounds: int) -> T:
        """Do all that the steps ask for. Their computations play at most so many `rounds`."""
        answers: Any = None
        with ExitStack() as bar:
            advance = None
            while True:
                try:
                    works = steps.send(answers)
                except StopIteration as end:
                    result: T = end.value
                    return result
                done: dict[int, Any] = {id(Signal.RUNNER): self}
                if Signal.RUNNER in works:  # That costs nothing, and more work may follow from it.
                    pass
                elif computations := [work for work in works if isinstance(work, Computation)]:
                    advance = advance or bar.enter_context(progress(label, rounds, quiet=not label))
                    results = self._compute(computations, advance)
                    done |= zip(map(id, computations), results, strict=True)
                elif playings := [work for work in works if isinstance(work, Playing)]:
                    bar.close()
                    advance, jobs = None, [playing.job for playing in playings]
                    outcomes = self.attempt(playings[0].label, jobs)
                    done |= zip(map(id, playings), outcomes, strict=True)
                answers = [done.get(id(work), Signal.NOT_YET) for work in works]

    def _compute(
        self, computations: Sequence[Computation], advance: Advance
    ) -> list[dict[str, Any] | InputError]:
        paths = [self.folder / "cache" / f"{derive(c.name):016x}.npz" for c in computations]
        found = {
            k: or_error(partial(files.read_arrays, p)) for k, p in enumerate(paths) if p.exists()
        }
        results: dict[int, Any] = {
            k: arrays for k, arrays in found.items() if isinstance(arrays, dict)
        }
        advance(sum(computations[k].rounds for k in results))
        # The longest go first, so that no worker is left with one at the end.
        missing = [k for k in range(len(paths)) if k not in results]
        missing.sort(key=lambda k: -computations[k].seconds)
        works = [partial(or_error, computations[k].work) for k in missing]
        seconds = sum(computations[k].seconds for k in missing)
        for place, result in self.workers.finish(works, seconds):
            if not isinstance(result, InputError):
                files.write_arrays(paths[missing[place]], result)
                result = {name: np.asarray(value) for name, value in result.items()}
            results[missing[place]] = result
            advance(computations[missing[place]].rounds)
        return [results[k] for k in range(len(paths))]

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
        pieces, costs = [each.piece for each in missing], [each.seconds for each in missing]
        groups = lockstep_groups(pieces, costs, self.workers.width)
        works = [partial(joined([pieces[k] for k in own]).play, tolerant) for own in groups]
        total = sum(costs)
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
            if not (job.trusted or job.screens):
                worst[job.learner.label, job.adversary.trusted or job.adversary.label] = outcome
        return list(worst.values())
