"""Which losses an attack plays, in words. A verdict holds for those alone."""

from collections.abc import Iterable

from bco_gym.losses import Kink, Loss, Rows, Tilt
from bco_gym.losses.cone import Cone, OptionalCone
from bco_gym.losses.raised import Raised
from bco_gym.losses.rows import family_of

_NAMES: dict[type[Loss], str] = {
    Tilt: "smooth quadratics",
    Raised: "shifts of level",
    Cone: "cones",
    Kink: "kinks",
    Rows: "the table's rows",
}


def is_smooth(loss: Loss) -> bool:
    """A user's own loss counts as smooth, as they asked for it by name."""
    if isinstance(loss, Rows):
        return family_of(loss.problem).kinks() is None
    if isinstance(loss, OptionalCone):
        return not loss.slopes.any()
    return not isinstance(loss, Cone | Kink)


def names(losses: Iterable[Loss]) -> list[str]:
    return list(dict.fromkeys(_NAMES.get(type(loss), "your own losses") for loss in losses))
