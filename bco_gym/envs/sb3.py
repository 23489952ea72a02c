"""A batched `VecEnv` for Stable-Baselines3."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator

from bco_gym.arrays import Array, single_precision
from bco_gym.envs import picture
from bco_gym.envs.adapter import Adapter
from bco_gym.envs.one_agent import OneAgentCore
from bco_gym.errors import InputError, one_of, require
from bco_gym.policies.actor import legal

require("stable_baselines3", "rl")

from stable_baselines3.common import env_util  # noqa: E402
from stable_baselines3.common.vec_env import VecMonitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402

_FOR_SINGLE_ENVS = ("wrapper_class", "wrapper_kwargs", "vec_env_cls", "vec_env_kwargs")


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    start_index: int = 0,
    monitor_dir: str | Path | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
    env_kwargs: dict[str, Any] | None = None,
    **options: Any,
) -> VecEnv:
    """`n_envs` episodes in step. It takes what SB3's own does, and `env_kwargs` may be spelt out.

    `wrapper_class` and `vec_env_cls` need single environments, so SB3's own then makes them.
    """
    ours = [name for name, spec in gymnasium.registry.items() if _is_ours(spec.entry_point)]
    spec = gymnasium.spec(one_of("environment", env_id.removeprefix("bco_gym:"), ours))
    single = {name: options.pop(name, None) for name in _FOR_SINGLE_ENVS}
    options = (env_kwargs or {}) | options
    folder = None if monitor_dir is None else str(monitor_dir)
    if any(single.values()):
        shared: dict[str, Any] = {"env_kwargs": options, "monitor_kwargs": monitor_kwargs}
        name = f"bco_gym:{spec.id}"  # A new process must import the package first.
        singles = env_util.make_vec_env(name, n_envs, seed, start_index, folder, **shared, **single)
        vars(singles)["set_attr"] = partial(_set_through_wrappers, singles)
        return singles
    render_mode = options.pop("render_mode", None)
    single_env: Any = load_env_creator(str(spec.entry_point))
    env = BatchedVecEnv(single_env.core_type(n_envs, **spec.kwargs | options), render_mode)
    env.spec = spec
    env.seed(seed)
    if folder is None and monitor_kwargs is None:
        return env
    if folder is not None:
        Path(folder).mkdir(parents=True, exist_ok=True)
    keywords = (monitor_kwargs or {}).get("info_keywords", ())
    return VecMonitor(env, folder and str(Path(folder, str(start_index))), keywords)


def _set_through_wrappers(
    env: VecEnv, attr_name: str, value: Any, indices: VecEnvIndices = None
) -> None:
    """SB3's own `set_attr` writes to the outermost wrapper, where the game never sees it."""
    env.env_method("set_wrapper_attr", attr_name, value, indices=indices)


def _is_ours(entry_point: object) -> bool:
    return str(entry_point).startswith("bco_gym.envs.single:")


class BatchedVecEnv(Adapter, VecEnv):
    def __init__(self, core: OneAgentCore, render_mode: str | None = None) -> None:
        self.core = core
        self.render_mode = picture.render_mode(render_mode)
        self._next_seed: int | None = None
        super().__init__(core.size, core.observation_space, core.action_space)
        self.metadata = dict(picture.METADATA)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        # Not seed + i, with which runs of neighbouring seeds would share their episodes.
        self._next_seed = seed
        return [seed] * self.num_envs

    def set_options(self, options: Any = None) -> None:
        # The base class makes deep copies, which a model in training does not allow.
        if isinstance(options, list) and any(other != options[0] for other in options):
            raise InputError("The environments are one batched game. Give one dict of options.")
        self._options = [options[0] if isinstance(options, list) else options or {}]

    def reset(self) -> Any:
        options = self._options[0]
        self._reset_options()
        observations = self.core.reset(self._next_seed, options)
        self._next_seed = None
        return single_precision(observations)

    def step_async(self, actions: Any) -> None:
        self.core.expect_move()
        self._actions = legal(actions, (self.num_envs, *self.core.action_space.shape))

    def step_wait(self) -> Any:
        core = self.core
        rewards = self.advance(self._actions)
        observations, over = single_precision(core.observe()), core.over
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for name, rows in core.infos().items():
            for info, value in zip(infos, rows.tolist() if rows.ndim == 1 else rows, strict=True):
                info[name] = value
        if over:
            for place, info in enumerate(infos):
                info |= {"terminal_observation": observations[place], "TimeLimit.truncated": False}
            observations = single_precision(core.reset())
        return observations, rewards, np.full(self.num_envs, over), infos

    def advance(self, actions: Array) -> Array:
        """Play a round, and return its rewards."""
        return self.core.step(actions)

    def close(self) -> None:
        """There is nothing to release."""

    def get_images(self) -> Sequence[Any]:
        return picture.frames(self.core.match, range(self.num_envs))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._get(attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Change an option for all the episodes, from the next reset on."""
        self._expect_all(indices)
        self.set_wrapper_attr(attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        self._expect_all(indices)
        return [getattr(self, method_name)(*arguments, **options)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _expect_all(self, indices: VecEnvIndices) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise InputError("The environments are one batched game. Leave out `indices`.")
