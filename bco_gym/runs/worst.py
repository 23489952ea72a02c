"""Find the worst attack, then play it on fresh episodes.

The largest of several noisy figures is too high, so none comes from the episodes that chose it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bco_gym.errors import InputError
from bco_gym.problem import REGRETS, Regret
from bco_gym.runs.jobs import Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.runner import Runner


@dataclass
class WorstCase:
    """One learner on one problem."""

    screened: list[Outcome] = field(default_factory=list)
    """Against every attack."""
    worst: dict[Regret, Outcome] = field(default_factory=dict)
    """Against each regret's worst attack, on fresh episodes."""
    error: InputError | None = None


def worst_cases(
    screenings: Sequence[Sequence[Job]],
    badness: Callable[[Regret, Outcome], Any],
    fresh: Callable[[Job], Job],
    runner: Runner,
    regrets: Sequence[Regret] = REGRETS,
    tolerant: bool = False,
) -> list[WorstCase]:
    """For each list of jobs, play them all, and then `fresh` of the one with the most `badness`.

    With `tolerant`, a case that fails keeps its error, and the others go on.
    """
    play = runner.attempt if tolerant else runner.play
    cases = [WorstCase() for _ in screenings]
    jobs = [(case, job) for case, own in zip(cases, screenings, strict=True) for job in own]
    played = play("Screening the attacks", [job for _, job in jobs])
    for (case, job), outcome in zip(jobs, played, strict=True):
        if isinstance(outcome, Outcome):
            case.screened.append(outcome)
        elif not case.error:
            case.error = InputError(f"Against {job.adversary.label}: {outcome}")
    finals = [
        (case, kind, fresh(max(case.screened, key=partial(badness, kind)).job))
        for case in cases
        for kind in regrets
        if not case.error
    ]
    played = play("Playing the worst on fresh episodes", [job for *_, job in finals])
    for (case, kind, _), outcome in zip(finals, played, strict=True):
        if isinstance(outcome, Outcome):
            case.worst[kind] = outcome
        else:
            case.error = outcome
    return cases
