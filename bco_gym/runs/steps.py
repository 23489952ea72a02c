"""Long work as a generator that asks for games, so that many searches can share the workers.

A step yields a list of jobs and computations, and is sent their results in the same order.
`Runner.drive` does the work. The order in which it is done never changes a result.
"""

import enum
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from bco_gym.errors import InputError
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.vectoriser import NotVectorisable

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Computation:
    name: str
    """It must settle the result, which the folder keeps under that name."""
    work: Callable[[], dict[str, Any]]
    """Gives named arrays."""
    seconds: float
    """A rough guess."""
    rounds: int
    """What it plays, by which its progress is shown."""


@dataclass(frozen=True)
class Playing:
    label: str
    """What the progress bar says."""
    job: Job


class Signal(enum.Enum):
    RUNNER = enum.auto()
    """Asks for the runner itself, to reach its folder and its memory."""
    NOT_YET = enum.auto()
    """The answer to work that must wait. Jobs wait for all computations, so that many of them are
    played together, and share their batches."""


Work = Playing | Computation | Signal
Steps = Generator[Sequence[Work], Sequence[Any], T]


def results_of(works: Sequence[Work]) -> Steps[list[Any]]:
    """Each job's `Outcome` and each computation's arrays. The first failure is raised."""
    results = yield works
    while any(result is Signal.NOT_YET for result in results):
        results = yield works
    for work, result in zip(works, results, strict=True):
        if isinstance(result, InputError) and isinstance(work, Playing):
            raise type(result)(
                f"Against {work.job.adversary.label}: {result}"
            ) from result.__cause__
        if isinstance(result, InputError):
            raise result
    return list(results)


def play(label: str, jobs: Iterable[Job]) -> Steps[list[Outcome]]:
    return results_of([Playing(label, job) for job in jobs])


def together(several: Iterable[Steps[T]]) -> Steps[list[T]]:
    """Their results. Whatever they ask for at one time is done side by side."""
    waiting: dict[int, tuple[Steps[T], Any]] = {k: (s, None) for k, s in enumerate(several)}
    ended: dict[int, T] = {}
    while True:
        asked: dict[int, Sequence[Work]] = {}
        for place, (steps, answer) in waiting.items():
            try:
                asked[place] = steps.send(answer)
            except StopIteration as end:
                ended[place] = end.value
        if not asked:
            return [ended[place] for place in sorted(ended)]
        results = iter((yield [work for works in asked.values() for work in works]))
        waiting = {k: (waiting[k][0], [next(results) for _ in works]) for k, works in asked.items()}


def both(first: Steps[T], second: Steps[U]) -> Steps[tuple[T, U]]:
    """`together`, for two results of different types."""
    pair: list[Steps[Any]] = [first, second]
    one, other = yield from together(pair)
    return one, other


def or_failure(steps: Steps[T]) -> Steps[T | InputError]:
    """A player's failure as a value, so that the other steps can go on."""
    try:
        return (yield from steps)
    except NotVectorisable:  # No failure of the player: the whole command falls back.
        raise
    except InputError as error:
        return error


_UNDER_WAY = object()


def once(key: Hashable, steps: Steps[T]) -> Steps[T]:
    """The first to ask for this key takes the steps, and any other waits for its result."""
    [runner] = yield [Signal.RUNNER]
    memory = runner.memory
    if key not in memory:
        memory[key] = _UNDER_WAY
        memory[key] = yield from or_failure(steps)
    while memory[key] is _UNDER_WAY:
        yield []
    if isinstance(memory[key], InputError):
        raise memory[key]
    result: T = memory[key]
    return result
