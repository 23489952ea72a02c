"""The numbers that the losses use."""

import hashlib
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.tables.facts import TableFacts

_WORTH_A_FILE = 2**23
_BY_FILE = ContextVar("by_file", default=False)


@contextmanager
def pickled_by_file() -> Iterator[None]:
    """For workers on this machine: a large table is pickled as the name of a file that all map."""
    token = _BY_FILE.set(True)
    try:
        yield
    finally:
        _BY_FILE.reset(token)


@dataclass(frozen=True, eq=False)
class Table:
    features: Array
    """Shape (rows, columns), row-major. Each column has mean 0 and population deviation 1."""
    target: Array
    """The target's numbers. Classes of text become -1 and +1."""
    facts: TableFacts

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.features.data)
        digest.update(self.target.tobytes())
        return digest.hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        if _BY_FILE.get() and self.features.nbytes > _WORTH_A_FILE:
            return _mapped, (self._folder.name, self.facts)
        return Table, (self.features, self.target, self.facts)

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        """It goes when the table does."""
        folder = tempfile.TemporaryDirectory(prefix="bco-gym-", ignore_cleanup_errors=True)
        weakref.finalize(self, folder.cleanup)
        np.save(Path(folder.name, "features.npy"), self.features)
        np.save(Path(folder.name, "target.npy"), self.target)
        return folder


def _mapped(folder: str, facts: TableFacts) -> Table:
    paths = (Path(folder, f"{name}.npy") for name in ("features", "target"))
    features, target = (np.asarray(np.load(path, mmap_mode="c")) for path in paths)
    return Table(features, target, facts)


def standardise(column: Array) -> Array:
    # A power of two changes no digit, and keeps the squares of tiny numbers from vanishing.
    scaled = np.ldexp(column, -np.frexp(np.abs(column).max())[1])
    return np.asarray((scaled - scaled.mean()) / scaled.std())
