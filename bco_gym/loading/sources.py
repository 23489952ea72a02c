"""Users' Python files, each imported with its helpers under a package name of its own.

So two files that both import `helper` get their own, an edit takes effect at the next load, and a
worker plays the very text that was read here.
"""

import ast
import builtins
import hashlib
import importlib
import importlib.util
import sys
import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from bco_gym.errors import USER_ERRORS, InputError, user_frames
from bco_gym.loading import inputs

PREFIX = "bco_gym_user_"
_PROJECTS: dict[str, "Project"] = {}
_LOCK = threading.RLock()  # A Dask worker's threads may all ask at once.


@dataclass(frozen=True)
class Source:
    """One module. A folder without an `__init__.py` has no file."""

    file: Path | None
    text: bytes = b""
    folders: list[str] | None = None
    """Where a package's modules lie."""


@dataclass(eq=False)
class Project:
    """A module that a user named, with all of the user's own modules that it imports."""

    name: str
    entry: str
    folders: list[str]
    """Searched before `sys.path`."""
    sources: dict[str, Source] = field(default_factory=dict)
    reads: dict[Path, str] = field(default_factory=dict)
    digest: str = ""
    """Of all that loading it read, wherever that lies."""
    version: uuid.UUID = field(default_factory=uuid.uuid4)

    @property
    def module(self) -> ModuleType:
        return importlib.import_module(f"{self.name}.{self.entry}")

    def files(self) -> dict[Path, str]:
        return {
            s.file: inputs.text_digest(s.text) for s in self.sources.values() if s.file
        } | self.reads

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickling one makes its modules importable, for what follows it in the pickle."""
        vars(self).update(state, reads={})
        with _LOCK:
            known = _PROJECTS.get(self.name)
            if not (known and known.version == self.version and _unchanged(known.reads)):
                self._start()
            inputs.note(_PROJECTS[self.name].reads)

    def _start(self) -> None:
        for name in [name for name in list(sys.modules) if name.startswith(self.name)]:
            del sys.modules[name]
        _PROJECTS[self.name] = self
        sys.modules[self.name] = importlib.util.module_from_spec(
            ModuleSpec(self.name, None, is_package=True)
        )
        try:
            self.module  # noqa: B018
        except USER_ERRORS as error:
            del _PROJECTS[self.name]
            place = self.sources[self.entry].file if self.entry in self.sources else self.entry
            raise InputError(f"Loading {place} {user_frames(error)}") from error

    def find(self, name: str) -> Source | None:
        """The module that this name means to the project, if it is the user's own."""
        if name not in self.sources and (source := self._search(name)):
            self.sources[name] = source
            if source.file:
                inputs.note({source.file: inputs.text_digest(source.text)})
        return self.sources.get(name)

    def _search(self, name: str) -> Source | None:
        package, _, last = name.rpartition(".")
        if package:
            parent = self.find(package)
            found = (
                PathFinder.find_spec(last, parent.folders) if parent and parent.folders else None
            )
        elif name in sys.stdlib_module_names or name.startswith(("bco_gym", "__main__")):
            return None
        else:
            # A bare folder yields to a real module elsewhere, as it does in Python.
            near = PathFinder.find_spec(name, self.folders)
            others = (finder.find_spec(name, None) for finder in sys.meta_path)
            found = near if near and near.origin else next(filter(None, others), near)
            found = near if near and found and not found.origin else found
        if found is None:
            return None
        folders = found.submodule_search_locations
        folders = None if folders is None else list(getattr(folders, "_path", folders))
        place = found.origin or next(iter(folders or ()), "")
        if not place or inputs.is_installed(place) or not (found.origin or ".py").endswith(".py"):
            return None
        file = Path(place).resolve() if found.origin else None
        return Source(file, file.read_bytes() if file else b"", folders)

    def execute(self, module: ModuleType) -> None:
        source = self.sources[module.__name__.removeprefix(f"{self.name}.")]
        scope, path = vars(module), list(sys.path)
        scope |= {
            "__builtins__": vars(builtins) | {"__import__": self._import},
            inputs.READS: self.reads,
        }
        if source.file:
            scope["__file__"] = str(source.file)
        try:
            exec(compile(source.text, str(source.file), "exec"), scope)
        finally:  # What it adds to the path is for its own imports, or another's would find it.
            self.folders += [folder for folder in sys.path if folder not in path + self.folders]
            sys.path[:] = path
        for name in _imports(source.text):  # Those inside functions, which a worker may need.
            with suppress(ImportError, ValueError):
                plain = importlib.util.resolve_name(name, module.__package__).removeprefix(
                    f"{self.name}."
                )
                if self._owns(plain.partition(".")[0]):
                    self.find(plain)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self._owns(top):
            module = builtins.__import__(name, globals, locals, fromlist or (), level)
            return self._importlib() if module is importlib else module
        module = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist or ())
        return module if fromlist else sys.modules[f"{self.name}.{top}"]

    def _owns(self, top: str) -> bool:
        """An import in `tell` runs in every round, so a library's is not searched for again."""
        file = getattr(sys.modules.get(top), "__file__", None)
        return top in self.sources or (
            not (file and inputs.is_installed(file)) and bool(self.find(top))
        )

    def _importlib(self) -> ModuleType:
        """`importlib`, with an `import_module` that finds what an `import` statement would."""

        def import_module(name: str, package: str | None = None) -> ModuleType:
            own = not name.startswith(".") and self._owns(name.partition(".")[0])
            return importlib.import_module(f"{self.name}.{name}" if own else name, package)

        module = ModuleType("importlib")
        vars(module).update(import_module=import_module, __getattr__=partial(getattr, importlib))
        return module


