"""Loading users' files: afresh for each command, and the same here and on its workers."""

import hashlib
import importlib
import importlib.util
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from bco_gym.errors import USER_ERRORS, InputError, user_frames
from bco_gym.loading import inputs
from bco_gym.loading.project import PREFIX, Project, Source

_LOADS: dict[str, "Load"] = {}
_ALIASES: set[str] = set()
_LOCK = threading.RLock()  # A Dask worker's threads may all ask at once.


@dataclass(eq=False)
class Load:
    """One execution of a project. Unpickling it makes the same modules importable."""

    project: Project
    command: inputs.Recording | None = None
    version: uuid.UUID = field(default_factory=uuid.uuid4)
    files: dict[Path, str] = field(default_factory=dict)
    """All that loading it read."""

    @property
    def digest(self) -> str:
        digests = sorted(set(self.files.values()) - {inputs.WRITTEN})
        return hashlib.sha256(" ".join(digests).encode()).hexdigest()

    def is_unchanged(self) -> bool:
        files = self.files | self.project.digests()
        return all(
            known in (inputs.WRITTEN, inputs.digest_of(path)) for path, known in files.items()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self.project, self.version)

    def start(self) -> "Load":
        project = self.project
        _forget(project.name)
        _LOADS[project.name] = self
        package = ModuleSpec(project.name, None, is_package=True)
        sys.modules[project.name] = importlib.util.module_from_spec(package)
        try:
            with inputs.recording() as read, contained():
                project.module  # noqa: B018
        except USER_ERRORS as error:
            del _LOADS[project.name]
            file = project.sources[project.entry].file
            raise InputError(f"Loading {file} {user_frames(error)}") from error
        self.files = read.digests | project.digests()
        return self


def load_file(path: Path) -> Load:
    project = Project(_private_name(path), path.stem.replace(".", "_"), str(path.parent))
    project.sources[project.entry] = Source(path, path.read_bytes())
    return _load(project)


def load_module(name: str, folder: Path) -> Load | None:
    """None for a module that is installed, or missing. Python's own import deals with those."""
    project = Project(_private_name(folder / name), name, str(folder))
    importlib.invalidate_caches()
    return _load(project) if project.find(name) else None


def loaded() -> tuple[Load, ...]:
    return tuple(_LOADS.values())


@contextmanager
def contained() -> Iterator[None]:
    """Around a user's code: what it adds to `sys.path`, and its plain names, go no further."""
    path = list(sys.path)
    _drop_aliases()
    try:
        yield
    finally:
        sys.path[:] = path
        _drop_aliases()


@contextmanager
def second_copies() -> Iterator[None]:
    """Files that are loaded in this block are executed again, and the first copies stay in use."""
    with _LOCK:
        loads, modules = dict(_LOADS), _forget(PREFIX)
        _LOADS.clear()
        try:
            yield
        finally:
            _forget(PREFIX)
            _LOADS.clear()
            _LOADS.update(loads)
            sys.modules.update(modules)


def _load(project: Project) -> Load:
    """Not all that a module reads as it loads is seen, so no command reuses an earlier load."""
    with _LOCK:
        load, command = _LOADS.get(project.name), inputs.command()
        if not (load and (load.command is command if command else load.is_unchanged())):
            importlib.invalidate_caches()
            load = Load(project, command).start()
        inputs.note(load.files)
        return load


def _receive(project: Project, version: uuid.UUID) -> Load:
    with _LOCK:
        load = _LOADS.get(project.name)
        if load and load.version == version:
            load.project.sources = project.sources | load.project.sources
            return load
        return Load(replace(project), version=version).start()  # With this machine's `sys.path`.


def _private_name(place: Path) -> str:
    """The same in every process, as Numba's cache of a user's function names its module."""
    return PREFIX + hashlib.sha256(bytes(place)).hexdigest()[:16]


def _forget(prefix: str) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.startswith(prefix)}


def _drop_aliases() -> None:
    while _ALIASES:
        sys.modules.pop(_ALIASES.pop(), None)


class _Finder:
    """Finds the private names, and the plain ones that a library imports for a user's code."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        private, _dot, plain = name.partition(".")
        if private in _LOADS:
            source = _LOADS[private].project.find(plain)
            # A compiled module of a user's package is left to Python's own finder.
            return _spec(name, source) if source else None
        for frame in inputs.callers(sys._getframe().f_back) if _LOADS else ():
            if load := _LOADS.get(str(frame.f_globals.get("__name__")).partition(".")[0]):
                owned = load.project.owns(name) and load.project.find(name)
                return ModuleSpec(name, _Alias(name, load.project.name)) if owned else None
        return None


def _spec(name: str, source: Source) -> ModuleSpec:
    spec = ModuleSpec(
        name, _Loader(name, str(source.file)), origin=str(source.file) if source.file else None
    )
    spec.submodule_search_locations, spec.has_location = source.folders, bool(source.file)
    return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        _LOADS[self.name.partition(".")[0]].project.execute(module)


class _Alias(SourceFileLoader):
    """As when a pickle names a class of a helper. Its `path` is the project's name."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = importlib.import_module(f"{self.path}.{self.name}")
        _ALIASES.add(self.name)


sys.meta_path.insert(0, _Finder())
sys.addaudithook(lambda event, _: _drop_aliases() if event == "pickle.find_class" else None)
