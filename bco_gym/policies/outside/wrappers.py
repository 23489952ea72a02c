"""A user's Gymnasium wrappers, run for each episode over a stand-in for the game.

A wrapper's `step` sends the action down and expects the next observation in the same call, while a
player must hand in its action first. So a step is split. The action is worked out on a throwaway
copy of the wrappers, and the real ones take their step a round later, once its result is known.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec

from bco_gym.arrays import Array, Indices, Shared
from bco_gym.errors import InputError
from bco_gym.policies.outside.networks import Batch
from bco_gym.policies.views.info import Info, blank_info, one_episode, regret_info
from bco_gym.problem import Problem
from bco_gym.streams import Stream, derive

Env = gymnasium.Env[Any, Any]

BOOKKEEPING = {
    *("PassiveEnvChecker", "OrderEnforcing", "TimeLimit", "Autoreset"),
    *("Monitor", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection", "HumanRendering"),
    *("VecMonitor", "VecCheckNan", "VecVideoRecorder", "DictInfoToList"),
}
"""The libraries' wrappers that change nothing which a policy sees or does."""

_PASS_ACTIONS_ON = {
    kind.step
    for kind in (
        *(gymnasium.Wrapper, gymnasium.ObservationWrapper, gymnasium.RewardWrapper),
        *(wrappers.FrameStackObservation, wrappers.TimeAwareObservation, wrappers.NormalizeReward),
    )
}


