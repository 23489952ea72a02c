"""Pickles that carry users' code, so that a worker plays just what this process would."""

import io
import pickle
import sys
import threading
from functools import lru_cache
from types import ModuleType
from typing import Any

import cloudpickle

from bco_gym.errors import InputError
from bco_gym.loading import sources
from bco_gym.loading.project import PREFIX
from bco_gym.plumbing import authors

_LOCK = threading.Lock()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """A user's cached function would go by its name, and the worker would import its file."""
        cached = type(value) is type(_users_modules) and not value.__module__.startswith(PREFIX)
        if cached and authors.is_users(getattr(value.__wrapped__, "__globals__", {})):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def pack(work: object) -> tuple[bytes, bytes]:
    """The files that were loaded by name and that `work` refers to, and then `work` itself."""
    try:
        packed = _by_value(work)
    except (TypeError, pickle.PicklingError):  # A module holds a lock, say. The worker imports it.
        packed = cloudpickle.dumps(work)
    needed = [load for load in sources.loaded() if load.project.name.encode() in packed]
    return pickle.dumps(needed), packed


def unpack(packed: tuple[bytes, bytes]) -> Any:
    try:
        return [pickle.loads(part) for part in packed][-1]
    except ModuleNotFoundError as error:
        raise InputError(
            f"A worker lacks the module {error.name}. Install it there or, if it is your own, name "
            "your player as file.py:Class, which sends its helpers too."
        ) from None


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
        and not name.startswith(PREFIX)
        and authors.is_users(vars(module))
    ]


def _by_value(work: object) -> bytes:
    """What is in memory may differ from its file, through an edit or a constant that was set."""
    with _LOCK:
        already = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in imported_modules() if module.__name__ not in already]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(packed := io.BytesIO()).dump(work)
            return packed.getvalue()
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
