"""The numbers that the losses use."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bco_gym.arrays import Array
from bco_gym.tables.facts import TableFacts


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


def standardise(column: Array) -> Array:
    # A power of two changes no digit, and keeps the squares of tiny numbers from vanishing.
    scaled = np.ldexp(column, -np.frexp(np.abs(column).max())[1])
    return np.asarray((scaled - scaled.mean()) / scaled.std())
