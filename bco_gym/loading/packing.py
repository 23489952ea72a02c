"""Pickles that carry users' code, so that a worker plays just what this process would."""

import pickle
import sys
import threading
from functools import lru_cache
from types import ModuleType
from typing import Any

import cloudpickle

from bco_gym.loading import inputs, sources

_LOCK = threading.Lock()


def pack(work: object) -> tuple[bytes, bytes]:
    """The files that were loaded by name and that `work` refers to, and then `work` itself."""
    try:
        packed = _by_value(work)
    except (TypeError, pickle.PicklingError):  # A module holds a lock, say. The worker imports it.
        packed = cloudpickle.dumps(work)
    needed = [project for project in sources.loaded() if project.name.encode() in packed]
    return pickle.dumps(needed), packed


def unpack(packed: tuple[bytes, bytes]) -> Any:
    return [pickle.loads(part) for part in packed][-1]


def imported_modules() -> list[ModuleType]:
    """The user's modules that their own program imported."""
    return [sys.modules[name] for name in _users_modules(tuple(sys.modules))]


@lru_cache(maxsize=1)
def _users_modules(names: tuple[str, ...]) -> list[str]:
    return [
        name
        for name in names
        if type(module := sys.modules.get(name)) is ModuleType
        and module.__name__ == name
        and not name.startswith(sources.PREFIX)
        and inputs.is_users(vars(module))
    ]


def _by_value(work: object) -> bytes:
    """What is in memory may differ from its file, through an edit or a constant that was set."""
    with _LOCK:
        already = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in imported_modules() if module.__name__ not in already]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(work))
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