class StandIn(Env):
    """Answers with what the game has shown, and keeps the actions that reach it."""

    def __init__(self, observations: Any, actions: Any, problem: Problem | None = None) -> None:
        self.observation_space, self.action_space, self.problem = observations, actions, problem
        # Some wrappers, such as the RL Zoo's, overwrite the spaces of what they wrap.
        self.game_spaces = observations, actions
        self.info = one_episode(placeholder_info(problem, 1), 0) if problem else {}
        self.show(np.zeros(observations.shape, observations.dtype), 0.0, (0,))

    def show(self, observation: Any, reward: float, entropy: tuple[int, ...]) -> None:
        self.observation, self.reward, self.entropy = observation, reward, entropy
        self.actions: list[Any] = []
        self._np_random = None

    def fingerprint(self) -> Any:
        return str(self.game_spaces)

    @property
    def spec(self) -> EnvSpec:  # type: ignore[override]
        return EnvSpec("StandIn-v0", max_episode_steps=getattr(self.problem, "horizon", None))

    @property  # type: ignore[misc]
    def np_random(self) -> np.random.Generator:
        """Fresh in each round, so that copies of an episode part ways."""
        self._np_random = self._np_random or np.random.default_rng(self.entropy)
        return self._np_random

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self.observation, dict(self.info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.actions.append(action)
        return self.observation, self.reward, False, False, dict(self.info)


def placeholder_info(problem: Problem, episodes: int) -> Info:
    """For trying wrappers out before a match."""
    return regret_info(problem, lambda kind: np.zeros(episodes)) | blank_info(problem, episodes)


def is_bookkeeping(wrapper: object) -> bool:
    kind = type(wrapper)
    ours = kind.__module__.startswith(("gymnasium.", "stable_baselines3."))
    return ours and kind.__name__ in BOOKKEEPING


def layers(env: Env | None) -> Iterator[Any]:
    """The wrappers, from the outside in."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def detach(env: Env) -> Env | None:
    """A copy of the wrappers that matter, over a stand-in, with running statistics frozen."""
    base, present = env.unwrapped, list(layers(env))
    if not (kept := [layer for layer in present if not is_bookkeeping(layer)]):
        return None
    game = getattr(base, "core", base)
    spaces = getattr(base, "game_spaces", (game.observation_space, game.action_space))
    stand_in = StandIn(spaces[0], spaces[1], getattr(base, "problem", None))
    stand_in.problem = None  # Each match brings its own.
    swaps: dict[int, Any] = {id(base): stand_in}
    swaps |= {id(layer): layer.env for layer in present if is_bookkeeping(layer)}
    try:
        detached: Env = _clone(env, swaps)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"The wrappers of {env} cannot be copied: {error}.") from error
    copies = [*layers(detached), detached.unwrapped]
    for layer, original in zip(copies, [*kept, kept[-1].env], strict=True):
        layer.observation_space = original.observation_space  # A dropped wrapper may have held it.
        layer.action_space = original.action_space
        if isinstance(layer, wrappers.NormalizeObservation):
            layer.update_running_mean = False
    return detached


def fingerprint(wrapped: Env | None) -> Any:
    """The wrappers as they stand after a reset, which forgets the episode that they were in."""
    if wrapped is None:
        return None
    fresh = _clone(wrapped)
    fresh.reset()
    # A space has a generator, which training seeds and draws from.
    return _clone(fresh, share=lambda p: str(p) if isinstance(p, gymnasium.Space) else p)


@dataclass(eq=False)
class WrapperCopies:
    """One copy of the wrappers for each episode."""

    envs: list[Any]
    pending: list[Any]
    """The policy's last actions, whose step is still to be taken."""
    rounds: int = 0

    @classmethod
    def start(cls, wrapped: Env, problem: Problem, episodes: int) -> "WrapperCopies":
        envs = [_clone(wrapped) for _ in range(episodes)]
        for env in envs:
            env.unwrapped.problem = problem
        return cls(envs, [])

    def take(self, indices: Indices) -> "WrapperCopies":
        pending = [self.pending[index] for index in indices] if self.pending else []
        return WrapperCopies([_clone(self.envs[index]) for index in indices], pending, self.rounds)

    def observe(self, observations: Any, rewards: Array, info: Info, stream: Stream) -> Batch:
        """What the wrappers make of the game's observations."""
        seen, key = [], derive(stream.key, "wrappers")
        for place, env in enumerate(self.envs):
            game, episode = env.unwrapped, int(stream.episodes[place])
            game.info = one_episode(info, place)
            # A step draws the numbers that it drew in `_sent`, unless the episode was copied since.
            game.show(observations[place], float(rewards[place]), game.entropy)
            if self.pending:
                seen.append(env.step(self.pending[place].copy())[0])
            else:
                game.entropy = (key, episode, 0)
                seen.append(env.reset()[0])
            _expect_steps(env, 1 if self.pending else 0)
            game.show(game.observation, game.reward, (key, episode, self.rounds + 1))
        self.rounds += 1
        space = self.envs[0].observation_space
        if isinstance(space, gymnasium.spaces.Dict):
            return {k: np.array([row[k] for row in seen], part.dtype) for k, part in space.items()}
        return {None: np.array(seen, space.dtype)}

    def act(self, actions: Any) -> list[Any]:
        """What the wrappers make of the policy's actions."""
        self.pending = list(actions)
        return [_sent(env, move.copy()) for env, move in zip(self.envs, self.pending, strict=True)]


def _sent(env: Any, action: Any) -> Any:
    for layer in layers(env):
        if _only_maps_actions(layer):
            action = layer.action(action)
        elif type(layer).step not in _PASS_ACTIONS_ON:
            throwaway = _clone(layer)
            throwaway.step(action)
            _expect_steps(throwaway, 1)
            return throwaway.unwrapped.actions[0]
    return action


def _only_maps_actions(layer: Any) -> bool:
    return type(layer) in (wrappers.RescaleAction, wrappers.ClipAction)


def _expect_steps(env: Any, steps: int) -> None:
    if len(env.unwrapped.actions) != steps:
        names = ", ".join(type(layer).__name__ for layer in layers(env))
        raise InputError(
            f"The wrappers ({names}) skip or repeat rounds, but a player is asked once in each. "
            "Train without them, or write the policy as a short-form player."
        )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, swaps: dict[int, Any]) -> None:
        super().__init__(file)
        self.swaps, self.shared = swaps, list[Any]()

    def persistent_id(self, part: Any) -> int | None:
        constant = isinstance(part, type | CodeType | ModuleType | gymnasium.Space | Shared)
        if constant or (isinstance(part, FunctionType) and not part.__closure__):
            self.shared.append(part)
            return len(self.shared) - 1
        return None

    def reducer_override(self, part: Any) -> Any:
        if id(part) in self.swaps or isinstance(part, EnvSpec):  # A spec holds the opponent.
            return _itself, (self.swaps.get(id(part)),)
        return super().reducer_override(part)


class _Unpickler(pickle.Unpickler):
    shared: list[Any]

    def persistent_load(self, index: int) -> Any:
        return self.shared[index]


def _clone(
    env: Env, swaps: dict[int, Any] | None = None, share: Callable[[Any], Any] | None = None
) -> Any:
    """A deep copy. `deepcopy` would leave a wrapper's closures pointing at the original."""
    buffer = io.BytesIO()
    pickler = _Pickler(buffer, swaps or {})
    pickler.dump(env)
    unpickler = _Unpickler(io.BytesIO(buffer.getvalue()))
    unpickler.shared = list(map(share or _itself, pickler.shared))
    return unpickler.load()


def _itself(part: Any) -> Any:
    return part
