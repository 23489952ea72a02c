"""All that lay between a model and the game when it was trained."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorRewardWrapper, VectorWrapper
from gymnasium.wrappers import NormalizeObservation, vector

from bco_gym.errors import InputError, user_frames
from bco_gym.policies.outside import wrappers
from bco_gym.policies.outside.stages import Normalise, Stack, Stage
from bco_gym.policies.outside.wrappers import Env, StandIn, is_bookkeeping, layers

Wrap = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Harness:
    wrapped: Env | None = None
    """Gymnasium's wrappers, over a stand-in for the game."""
    stages: tuple[Stage, ...] = ()
    """The vectorised wrappers around those, from the inside out."""
    seat: str | None = None
    view: Any = None
    """The `seat` and the `view` are those of the model's own environment, if it has one."""

    @classmethod
    def of(cls, env: Any, single: bool = True) -> "Harness":
        """A snapshot of an environment's wrappers. `single` includes those of each episode."""
        (stages, env), wrapped = _peel(env), None
        if isinstance(env, gymnasium.Env):
            env, wrapped = env.unwrapped, wrappers.detach(env) if single else None
        elif single:
            _expect_no_remote_wrappers(env)
        core = vars(env).get("core")
        return cls(wrapped, tuple(stages), getattr(core, "role", None), getattr(core, "view", None))

    @property
    def names(self) -> list[str]:
        """From the inside out."""
        single = [type(layer).__name__ for layer in layers(self.wrapped)]
        return [*reversed(single), *(stage.name for stage in self.stages)]

    @property
    def normalises(self) -> bool:
        """With statistics from training. A `VecNormalize` that was just made has none."""
        return any(isinstance(stage, Normalise) and not stage.untrained for stage in self.stages)

    def fingerprint(self) -> Any:
        stages = [stage.fingerprint() for stage in self.stages]
        return wrappers.fingerprint(self.wrapped), stages, self.view

    def under(self, wrap: Wrap, game: StandIn) -> "Harness":
        """With the wrappers that a user's function puts around the game."""
        env = _call(wrap, game)
        if not (isinstance(env, gymnasium.Env) or hasattr(env, "num_envs")):
            raise InputError(f"wrap= must return the wrapped environment, not {env!r:.60}.")
        made = Harness.of(env)
        for layer in layers(_peel(env)[1]):
            learning = isinstance(layer, NormalizeObservation) and layer.update_running_mean
            if learning and layer.obs_rms.count < 1:
                raise InputError(
                    "wrap= makes a new NormalizeObservation, which lacks the statistics that the "
                    "model was trained with. Pickle the wrapper's obs_rms after training, and "
                    "restore it in the function."
                )
        stages = tuple(s for s in made.stages if not (isinstance(s, Normalise) and s.untrained))
        return replace(self, wrapped=made.wrapped, stages=stages or self.stages)

    def normalised(self, statistics: Normalise, observations: Box) -> "Harness":
        """With these statistics, at the outermost place where the observations are theirs."""
        stages: list[Stage] = [s for s in self.stages if not isinstance(s, Normalise)]
        first = observations if self.wrapped is None else self.wrapped.observation_space
        spaces = [first, *(stage.outer for stage in stages)]
        places = [place for place, space in enumerate(spaces) if alike(space, statistics.inner)]
        stages.insert(max(places, default=len(stages)), statistics)
        return replace(self, stages=tuple(stages))

    def spaces(self, observations: Any, actions: Any) -> tuple[Any, Any] | None:
        """What a model meets when the game has these spaces. None if they are not the wrappers'."""
        if self.wrapped is not None:
            if self.wrapped.get_wrapper_attr("game_spaces") != (observations, actions):
                return None
            observations, actions = self.wrapped.observation_space, self.wrapped.action_space
        for stage in self.stages:
            if not alike(stage.inner, observations):
                return None
            observations = stage.outer
        return observations, actions


def alike(first: Any, second: Any) -> bool:
    """Whether two spaces are equal but for their precision."""
    if not (isinstance(first, Box) and isinstance(second, Box)):
        return bool(first == second)
    return first.shape == second.shape and bool(
        np.allclose(first.low, second.low) and np.allclose(first.high, second.high)
    )


def _peel(env: Any) -> tuple[list[Stage], Any]:
    """The vectorised wrappers, and what they wrap: the first single environment, if it has one."""
    stages: list[Stage] = []
    while isinstance(env, VectorWrapper) or "venv" in vars(env):
        stages[:0] = _stage(env)
        env = env.env if isinstance(env, VectorWrapper) else env.venv
    return stages, vars(env).get("envs", [env])[0]


def _stage(wrapper: Any) -> list[Stage]:
    kind = type(wrapper)
    name = kind.__name__ if kind.__module__.startswith("stable_baselines3.") else None
    if name == "VecNormalize":
        return [Normalise.of(wrapper, wrapper.observation_space, wrapper.observation_space)]
    if name == "VecFrameStack":
        return [Stack.of(wrapper)]
    if kind is vector.NormalizeObservation:
        spaces = wrapper.env.single_observation_space, wrapper.single_observation_space
        return [Normalise.of(wrapper, *spaces)]
    # The game clips actions by itself.
    harmless = isinstance(wrapper, VectorRewardWrapper | vector.NormalizeReward | vector.ClipAction)
    if harmless or is_bookkeeping(wrapper):
        return []
    raise InputError(
        f"The model's environment has the vectorised wrapper {kind.__name__}, which cannot be "
        "played episode by episode. Write it as a Gymnasium wrapper, and give that as wrap= for "
        "the saved model."
    )


def _expect_no_remote_wrappers(env: Any) -> None:
    """Wrappers in other processes can be asked for their names, but cannot be fetched."""
    if vars(env).get("closed") or not vars(env).get("processes"):
        return
    shown = env.env_method("__str__") if hasattr(env, "env_method") else env.call("__str__")
    names = re.findall(r"<(\w+)(?=<\w+[< ])", shown[0])
    if hidden := [name for name in names if name not in wrappers.BOOKKEEPING]:
        raise InputError(
            f"The model's wrappers ({', '.join(hidden)}) live in the processes of its "
            f"{type(env).__name__}. Name them, as in PolicyAdversary(model, wrap=function) or "
            "PolicyLearner(model, wrap=function)."
        )


def _call(wrap: Wrap, game: StandIn) -> Any:
    """The function may be written for a Gymnasium environment, or for SB3's `VecEnv`."""
    try:
        return wrap(game)
    except AttributeError as error:
        if error.obj is not game or error.name not in ("num_envs", "env_is_wrapped"):
            raise InputError(f"wrap= {user_frames(error)}") from error
    except Exception as error:
        raise InputError(f"wrap= {user_frames(error)}") from error
    from stable_baselines3.common.vec_env import DummyVecEnv

    return _call(wrap, DummyVecEnv([lambda: game]))  # type: ignore[arg-type]
