"""A picture of what a trained policy does."""

from dataclasses import dataclass

import numpy as np

from bco_gym.arrays import Array, dot, norm
from bco_gym.game.match import Match
from bco_gym.losses import Rows
from bco_gym.losses.rows import family_of
from bco_gym.policies.saved import Policy
from bco_gym.training.task import Task

_MAP_TIMES, _MAP_STATES = 16, 12


@dataclass(frozen=True)
class PolicyMap:
    cells: list[list[float | None]]
    top: float
    """The state at the top of the map."""
    state: str
    move: str


def policy_map(task: Task, policy: Policy) -> PolicyMap:
    """The policy's mean move, by time and by the state that it met in play."""
    problem = task.problems[0]
    match = Match(problem, *task.players(policy), task.seed, np.arange(256), "map")
    seen = []
    for t in np.unique(np.linspace(2, problem.horizon - 1, 256).astype(int)).tolist():
        situation = match.play(t - 1).commit()
        center = situation.center.copy()
        has_leader = policy.seat == "adversary" and not problem.family.table
        leader = situation.leader() if has_leader else None
        match.play_round()
        state, move, labels = _move(match, center, leader, policy.seat)
        seen.append([np.full(len(state), t / problem.horizon), state, move])
    times, states, moves = np.concatenate(seen, axis=1)
    top = 180 if labels[0].endswith("(°)") else max(float(np.quantile(states, 0.99)), 1e-9)
    edges = [np.linspace(0, 1, _MAP_TIMES + 1), np.linspace(0, top, _MAP_STATES + 1)]
    counts = np.histogram2d(times, states, edges)[0]
    means = np.histogram2d(times, states, edges, weights=moves)[0] / np.maximum(counts, 1)
    cells = [
        [float(mean) if count >= 3 else None for mean, count in zip(*row, strict=True)]
        for row in zip(means.T, counts.T, strict=True)
    ]
    return PolicyMap(cells, top, *labels)


def _move(
    match: Match, center: Array, leader: Array | None, seat: str
) -> tuple[Array, Array, tuple[str, str]]:
    problem, loss = match.problem, match.loss
    if leader is not None:
        tilts = getattr(loss, "tilts", None)
        tilts = loss.gradients(center) - problem.mu * center if tilts is None else tilts
        labels = "angle between the centre and the leader (°)", "tilt's angle from the centre (°)"
        return _angle(center, leader), _angle(center, tilts), labels
    size, where = norm(center) / problem.domain.outer_radius, "the centre's distance from 0, over D"
    if seat == "adversary":
        assert isinstance(loss, Rows)
        return size, family_of(problem).lengths[loss.rows], (where, "length of the chosen row")
    step = norm(match.commit().center - center) * problem.stiffness(match.game.t - 1)
    scale = "μt/G" if problem.mu else "√(dt)/D"
    return size, step / problem.lipschitz, (where, f"length of the step, times {scale}")


def _angle(first: Array, second: Array) -> Array:
    cosines = dot(first, second) / (norm(first) * norm(second) + 1e-300)
    return np.asarray(np.degrees(np.arccos(np.clip(cosines, -1, 1))))
