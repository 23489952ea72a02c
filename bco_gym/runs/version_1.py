"""Reading a run that format version 1 stored. It has absolute paths, and no witness."""

import ast
import hashlib
import inspect
from pathlib import Path
from typing import Any

from bco_gym.loading.spec import Spec


def code_changed(spec: Spec, identity: object) -> bool:
    """That version hashed a class's file, with the files beside it that it imports."""
    made: Any = None if spec.built_in or spec.saved else spec.find()
    if not inspect.isclass(made):
        return False
    path, texts = Path(inspect.getfile(made)), dict[Path, bytes]()
    pending = [path]
    while pending:
        if (file := pending.pop()) not in texts and file.is_file():
            texts[file] = file.read_bytes()
            pending += [path.parent / f"{name}.py" for name in _imports(texts[file])]
    return hashlib.sha256(b"\0".join(texts.values())).hexdigest() not in str(identity)


def _imports(text: bytes) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    return [name.replace(".", "/") for name in names if name]
