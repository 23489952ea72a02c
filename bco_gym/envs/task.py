"""The core of a task's environment: the adversary's seat in a game that nothing may change."""

from collections.abc import Iterable, Mapping
from typing import Any

from bco_gym.arrays import Array
from bco_gym.envs.one_agent import AdversaryCore
from bco_gym.envs.problems import PROBLEM_OPTIONS
from bco_gym.errors import InputError, one_of
from bco_gym.tasks import TASKS

_FIXED = {"task", "learner", "opponent", "view", "regret", "problems", *PROBLEM_OPTIONS}


class TaskCore(AdversaryCore):
    def __init__(self, size: int = 1, *, task: str, **options: Any) -> None:
        self.task = TASKS[one_of("task", task, TASKS)]
        self._refuse_changes(options)
        super().__init__(size, view="full", **self.task.options, **options)

    def check_name(self, name: str) -> None:
        if name in TASKS and name != self.task.id:
            raise InputError(f"{name} is a task itself. Leave out task={self.task.id!r}.")

    def infos(self) -> dict[str, Array]:
        if not self.over:
            return super().infos()
        return super().infos() | {"score": self.task.score(self.regrets["regret_hindsight"])}

    def configure(self, options: Mapping[str, Any]) -> None:
        self._refuse_changes(options)
        super().configure(options)

    def _refuse_changes(self, names: Iterable[str]) -> None:
        if changed := sorted(_FIXED.intersection(names)):
            raise InputError(
                f"{self.task.id} fixes {' and '.join(changed)}, so that scores can be compared. "
                "For a variation, give bco_gym/Adversary-v1 the view 'full' and the options in "
                f"bco_gym.tasks.TASKS[{self.task.id!r}].options, with your changes."
            )
