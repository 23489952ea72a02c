"""Choosing the episodes of a batch that plain objects play again, as a second line of defence.

The choice rests on which way episodes went and on chance, and never on the numbers that they gave.
"""

from collections.abc import Iterable

import numpy as np

from bco_gym.arrays import Indices, Mask
from bco_gym.streams import Stream

_LEAST, _ONE_IN = 2, 400
_DRAW = 62  # A pool draws its members with 63, and short-form players use neither.


def chosen_for_check(stream: Stream, places: Indices, sides: Iterable[Mask]) -> Indices:
    """Among `places`: an episode for each side of each branch, and a random sample.

    `sides` says, for each side, which episodes of the whole batch have taken it.
    """
    shuffled = places[stream.take(places).uniform(0, draw=_DRAW)[:, 0].argsort(kind="stable")]
    chosen = shuffled[:1].tolist()
    # An episode that took a rare side has most often taken the common ones too.
    for taken in sorted((side[shuffled] for side in sides), key=np.count_nonzero):
        takers = shuffled[taken]
        if len(takers) and not np.isin(takers, chosen).any():
            chosen.append(int(takers[0]))
    missing = max(0, _LEAST + len(places) // _ONE_IN - len(chosen))
    return np.sort([*chosen, *shuffled[~np.isin(shuffled, chosen)][:missing]])
