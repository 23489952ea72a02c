"""Gymnasium environments for one episode at a time."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from bco_gym.envs import picture
from bco_gym.envs.adapter import Adapter
from bco_gym.envs.one_agent import AdversaryCore, LearnerCore, OneAgentCore
from bco_gym.envs.task import TaskCore
from bco_gym.policies.actor import legal
from bco_gym.policies.views.info import one_episode

Observation = NDArray[np.float32]


class SingleEnv(Adapter, gymnasium.Env[Any, Any]):
    metadata = picture.METADATA
    core_type: ClassVar[type[OneAgentCore]]

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.metadata = dict(self.metadata)  # Gymnasium's vectorisers write to it.
        self.render_mode = picture.render_mode(render_mode)
        self.core = self.core_type(1, **options)
        self.observation_space = self.core.observation_space
        self.action_space = self.core.action_space
        self._action_shape = self.core.action_space.shape

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return self.core.reset(seed, options)[0].astype(np.float32), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        core = self.core
        core.expect_move()
        reward = core.step(legal(action, self._action_shape)).item()
        return core.observe()[0].astype(np.float32), reward, core.over, False, self._info()

    def render(self) -> Any:
        return picture.frames(self.core.match, [0])[0] if self.render_mode else None

    def get_wrapper_attr(self, name: str) -> Any:
        return self._get(name)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """What `set_attr` of Gymnasium's vectorisers calls. Options apply from the next reset."""
        if name not in (*self.core.changeable, "view", "regret"):
            return gymnasium.Env.set_wrapper_attr(self, name, value, force=force)
        return super().set_wrapper_attr(name, value)

    def _info(self) -> dict[str, Any]:
        return one_episode(self.core.infos(), 0)


# skrl knows an environment by its direct bases, so each names Gymnasium's again.
class AdversaryEnv(SingleEnv, gymnasium.Env[Any, Any]):
    """The agent picks the loss, and its rewards sum to the regret."""

    core_type = AdversaryCore


class LearnerEnv(SingleEnv, gymnasium.Env[Any, Any]):
    """The agent picks the centre, and its return is minus the regret."""

    core_type = LearnerCore


class TaskEnv(SingleEnv, gymnasium.Env[Any, Any]):
    """A task of the RL benchmark, whose last `info` has the score."""

    core_type = TaskCore
