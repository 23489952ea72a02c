"""What Stable-Baselines3 saves: a model's archive, and the statistics of `VecNormalize`."""

import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from bco_gym.errors import InputError, require
from bco_gym.policies.outside.stages import Normalise

# Pickled functions, which playing does not need, and which load only under their own Python.
_SCHEDULES = dict.fromkeys(("lr_schedule", "learning_rate", "clip_range", "clip_range_vf"))
_DATA = {
    ("collections", "OrderedDict"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
    ("gymnasium.spaces.box", "Box"),
    ("gymnasium.spaces.dict", "Dict"),
    ("gymnasium.spaces.discrete", "Discrete"),
    ("gymnasium.spaces.multi_binary", "MultiBinary"),
    ("gymnasium.spaces.multi_discrete", "MultiDiscrete"),
}


@dataclass(frozen=True, eq=False)
class LastObservations:
    """The last observations of training. They are all that a model keeps of `VecNormalize`."""

    seen: Any
    original: Any
    space: Any
    off_policy: bool
    kept: bool
    """False where `save` was told to leave the last observations out."""

    @classmethod
    def of(cls, model: dict[str, Any]) -> "LastObservations":
        last = model.get("_last_obs"), model.get("_last_original_obs")
        kept = "_last_original_obs" in model
        return cls(*last, model.get("observation_space"), "buffer_size" in model, kept)

    def normalised(self, plain_clock: bool) -> bool | None:
        """Whether the observations were normalised, or None where they cannot tell.

        `plain_clock` says that no wrapper changes the first entry of an observation.
        """
        if self.original is None:
            return False if self.kept else None
        if self.seen is None:  # A model forgets it when it is given another environment.
            return None
        seen, original, space = self.seen, self.original, self.space
        if isinstance(seen, dict):
            if all(np.array_equal(seen[name], original[name]) for name in seen):
                return False
            outside = any(_outside(seen[name], space[name]) for name in seen)
            return True if outside or not self.off_policy else None
        if np.array_equal(seen, original):  # Only the rewards were normalised.
            return False
        # Without `VecNormalize`, an off-policy model keeps the step before under the same name.
        if not self.off_policy or _outside(seen, space):
            return True
        if not plain_clock:
            return None
        return not _one_tick(float(original.flat[0]), float(seen.flat[0]))


def read_archive(path: Path) -> tuple[Any, LastObservations]:
    """A model's policy. The algorithm that trained it is not needed."""
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Check the path.")
    require("stable_baselines3", "rl")
    import torch
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        with _working_folder_importable():
            data, weights, _ = load_from_zip_file(path, custom_objects=_SCHEDULES, device="cpu")
        if not data or "policy_class" not in data:
            raise ValueError("it names no policy class")
        kind, options = data["policy_class"], dict(data["policy_kwargs"])
        options.pop("device", None)
        known = inspect.signature(kind).parameters
        given = {"lr_schedule": lambda _: 0.0, "use_sde": data.get("use_sde", False)}
        # A subclass may hide these behind **kwargs.
        hidden = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
        options = {
            name: value for name, value in given.items() if hidden or name in known
        } | options
        with torch.random.fork_rng(devices=[]):  # New weights are drawn, and then replaced.
            policy = kind(data["observation_space"], data["action_space"], **options)
        policy.load_state_dict(weights["policy"])
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path} needs the module {error.name!r}, which it was trained with. Install that, "
            "or put its file in the working folder."
        ) from error
    except Exception as error:
        raise InputError(
            f"{path} is no model that Stable-Baselines3 can load here: {error}. "
            "Give a file that model.save() wrote."
        ) from error
    return policy, LastObservations.of(data)


@contextmanager
def _working_folder_importable() -> Iterator[None]:
    """An archive may name a class of the user's, such as a features extractor.

    The folder must not stay on the path, or a library's optional import would run a file there.
    """
    path = list(sys.path)
    sys.path.append(os.getcwd())
    try:
        yield
    finally:
        sys.path[:] = path


class _Inert:
    """Takes the place of any class or function that a pickle names, and keeps its attributes."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict):
            vars(self).update(state)


class _DataUnpickler(pickle.Unpickler):
    """Makes arrays and spaces, and nothing else. So a file of statistics can run no code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module.replace("numpy.core.", "numpy._core."), name) in _DATA:
            return super().find_class(module, name)
        return type(name, (_Inert,), {})


def read_statistics(given: Any) -> Normalise:
    """From a `VecNormalize`, or the file that its `save` wrote."""
    wrapper = given
    if isinstance(given, str | Path):
        try:
            with open(os.path.expanduser(given), "rb") as file:
                wrapper = _DataUnpickler(file).load()
        except Exception as error:
            raise InputError(f"normalize={given} cannot be read: {error}.") from error
    if "norm_obs" not in getattr(wrapper, "__dict__", ()):
        raise InputError(
            f"normalize= takes a VecNormalize, or the file that it saved, not {given!r:.80}."
        )
    return Normalise.of(wrapper, wrapper.observation_space, wrapper.observation_space)


def _outside(observations: Any, space: Any) -> bool:
    return isinstance(space, Box) and bool(
        np.any((observations < space.low) | (observations > space.high))
    )


def _one_tick(before: float, after: float) -> bool:
    """Whether a clock that counts t/T, for some T, went on by one round or began again."""
    if not 0 <= before < after < 1:
        return after == 0
    tick = after - before
    blur = 2e-7 / tick**2  # What float32 leaves unknown of T.
    return all(abs(count - round(count)) <= blur for count in (1 / tick, before / tick))
