"""Gymnasium's native vector environments: one batched game, with all episodes in step."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bco_gym.arrays import single_precision
from bco_gym.envs import picture
from bco_gym.envs.adapter import Adapter
from bco_gym.envs.one_agent import AdversaryCore, LearnerCore, OneAgentCore
from bco_gym.envs.task import TaskCore
from bco_gym.errors import InputError, one_of
from bco_gym.policies.actor import legal


class BatchedVectorEnv(Adapter, VectorEnv[Any, Any, Any]):
    metadata = picture.METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    core_type: ClassVar[type[OneAgentCore]]

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", name, _MODES))
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = picture.render_mode(render_mode)
        self.core = self.core_type(num_envs, **options)
        self.num_envs = self.core.size
        # `make_vec` passes this on from the spec of an environment that was made before.
        if max_episode_steps not in (None, self.core.longest_horizon):
            raise InputError("An episode lasts for the horizon. Set that, not max_episode_steps.")
        self.single_observation_space = self.core.observation_space
        self.single_action_space = self.core.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        options = dict(options or {})
        if not np.all(options.pop("reset_mask", True)):
            raise InputError("The episodes run in step, so reset_mask must name all of them.")
        observations = self.core.reset(seed, options)
        super().reset(seed=seed)
        return single_precision(observations), _masked(self.core.infos(), self.num_envs)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        core, size = self.core, self.num_envs
        if core.over and self.autoreset_mode == AutoresetMode.NEXT_STEP:
            observations, rewards = single_precision(core.reset()), np.zeros(size)
        else:
            core.expect_move()
            rewards = core.step(legal(actions, (size, *core.action_space.shape)))
            observations = single_precision(core.observe())
        terminated = np.full(size, core.over)
        infos = _masked(core.infos(), size)
        if core.over and self.autoreset_mode == AutoresetMode.SAME_STEP:
            last = np.fromiter(observations, dtype=object, count=size)
            observations = single_precision(core.reset())
            infos = _masked({"final_obs": last, "final_info": infos} | core.infos(), size)
        return observations, rewards, terminated, np.zeros(size, dtype=bool), infos

    def render(self) -> Any:
        places = range(self.num_envs)
        return tuple(picture.frames(self.core.match, places)) if self.render_mode else None

    def call(self, name: str, *arguments: Any, **options: Any) -> tuple[Any, ...]:
        """As in Gymnasium's own vectorisers, though a method runs once for all the episodes."""
        if name == "render":
            return self.render() or (None,) * self.num_envs
        found = self._get(name)
        return (found(*arguments, **options) if callable(found) else found,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return (self._get(name),) * self.num_envs

    def set_attr(self, name: str, value: Any) -> None:
        """Change an option for all the episodes, from the next reset on."""
        self.set_wrapper_attr(name, value)


# skrl knows an environment by its direct bases, so each names Gymnasium's again.
class AdversaryVectorEnv(BatchedVectorEnv, VectorEnv[Any, Any, Any]):
    core_type = AdversaryCore


class LearnerVectorEnv(BatchedVectorEnv, VectorEnv[Any, Any, Any]):
    core_type = LearnerCore


class TaskVectorEnv(BatchedVectorEnv, VectorEnv[Any, Any, Any]):
    core_type = TaskCore


_MODES = [mode.value for mode in AutoresetMode]


def _masked(infos: dict[str, Any], size: int) -> dict[str, Any]:
    masks = np.ones((len(infos), size), dtype=bool)
    return infos | {f"_{name}": mask for name, mask in zip(infos, masks, strict=True)}
