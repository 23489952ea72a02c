"""A module that a user named, with their helpers, under a package name of its own.

So two files that both import `helper` get their own, and a worker plays the very text that was
read here.
"""

import ast
import builtins
import importlib
import importlib.util
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from bco_gym.loading import inputs
from bco_gym.plumbing import authors

PREFIX = "bco_gym_user_"


@dataclass(frozen=True)
class Source:
    """One module. A folder without an `__init__.py` has no file."""

    file: Path | None
    text: bytes = b""
    folders: list[str] | None = None
    """Where a package's modules lie."""


@dataclass(eq=False)
class Project:
    name: str
    entry: str
    folder: str
    sources: dict[str, Source] = field(default_factory=dict)
    path: list[str] = field(default_factory=list)
    """Its own `sys.path`, or another project would find what this one adds."""

    def __post_init__(self) -> None:
        # The name is a placeholder, so that only the project's imports try its folder first.
        self.path = [self.name, *sys.path, self.folder]

    @property
    def module(self) -> ModuleType:
        return importlib.import_module(f"{self.name}.{self.entry}")

    def digests(self) -> dict[Path, str]:
        return {s.file: inputs.text_digest(s.text) for s in self.sources.values() if s.file}

    def owns(self, name: str) -> bool:
        """An import in `tell` runs in every round, so a library's is not searched for again."""
        top = name.partition(".")[0]
        file = getattr(sys.modules.get(top), "__file__", None)
        return top in self.sources or (
            not (file and authors.is_installed(file)) and bool(self.find(top))
        )

    def find(self, name: str) -> Source | None:
        """The module that this name means to the project, if it is the user's own."""
        if name not in self.sources and (source := self._read(self._search(name))):
            self.sources[name] = source
        return self.sources.get(name)

    def _search(self, name: str) -> ModuleSpec | None:
        package, _, last = name.rpartition(".")
        if package:
            parent = self.find(package)
            return PathFinder.find_spec(last, parent.folders) if parent and parent.folders else None
        if name in sys.stdlib_module_names or name.startswith(("bco_gym", "__main__")):
            return None
        added = [folder for folder in sys.path if folder not in self.path]
        path = [self.folder if folder == self.name else folder for folder in added + self.path]
        found = PathFinder.find_spec(name, path)
        # An editable install has a finder of its own, which a bare folder yields to.
        others = (finder for finder in sys.meta_path if "editable" in repr(finder).lower())
        editable = filter(None, (finder.find_spec(name, None) for finder in others))
        return found if found and found.origin else next(editable, found)

    def _read(self, found: ModuleSpec | None) -> Source | None:
        if found is None:
            return None
        folders = found.submodule_search_locations
        folders = None if folders is None else list(getattr(folders, "_path", folders))
        place = found.origin or next(iter(folders or ()), "")
        if not place or authors.is_installed(place) or not (found.origin or ".py").endswith(".py"):
            return None
        if not found.origin:
            return Source(None, b"", folders)
        file = Path(place).resolve()
        text = file.read_bytes()
        inputs.note({file: inputs.text_digest(text)})
        return Source(file, text, folders)

    def execute(self, module: ModuleType) -> None:
        source = self.sources[module.__name__.removeprefix(f"{self.name}.")]
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        outer, sys.path = sys.path, self.path
        try:
            exec(compile(source.text, str(source.file), "exec"), vars(module))
        finally:
            self.path, sys.path = sys.path, outer
        for value in list(vars(module).values()):
            # Numba's cache misses an edit to a helper, whose constants it has compiled in.
            if type(value).__module__ == "numba.core.registry":
                value._cache.disable()
        for name in imported_names(source.text):  # Those inside functions, which a worker may need.
            with suppress(ImportError, ValueError):
                whole = importlib.util.resolve_name(name, module.__package__)
                if self.owns(plain := whole.removeprefix(f"{self.name}.")):
                    self.find(plain)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        # Compiled code such as pickle's passes an empty list, and then looks for the plain name.
        if level or fromlist == [] or not self.owns(name):
            module = builtins.__import__(name, globals, locals, fromlist or (), level)
            return self._importlib() if module is importlib else module
        module = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist or ())
        return module if fromlist else sys.modules[f"{self.name}.{name.partition('.')[0]}"]

    def _importlib(self) -> ModuleType:
        """`importlib`, with an `import_module` that finds what an `import` statement would."""

        def import_module(name: str, package: str | None = None) -> ModuleType:
            own = not name.startswith(".") and self.owns(name)
            return importlib.import_module(f"{self.name}.{name}" if own else name, package)

        module = ModuleType("importlib")
        vars(module).update(import_module=import_module, __getattr__=partial(getattr, importlib))
        return module


def imported_names(text: bytes) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            names += [package + alias.name for alias in node.names]
    return names
