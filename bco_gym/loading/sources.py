"""Users' Python files: loading them, sending them to workers, and noticing when they change."""

import ast
import functools
import hashlib
import inspect
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from bco_gym.errors import InputError, user_frames

_LOADED: dict[str, "Source"] = {}
_LOCK = threading.RLock()


@dataclass(frozen=True)
class Source:
    """A file's text. Unpickling one loads it, so that what follows it in a pickle can be found."""

    path: str
    text: bytes

    def load(self) -> ModuleType:
        name = "bco_gym_user_" + hashlib.sha256(self.path.encode() + self.text).hexdigest()[:16]
        with _LOCK:  # A Dask worker's threads may all ask at once.
            if name in sys.modules:
                return sys.modules[name]
            allow_imports_from(Path(self.path).parent)
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.path
            try:
                exec(compile(self.text, self.path, "exec"), module.__dict__)
            except (Exception, SystemExit) as error:
                del sys.modules[name]
                raise InputError(f"Loading {self.path} {user_frames(error)}") from error
            _LOADED[name] = self
            return module

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.load()


def loaded() -> tuple[Source, ...]:
    return tuple(_LOADED.values())


def pack(work: object) -> bytes:
    """Pickle `work` behind the users' files that it refers to. `pickle.loads` gives (_, work)."""
    plain = cloudpickle.dumps(work)
    needed = [source for name, source in _LOADED.items() if name.encode() in plain]
    return bytes(cloudpickle.dumps((needed, work)))


def allow_imports_from(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def file_of(target: object) -> Path | None:
    module = inspect.getmodule(target)
    path = getattr(module, "__file__", None)
    return Path(path) if path and Path(path).is_file() else None


def digest(target: object) -> str:
    """Changes when the code of `target` does, or that of a file beside it which it imports."""
    path = file_of(target) if inspect.isclass(target) else None
    if path is None or "<locals>" in getattr(target, "__qualname__", ""):
        inner = target.func if isinstance(target, functools.partial) else type(target)
        code = digest(inner) if inspect.isclass(inner) and file_of(inner) else ""
        return hashlib.sha256(code.encode() + cloudpickle.dumps(target)).hexdigest()
    texts: dict[Path, bytes] = {}
    pending = [path]
    while pending:
        if (file := pending.pop()) not in texts and file.suffix == ".py" and file.is_file():
            texts[file] = file.read_bytes()
            pending += [path.parent / f"{name}.py" for name in _imports(texts[file])]
    return hashlib.sha256(b"\0".join(texts.values())).hexdigest()


def _imports(text: bytes) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    return [name.replace(".", "/") for name in names if name]