def load_file(path: Path) -> Project:
    entry = path.stem.replace(".", "_")
    project = Project(_private_name(path), entry, [str(path.parent)])
    project.sources[entry] = Source(path, path.read_bytes())
    return _loaded(project)


def load_module(name: str, folder: Path) -> Project | None:
    """None for a module that is installed, or missing. Python's own import deals with those."""
    project = Project(_private_name(folder / name), name, [str(folder)])
    importlib.invalidate_caches()
    return _loaded(project) if project.find(name) else None


def loaded() -> tuple[Project, ...]:
    return tuple(_PROJECTS.values())


def _loaded(project: Project) -> Project:
    with _LOCK:
        known = _PROJECTS.get(project.name)
        if not (
            known and known.files().items() >= project.files().items() and _unchanged(known.files())
        ):
            importlib.invalidate_caches()
            if project.folders[0] not in sys.path:  # For pickles that name the user's modules.
                sys.path.append(project.folders[0])
            project._start()
            digests = sorted(set(project.files().values()) - {inputs.WRITTEN})
            project.digest = hashlib.sha256(" ".join(digests).encode()).hexdigest()
        inputs.note(_PROJECTS[project.name].files())
        return _PROJECTS[project.name]


def _private_name(place: Path) -> str:
    """The same in every process, as Numba's cache of a user's function names its module."""
    return PREFIX + hashlib.sha256(bytes(place)).hexdigest()[:16]


def _unchanged(files: dict[Path, str]) -> bool:
    return all(digest in (inputs.WRITTEN, inputs.digest_of(path)) for path, digest in files.items())


def _imports(text: bytes) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            names += [package + alias.name for alias in node.names]
    return names


class _Importer:
    """Python's finder and loader for the private names."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        private, _dot, plain = name.partition(".")
        if private not in _PROJECTS or not plain:
            return None
        source = _PROJECTS[private].find(plain)
        loader: Any = self
        if source is None:  # A compiled module of a user's package is left to Python's own finder.
            return None
        spec = ModuleSpec(name, loader)
        spec.submodule_search_locations = source.folders
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _PROJECTS[module.__name__.partition(".")[0]].execute(module)


sys.meta_path.insert(0, _Importer())
