"""Runs of the RL Baselines3 Zoo, which keep their wrappers and statistics beside the model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bco_gym.errors import InputError, require
from bco_gym.loading.spec import Spec

_STATISTICS = "vecnormalize.pkl"


@dataclass(frozen=True)
class ZooWrappers:
    """A config's wrappers, in the order in which the Zoo applies them."""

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


def model_in(folder: Path) -> Path:
    """The final model of a run, or the only one in a folder."""
    archives = sorted(folder.glob("*.zip"))
    final = [path for path in archives if path.with_suffix("").is_dir()] or archives
    if len(final) != 1:
        names = ", ".join(path.name for path in final[:8])
        raise InputError(f"{folder} holds several models: {names}. Name one of the files.")
    return final[0]


def options_for(model: Path) -> dict[str, Any]:
    """The view, wrappers and statistics of a model that lies in a run's folder, if it does."""
    folder = model.with_suffix("")
    if model.name == "best_model.zip" or model.match("rl_model_*_steps.zip"):
        found = [path.parent for path in model.parent.glob("*/config.yml")]
        folder = found[0] if len(found) == 1 else folder
    config, arguments = _read(folder / "config.yml"), _read(folder / "args.yml")
    options = {"view": (arguments.get("env_kwargs") or config.get("env_kwargs") or {}).get("view")}
    single, vectorised = (_wrappers(config.get(key)) for key in ("env_wrapper", "vec_env_wrapper"))
    if single or vectorised or config.get("frame_stack"):
        options["wrap"] = ZooWrappers(single, vectorised, config.get("frame_stack"))
    # A checkpoint may have statistics of its own, which the Zoo's last ones are not.
    own = model.with_name(model.stem.replace("rl_model_", "rl_model_vecnormalize_") + ".pkl")
    paths = [own] if model.match("rl_model_*") and own.is_file() else [folder / _STATISTICS]
    if paths[0].is_file() or config.get("normalize"):
        options["normalize"] = paths[0]
    elif config:
        options["normalize"] = False
    return options


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    yaml = require("yaml", "rl")
    try:
        # The Zoo writes Python objects. They are trusted as far as the pickled model beside them.
        return dict(yaml.unsafe_load(path.read_bytes()) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a config of the RL Zoo: {error}") from error


def _wrappers(listed: Any) -> list[tuple[Any, dict[str, Any]]]:
    """An entry is `module.Class` or a class, alone or as the key of its options."""
    found = []
    for entry in listed if isinstance(listed, list) else [listed] if listed else []:
        kind, options = next(iter(entry.items())) if isinstance(entry, dict) else (entry, {})
        if isinstance(kind, str):
            kind = Spec.parse("adversary", ":".join(kind.rsplit(".", 1))).find()
        found.append((kind, options or {}))
    return found
