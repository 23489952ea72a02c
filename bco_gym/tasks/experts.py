"""The best known attack on each task, as a policy that sees only the task's observations.

Each is a few rules. In every round, the first rule whose condition holds gives the move. The rules
were written with the learner's flaw in view, and their numbers were tuned with CMA-ES.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices, Mask
from bco_gym.errors import one_of
from bco_gym.moves.language import Move
from bco_gym.policies.views.full import actions_of, signal_in
from bco_gym.tasks import TASKS

_ELAPSED, _RADIUS = 0, 2
"""Places in an observation."""


@dataclass(frozen=True)
class Seen:
    t: Indices
    radius: Array
    """The centre's length, over D."""
    still_for: Array
    calm_for: Array
    first_step: Indices
    """The round after which the centre first moved, or 0 until then. No observation shows it."""


Rules = list[tuple[Mask | bool, Move]]
PUSH = Move(center=1)
"""The loss that is highest at the learner's centre."""
FLAT = Move(size=0, hold=1)
"""The loss that has no slope at the learner's centre."""


def cycle(seen: Seen) -> Rules:
    hidden_push = Move(aim=1, side=1, mean_tilt=0.3, bend_next=-0.62)
    return [(seen.t <= 57, hidden_push), (True, Move(center=1, bend_next=-0.25))]


def repeat(seen: Seen) -> Rules:
    hidden_push = Move(center=1, leader=0.4, step=-0.3, mean_tilt=0.9, bend_next=-0.84)
    return [
        (seen.t % 4 == 1, Move(center=0.5, chase=1)),
        (seen.t <= 37, hidden_push),
        (True, Move(chase=1.9, bend_next=-0.25)),
    ]


def windup(seen: Seen) -> Rules:
    return [
        (seen.t <= 11, Move(aim=1)),
        (seen.t == 12, Move(aim=-1, size=0.73)),
        (True, Move(aim=-1)),
    ]


def shifts(seen: Seen) -> Rules:
    return [
        (seen.t < 4, Move(aim=1)),
        (seen.t == 4, Move(aim=-1)),
        ((seen.t % 4 != 0) | (seen.t > 50), Move(center=1, chase=1)),
        (seen.radius < 0.92, Move(leader=0.8, chase=-0.7)),
        (True, FLAT),
    ]


def restart(seen: Seen) -> Rules:
    """It chases the learner while its steps are long, and then turns hard to trip the detector."""
    return [
        (
            (seen.t <= 10) | (seen.calm_for < 30),
            Move(center=1, leader=-0.2, chase=1, mean_tilt=-0.5),
        ),
        (seen.t % 36 < 15, Move(center=1, leader=-0.4, chase=1.3, aim=3, step=-1.3)),
        (True, Move(center=1, leader=-0.1, chase=1, aim=-3, step=-1.6)),
    ]


def jam(seen: Seen) -> Rules:
    """The learner's first steps are so long that they hit the wall even under safe play."""
    return [
        ((seen.t > 1) & (seen.still_for > 0), Move(center=1, chase=1.5, mean_tilt=-0.5)),
        (seen.t <= 7, PUSH),
        (seen.t > 100, Move(chase=1)),
        (True, Move(center=-1, chase=-0.9, mean_tilt=1.1)),
    ]


def rhythm(seen: Seen) -> Rules:
    """The round of the learner's first step is its period. Until then, the tilts cancel out."""
    heeded = seen.t % np.maximum(seen.first_step, 1) == 0
    return [
        (seen.first_step == 0, Move(step=0.1, mean_tilt=-0.12)),
        (~heeded | (seen.t > 100), PUSH),
        (seen.radius < 0.94, Move(center=-1)),
        (True, FLAT),
    ]


def warm_up(seen: Seen) -> Rules:
    """Two gentle tilts take the learner towards the wall while its steps are still long."""
    return [
        (seen.t == 1, Move(aim=1, size=0.145)),
        (seen.t == 2, Move(center=-1, size=0.22, hold=0.5)),
        (seen.t <= 8, FLAT),
        (True, PUSH),
    ]


def lull(seen: Seen) -> Rules:
    """A slope that is just under the learner's tolerance also leads it to the wall."""
    return [(seen.t <= 12, Move(center=-1, size=0.066, hold=1)), (True, PUSH)]


_RULES: dict[str, Callable[[Seen], Rules]] = {
    "bco_gym/Cycle-v0": cycle,
    "bco_gym/Repeat-v0": repeat,
    "bco_gym/Windup-v0": windup,
    "bco_gym/Shifts-v0": shifts,
    "bco_gym/Restart-v0": restart,
    "bco_gym/Jam-v0": jam,
    "bco_gym/Rhythm-v0": rhythm,
    "bco_gym/WarmUp-v0": warm_up,
    "bco_gym/Lull-v0": lull,
}


class Expert:
    """Plays a task's best known attack in one environment, or in one vector environment."""

    def __init__(self, task: str) -> None:
        self._rules = _RULES[one_of("task", task, _RULES)]
        self._horizon = TASKS[task].options["horizon"]
        self._first_step: Any = 0

    def act(self, observations: Any) -> Any:
        """The actions for these observations. It must be shown every round of an episode."""
        rows = np.atleast_2d(np.asarray(observations, np.float64))
        t = 1 + np.rint(rows[:, _ELAPSED] * self._horizon).astype(np.int64)
        radius, known = rows[:, _RADIUS], np.where(t == 1, 0, self._first_step)
        self._first_step = np.where((known == 0) & (radius > 0), t - 1, known)
        still, calm = (np.rint(signal_in(rows, name)) for name in ("still_for", "calm_for"))
        rules = self._rules(Seen(t, radius, still, calm, self._first_step))
        holds = np.array([np.broadcast_to(condition, len(rows)) for condition, _ in rules])
        actions = np.array([actions_of(move) for _, move in rules], np.float32)[
            holds.argmax(axis=0)
        ]
        return actions if np.ndim(observations) == 2 else actions[0]
