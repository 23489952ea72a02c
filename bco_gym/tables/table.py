"""The numbers that the losses use."""

import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.tables.facts import TableFacts

DIGEST_PREFIX = "values:"
"""The digests in formats 1 and 2 have none."""
BLOCK = 8192
"""Every version of NumPy adds up this many numbers in the same order."""
Sum = Callable[[Array], float]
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
    digest: str
    """Of the values as they were read, so that no arithmetic enters it."""

    def __reduce__(self) -> tuple[Any, ...]:
        if _BY_FILE.get() and self.features.nbytes > _WORTH_A_FILE:
            return _mapped, (self._folder.name, self.facts, self.digest)
        return Table, (self.features, self.target, self.facts, self.digest)

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        """It goes when the table does."""
        folder = tempfile.TemporaryDirectory(prefix="bco-gym-", ignore_cleanup_errors=True)
        weakref.finalize(self, folder.cleanup)
        np.save(Path(folder.name, "features.npy"), self.features)
        np.save(Path(folder.name, "target.npy"), self.target)
        return folder


def _mapped(folder: str, facts: TableFacts, digest: str) -> Table:
    paths = (Path(folder, f"{name}.npy") for name in ("features", "target"))
    features, target = (np.asarray(np.load(path, mmap_mode="c")) for path in paths)
    return Table(features, target, facts, digest)


def pairwise_sum(column: Array) -> float:
    """NumPy's sum since its version 2.3, to the last bit, on any version."""
    if len(column) <= BLOCK:
        return float(column.sum())
    half = len(column) // 16 * 8
    return pairwise_sum(column[:half]) + pairwise_sum(column[half:])


def standardise(column: Array, total: Sum = pairwise_sum) -> Array:
    # A power of two changes no digit, and keeps the squares of tiny numbers from vanishing.
    centred = np.ldexp(column, -np.frexp(max(column.max(), -column.min()))[1])
    centred -= total(centred) / len(column)
    centred /= np.sqrt(total(centred * centred) / len(column))
    return np.asarray(centred)
