"""Which losses an attack plays, in words. A verdict holds for those alone."""

from collections.abc import Iterable

from bco_gym.losses import Kink, Loss, Rows, Tilt
from bco_gym.losses.cone import Cone
from bco_gym.losses.raised import Raised

_NAMES: dict[type[Loss], str] = {
    Tilt: "smooth quadratics",
    Raised: "shifts of level",
    Cone: "cones",
    Kink: "kinks",
    Rows: "the table's rows",
}


def names(losses: Iterable[Loss]) -> list[str]:
    """A shift of level is that of a tilt, so it counts as both."""
    found = []
    for loss in losses:
        known = _NAMES if loss.problem.mu else _NAMES | {Tilt: "linear losses"}
        kinds = (Tilt,) * (type(loss) is Raised) + (type(loss),)
        found += [known.get(kind, "your own losses") for kind in kinds]
    return list(dict.fromkeys(found))
