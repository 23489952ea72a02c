"""One episode, played again alone and recorded."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from bco_gym.arrays import Indices
from bco_gym.game.match import Match
from bco_gym.plumbing.progress import progress
from bco_gym.problem import Regret, regret_key
from bco_gym.runs.jobs import Job


class ReplayedRound(SimpleNamespace):
    """Points are in the user's own coordinates.

    It also has each regret so far, as `regret_fixed`, `regret_hindsight` and so on.
    """

    round: int
    center: list[float]
    move: dict[str, list[float]]
    """What the adversary picked, such as a tilt or a row, in the game's centred coordinates."""
    queries: list[list[float]]
    values: list[float]
    """What the learner was told."""
    leader: list[float]

    def regret(self, kind: Regret) -> float:
        return float(getattr(self, regret_key(kind)))

    def to_json(self) -> dict[str, Any]:
        return vars(self)


def spread_rounds(horizon: int, count: int) -> Indices:
    """At most `count` rounds: dense at the start, where most happens, and on to the last."""
    if horizon <= count:
        return np.arange(1, horizon + 1)
    even = np.linspace(horizon, 0, count - count // 2, endpoint=False)
    times = [np.geomspace(1, even[-1], count // 2, endpoint=False), even]
    return np.unique(np.concatenate(times).round().astype(np.int64))


def rewatch(job: Job, episode: int, times: Indices, quiet: bool = True) -> Iterator[Match]:
    """The match, just after each of these rounds."""
    players = job.dry_run.learner, job.dry_run.adversary
    match = Match(job.problem, *players, job.seed, np.array([episode]), job.purpose)
    with progress("Replaying", float(times[-1]), quiet or times[-1] < 10**5) as advance:
        for t in times.tolist():
            advance(t + 1 - match.game.t)
            yield match.play(t)


def describe(match: Match) -> ReplayedRound:
    to_user, ledger = match.problem.domain.to_user, match.game.ledger
    leader, _ = ledger.best_point()
    parts = {name: part for name, part in vars(match.loss).items() if isinstance(part, np.ndarray)}
    move = {name.removesuffix("s"): np.ravel(part[0]).tolist() for name, part in parts.items()}
    return ReplayedRound(
        round=match.game.t - 1,
        center=to_user(match.center[0]).tolist(),
        move=move or {"gradient": match.loss.gradients(match.center)[0].tolist()},
        queries=[to_user(points[0]).tolist() for points in match.probe.points],
        values=match.values[0].tolist(),
        leader=to_user(leader[0]).tolist(),
        **{regret_key(kind): float(values[0]) for kind, values in ledger.regrets().items()},
    )
