"""Runs of the RL Baselines3 Zoo, which keep their wrappers and statistics beside the model.

The user names the model alone. So what lies beside it is read as data, and none of it runs.
"""

import pkgutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium

from bco_gym.errors import InputError, require
from bco_gym.loading.spec import Spec

_STATISTICS = "vecnormalize.pkl"
_LIBRARIES = (
    "gymnasium.wrappers.",
    "stable_baselines3.common.",
    "sb3_contrib.common.",
    "rl_zoo3.wrappers.",
)
_TAG = "tag:yaml.org,2002:python/"


@dataclass(frozen=True)
class ZooWrappers:
    """A config's wrappers, in the order in which the RL Zoo applies them."""

    single: list[tuple[Any, dict[str, Any]]]
    vectorised: list[tuple[Any, dict[str, Any]]]
    frames: int | None

    def __call__(self, env: Any) -> Any:
        from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

        for kind, options in self.single:
            env = kind(env, **options)
        batch: Any = DummyVecEnv([lambda: env])
        for kind, options in self.vectorised:
            batch = kind(batch, **options)
        return VecFrameStack(batch, self.frames) if self.frames else batch


@dataclass(frozen=True)
class _Unread:
    """Stands where the RL Zoo wrote a Python object, which only running code could make again."""

    tag: str

    @property
    def name(self) -> str | None:
        """As `module.Class`, where the object is a class or a function."""
        return self.tag.removeprefix("name:") if self.tag.startswith("name:") else None


def models_in(folder: Path) -> list[Path]:
    """The final model of a run, or else all the models in a folder."""
    archives = sorted(path for path in folder.glob("*.zip") if path.is_file())
    return [path for path in archives if path.with_suffix("").is_dir()] or archives


def options_for(model: Path, wrappers: bool, trusted: bool) -> dict[str, Any]:
    """The view, statistics and, if wanted, wrappers of a model that lies in a run's folder.

    Only a `trusted` config may import wrappers from outside the libraries.
    """
    folder = model.with_suffix("")
    if model.name == "best_model.zip" or model.match("rl_model_*_steps.zip"):
        found = [path.parent for path in model.parent.glob("*/config.yml")]
        folder = found[0] if len(found) == 1 else folder
    config, arguments = _read(folder / "config.yml"), _read(folder / "args.yml")
    try:
        env_options = arguments.get("env_kwargs") or config.get("env_kwargs") or {}
        options = {"view": env_options.get("view")}
        if isinstance(options["view"], _Unread):
            options["view"] = None
        if wrappers and (wrap := _wrap(config, trusted)):
            options["wrap"] = wrap
    except (InputError, AttributeError, ImportError, TypeError, ValueError) as error:
        raise InputError(f"{folder / 'config.yml'} cannot be followed: {error}") from error
    # A checkpoint may have statistics of its own, which the RL Zoo's last ones are not.
    own = model.with_name(model.stem.replace("rl_model_", "rl_model_vecnormalize_") + ".pkl")
    statistics = own if model.match("rl_model_*") and own.is_file() else folder / _STATISTICS
    if statistics.is_file() or config.get("normalize"):
        options["normalize"] = statistics
    elif config:
        options["normalize"] = False
    return options


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    yaml = require("yaml", "rl")
    loader: Any = type("ZooLoader", (yaml.SafeLoader,), {})
    loader.add_multi_constructor(_TAG, _construct)
    try:
        return dict(yaml.load(path.read_bytes(), loader) or {})
    except (yaml.YAMLError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a config of the RL Zoo: {error}") from error


def _construct(loader: Any, tag: str, node: Any) -> Any:
    """The two Python containers that the RL Zoo writes are data. Any other object stays unread."""
    if tag == "object/apply:collections.OrderedDict":
        return dict(loader.construct_sequence(node, deep=True)[0])
    return tuple(loader.construct_sequence(node, deep=True)) if tag == "tuple" else _Unread(tag)


def _wrap(config: dict[str, Any], trusted: bool) -> ZooWrappers | None:
    single, vectorised = (
        _wrappers(config.get(key), trusted) for key in ("env_wrapper", "vec_env_wrapper")
    )
    frames = config.get("frame_stack")
    return ZooWrappers(single, vectorised, frames) if single or vectorised or frames else None


def _wrappers(listed: Any, trusted: bool) -> list[tuple[Any, dict[str, Any]]]:
    """An entry is `module.Class` or a class, alone or as the key of its options."""
    found = []
    for entry in listed if isinstance(listed, list) else [listed] if listed else []:
        [(kind, options)] = (entry if isinstance(entry, dict) else {entry: None}).items()
        name = kind.name if isinstance(kind, _Unread) else kind
        wrapper = _imported(name) if trusted else _known_wrapper(str(name))
        found.append((wrapper, _with_objects(options or {}, trusted)))
    return found


def _known_wrapper(name: str) -> type:
    """A wrapper's class, from an RL library or a module that the user's program has imported."""
    from stable_baselines3.common.vec_env import VecEnvWrapper

    module, _, attribute = name.rpartition(".")
    if name.startswith(_LIBRARIES) or module in sys.modules:
        found = pkgutil.resolve_name(f"{module}:{attribute}")
        if isinstance(found, type) and issubclass(found, gymnasium.Wrapper | VecEnvWrapper):
            return found
    raise _untrusted(name)


def _with_objects(value: Any, trusted: bool) -> Any:
    """A wrapper's options, with the classes and functions that they name."""
    if isinstance(value, dict):
        return {key: _with_objects(part, trusted) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_with_objects(part, trusted) for part in value)
    if isinstance(value, _Unread) and value.name and not trusted:
        raise _untrusted(value.name)
    return _imported(value.name) if isinstance(value, _Unread) else value


def _imported(name: str | None) -> Any:
    if name is None:
        raise InputError(
            "its wrappers hold a Python object. Give them as wrap=file.py:function instead."
        )
    return Spec("adversary", ":".join(name.rsplit(".", 1)), {}).find()


def _untrusted(name: str) -> InputError:
    return InputError(
        f"its wrappers would run {name}, which you did not name. If you trust that code, add "
        ",trust=true after the model. Or give the wrappers as wrap=file.py:function."
    )
