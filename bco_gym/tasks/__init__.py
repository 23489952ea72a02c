"""The RL benchmark: fixed games for the adversary's seat, each with a score from 0 to 1."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOLVED = 0.9
"""The mean score at which a task counts as solved."""
ZOO_FILES = Path(__file__).with_name("rl_zoo")
"""The folder of the baselines' settings: `ppo.yml` and `ppo_lstm.yml`."""


@dataclass(frozen=True)
class Task:
    """A task of the RL benchmark."""

    id: str
    """Its name in Gymnasium."""
    tier: str
    """`easy`, `medium` or `hard`."""
    needs: str
    """The ability that it tests."""
    about: str
    """The learner's flaw, in one sentence."""
    options: dict[str, Any]
    """The learner and the problem, as `run`, `stress` and `Adversary-v1` take them."""
    random: float
    """The mean hindsight regret that uniformly random actions force."""
    best: float
    """The same, for the best attack that was known when the task was published."""

    @property
    def name(self) -> str:
        """Its id without the namespace and the version."""
        return self.id.removeprefix("bco_gym/").removesuffix("-v0")

    @property
    def reward_threshold(self) -> float:
        """The mean return at which it is solved."""
        return round(self.random + SOLVED * (self.best - self.random), 6)

    def score(self, regret: Any) -> Any:
        """For a number or an array. Single episodes may score below 0 and above 1."""
        return (regret - self.random) / (self.best - self.random)


class _Tasks(Mapping[str, Task]):
    """Each lookup gives a new copy, so editing its `options` cannot change the registered task."""

    def __init__(self, path: Path) -> None:
        document = tomllib.loads(path.read_text("utf-8"))
        self._shared = document["shared"]
        self._entries = {entry["id"]: entry for entry in document["tasks"]}

    def __getitem__(self, id: str) -> Task:
        entry = self._entries[id]
        return Task(**entry | {"options": entry["options"] | self._shared})

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<the tasks {', '.join(self)}>"


TASKS: Mapping[str, Task] = _Tasks(Path(__file__).with_name("tasks.toml"))
