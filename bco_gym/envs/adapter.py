"""What the single and the vector environments have in common."""

import copy
from typing import Any

from gymnasium.envs.registration import EnvSpec

from bco_gym.envs.one_agent import OneAgentCore
from bco_gym.problem import Problem


class Adapter:
    core: OneAgentCore
    _spec: EnvSpec | None = None

    @property
    def problem(self) -> Problem:
        """The problem of the episode under way."""
        return self.core.problem

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec = copy.copy(spec)
        if spec is None:
            return
        self.core.check_name(spec.id)
        # Tools read the length of an episode here. No `TimeLimit` is added, as none is needed.
        spec.max_episode_steps = self.core.longest_horizon
        if self.core.reward.of_the_tail:
            spec.reward_threshold = None  # A task's is a regret, which such a return is not.
        # Gymnasium deep-copies the arguments, which a model in training does not allow.
        role = self.core.opponent_role
        spec.kwargs = spec.kwargs | ({role: self.core.options[role]} if role in spec.kwargs else {})

    def set_opponent(self, opponent: Any) -> None:
        """Takes effect at the next reset. A list is a pool, drawn from for each episode."""
        self.core.configure({"opponent": opponent})

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Change an option from the next reset on."""
        self.core.configure({name: value})
        return True

    def _get(self, name: str) -> Any:
        return self.core.options[name] if name in self.core.options else getattr(self, name)
