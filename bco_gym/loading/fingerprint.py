"""A digest of an object in memory: its code, and all that the code refers to.

A pickle would not do. It names a class without its code, and its bytes differ between processes.
"""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from bco_gym.loading import inputs
from bco_gym.plumbing import authors

KIND = f"{sys.implementation.cache_tag}:"
"""Begins a fingerprint. Two can be compared only if they are of one Python's bytecode."""
_BOOKKEEPING = {
    *("__module__", "__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__"),
    *("__dataclass_fields__", "__dataclass_params__", "__annotations__", "_abc_impl"),
}


def fingerprint(target: object) -> str:
    """The files of the user's modules that it reaches are noted as inputs."""
    digest, pending, seen = hashlib.sha256(), [target], dict[int, tuple[int, object]]()
    while pending:
        value = pending.pop()
        if isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isabs(value)):
            value = os.path.basename(value)  # A project may move. What it reads is watched anyway.
        if isinstance(value, bytes):
            digest.update(value)
        elif isinstance(value, str | int | float | complex | None):
            digest.update(f"{value!r},".encode())
        elif id(value) in seen and not isinstance(value, tuple | frozenset):
            digest.update(f"@{seen[id(value)][0]}".encode())
        else:
            if not isinstance(value, tuple | frozenset):
                seen[id(value)] = len(seen), value  # Held, or another object could take its id.
            parts = list(_parts(value))
            digest.update(f"{type(value).__name__}{len(parts)}(".encode())
            pending += parts
    return KIND + digest.hexdigest()


def _parts(value: Any) -> Iterator[object]:
    if isinstance(value, ModuleType):
        own = _is_users(vars(value))
        yield from (i for i in vars(value).items() if own and not i[0].startswith("__"))
        yield None if own else value.__name__
    elif isinstance(value, type):
        yield value.__qualname__
        home = sys.modules.get(value.__module__)
        if home is None or _is_users(vars(home)):
            yield from value.__bases__
            yield from (item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
    elif isinstance(value, FunctionType):
        yield from _function_parts(value)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, set | frozenset):
        yield from sorted(map(fingerprint, value))
    elif isinstance(value, logging.Logger):
        return
    elif isinstance(value, property):
        yield from (value.fget, value.fset)
    elif hasattr(type(value), "fingerprint") and (essence := value.fingerprint()) is not value:
        yield essence
    elif hasattr(type(value), "detach"):  # A tensor, whose pickle holds its address.
        yield value.detach().tolist() if hasattr(value, "tolist") else None
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (str(value.dtype), value.shape, value.tobytes())
    elif "__wrapped__" in dir(value):  # A static method, a cached or a compiled function.
        yield value.__wrapped__
    else:
        yield from _pickled_parts(value)


def _function_parts(function: FunctionType) -> Iterator[object]:
    yield function.__qualname__
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The cell is still empty.
            yield None
    scope = function.__globals__
    if "__file__" not in scope or _is_users(scope):
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        names = sorted(_names(function.__code__) - {"__name__"})
        yield from ((name, scope[name]) for name in names if name in scope)


def _names(code: CodeType) -> set[str]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)


def _pickled_parts(value: object) -> Iterator[object]:
    try:
        parts = value.__reduce_ex__(4)
    except Exception:  # A lock or an open file, which decides no number.
        return
    for part in [parts] if isinstance(parts, str) else parts:
        yield list(part) if isinstance(part, Iterator) else part


def _is_users(scope: dict[str, Any]) -> bool:
    own = authors.is_users(scope)
    file = Path(scope.get("__file__") or "").resolve()
    if own and file not in inputs.current().digests and (digest := inputs.digest_of(file)):
        inputs.note({file: digest})
    return own
