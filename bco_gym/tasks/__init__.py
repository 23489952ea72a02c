"""The RL benchmark: fixed games for the adversary's seat, each with a score from 0 to 1."""

import tomllib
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


def _read() -> dict[str, Task]:
    document = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8"))
    return {
        entry["id"]: Task(**entry | {"options": entry["options"] | document["shared"]})
        for entry in document["tasks"]
    }


TASKS = _read()
