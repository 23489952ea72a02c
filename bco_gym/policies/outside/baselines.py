"""What Stable-Baselines3 saves: a model's archive, and the statistics of `VecNormalize`."""

import inspect
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.errors import InputError, require
from bco_gym.policies.outside.stages import Normalise

# Pickled functions, which playing does not need, and which load only under their own Python.
_SCHEDULES = dict.fromkeys(("lr_schedule", "learning_rate", "clip_range", "clip_range_vf"))


@dataclass(frozen=True, eq=False)
class Trace:
    """The last observations of training. They are all that a model keeps of `VecNormalize`."""

    seen: Any
    original: Any
    space: Any
    off_policy: bool

    @classmethod
    def of(cls, model: dict[str, Any]) -> "Trace":
        last = model.get("_last_obs"), model.get("_last_original_obs")
        return cls(*last, model.get("observation_space"), "buffer_size" in model)

    def normalised(self, plain_clock: bool) -> bool:
        """`plain_clock` says that no wrapper changes the first entry of an observation."""
        if self.original is None:
            return False
        if self.seen is None:
            return not self.off_policy
        seen, original, space = self.seen, self.original, self.space
        if isinstance(seen, dict):
            key, plain_clock = max(seen, key=lambda name: seen[name].size), False
            seen, original, space = seen[key], original[key], space[key]
        if np.array_equal(seen, original):  # Only the rewards were normalised.
            return False
        if not self.off_policy:
            return True
        # Without `VecNormalize`, an off-policy model keeps the step before under the same name.
        if np.any((seen < space.low) | (seen > space.high)):
            return True
        return plain_clock and not _one_tick(float(original.flat[0]), float(seen.flat[0]))


def read_archive(path: Path) -> tuple[Any, Trace]:
    """A model's policy. The algorithm that trained it is not needed."""
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Check the path.")
    require("stable_baselines3", "rl")
    import torch
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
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
    return policy, Trace.of(data)


def read_statistics(given: Any) -> Normalise:
    """From a `VecNormalize`, or the file that its `save` wrote."""
    wrapper = given
    if isinstance(given, str | Path):
        require("stable_baselines3", "rl")
        try:
            wrapper = pickle.loads(Path(given).expanduser().read_bytes())
        except Exception as error:
            raise InputError(f"normalize={given} cannot be read: {error}.") from error
    if "norm_obs" not in getattr(wrapper, "__dict__", ()):
        raise InputError(
            f"normalize= takes a VecNormalize, or the file that it saved, not {given!r:.80}."
        )
    return Normalise.of(wrapper, wrapper.observation_space, wrapper.observation_space)


def _one_tick(before: float, after: float) -> bool:
    """Whether a clock that counts t/T, for some T, went on by one round or began again."""
    if not 0 <= before < after < 1:
        return after == 0
    tick = after - before
    blur = 2e-7 / tick**2  # What float32 leaves unknown of T.
    return all(abs(count - round(count)) <= blur for count in (1 / tick, before / tick))
