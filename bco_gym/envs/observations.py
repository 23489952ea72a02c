"""The game's observations in the form that RL libraries expect."""

import numpy as np
from numpy.typing import NDArray

from bco_gym.arrays import Array
from bco_gym.kernels import kernel

_BLOCK = 32


@kernel
def single_precision(observations: Array) -> NDArray[np.float32]:
    """A row-major copy in float32.

    It goes block by block. NumPy's own copy misses the cache on nearly every entry where a wide
    view meets a batch whose size is a power of two.
    """
    episodes, width = observations.shape
    rows = np.empty((episodes, width), np.float32)
    for first in range(0, episodes, _BLOCK):
        for j in range(width):
            for i in range(first, min(first + _BLOCK, episodes)):
                rows[i, j] = observations[i, j]
    return rows
