"""Totals' summaries, summed over groups of episodes. Pseudo-regret and its error come from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices, batch

_SPARSE = ("data", "indices", "indptr", "shape")


@dataclass(eq=False)
class GroupSums:
    matrix: Any = None
    """Shape (groups, width). It is sparse where the summaries are, as on a large table."""

    def add_episodes(self, summary: Any, episodes: Indices) -> None:
        """The groups are few where summaries are wide, so that memory stays flat."""
        width = summary.shape[1]
        groups = max(16, min(256, 2**18 // width))
        if isinstance(summary, np.ndarray):
            self.matrix = np.zeros((groups, width)) if self.matrix is None else self.matrix
            np.add.at(self.matrix, episodes % groups, summary)
        else:
            self._add(_sparse(np.arange(groups)[:, None] == episodes % groups) @ summary)

    def arrays(self) -> dict[str, Any]:
        """As a chunk stores them."""
        if self.matrix is None or isinstance(self.matrix, np.ndarray):
            return {} if self.matrix is None else {"sums": self.matrix}
        return {f"sums_{part}": np.asarray(getattr(self.matrix, part)) for part in _SPARSE}

    def take_from(self, chunk: dict[str, Any]) -> None:
        if "sums" in chunk:
            self._add(chunk.pop("sums"))
        elif "sums_shape" in chunk:
            *parts, shape = (chunk.pop(f"sums_{part}") for part in _SPARSE)
            self._add(_sparse(tuple(parts), tuple(shape)))

    def means(self, sizes: Array) -> Any:
        """For the first groups, which have these numbers of episodes."""
        sums = self.matrix[: len(sizes)]
        if isinstance(sums, np.ndarray):
            return batch(sums / sizes[:, None])
        counts = sums.data / np.repeat(sizes, np.diff(sums.indptr))
        return _sparse((counts, sums.indices, sums.indptr), sums.shape)

    def _add(self, sums: Any) -> None:
        self.matrix = sums if self.matrix is None else self.matrix + sums


def _sparse(*arguments: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array(*arguments)
